"""Why npm, pnpm, Yarn or Bun failed, and which line of the manifest is to blame."""

import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import unquote

from depgap.static.knowledge.tables import Lookup
from depgap.static.model.project import Analysis
from depgap.static.model.records import Claim
from depgap.tracer.ecosystems import install_failures
from depgap.tracer.ecosystems.source_builds import with_build_packages
from depgap.tracer.rooms.step import StepResult
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.observation import PROJECT, Verdict, met_limit

_BUILD_PACKAGES = Lookup("node/builds", "debian-build-packages")
_NAME = r"((?:@[\w.-]+/)?[\w.-]+)"
_INFRASTRUCTURE_ERRORS = {
    install_failures.NO_CREDENTIAL: (
        r"code (E40[13]|ENEEDAUTH)|ERR_PNPM_FETCH_40[13]|\b40[13] \(?(Unauthorized|Forbidden)|YN0041|GET \S+ - 40[13]$"
        r"|Failed to replace env in config"
    ),
    install_failures.OUT_OF_REACH: (
        r"\bE(AI_AGAIN|NOTFOUND|CONNREFUSED|CONNRESET|TIMEDOUT|NETUNREACH|HOSTUNREACH|IDLETIMEOUT)\b|code E(5\d\d|429)"
        r"|ERR_PNPM_FETCH_(5\d\d|429)|ERR_SOCKET_TIMEOUT|FETCH_ERROR|socket hang up|Failed to download"
        r"|fetch failed|Failed to fetch .* from Google Fonts"
        r"|\b(5\d\d|429) \(?(Internal|Bad Gateway|Service|Gateway|Too Many)|trouble with your network"
        r"|(Connection\w+|FailedToOpenSocket|Timeout|DNS\w+) downloading|GET \S+ - (5\d\d|429)$|error sending request"
        r"|SELF_SIGNED_CERT|UNABLE_TO_\w+_(CERT|LEAF)"
    ),
    install_failures.NO_RUST: r"cargo\b.{0,12}(not found|ENOENT)",
    "the room has no Node that the package manager accepts": (
        r"ERR_PNPM_UNSUPPORTED_ENGINE|requires at least Node|ERR_INVALID_THIS"
    ),
}
_NO_VERSION, _NO_PACKAGE = "no such version", "no such package"
_REASONS = [
    (re.compile(pattern), reason)
    for pattern, reason in (
        (rf"No matching version found for {_NAME}@", _NO_VERSION),
        (rf"Couldn't find any versions for \"{_NAME}\"|{_NAME}@\S+: No candidates found", _NO_VERSION),
        (rf"404 .{{0,40}}'{_NAME}@[^']*' (?:is not in|could not be found)", _NO_PACKAGE),
        (
            rf"{_NAME} is not in the npm registry|{_NAME}@\S+: (?:Package not found|The remote server failed)",
            _NO_PACKAGE,
        ),
        (rf"404 Not Found - GET \S+?/{_NAME}(?: - .*)?$|/{_NAME}: Not found", _NO_PACKAGE),
        (rf"No version matching \"[^\"]*\" found for specifier \"{_NAME}\"", _NO_VERSION),
        (rf"GET \S+?/{_NAME} - 404$|package \"{_NAME}\" not found", _NO_PACKAGE),
        (rf"Override for {_NAME}@\S+ conflicts with direct", "an override conflicts with it"),
        (
            rf"No catalog entry '{_NAME}'|{_NAME}@catalog:\S* (?:failed to resolve|is not in|.*not found)",
            "its catalog lacks it",
        ),
        (rf"Workspace dependency \"{_NAME}\" not found|{_NAME}@\S+: Workspace not found", "no such member"),
        (rf"Unsupported platform for {_NAME}@", "not made for this platform"),
        (rf"Invalid (?:tag|package) name .*? of package \"{_NAME}@", "not a valid name or version"),
        (rf"no package named \"{_NAME}\" is present in the workspace", "no such package in the workspace"),
    )
]
_CONFLICT = re.compile(rf"Could not resolve dependency:\n.*?((?:peer\w* )?{_NAME}@\S.*? from {_NAME}@\S+)")
_FAILED_SCRIPT = re.compile(
    rf"(?:error|ERR!) path \S*node_modules/{_NAME}$|node_modules/{_NAME}(?:: Command failed| \w+: Failed)"
    rf"|{_NAME}@(?!workspace:)\S+ couldn't be built|script from \"{_NAME}\" exited",
    re.MULTILINE,
)
_FAILED_OWN_SCRIPT = re.compile(
    r"(?m)^[>$] (?:\S+@\S* )?(?:(?:pre|post)?install|prepare)\b|Command failed with exit code"
    r"|^\. \w+: Failed|@workspace:\S+ couldn't be built|^error: \w+ script from"
)
# Faults of the project's files that every release of the tool reports.
_OWN_FAULT = re.compile(
    r"code (ERESOLVE|EJSONPARSE|EUNSUPPORTEDPROTOCOL|EDUPLICATEWORKSPACE|EOVERRIDE|EINVALID\w+|ENOLOCAL)|ELIFECYCLE"
    r"|ERR_PNPM_(PEER_DEP_ISSUES|IGNORED_BUILDS|\w*PATCH\w*|LINKED_PKG_DIR_NOT_FOUND)|Repository not found"
)
_PREFIX = re.compile(r"^(npm (error|ERR!)|error:?|➤ YN\d+:)\s*")
_BOILERPLATE = re.compile(
    r"Failed with errors|must be built because"
    r"|complete log|[Ll]og files|^(npm )?warn|^code |^command failed|^gyp (info|ERR! (System|cwd|not))"
)
_COMPLAINTS = (
    re.compile("^╰─▶"),
    re.compile(r"\b[eE]rror\b:|ERR_\w+|error TS\d+|sh: .*: not found"),
    output_patterns.COMPLAINT,
)


def not_the_projects(result: StepResult, what: str = "the install") -> Verdict | None:
    if result.ending != "exited":
        return met_limit(result.ending, what)
    lines = _errors_in(result)
    if _fails_to_compile(lines):
        return None
    return install_failures.infrastructure_error(lines, _INFRASTRUCTURE_ERRORS, lambda line, _: _PREFIX.sub("", line))


def explain(result: StepResult, analysis: Analysis) -> Verdict:
    if verdict := not_the_projects(result):
        return verdict
    lines = _readable_lines(result)
    text = "\n".join(lines)
    name, reason = _reason_in(result)
    if name:
        return _blame([name], reason, analysis)
    if match := _CONFLICT.search(text):
        return install_failures.as_conflict(_blame([match[3], match[2]], f"conflicting versions: {match[1]}", analysis))
    if match := _FAILED_SCRIPT.search(text):
        verdict = _blame([match[match.lastindex or 0]], f"its install script fails: {complaint(lines)}", analysis)
        return with_build_packages(verdict, lines, analysis.project, _BUILD_PACKAGES)
    linked = [claim.name for claim in analysis.claims if claim.source and claim.source.lstrip("./") in text]
    if linked or _OWN_FAULT.search(text) or _FAILED_OWN_SCRIPT.search(text):
        return _blame(linked[:1], complaint(lines), analysis)
    return install_failures.in_unknown_words(complaint(lines))


def is_confirmed(result: StepResult, by_own_manager: bool) -> bool:
    """Whether no stand-in can be the cause: the registry lacks something, or the project's own tool refuses a line."""
    reason = _reason_in(result)[1]
    return reason in (_NO_VERSION, _NO_PACKAGE) or (by_own_manager and (bool(reason) or is_peer_conflict(result)))


def _reason_in(result: StepResult) -> tuple[str, str]:
    """The package, and what is wrong with it."""
    lines = _readable_lines(result)
    for pattern, reason in _REASONS:
        if match := next(filter(None, map(pattern.search, lines)), None):
            return match[match.lastindex or 0], reason
    return "", ""


def _readable_lines(result: StepResult) -> list[str]:
    return output_patterns.output_lines(re.sub(r"(?i)%2f|%40", lambda code: unquote(code[0]), result.output))


def is_peer_conflict(result: StepResult) -> bool:
    return result.ending == "exited" and bool(re.search(r"code ERESOLVE|ERR_PNPM_PEER_DEP_ISSUES", result.output))


def failed_download(result: StepResult, claims: Sequence[Claim]) -> str | None:
    """The package, or PROJECT, whose install script failed because a host is out of reach."""
    lines = _errors_in(result)
    text = "\n".join(lines)
    if result.ending != "exited" or result.succeeded or _fails_to_compile(lines) or not is_out_of_reach(lines):
        return None
    if match := _FAILED_SCRIPT.search(text):
        return match[match.lastindex or 0]
    for claim in claims:  # a linked package's script runs in its own folder
        if claim.source and re.search(rf"(?m)path /\S*/{re.escape(claim.source.rpartition('/')[2])}$", text):
            return claim.name
    return PROJECT if _FAILED_OWN_SCRIPT.search(text) else None


def is_out_of_reach(lines: Sequence[str]) -> bool:
    cause = install_failures.OUT_OF_REACH
    pattern = re.compile(f"{_INFRASTRUCTURE_ERRORS[cause]}|{install_failures.INFRASTRUCTURE_ERRORS[cause]}")
    return bool(output_patterns.first(pattern, lines))


def _errors_in(result: StepResult) -> list[str]:
    return [line for line in output_patterns.output_lines(result.output) if not re.match(r"(?i)\W*(npm )?warn", line)]


def _fails_to_compile(lines: Sequence[str]) -> bool:
    """A package that could not download its binary went on to compile it, and that is what failed."""
    return any(re.search(r"\.(cc?|cpp|h):\d+:\d+: (fatal )?error", line) for line in lines)


def without_version(result: StepResult) -> str | None:
    match = _REASONS[0][0].search(result.output)
    return match[1] if match else None


def complaint_of(result: StepResult) -> str:
    return complaint(output_patterns.output_lines(result.output))


def complaint(lines: Sequence[str]) -> str:
    said = [plain for line in lines if (plain := _PREFIX.sub("", line.strip())) and not _BOILERPLATE.search(plain)]
    line = next(filter(None, (output_patterns.first(pattern, said) for pattern in _COMPLAINTS)), "").lstrip("╰─▶│ ")
    return (line or "".join(said[-1:]) or "see the log")[:200]


def _blame(names: Sequence[str], reason: str, analysis: Analysis) -> Verdict:
    """A line such as `"alias": "npm:NAME@1"` declares NAME too."""
    aliases = [replace(c, name=name) for c in analysis.claims for name in names if c.spec.startswith(f"npm:{name}@")]
    return install_failures.blame(names, reason, analysis, (*analysis.claims, *aliases))
