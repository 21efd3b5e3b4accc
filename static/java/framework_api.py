"""Artifacts that come with a declared one as a part of its API, so that importing them is no luck."""

from collections.abc import Iterator, Mapping, Sequence

from depgap.static.graph import reachable
from depgap.static.java import bounds, table
from depgap.static.java.catalog import closure, exported_by, is_starter
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.java.source import maker_of
from depgap.static.knowledge.tables import Lookup
from depgap.static.model.records import Claim, Package

_API = Lookup("java/packages", "api")
_USUAL_STARTERS = Lookup("java/packages", "usual-starters")


def framework_api(build: MultiModuleBuild, claims: Sequence[Claim], packages: Mapping[str, Package]) -> dict[str, str]:
    """Each such artifact, with the one that documents it."""

    def exposed(name: str) -> Iterator[str]:
        if name in build.namesakes:
            # The project decides what its own module declares, so no release of a stranger's can take that away.
            yield from exported_by(build, name)
        elif is_starter(name):
            yield from closure([name], packages)
            if (within := bounds.artifacts_within(name)) is not None:
                yield from within
            elif table.requires(name) is None:
                usual = (one for word, starters in _USUAL_STARTERS.items() if word in name for one in starters)
                yield from reachable(usual, lambda one: table.requires(one) or ())
        elif name in packages:
            yield from table.coordinates(_API.get(name, ()))
            yield from (need.name for need in packages[name].requires or () if _are_siblings(name, need.name))

    hosts = dict.fromkeys(claim.name for claim in claims if claim.scope != "dev")
    return {part: host for host in reversed(hosts) for part in reachable([host], exposed) if part != host}


def _are_siblings(one: str, other: str) -> bool:
    """Parts of one library, as jackson-core is of jackson-databind."""
    groups = one.partition(":")[0], other.partition(":")[0]
    return maker_of(groups[0]) == maker_of(groups[1]) and table.UNRELATED_GROUPS.isdisjoint(groups)
