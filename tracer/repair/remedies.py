"""Which changes could answer a finding, and which names may be installed without being asked for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from depgap.static import paths
from depgap.static.debian import contents
from depgap.static.editor import editor_of
from depgap.static.model.changes import Add, AddExtra, AddSystem, Cap, Change, Deploy, Remove, UseRuntime
from depgap.static.model.findings import (
    LOOK_ALIKE,
    FailedBuild,
    Finding,
    NoServer,
    NotDeployed,
    RemovedModule,
    WorkingRange,
    WrongExtra,
    WrongName,
)
from depgap.static.model.project import Analysis
from depgap.static.model.registry import descriptor_of
from depgap.static.shipping import non_production_kind
from depgap.tracer.compare.audit import Audit
from depgap.tracer.compare.missing import advised_by_source
from depgap.tracer.compare.undeclarable import why_not_to_declare
from depgap.tracer.trace.observation import MissingPackage

_SAMPLE_FOLDER = re.compile(r"(test.*[-_/]data|testdata|fixtures?)([-_][\w-]*)?/")
_TEST_FILE = re.compile(r"(?i)(^|[._-])(tests?|specs?|conftest|setup|helpers?)[._-]|Tests?\.java$")
_MANY_MADE_UP = 3
_NOT_ALLOWED = "the allow-list does not have it, so the code must do without it"
_MOST_CHOICES = 3


@dataclass(frozen=True, slots=True)
class Remedy:
    """A finding, and the changes of which any one may answer it."""

    finding: Finding
    choices: tuple[Change, ...]  # the likeliest first

    @property
    def name(self) -> str:
        return _subject_of(self.finding)

    def is_open_in(self, audit: Audit) -> bool:
        if isinstance(self.finding.detail, NoServer):
            return any(isinstance(finding.detail, NoServer) for finding in audit.findings)
        return self.name in audit.packages(self.finding.rule.kind)


@dataclass(frozen=True, slots=True)
class SkippedFix:
    """A finding that is left alone."""

    name: str
    reason: str


def _subject_of(finding: Finding) -> str:
    return finding.detail.package if isinstance(finding.detail, NoServer) else finding.package or ""


def describe(change: Change) -> str:
    match change:
        case Add(name, scope):
            name += f"[{','.join(change.extras)}]" if change.extras else ""
            verb = f"replace {change.replaces} with" if change.replaces else "add"
            name += f" as {change.group}" if change.group else ""
            return f"{verb} {name}" + (" for development" if scope == "dev" else "")
        case AddExtra(name, extra, replaces):
            return f"replace {name}[{replaces}] with {name}[{extra}]" if replaces else f"add {name}[{extra}]"
        case AddSystem(name):
            return f"add the Debian package {name}"
        case Cap(name, below):
            return f"require {name}<{below}"
        case Remove(name):
            return f"remove {name}"
        case Deploy(name, claim, manifest):
            return f"write {name}{claim.spec} into {manifest}"
        case UseRuntime(name, version):
            return f"use {name} {version}"


def reason_of(finding: Finding) -> str:
    return f"{finding.locations[0]}: {finding.message}" if finding.locations else finding.message


def for_what_stopped(audit: Audit) -> Iterator[Remedy | SkippedFix]:
    """Each package that the run itself failed for."""
    verdict = audit.observation.verdict if audit.observation else None
    if verdict is None or verdict.outcome not in ("missing-dependency", "missing-system"):
        return
    names = [absent.package for absent in verdict.missing_packages if not absent.in_sweep]
    if verdict.outcome == "missing-system":
        names.append(next(one.package or "" for one in verdict.findings if one.rule.kind == "missing-system"))
    yield from (remedy for remedy in for_findings(audit) if remedy.name in names)


def for_findings(audit: Audit) -> Iterator[Remedy | SkippedFix]:
    """For all but unused packages, which are removed once the project runs."""
    corrections = dict(_corrections(audit))
    for finding in audit.findings:
        answer: list[Change] | str
        if finding.rule.kind != "missing":
            answer = _for_other(finding, audit)
        else:
            answer = corrections.get(finding.package or "") or _for_missing(finding, audit)
        if isinstance(answer, str):
            yield SkippedFix(_subject_of(finding), answer)
        elif answer:
            yield Remedy(finding, tuple(dict.fromkeys(answer))[:_MOST_CHOICES])


def for_failed_build(audit: Audit) -> Iterator[tuple[Change, Finding]]:
    """All of these are needed together."""
    for finding in audit.findings:
        if isinstance(build := finding.detail, FailedBuild):
            yield from ((AddSystem(name), finding) for name in build.debian_packages)
            if build.below and finding.package:
                yield Cap(finding.package, build.below), finding


def _corrections(audit: Audit) -> Iterator[tuple[str, list[Change] | str]]:
    """By package: those that are missing only because of another finding, with the answer to that one."""
    absent = audit.observation.verdict.missing_packages if audit.observation else ()
    for finding in filter(_is_sure, audit.findings):
        match finding.detail:
            case NotDeployed(claim, _):
                names = [claim.name]
            case WrongName(_, right):
                names = [right]
            case WrongExtra(package, _, str(right)):
                names = [one.package for one in absent if (one.wanted_by, one.extra) == (package, right)]
            case _:
                names = []
        yield from ((name, _for_other(finding, audit)) for name in names)


def _is_sure(finding: Finding) -> bool:
    return finding.rule is not LOOK_ALIKE


def _for_other(finding: Finding, audit: Audit) -> list[Change] | str:
    """The choices, or why there are none."""
    name, analysis = finding.package or "", audit.analysis
    match finding.detail:
        case WrongName(_, right) if not _is_sure(finding):
            return f"that {right} is meant is a guess, so correct it yourself"
        case WrongName(declared, right):
            return [Add(right, replaces=declared)]
        case WrongExtra(package, extra, right):
            return [AddExtra(package, right, extra)] if right else f"no extra of it has a name like {extra}"
        case RemovedModule(_, since, backport):
            return [Add(backport, since=since)] if backport else "no package supplies it, so port this import"
        case NotDeployed(claim, manifest):
            return [Deploy(claim.name, claim, manifest)]
        case WorkingRange(package, below):
            return [Cap(package, below)]
        case NoServer(package):
            # The server that a start command names is missing in its own right.
            is_named = any(need.packages[0] == package and not need.doubt for need in analysis.implied)
            return [] if is_named else [*editor_of(analysis.project).choices(package, (), analysis)]
    if finding.rule.kind == "missing-system":
        return [AddSystem(name)] if contents.is_package(name) else "no Debian package is known to have it"
    return [Remove(name)] if finding.rule.kind == "uninstallable" and name in analysis.remarks else []


def _for_missing(finding: Finding, audit: Audit) -> list[Change] | str:
    name, analysis = finding.package or "", audit.analysis
    if name in audit.packages("not-allowed"):
        return _NOT_ALLOWED
    is_for_build = any(need.for_build and need.packages[0] == name for need in analysis.implied) and not any(
        site.package == name and site.shipped for site in analysis.imports
    )
    if is_for_build:
        answer = _for_package(name, analysis, None)
        return answer if isinstance(answer, str) else [Add(name, "dev")]
    from_run = audit.observation.verdict.missing_packages if audit.observation else ()
    absent = next((one for one in reversed(from_run) if one.package == name), None)
    # An image that installs development packages makes this a warning, but the run has shown the need.
    is_misplaced = absent and not absent.in_sweep and any(claim.name == name for claim in analysis.claims)
    if finding.severity == "error" or name in analysis.framework_api or is_misplaced:
        return _for_package(name, analysis, absent)
    sites = [site for site in analysis.imports if site.package == name and site.guard != "fallback"]
    needs = [need for need in analysis.implied if need.packages[0] == name and need.guard != "fallback"]
    if name in analysis.undeclarable:
        return analysis.undeclarable[name]
    if doubt := next((site.doubt for site in sites if site.shipped and site.doubt), None):
        return f"it may not be needed: {doubt}"
    if any(site.shipped and site.guard not in ("typing", "debug") for site in sites):
        return "only some paths or platforms need it, so its scope is yours to choose"
    if need := next((need for need in needs if need.shipped and need.guard not in ("typing", "debug")), None):
        return f"it may not be needed: {need.doubt or 'only some paths reach that code'}"
    if sites and all(_is_sample(site.location.path, analysis) for site in sites):
        return "only sample files import it, which tests read and do not run"
    answer = _for_package(name, analysis, None)
    return answer if isinstance(answer, str) else [Add(name, "dev")]


def _is_sample(file: str, analysis: Analysis) -> bool:
    """By its folder's name, or because it is no test itself and lies among files that import made-up packages."""
    if _SAMPLE_FOLDER.search(file):
        return True
    folder, _, rest = paths.relative(file, analysis.project.path).partition("/")
    if non_production_kind(folder) != "tests" or "/" not in rest or _TEST_FILE.search(paths.name_of(file)):
        return False
    vouches_for = descriptor_of(analysis.project.ecosystem).vouches_for
    folder = paths.join(analysis.project.path, folder)
    made_up = {
        site.package
        for site in analysis.imports
        if site.origin == "missing" and paths.is_within(site.location.path, folder)
        if not vouches_for(site.package or "", site.guessed)
    }
    return len(made_up) >= _MANY_MADE_UP


def _for_package(name: str, analysis: Analysis, absent: MissingPackage | None) -> list[Change] | str:
    editor = editor_of(analysis.project)
    in_doubt = None if absent and editor.is_sure_provider(name, absent.module) else absent
    if not editor.is_assumed(name) and (reason := why_not_to_declare(name, analysis, in_doubt)):
        return reason
    if not _is_vouched_for(name, analysis, absent):
        return "not a well-known package; check that this is the right name, then declare it yourself"
    sites = [site for site in analysis.imports if site.package == name]
    modules = [*([absent.module] if absent else []), *(site.module for site in sites)]
    choices: list[Change] = [*editor.choices(name, list(dict.fromkeys(modules)), analysis)]
    choices += [Add(other) for need in analysis.implied if need.packages[0] == name for other in need.packages[1:]]
    hosts = {claim.name for claim in analysis.claims if claim.scope == "runtime" and not claim.source}
    if absent and absent.extra and absent.wanted_by in hosts and not advised_by_source(name, analysis):
        choices.insert(choices.index(Add(name)), AddExtra(absent.wanted_by, absent.extra))
    return choices


def _is_vouched_for(name: str, analysis: Analysis, absent: MissingPackage | None) -> bool:
    """By the project's own manifest, by the metadata of an installed package, or by the bundled table."""
    if any(claim.name == name for claim in analysis.claims):
        return True
    for package in analysis.packages.values():
        needs = (*(package.requires or ()), *(need for extra in package.extras.values() for need in extra))
        if package.known_from == "installed" and name in (package.name, *(need.name for need in needs)):
            return True
    guesses = [site.guessed for site in analysis.imports if site.package == name]
    guesses += [absent.guessed] if absent else []
    # One module that surely means the package is enough, whatever else it has.
    return descriptor_of(analysis.project.ecosystem).vouches_for(name, bool(guesses) and all(guesses))
