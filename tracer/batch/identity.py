"""Gives each target of a batch the name under which the store keeps its history, or else a name that is free."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, groupby
from pathlib import Path, PurePosixPath

from depgap.static.model.errors import InputError
from depgap.tracer.batch.places import Place, place_of
from depgap.tracer.batch.targets import Target
from depgap.tracer.report.lines import printable

# The grounds for taking a target for a known project, weakest first.
_OLD_NAME_FITS, _OLD_NAME, _MOVED, _SAME_REPOSITORY, _MOVED_WITH_STORE, _SAME_PLACE = range(1, 7)

Rank = tuple[int, int]  # the grounds, and how many last parts the two paths share


def names_of(targets: Sequence[Target], places: Sequence[Place], known: Mapping[str, Place]) -> list[str]:
    """`known` has the store's projects, the most recently audited last."""
    names = {number: target.name for number, target in enumerate(targets) if target.named}
    for number, name in names.items():
        old = known.get(name, Place())
        if (
            os.path.isabs(old.path)
            and os.path.isdir(old.path)
            and not _rank(targets[number], places[number], name, old)
        ):
            raise InputError(f"this store knows {old.path} as {name}", "Give the other project another `name`.")

    used = set(names.values())
    for _, equals in groupby(_candidates(targets, places, known), key=lambda candidate: candidate[0]):
        free = [(number, name) for _, number, name in equals if number not in names and name not in used]
        claims = Counter(name for _, name in free)
        for number, name in free:
            if claims[name] == 1 and number not in names:  # a history that fits two equally well goes to neither
                names[number] = name
                used.add(name)

    used.update(known)
    for number, target in enumerate(targets):
        if number not in names:
            names[number] = next(name for name in _longer_names(target) if name not in used)
            used.add(names[number])
    return [names[number] for number in range(len(targets))]


def _candidates(
    targets: Sequence[Target], places: Sequence[Place], known: Mapping[str, Place]
) -> list[tuple[Rank, int, str]]:
    """Each pair of a target's number and a known name that may be one project, the likeliest first."""
    by_key = defaultdict(set)
    for name, place in known.items():
        for key in _keys(name, place):
            by_key[key].add(name)
    recency = {name: number for number, name in enumerate(known)}
    found = []
    for number, (target, place) in enumerate(zip(targets, places, strict=True)):
        # Most have not moved, so the same path is tried before every project of the same name.
        for keys in ([place.path], _keys(target.name, place)):
            near = {name for key in keys for name in by_key[key]}
            ranked = [(rank, number, name) for name in near if (rank := _rank(target, place, name, known[name]))]
            if any(rank[0] == _SAME_PLACE for rank, _, _ in ranked):
                break
        found += ranked
    return sorted(found, key=lambda candidate: (candidate[0], recency[candidate[2]]), reverse=True)


def _keys(name: str, place: Place) -> set[str]:
    """Two records of one project have one of these in common."""
    repositories = {f"{mark}//{place.folder}" for mark in _marks(place)}
    return {place.path, place.from_store, os.path.basename(place.path), os.path.basename(name), *repositories} - {""}


def _marks(place: Place) -> set[str]:
    """What a repository has in common with its clones and copies. A fork has its first commit, so a remote decides."""
    return {place.remote} if place.remote else {place.top, place.first_commit} - {""}


def _rank(target: Target, new: Place, name: str, old: Place) -> Rank | None:
    if not old.path:
        return _rank_by_name(target, new, name, old.folder) if old.folder else None
    if old.remote and new.remote and old.remote != new.remote:
        return None
    if old.path == new.path:
        return _SAME_PLACE, 0
    if not old.from_store or not new.from_store:
        return None
    shared = _shared_ending(old.path, new.path)
    if old.from_store == new.from_store:
        return _MOVED_WITH_STORE, shared
    if _marks(old) & _marks(new):
        # Two checkouts that exist together may hold different work, whatever their branches are called.
        return (_SAME_REPOSITORY, shared) if old.folder == new.folder and not _is_still_there(old) else None
    # With no repository to go by, it has moved only if the part of the old path that differs no longer exists.
    if shared >= max(_shared_ending(target.name, new.path), 1) and not old.remote and not new.remote:
        return None if os.path.exists(Path(*Path(old.path).parts[:-shared])) else (_MOVED, shared)
    return None


def _is_still_there(old: Place) -> bool:
    return os.path.exists(old.path) and bool(_marks(old) & _marks(place_of(Path(old.path), Path())))


def _rank_by_name(target: Target, new: Place, name: str, folder: str) -> Rank | None:
    """For a project from a version 1 store, whose `folder` is within its repository or the working folder."""
    if not new.from_store:
        return (_OLD_NAME, 0) if name == target.name else None
    path = printable(new.path)
    lies_there = folder == "." or path.endswith(f"/{folder}")
    if name == target.name and (lies_there or not os.path.exists(os.path.join(new.top, folder))):
        return _OLD_NAME, lies_there
    return (_OLD_NAME_FITS, name.count("/")) if lies_there and path.endswith(f"/{name}") else None


def _shared_ending(one: str, other: str) -> int:
    pairs = list(zip(reversed(one.split("/")), reversed(other.split("/")), strict=False))
    return next((number for number, (left, right) in enumerate(pairs) if left != right), len(pairs))


def _longer_names(target: Target) -> Iterator[str]:
    yield target.name
    if isinstance(target.source, Path):
        parts = PurePosixPath(printable(os.path.abspath(target.source))).parts
        for length in range(_shared_ending(target.name, "/".join(parts)) + 1, len(parts)):
            yield "/".join(parts[-length:])
    yield from (f"{target.name} ({number})" for number in count(2))
