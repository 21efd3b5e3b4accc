"""Declared with no evidence of use: phantom, or unconfirmed where deleting it could still break something."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from typing import TYPE_CHECKING

from depgap.static.grouping import grouped
from depgap.static.model.findings import PHANTOM, UNCONFIRMED, Finding
from depgap.static.model.project import Analysis
from depgap.static.model.records import Claim, Requirement
from depgap.tracer.compare.graph import brought_in, needs_of, stood_for
from depgap.tracer.compare.words import words_for

if TYPE_CHECKING:
    from depgap.tracer.trace.observation import Load


def find_unused(analysis: Analysis, runtime: Sequence[Load] | None) -> Iterator[tuple[Finding, bool]]:
    """Each finding, and whether it is about a run-time claim. The others count only under --strict."""
    by_name = grouped((claim for claim in analysis.claims if claim.scope != "build"), lambda claim: claim.name)
    seeds = _directly_used(analysis, runtime or ())
    if seeds.issuperset(by_name):
        return
    # A development tool's requirement is no reason to ship a package. Being its npm peer is a reason to declare it.
    shipping = {claim.name for claim in analysis.claims if claim.scope in ("runtime", "extra")}
    use = _Use(analysis)
    used = use.spread(seeds & _for_users(shipping, analysis) if analysis.flat else seeds)
    used_in_development = use.spread(seeds)
    idle = {name: claims for name, claims in by_name.items() if name not in used}
    for_development = {name: idle.pop(name) for name in idle.keys() - shipping}
    doubts = _doubts(idle, used, analysis, use, tools=seeds & by_name.keys() - shipping)
    idle |= {name: claims for name, claims in sorted(for_development.items()) if name not in used_in_development}
    in_development = _doubts(idle, used_in_development, analysis, use)
    doubts = {name: why for name, why in in_development.items() if name not in shipping} | doubts

    for name, claims in idle.items():
        for_runtime = analysis.project.shipped and any(claim.scope == "runtime" for claim in claims)
        reported = [claim for claim in claims if claim.scope == "runtime"] if for_runtime else claims
        for claim in reported:
            if name in doubts:
                yield Finding(UNCONFIRMED, "note", doubts[name], name, (claim.location,)), for_runtime
            else:
                yield _phantom(claim, for_runtime, analysis, ran=runtime is not None), for_runtime


def _for_users(shipping: set[str], analysis: Analysis) -> set[str]:
    needs = needs_of(claim for claim in analysis.claims if claim.name in shipping)
    missing = {site.package for site in analysis.imports if site.package and site.shipped and site.origin == "missing"}
    return shipping | brought_in(needs, analysis.packages).keys() | missing


def _phantom(claim: Claim, for_runtime: bool, analysis: Analysis, ran: bool) -> Finding:
    words = words_for(analysis)
    evidence = f"not {words.named}, not {words.loaded}" if ran else f"not {words.named}"
    message = analysis.remarks.get(claim.name) or f"{evidence}, not required by anything in use"
    # Taking it out of a package list alone would break the build file that still asks for it.
    files = {one.location.path: None for one in analysis.claims if (one.name, one.scope) == (claim.name, claim.scope)}
    hint = f"remove {claim.name} from {' and '.join(files)}"
    if unproven := for_runtime and analysis.unproven.get(claim.name):
        message += f"; {unproven}"
    is_error = for_runtime and not unproven
    return Finding(PHANTOM, "error" if is_error else "warning", message, claim.name, (claim.location,), hint)


def _directly_used(analysis: Analysis, runtime: Sequence[Load]) -> set[str]:
    # What a manifest imports is needed to build the project, which says nothing about running it.
    manifests = set(analysis.project.manifests) - {analysis.project.script}
    claimed = stood_for(needs_of(analysis.claims), analysis.packages)
    return (
        {site.package for site in analysis.imports if site.package and site.location.path not in manifests}
        | {mention.package for mention in analysis.mentions if mention.kind != "string"}
        | {name for need in analysis.implied for name in need.packages if name in claimed}
        | {load.declared_as or load.name for load in runtime if load.counts_as_use}
    )


class _Use:
    """Which claims are in use because others are. Indexed once, since it is asked for each unconfirmed package."""

    def __init__(self, analysis: Analysis) -> None:
        self._packages, self._flat = analysis.packages, analysis.flat
        self._needs = grouped(needs_of(analysis.claims), lambda need: need.name)
        self._standing_for: dict[str, list[str]] = {}
        self._serving: dict[str, list[str]] = {}
        for name in self._needs:
            for part in stood_for([Requirement(name)], self._packages):
                self._standing_for.setdefault(part, []).append(name)
            for host in self._packages[name].serves if name in self._packages else ():
                self._serving.setdefault(host, []).append(name)

    def spread(self, seeds: set[str]) -> set[str]:
        """The seeds with their pins, stubs and plug-ins, and the metapackages that stand for them."""
        used = seeds | {name for seed in seeds for name in self._standing_for.get(seed, ())}
        while True:
            size = len(used)
            if self._flat:
                roots = [need for name in used for need in (Requirement(name), *self._needs.get(name, ()))]
                used |= brought_in(roots, self._packages).keys()
            used |= {name for host in used for name in self._serving.get(host, ())}
            if len(used) == size:
                return used


def _own_parts(name: str, analysis: Analysis) -> set[str]:
    """What it requires under its own name, as a project does that has been split into `name-core` and the like."""
    requires = analysis.packages[name].requires if name in analysis.packages else None
    return {required.name for required in requires or () if required.name.startswith(f"{name}-")}


def _doubts(
    idle: dict[str, list[Claim]], used: set[str], analysis: Analysis, use: _Use, tools: Set[str] = frozenset()
) -> dict[str, str]:
    """Why each unused claim may be needed after all. `tools` are the development packages in use."""
    packages = analysis.packages
    strings = {mention.package: mention.location for mention in reversed(analysis.mentions)}
    claimed = {claim.name for claim in analysis.claims}
    present = claimed.union(brought_in(needs_of(analysis.claims), packages) if analysis.flat else ())
    opaque = sorted(name for name in used & present if name not in packages or packages[name].requires is None)
    hosts = {
        backend: name
        for name in sorted((used | tools) & packages.keys(), key=lambda name: (name in claimed, name))
        for backend in packages[name].backends
    }

    doubts: dict[str, str] = {}
    for name, claims in idle.items():
        if name in analysis.remarks:
            continue
        if host := next(
            (hosts[part] for part in sorted(stood_for([Requirement(name)], packages)) if part in hosts), None
        ):
            doubts[name] = f"an optional backend of {host}"
        elif parts := sorted(_own_parts(name, analysis) & used - claimed):
            doubts[name] = f"it brings in its own part {parts[0]}, which is in use"
        elif name in analysis.doubts:
            doubts[name] = analysis.doubts[name]
        elif name in strings:
            doubts[name] = f"named by a string at {strings[name]}"
        elif name not in packages or packages[name].modules is None:
            doubts[name] = "its import names are unknown"
        elif analysis.flat and opaque and any(claim.exact for claim in claims):
            doubts[name] = f"an exact pin, and what {opaque[0]} requires is unknown"
        elif (
            analysis.flat
            and opaque
            and any(claim.spec.startswith(("<", "!=")) and ">" not in claim.spec for claim in claims)
        ):
            doubts[name] = f"it only holds a version back, and what {opaque[0]} requires is unknown"
    loadable = idle.keys() - analysis.remarks.keys()
    pending = sorted(doubts)
    for name in pending:
        backends = packages[name].backends if name in packages else ()
        for dependent in sorted(use.spread({name}).union(backends) & loadable):
            if dependent not in doubts:
                doubts[dependent] = f"goes with {name}, which is unconfirmed"
                pending.append(dependent)
    return doubts
