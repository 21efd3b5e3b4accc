"""Truth with a third value, None, for what only a build can tell."""

from collections.abc import Iterable

Truth = bool | None


def negated(truth: Truth) -> Truth:
    return None if truth is None else not truth


def all_of(truths: Iterable[Truth]) -> Truth:
    found = set(truths)
    return False if False in found else None if None in found else True


def any_of(truths: Iterable[Truth]) -> Truth:
    return negated(all_of(map(negated, truths)))
