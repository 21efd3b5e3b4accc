"""A package that a library leaves to its users on purpose is not missing from its manifest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from depgap.static.model.findings import OPTIONAL
from depgap.tracer.compare.missing import MissingImport


def with_optional(shortfalls: Sequence[MissingImport]) -> Iterator[MissingImport]:
    """Every place in shipped code has to show that intent, apart from those for type checking."""
    shipped = [one for one in shortfalls if one.shipped]
    needed = {one.finding.package for one in shipped if not one.optional and not one.is_for_typing}
    signs = {one.finding.package: one.optional for one in reversed(shipped) if one.optional}
    for one in shortfalls:
        package = one.finding.package
        if one.shipped and package in signs and package not in needed:
            message, hint = one.optional or signs[package], f"offer {package} in an extra"
            one = replace(one, finding=replace(one.finding, rule=OPTIONAL, severity="note", message=message, hint=hint))
        yield one
