"""Why a build failed: something out of reach, a line that does not resolve, an absent artifact, or the code."""

import re
from collections.abc import Iterator, Sequence

from depgap.static.java import table
from depgap.static.java.catalog import closure
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.model.findings import UNINSTALLABLE, Finding
from depgap.static.model.project import Analysis
from depgap.static.model.records import Location
from depgap.tracer.ecosystems import install_failures
from depgap.tracer.ecosystems.java.graph import Graph
from depgap.tracer.ecosystems.job import COPY
from depgap.tracer.rooms.step import StepResult
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.observation import MissingPackage, Verdict, met_limit

_LATER_JDK = r"(?:release version|invalid (?:target|source) release:) ([1-9]\d)\b"
_INFRASTRUCTURE_ERRORS = {
    "the build ran out of memory": r"OutOfMemoryError",
    install_failures.NO_CREDENTIAL: (
        r"(status code:?|status:) 40[137]\b|\b40[13] (Unauthorized|Forbidden)|uthentication failed"
    ),
    install_failures.OUT_OF_REACH: (
        r"Could not transfer (artifact|metadata)(?!.*Blocked mirror)|Could not (GET|HEAD) '|UnknownHostException"
        r"|Connect(ion)? (timed out|refused|reset)|PKIX path|Network is unreachable"
    ),
    # Gradle words a portal that does not answer exactly like a plug-in that does not exist.
    "a Gradle plug-in was not found, or its portal is out of reach": r"Plugin \[id: .*, version: .*\] was not found",
    "the build asks for a toolchain that the room lacks": (
        r"Cannot find (matching toolchain|a Java installation)|No (matching|compatible) toolchains"
        r"|requires (at least )?(Maven|Gradle) (version )?\d|Cannot run program|not a git repository|\.git directory"
        rf"|{_LATER_JDK}"
    ),
}
_NAME = r"([\w.-]+:[\w.-]+)"
_UNRESOLVED = {
    rf"Non-resolvable (?:parent|import) POM.*?artifacts? (?:could not be resolved: )?{_NAME}": "no such parent or BOM",
    rf"'dependencies\.dependency\.version' for {_NAME}.* is missing": "it has no version, and nothing manages one",
    rf"'dependencies\.dependency\.version' for {_NAME}.* must be a valid": "its version is not valid",
    rf"No versions available for {_NAME}|any (?:matches for|version that matches) {_NAME}": "no such version",
    rf"Plugin {_NAME}\S* or one of its dependencies could not be resolved": "no such plug-in or version",
    rf"Could not find artifact {_NAME}|{_NAME}:\S+ was not found in|Could not find {_NAME}:": (
        "no such artifact or version"
    ),
    rf"Could not transfer artifact {_NAME}.*Blocked mirror": "it is in a plain http repository, which Maven refuses",
}
_COMPILER = re.compile(
    rf"(?:\[ERROR\] |e: (?:file://)?|\s*){COPY}/(\S.*?\.(?:java|kt|groovy|scala))"
    r":? ?[\[(]?(\d+)[\d,: ]*[\])]?:? (?!warning)(?:error: )?(.*)"
)
_UNREAD_LIST = re.compile(rf"\[WARNING\] Could not transfer metadata {_NAME}")
_UNREACHABLE_CLASS = re.compile(r"class file for ([\w.$]+) not found")
# How each tool says that a project's files or one of its steps are at fault, as opposed to the tool itself.
_OWN_FAULT = re.compile(
    r"Failed to execute goal|Some problems were|could not read \d+ projects?|problems? (was|were) encountered"
    r"|cyclic reference|duplicated in the reactor|^\* What went wrong:\n(?!.*([Dd]aemon|native))",
    re.MULTILINE,
)
_NOISE = re.compile(r"^\[ERROR\] (Failed to execute goal \S+ \(\S+\) on project \S+ )?| -> \[Help \d+\]")
_LONGEST_CAUSE = 200


def explain(result: StepResult, log: Sequence[str], analysis: Analysis, graph: Graph) -> Verdict:
    if result.ending != "exited":
        return met_limit(result.ending, "the build")
    # Maven only warns about much that it then gets past.
    lines = [line for line in log if not line.startswith(("[WARNING]", "[INFO]", "[loading", "Picked up"))]
    errors = list(dict.fromkeys(_compiler_errors(lines)))
    if not errors:
        evidence = [*lines, *_unread_version_lists(log, lines)]
        if verdict := install_failures.infrastructure_error(evidence, _INFRASTRUCTURE_ERRORS, _from_the_point):
            return verdict
        if findings := tuple(_unresolved(lines, analysis)):
            return install_failures.install_failed(findings)
    if missing_packages := tuple(dict.fromkeys(_missing_packages(errors, lines, analysis, graph))):
        return Verdict(
            "missing-dependency", f"it does not compile without {missing_packages[0].package}", missing_packages
        )
    if not errors and not _OWN_FAULT.search("\n".join(lines)):
        return install_failures.in_unknown_words(_complaint(lines))
    location, reason = errors[0] if errors else (Location(analysis.project.manifests[0]), _complaint(lines))
    cause = f"the project does not {'compile' if errors else 'build'}: {reason}"[:_LONGEST_CAUSE]
    return install_failures.build_failed(cause, location)


def later_jdk_wanted(log: Sequence[str]) -> int:
    """The language level that the compiler refused, which a published parent or a computed line may have set."""
    found = re.search(_LATER_JDK, "\n".join(log))
    return int(found[1]) if found else 0


def may_be_the_tools(verdict: Verdict, log: Sequence[str]) -> bool:
    """Whether another release of Maven or Gradle might not fail. None changes what the compiler or a registry says."""
    lines = [line for line in log if not line.startswith(("[WARNING]", "[INFO]"))]
    if verdict.outcome == "incomplete":
        unhelped = (install_failures.OUT_OF_REACH, install_failures.NO_CREDENTIAL)
        return not any(re.search(_INFRASTRUCTURE_ERRORS[cause], line) for cause in unhelped for line in lines)
    return verdict.outcome == "build-failed" and not any(_compiler_errors(lines))


def _unread_version_lists(log: Sequence[str], complaints: Sequence[str]) -> list[str]:
    """Maven only warns about a list that it could not get, and then fails as if the artifact had no such version."""
    named = {name for line in complaints if "version" in line for name in re.findall(_NAME, line)}
    return [line for line in log if (unread := _UNREAD_LIST.match(line)) and unread[1] in named]


def _compiler_errors(lines: Sequence[str]) -> Iterator[tuple[Location, str]]:
    for number, line in enumerate(lines):
        if error := _COMPILER.match(line):
            symbols = (re.search(r"symbol: +(.*)", later) for later in lines[number + 1 : number + 4])
            symbol = next(filter(None, symbols), None) if "cannot find symbol" in error[3] else None
            yield Location(error[1], int(error[2])), f"{error[3]}: {symbol[1]}" if symbol else error[3]


def _missing_packages(
    errors: Sequence[tuple[Location, str]], lines: Sequence[str], analysis: Analysis, graph: Graph
) -> Iterator[MissingPackage]:
    visible = {name for name, node in graph.nodes.items() if node.for_compiler}
    places = {location for location, _ in errors}
    first: dict[str, MissingPackage] = {}
    for site in analysis.imports:
        if site.package and site.package not in visible and site.location in places:
            first.setdefault(
                site.package, MissingPackage(site.package, site.module, site.location, guessed=site.guessed)
            )
    # A project may put classes into a library's package, to reach what is private there.
    for site in (one for one in analysis.imports if one.origin == "local" and one.location in places):
        known = table.providers(site.module) or table.further_providers(site.module)
        if known and visible.isdisjoint(known) and not _is_own_group(known[0], analysis):
            first.setdefault(known[0], MissingPackage(known[0], site.module, site.location))
    yield from first.values()
    for name in _UNREACHABLE_CLASS.findall("\n".join(lines)):
        if (known := table.providers(name)) and visible.isdisjoint(known) and known[0] not in first:
            yield MissingPackage(known[0], name, errors[0][0] if errors else None)


def _is_own_group(artifact: str, analysis: Analysis) -> bool:
    return artifact.partition(":")[0] == MultiModuleBuild(analysis.project).own.name.partition(":")[0]


def _unresolved(lines: Sequence[str], analysis: Analysis) -> Iterator[Finding]:
    reasons: dict[str, str] = {}
    for pattern, reason in _UNRESOLVED.items():
        for found in re.finditer(pattern, "\n".join(lines)):
            reasons.setdefault(found[found.lastindex or 0], reason)
    manifest = Location(analysis.project.manifests[0])
    if line := output_patterns.first(re.compile("Non-resolvable (parent|import)"), lines):
        # The versions that it would have managed are not at fault.
        reasons = dict(list(reasons.items())[:1])
        number = re.search(r"@ line (\d{1,9})", line)
        manifest = Location(manifest.path, int(number[1]) if number else 0)
    for name, reason in reasons.items():
        direct = [claim for claim in analysis.claims if claim.name == name]
        through = [claim for claim in analysis.claims if name in closure([claim.name], analysis.packages)]
        place = next((claim.location for claim in (*direct, *through)), manifest)
        version = table.suggested_version(name)
        hint = f"fix {place}" + (f"; {name} has a version {version}" if version else "")
        yield Finding(UNINSTALLABLE, "error", reason, name, (place,), hint)


def _complaint(lines: Sequence[str]) -> str:
    if "* What went wrong:" in lines:
        start = lines.index("* What went wrong:") + 1
        return " ".join(line.strip("> ") for line in lines[start : start + 2])
    errors = [_NOISE.sub("", line) for line in lines if line.startswith("[ERROR] ") and "COMPILATION" not in line]
    return next(iter(errors), "".join(lines[-1:]) or "see the log")


def _from_the_point(line: str, pattern: str) -> str:
    found = re.search(pattern, line)
    return line[found.start() :] if found else line
