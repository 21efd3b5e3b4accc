"""Why npm, pnpm or Yarn failed, and which line of the manifest is to blame."""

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
        r"code (E40[13]|ENEEDAUTH)|ERR_PNPM_FETCH_40[13]|\b40[13] \(?(Unauthorized|Forbidden)|YN0041"
        r"|Failed to replace env in config"
    ),
    install_failures.OUT_OF_REACH: (
        r"\bE(AI_AGAIN|NOTFOUND|CONNREFUSED|CONNRESET|TIMEDOUT|NETUNREACH|HOSTUNREACH|IDLETIMEOUT)\b|code E(5\d\d|429)"
        r"|ERR_PNPM_FETCH_(5\d\d|429)|ERR_SOCKET_TIMEOUT|FETCH_ERROR|socket hang up|Failed to download"
        r"|fetch failed|Failed to fetch .* from Google Fonts"
        r"|\b(5\d\d|429) \(?(Internal|Bad Gateway|Service|Gateway|Too Many)|trouble with your network"
        r"|SELF_SIGNED_CERT|UNABLE_TO_\w+_(CERT|LEAF)"
    ),
    install_failures.NO_RUST: r"cargo\b.{0,12}(not found|ENOENT)",
    "the room has no Node that the package manager accepts": r"ERR_PNPM_UNSUPPORTED_ENGINE|requires at least Node",
}
_REASONS = [
    (re.compile(pattern), reason)
    for pattern, reason in (
        (rf"No matching version found for {_NAME}@", "no such version"),
        (rf"Couldn't find any versions for \"{_NAME}\"|{_NAME}@\S+: No candidates found", "no such version"),
        (rf"404 .{{0,40}}'{_NAME}@[^']*' (?:is not in|could not be found)", "no such package"),
        (rf"{_NAME} is not in the npm registry|{_NAME}@\S+: Package not found", "no such package"),
        (rf"404 Not Found - GET \S+?/{_NAME}(?: - .*)?$|/{_NAME}: Not found", "no such package"),
        (rf"Unsupported platform for {_NAME}@", "not made for this platform"),
        (rf"Invalid (?:tag|package) name .*? of package \"{_NAME}@", "not a valid name or version"),
        (rf"no package named \"{_NAME}\" is present in the workspace", "no such package in the workspace"),
    )
]
_CONFLICT = re.compile(rf"Could not resolve dependency:\n.*?((?:peer\w* )?{_NAME}@\S.*? from {_NAME}@\S+)")
_FAILED_SCRIPT = re.compile(
    rf"(?:error|ERR!) path \S*node_modules/{_NAME}$|node_modules/{_NAME}(?:: Command failed| \w+: Failed)"
    rf"|{_NAME}@\S+ couldn't be built",
    re.MULTILINE,
)
_FAILED_OWN_SCRIPT = re.compile(
    r"(?m)^[>$] (?:\S+@\S* )?(?:(?:pre|post)?install|prepare)\b|Command failed with exit code"
)
_PREFIX = re.compile(r"^(npm (error|ERR!)|error|➤ YN\d+:)\s*")
_BOILERPLATE = re.compile(
    r"complete log|[Ll]og files|^(npm )?warn|^code |^command failed|^gyp (info|ERR! (System|cwd|not))"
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
    lines = output_patterns.output_lines(re.sub(r"(?i)%2f|%40", lambda code: unquote(code[0]), result.output))
    text = "\n".join(lines)
    for pattern, reason in _REASONS:
        if match := next(filter(None, map(pattern.search, lines)), None):
            return _blame([match[match.lastindex or 0]], reason, analysis)
    if match := _CONFLICT.search(text):
        return install_failures.as_conflict(_blame([match[3], match[2]], f"conflicting versions: {match[1]}", analysis))
    if match := _FAILED_SCRIPT.search(text):
        verdict = _blame([match[match.lastindex or 0]], f"its install script fails: {complaint(lines)}", analysis)
        return with_build_packages(verdict, lines, analysis.project, _BUILD_PACKAGES)
    linked = [claim.name for claim in analysis.claims if claim.source and claim.source.lstrip("./") in text]
    return _blame(linked[:1], complaint(lines), analysis)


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


def complaint(lines: Sequence[str]) -> str:
    said = [plain for line in lines if (plain := _PREFIX.sub("", line.strip())) and not _BOILERPLATE.search(plain)]
    line = output_patterns.first(re.compile(r"\b[eE]rror\b:|ERR_\w+|error TS\d+"), said) or output_patterns.first(
        output_patterns.COMPLAINT, said
    )
    return (line or "".join(said[-1:]) or "see the log")[:200]


def _blame(names: Sequence[str], reason: str, analysis: Analysis) -> Verdict:
    """A line such as `"alias": "npm:NAME@1"` declares NAME too."""
    aliases = [replace(c, name=name) for c in analysis.claims for name in names if c.spec.startswith(f"npm:{name}@")]
    return install_failures.blame(names, reason, analysis, (*analysis.claims, *aliases))
