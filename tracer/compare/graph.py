"""Walks over what packages require."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping

from depgap.static.graph import reachable
from depgap.static.model.records import Claim, Package, Requirement


def needs_of(claims: Iterable[Claim]) -> list[Requirement]:
    return [Requirement(claim.name, claim.extras) for claim in claims]


def brought_in(roots: Iterable[Requirement], packages: Mapping[str, Package]) -> dict[str, str]:
    """Each package that the roots require, at any depth, with the nearest root that brings it in."""
    found: dict[str, str] = {}
    queue = deque((root, root.name) for root in sorted(set(roots)))
    visited = {need for need, _ in queue}
    while queue:
        need, root = queue.popleft()
        for child in _children(need, packages):
            if child.name != root:
                found.setdefault(child.name, root)
            if child not in visited:
                visited.add(child)
                queue.append((child, root))
    return found


def stood_for(roots: Iterable[Requirement], packages: Mapping[str, Package]) -> set[str]:
    """The roots and what they count as declaring: a metapackage's contents, and what a requested extra is for."""

    def contents(need: Requirement) -> Iterator[Requirement]:
        if package := packages.get(need.name):
            yield from (package.requires or ()) if package.modules == () else ()
            for extra in need.extras:
                yield from (member for member in package.extras.get(extra, ()) if not member.incidental)

    return {need.name for need in reachable(roots, contents)}


def _children(need: Requirement, packages: Mapping[str, Package]) -> Iterator[Requirement]:
    if package := packages.get(need.name):
        yield from package.requires or ()
        for extra in need.extras:
            yield from package.extras.get(extra, ())
