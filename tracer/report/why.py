"""Who declares, imports, requires and loads one package, and the reason for its verdict."""

from collections.abc import Iterator, Sequence

from depgap.static.model.project import Analysis
from depgap.static.model.records import Import, Requirement
from depgap.static.wording import some
from depgap.tracer.compare.audit import Audit
from depgap.tracer.compare.graph import brought_in, needs_of, stood_for
from depgap.tracer.compare.missing import find_missing
from depgap.tracer.compare.unused import find_unused
from depgap.tracer.report.lines import Line, left_out
from depgap.tracer.report.names import project_name
from depgap.tracer.report.next_steps import next_steps
from depgap.tracer.trace.observation import PROJECT, Load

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
    findings = [finding for finding in audit.findings if finding.package == package]
    unused = {finding.package: finding.rule.kind for finding, _ in find_unused(analysis, _all_use(audit))}
    verdicts = [f"{finding.rule.kind} ({finding.rule.code}): {finding.message}" for finding in findings]
    facts = {
        "verdict": verdicts or [f"no finding: {_why_no_finding(package, audit, unused)}"],
        "next": next_steps([finding for finding in findings if finding.hint]),
        "declared": [
            f"{claim.location}  {' '.join(filter(None, (claim.scope, claim.group, claim.spec)))}"
            for claim in analysis.claims
            if claim.name == package
        ],
        "imported": [_site(site, analysis) for site in analysis.imports if site.package == package],
        "named": [
            *(f"{one.location}  as a {one.kind}" for one in analysis.mentions if one.package == package),
            *(f"{one.location}  {one.reason}" for one in analysis.implied if package in one.packages),
        ],
        "required": list(_requirers(package, audit, unused)),
    }
    if observation:
        facts["installed"] = [found.version or "yes" for found in observation.installed or () if found.name == package]
        facts["loaded"] = [
            *(_load(load) for load in _loads_of(package, observation.runtime)),
            *(
                f"{_load(load)} (in the tests or a repaired run)"
                for load in _loads_of(package, observation.further_use)
            ),
        ]
    return facts


def why_lines(package: str, audit: Audit, verbose: bool) -> Iterator[Line]:
    yield ((package, "bold"), (f"  in {project_name(audit.analysis.project)}", ""))
    facts = explain(package, audit)
    facts.setdefault("loaded", [])
    for label, rows in facts.items():
        if len(rows) > _MOST_SITES and not verbose:
            rows = [*rows[:_MOST_SITES], left_out(len(rows) - _MOST_SITES)]
        for index, row in enumerate(rows or _in_place_of_rows(label, audit)):
            yield ((f"  {'' if index else label:<11}", "dim"), (row, ""))


def _in_place_of_rows(label: str, audit: Audit) -> list[str]:
    """Only what was looked for, and not found, is a "no"."""
    analysis, observation = audit.analysis, audit.observation
    if label == "next":
        return []
    if label == "declared" and not analysis.claims_complete:
        return ["not in the part of the manifest that could be read"]
    if label == "required":
        known = {name for name, package in analysis.packages.items() if package.requires is not None}
        if unknown := sorted({claim.name for claim in analysis.claims} - known):
            return [f"by nothing known; the requirements of {some(unknown, 3)} are unknown"]
    if label == "loaded" and observation is None:
        return ["unknown without --run"]
    if observation and label == "installed" and observation.installed is None:
        return ["unknown: the install did not finish"]
    if observation and label == "loaded":
        if observation.runtime is None:
            return ["unknown: the program did not start"]
        return ["not on the path that this run took" if observation.verdict.passed else "not before the run stopped"]
    return ["no"]


def _why_no_finding(package: str, audit: Audit, unused: dict[str | None, str]) -> str:
    analysis = audit.analysis
    claims = [claim for claim in analysis.claims if claim.name == package]
    sites = [site for site in analysis.imports if site.package == package]
    if package in unused:
        if audit.strict or (analysis.project.shipped and any(claim.scope == "runtime" for claim in claims)):
            return "nothing shows that it is used, and an ignore or the run's own failure stands in the finding's place"
        return "nothing shows that it is used, but only --strict judges packages that are not shipped for run time"
    if any(missing.finding.package == package for missing in find_missing(analysis, ())):
        return "it is needed and not declared, and an ignore silences that"
    if claims and all(claim.scope == "build" for claim in claims):
        return "it is declared for the build, and such packages are not judged"
    if claims:
        return f"it is declared, and {_use(package, audit, sites, unused)}"
    if sites and all(site.guard == "fallback" for site in sites):
        return "it is not declared, and the code goes on without it"
    through = [need.name for need in needs_of(analysis.claims) if package in stood_for([need], analysis.packages)]
    if through:
        return f"declaring {through[0]} counts as declaring it"
    if root := brought_in(needs_of(analysis.claims), analysis.packages).get(package):
        return f"it comes with {root}, so the manifest need not name it"
    return "the project's own code does not need it to be declared"


def _use(package: str, audit: Audit, sites: Sequence[Import], unused: dict[str | None, str]) -> str:
    analysis = audit.analysis
    if sites:
        return f"imported at {min(sites, key=lambda site: not site.shipped).location}"
    for mention in analysis.mentions:
        if mention.package == package and mention.kind != "string":
            return f"named as a {mention.kind} at {mention.location}"
    for need in analysis.implied:
        if package in need.packages:
            return f"{need.reason} ({need.location})"
    if _loads_of(package, _all_use(audit)):
        return "the run loaded it"
    imported = sorted({site.package for site in analysis.imports if site.package} - {package})
    declared = sorted({claim.name for claim in analysis.claims} - unused.keys() - {package})
    for user in (*imported, *declared):
        needs = [need for need in needs_of(analysis.claims) if need.name == user] or [Requirement(user)]
        if analysis.flat and package in brought_in(needs, analysis.packages):
            return f"{user}, which is in use, brings it in"
    if parts := sorted(stood_for([Requirement(package)], analysis.packages) - {package}):
        return f"it stands for {some(sorted(parts, key=lambda part: part not in imported), 1)}"
    hosts = analysis.packages[package].serves if package in analysis.packages else ()
    hosts = tuple(sorted(hosts, key=lambda host: host not in (*imported, *declared)))
    return f"it serves {hosts[0]}, as its stubs, peer or plug-in" if hosts else "a package in use needs it"


def _requirers(package: str, audit: Audit, unused: dict[str | None, str]) -> Iterator[str]:
    """Each with the reason, if any, why its need does not count as the project's use."""
    analysis = audit.analysis
    packages, needs = analysis.packages, needs_of(analysis.claims)
    idle = {name for name, kind in unused.items() if kind == "phantom"}

    def with_requirements(roots: Sequence[Requirement]) -> set[str]:
        return {need.name for need in roots} | brought_in(roots, packages).keys()

    present = with_requirements(needs)
    in_use = with_requirements([need for need in needs if need.name not in unused])
    in_doubt = with_requirements([need for need in needs if need.name not in idle])
    shipped = with_requirements(needs_of(claim for claim in analysis.claims if claim.scope in ("runtime", "extra")))
    asked = {*needs, *(need for name in present & packages.keys() for need in packages[name].requires or ())}
    ways = {(name, "") for name in present & packages.keys() if _names(packages[name].requires, package)}
    for need in asked:
        extras = packages[need.name].extras if need.name in packages else {}
        ways |= {(need.name, f"[{extra}]") for extra in need.extras if _names(extras.get(extra), package)}
    for name, extra in sorted(ways):
        if name not in in_use:
            remark = f", which is itself {'unconfirmed' if name in in_doubt else 'unused'}"
        elif name not in shipped:
            remark = ", which is only for development"
        elif not analysis.flat and package in unused:
            remark = ", which installs it by itself, so the project need not declare it"
        else:
            remark = ""
        yield f"by {name}{extra}{remark}"
    for name in sorted(in_use & packages.keys() - {name for name, _ in ways}):
        if package in packages[name].backends:
            yield f"only optionally, by {name}"


def _names(requirements: Sequence[Requirement] | None, package: str) -> bool:
    return any(need.name == package for need in requirements or ())


def _site(site: Import, analysis: Analysis) -> str:
    project = analysis.project
    text = f"{site.location}  {site.module}" + ("" if site.guard == "none" else f" (guard: {site.guard})")
    if site.location.path in project.manifests and site.location.path != project.script:
        return f"{text} (only to build the project, which is no use at run time)"
    return text if site.shipped else f"{text} (not shipped)"


def _load(load: Load) -> str:
    text = ", ".join(load.how) + "".join(f"; for {'the project' if who == PROJECT else who}" for who in load.asked_by)
    return text if load.counts_as_use else f"{text} (a dependency's copy, which is no use of the declared one)"


def _loads_of(package: str, loads: Sequence[Load] | None) -> list[Load]:
    return [load for load in loads or () if package in (load.name, load.declared_as)]


def _all_use(audit: Audit) -> list[Load] | None:
    seen = audit.observation
    return None if seen is None or seen.runtime is None else [*seen.runtime, *seen.further_use]


def _spelling(name: str) -> str:
    return name.lower().replace("_", "-").replace(".", "-")
