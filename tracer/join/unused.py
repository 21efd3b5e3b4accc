"""Declared with no evidence of use: phantom, or unconfirmed where deleting it could still break something."""

from collections.abc import Iterator, Sequence, Set

from depgap.static.findings import PHANTOM, UNCONFIRMED, Finding
from depgap.static.project import Reading
from depgap.static.records import Claim, Need
from depgap.tracer.join.graph import brought_in, needs_of, stood_for
from depgap.tracer.join.words import words_for
from depgap.tracer.observation import Load


def find_unused(reading: Reading, runtime: Sequence[Load] | None) -> Iterator[tuple[Finding, bool]]:
    """Each finding, and whether it is about a run-time claim. The others count only under --strict."""
    by_name: dict[str, list[Claim]] = {}
    for claim in reading.claims:
        if claim.scope != "build":
            by_name.setdefault(claim.name, []).append(claim)
    seeds = _directly_used(reading, runtime or ())
    # A development tool's requirement is no reason to ship a package. Its peer has to be declared, so that is one.
    shipping = {claim.name for claim in reading.claims if claim.scope in ("runtime", "extra")}
    for_users = (
        shipping | brought_in(needs_of(c for c in reading.claims if c.name in shipping), reading.packages).keys()
    )
    for_users |= {
        site.package for site in reading.imports if site.package and site.shipped and site.origin == "missing"
    }
    use = _Use(reading)
    used = use.spread(seeds & for_users if reading.flat else seeds)
    used_in_development = use.spread(seeds)
    idle = {name: claims for name, claims in by_name.items() if name not in used}
    for_development = {name: idle.pop(name) for name in idle.keys() - shipping}
    doubts = _doubts(idle, used, reading, use, tools=seeds & by_name.keys() - shipping)
    idle |= {name: claims for name, claims in sorted(for_development.items()) if name not in used_in_development}
    in_development = _doubts(idle, used_in_development, reading, use)
    doubts = {name: why for name, why in in_development.items() if name not in shipping} | doubts

    for name, claims in idle.items():
        for_runtime = reading.project.shipped and any(claim.scope == "runtime" for claim in claims)
        judged = [claim for claim in claims if claim.scope == "runtime"] if for_runtime else claims
        for claim in judged:
            if name in doubts:
                yield Finding(UNCONFIRMED, "note", doubts[name], name, (claim.location,)), for_runtime
            else:
                yield _phantom(claim, for_runtime, reading, ran=runtime is not None), for_runtime


def _phantom(claim: Claim, for_runtime: bool, reading: Reading, ran: bool) -> Finding:
    words = words_for(reading)
    evidence = f"not {words.named}, not {words.loaded}" if ran else f"not {words.named}"
    message = reading.remarks.get(claim.name) or f"{evidence}, not required by anything in use"
    hint = f"remove {claim.name} from {claim.location.path}"
    return Finding(PHANTOM, "error" if for_runtime else "warning", message, claim.name, (claim.location,), hint)


def _directly_used(reading: Reading, runtime: Sequence[Load]) -> set[str]:
    # What a manifest imports is needed to build the project, which says nothing about running it.
    manifests = set(reading.project.manifests) - {reading.project.script}
    return (
        {site.package for site in reading.imports if site.package and site.location.path not in manifests}
        | {mention.package for mention in reading.mentions if mention.kind != "string"}
        | {load.declared_as or load.name for load in runtime if load.counts_as_use}
    )


class _Use:
    """How use spreads among the claims. Indexed once, since it is asked again for each unconfirmed package."""

    def __init__(self, reading: Reading) -> None:
        self._packages, self._flat = reading.packages, reading.flat
        self._needs: dict[str, list[Need]] = {}
        self._standing_for: dict[str, list[str]] = {}
        self._serving: dict[str, list[str]] = {}
        for need in needs_of(reading.claims):
            self._needs.setdefault(need.name, []).append(need)
        for name in self._needs:
            for part in stood_for([Need(name)], self._packages):
                self._standing_for.setdefault(part, []).append(name)
            for host in self._packages[name].serves if name in self._packages else ():
                self._serving.setdefault(host, []).append(name)

    def spread(self, seeds: set[str]) -> set[str]:
        """The seeds with their pins, stubs and plug-ins, and the metapackages that stand for them."""
        used = seeds | {name for seed in seeds for name in self._standing_for.get(seed, ())}
        while True:
            size = len(used)
            if self._flat:
                roots = [need for name in used for need in (Need(name), *self._needs.get(name, ()))]
                used |= brought_in(roots, self._packages).keys()
            used |= {name for host in used for name in self._serving.get(host, ())}
            if len(used) == size:
                return used


def _doubts(
    idle: dict[str, list[Claim]], used: set[str], reading: Reading, use: _Use, tools: Set[str] = frozenset()
) -> dict[str, str]:
    """`tools` are the development packages in use. Their requirements come with them, and their backends do not."""
    packages = reading.packages
    strings = {mention.package: mention.location for mention in reversed(reading.mentions)}
    claimed = {claim.name for claim in reading.claims}
    present = claimed | brought_in(needs_of(reading.claims), packages).keys()
    opaque = sorted(name for name in used & present if name not in packages or packages[name].requires is None)
    hosts = {
        backend: name
        for name in sorted((used | tools) & packages.keys(), key=lambda name: (name in claimed, name))
        for backend in packages[name].backends
    }

    doubts: dict[str, str] = {}
    for name, claims in idle.items():
        if name in reading.remarks:
            continue
        if host := next((hosts[part] for part in sorted(stood_for([Need(name)], packages)) if part in hosts), None):
            doubts[name] = f"an optional backend of {host}"
        elif name in reading.doubts:
            doubts[name] = reading.doubts[name]
        elif name in strings:
            doubts[name] = f"named by a string at {strings[name]}"
        elif name not in packages or packages[name].modules is None:
            doubts[name] = "its import names are unknown"
        elif reading.flat and opaque and any(claim.exact for claim in claims):
            doubts[name] = f"an exact pin, and what {opaque[0]} requires is unknown"
    loadable = idle.keys() - reading.remarks.keys()
    pending = sorted(doubts)
    for name in pending:
        backends = packages[name].backends if name in packages else ()
        for dependent in sorted(use.spread({name}).union(backends) & loadable - doubts.keys()):
            doubts[dependent] = f"goes with {name}, which is unconfirmed"
            pending.append(dependent)
    return doubts
