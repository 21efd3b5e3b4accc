"""Who declares, imports, requires and loads one package."""

from collections.abc import Iterator

from depgap.tracer.compare.audit import Audit
from depgap.tracer.compare.graph import brought_in, needs_of
from depgap.tracer.report.lines import Line, left_out
from depgap.tracer.trace.observation import PROJECT

_MOST_SITES = 10


def packages_named(name: str, audit: Audit) -> list[str]:
    """The packages that go by this name, or else those that the source imports under it."""
    analysis = audit.analysis
    known = {*analysis.packages, *(claim.name for claim in analysis.claims)}
    known |= {finding.package for finding in audit.findings if finding.package}
    named = {package for package in known if _spelling(package) == _spelling(name)}
    imported = {s.package for s in analysis.imports if s.package and f"{s.module}.".startswith(f"{name}.")}
    return sorted(named or imported)


def explain(package: str, audit: Audit) -> dict[str, list[str]]:
    analysis, observation = audit.analysis, audit.observation
    present = {claim.name for claim in analysis.claims} | brought_in(
        needs_of(analysis.claims), analysis.packages
    ).keys()
    facts = {
        "declared": [
            f"{claim.location}  {' '.join(filter(None, (claim.scope, claim.group, claim.spec)))}"
            for claim in analysis.claims
            if claim.name == package
        ],
        "imported": [
            f"{site.location}  {site.module}"
            + ("" if site.guard == "none" else f" (guard: {site.guard})")
            + ("" if site.shipped else " (not shipped)")
            for site in analysis.imports
            if site.package == package
        ],
        "named": [
            f"{mention.location}  as a {mention.kind}" for mention in analysis.mentions if mention.package == package
        ],
        "required": [
            f"by {other.name}"
            for _, other in sorted(analysis.packages.items())
            if other.name in present and any(need.name == package for need in other.requires or ())
        ],
    }
    if observation:
        facts["installed"] = [found.version or "yes" for found in observation.installed or () if found.name == package]
        facts["loaded"] = [
            ", ".join(load.how) + "".join(f"; for {'the project' if who == PROJECT else who}" for who in load.asked_by)
            for load in observation.runtime or ()
            if load.name == package
        ]
    facts["verdict"] = [
        f"{finding.rule.kind} ({finding.rule.code}): {finding.message}"
        for finding in audit.findings
        if finding.package == package
    ] or ["no finding"]
    return facts


def why_lines(package: str, audit: Audit, verbose: bool) -> Iterator[Line]:
    path = audit.analysis.project.path
    yield ((package, "bold"), ("" if path == "." else f"  in {path}", ""))
    for label, rows in explain(package, audit).items():
        if len(rows) > _MOST_SITES and not verbose:
            rows = [*rows[:_MOST_SITES], left_out(len(rows) - _MOST_SITES)]
        for index, row in enumerate(rows or ["no"]):
            yield ((f"  {'' if index else label:<11}", "dim"), (row, ""))
    if not audit.observation:
        yield ((f"  {'loaded':<11}", "dim"), ("unknown without --run", ""))


def _spelling(name: str) -> str:
    return name.lower().replace("_", "-").replace(".", "-")
