"""Why an install failed, and which line of the manifest is to blame."""

import re
from collections.abc import Sequence
from dataclasses import replace

from packaging.utils import canonicalize_name

from depgap.static import paths
from depgap.static.knowledge.tables import Lookup
from depgap.static.logins import tokens_in
from depgap.static.model.project import Analysis
from depgap.static.model.records import Claim, Location
from depgap.tracer.ecosystems import install_failures
from depgap.tracer.ecosystems.job import COPY
from depgap.tracer.ecosystems.python.host_index import host_index
from depgap.tracer.ecosystems.source_builds import with_build_packages
from depgap.tracer.rooms.step import StepResult
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.observation import Verdict, met_limit, undecided

_BUILD_PACKAGES = Lookup("python/builds", "debian-build-packages")
_NAME = r"([A-Za-z0-9][\w.-]*)"
_UNREAD_PAGE = r"Could not fetch URL \S+ (?!40[34] )"  # some indexes answer 403 for a name that they lack
_INFRASTRUCTURE_ERRORS = {
    install_failures.NO_CREDENTIAL: (
        r"\b40[13]\b.{0,20}(Unauthorized|Forbidden|Error)|HTTP error 40[13]|lack of valid authentication"
        r"|User for \S+:|No input was expected"
    ),
    install_failures.OUT_OF_REACH: (
        r"Request failed after|error sending request|dns error|Failed to fetch|operation timed out|\b429\b Too"
        r"|HTTP status server error|Retrying \(Retry\(total=0|too many 5\d\d error|ReadTimeoutError|HTTP error 5\d\d"
        r"|5\d\d Server Error|Failed to connect to|All attempts to connect|CERTIFICATE_VERIFY_FAILED|urlopen error"
        rf"|Failed to establish a new connection.{{0,300}}\(Caused|Max retries exceeded|{_UNREAD_PAGE}"
        r"|Connection broken|IncompleteRead|incomplete-download|end of file before message length"
        r"|[Cc]onnection reset by"
    ),
    install_failures.NO_RUST: (
        r"(can't|could not) find Rust compiler|Cargo, the Rust package manager, is not|Rust not found"
    ),
}
_NO_CANDIDATE = re.compile(
    rf"Could not find a version that satisfies the requirement {_NAME}.*?\(from versions: (.*)\)"
)
_NOT_ON_THE_INDEX = re.compile(r"Could not find a version that|not found in the package registry|there is no version")
_CONFLICT = re.compile(r"Cannot install .* conflicting dependencies|ResolutionImpossible|version solving failed")
# Faults of a manifest or a lock, in the words of uv, Poetry, PDM and pip.
_LOCK_FAULT = re.compile(
    r"Hash mismatch|Retrieved digest for link|Hash for .* not found in|DO NOT MATCH THE HASHES"
    r"|Unable to find installation candidates|changed significantly since poetry.lock"
)
_OTHER_FAULT = re.compile(
    rf"{_LOCK_FAULT.pattern}|"
    r"Because .* (not found in the|there is no version|depends on|requires?|only .* available)"
    r"|Failed to parse:? `|Distribution not found at|doesn't have a source distribution or wheel"
    r"|references a workspace in|Poetry configuration is invalid|No file/folder found for package"
    r"|(Readme path|Path .* for) .* does not exist|Unable to find (a resolution|candidates)"
    r"|Invalid requirement|Hashes are required in|must have their versions pinned"
    r"|is not a valid editable requirement|does not appear to be a Python project|is not installable"
    r"|is not a supported wheel on this platform|Could not open requirements file"
)
_WRONG_PYTHON = re.compile(rf"Package '{_NAME}' requires a different Python: (.*)")
_FAILED_BUILD = re.compile(
    r"subprocess-exited-with-error|metadata-generation-failed|Failed (to build|building)|BackendUnavailable"
    r"|Cannot import '|PEP517 build of a dependency failed|Backend subprocess exited"
)
_BUILT = re.compile(rf"Failed (?:building wheel for|to build) ['`]?(?!installable|one or){_NAME}(:| @ file:///)?")
_PREPARED = re.compile(rf"^(?:Collecting {_NAME}|Processing (\S+))", re.MULTILINE)
_BUILD_REASON = re.compile(r"^\s+(\w*Error|error|fatal error|\S+: fatal error|Exception)\b.*: ")
_NOT_A_REASON = re.compile(r"subprocess-exited|metadata-generation|command '.*' failed with exit|failed-wheel-build")


def is_not_the_projects(result: StepResult) -> bool:
    """Whether the fetch step met something that no other installer would get past."""
    if result.ending != "exited":
        return True
    fatal = (
        _INFRASTRUCTURE_ERRORS[install_failures.OUT_OF_REACH],
        install_failures.INFRASTRUCTURE_ERRORS[install_failures.DISK_FULL],
    )
    return not result.succeeded and any(re.search(pattern, result.output) for pattern in fatal)


def found_no_version(result: StepResult) -> bool:
    """pip says the same of an absent package and of an index that failed. Only with -vv does it tell them apart."""
    return result.ending == "exited" and not result.succeeded and "(from versions: " in result.output


def missed_an_index(verbose_result: StepResult) -> bool:
    return not verbose_result.succeeded and bool(re.search(_UNREAD_PAGE, verbose_result.output))


def is_unsolvable(result: StepResult) -> bool:
    return not result.succeeded and "No solution found" in result.output


def is_failed_build(result: StepResult) -> bool:
    return result.ending == "exited" and not result.succeeded and bool(_FAILED_BUILD.search(result.output))


def explain(
    result: StepResult, analysis: Analysis, own_name: str | None, pins: Sequence[Claim], is_confirmed: bool = False
) -> Verdict:
    """A failure in unknown words is the project's only when a second installer has confirmed it."""
    if result.ending != "exited":
        return met_limit(result.ending, "the install")
    lines = output_patterns.output_lines(result.output)
    if verdict := install_failures.infrastructure_error(lines, _INFRASTRUCTURE_ERRORS):
        return verdict
    if any(map(tokens_in, host_index().extra_urls)) and (line := output_patterns.first(_NOT_ON_THE_INDEX, lines)):
        return undecided("incomplete", f"{install_failures.NO_CREDENTIAL}, the token in an extra index's URL: {line}")

    claims = [claim for claim in (*analysis.claims, *pins) if claim.scope == "runtime"]
    text = "\n".join(lines)
    if is_failed_build(result):
        name, reason = _what_was_building(text), _build_reason(lines)
        if name is None or name == own_name:
            return install_failures.build_failed(
                f"the project does not build: {reason}", Location(analysis.project.manifests[0])
            )
        verdict = _blame([name], f"its build from source fails: {reason}", claims, analysis)
        return with_build_packages(verdict, lines, analysis.project, _BUILD_PACKAGES)
    if match := _WRONG_PYTHON.search(text):
        return _blame([match[1]], f"needs another Python: {match[2]}", claims, analysis)
    if match := _NO_CANDIDATE.search(text):
        newest = match[2].rpartition(", ")[2]
        reason = "no such package for this Python" if newest == "none" else f"no such version; the newest is {newest}"
        return _blame([match[1]], reason, claims, analysis)
    if conflict := _CONFLICT.search(text):
        detail = text[conflict.start() :].partition("To fix this")[0].partition("caused by:")[2] or text[-2000:]
        names = [claim.name for claim in claims if output_patterns.names(claim.name, detail) is not None]
        parts = [line.strip() for line in detail.splitlines() if line.strip()]
        verdict = _blame(names, f"conflicting versions: {'; '.join(parts[:3])}", claims, analysis)
        return install_failures.as_conflict(verdict)
    if fault := _OTHER_FAULT.search(text):
        said = text[text.rfind("\n", 0, fault.start()) + 1 :]
        line = re.sub(r"^\W*(cause: |error: )?", "", " ".join(said.split()))[:200]
    else:
        line = output_patterns.first(output_patterns.COMPLAINT, lines[-15:]) or "".join(lines[-1:])
        if not is_confirmed:
            return undecided("incomplete", f"the installer failed, and depgap cannot tell whose fault that is: {line}")
    closing = line if fault else "\n".join(lines[-15:])
    return _blame(
        [claim.name for claim in claims if output_patterns.names(claim.name, closing) is not None][:1],
        line,
        claims,
        analysis,
    )


def at_lock(verdict: Verdict, result: StepResult, lock: str, tool: str) -> Verdict:
    """Moves the findings to the lock file when the index lacks a release or a checksum that it names."""
    if verdict.outcome != "install-failed" or not _LOCK_FAULT.search(result.output):
        return verdict
    hint = f"lock the project again with {tool}, and commit {paths.name_of(lock)}"
    return replace(
        verdict, findings=tuple(replace(one, locations=(Location(lock),), hint=hint) for one in verdict.findings)
    )


def _what_was_building(text: str) -> str | None:
    """None for the project itself."""
    if (built := _BUILT.search(text)) and not built[2]:
        return canonicalize_name(built[1])
    # pip names no package when a build fails early, but it was the last one that it took up.
    prepared = _PREPARED.findall(text)
    name, path = prepared[-1] if prepared else ("", built[1] if built and built[1] != "file" else COPY)
    return canonicalize_name(name or path.rpartition("/")[2]) if name or path not in (COPY, ".", "./.") else None


def _build_reason(lines: Sequence[str]) -> str:
    reasons = [line.strip() for line in lines if _BUILD_REASON.match(line) and not _NOT_A_REASON.search(line)]
    return (reasons[-1] if reasons else "see the log")[:200]


def _blame(names: Sequence[str], reason: str, claims: Sequence[Claim], analysis: Analysis) -> Verdict:
    return install_failures.blame(map(canonicalize_name, names), reason, analysis, claims)
