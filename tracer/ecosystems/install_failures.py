"""The verdicts on an install or a build that failed. Each ecosystem brings its own tools' words."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from depgap.static.logins import WITHHELD_URL
from depgap.static.model.findings import BUILD_FAILED, UNINSTALLABLE, Conflict, Finding
from depgap.static.model.project import Analysis
from depgap.static.model.records import Claim, Location
from depgap.tracer.compare.graph import brought_in, needs_of
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.observation import Verdict, undecided

DISK_FULL = "the disk is full"
NO_CREDENTIAL = "the install needs a credential that it does not get"
OUT_OF_REACH = "a registry or URL is out of reach"
NO_RUST = "a package needs a Rust compiler, which the room lacks"

# The words of the kernel, git and ssh, which any build may pass on.
INFRASTRUCTURE_ERRORS = {
    DISK_FULL: r"ENOSPC|No space left on device",
    NO_CREDENTIAL: r"could not read Username|Permission denied \(publickey|cannot run ssh|ssh: not found"
    rf"|Host key verification|(?<!indexes: ){re.escape(WITHHELD_URL)}",
    OUT_OF_REACH: r"Could not resolve host|Network is unreachable|Failed to connect to|Couldn't connect to server",
}
_HINTS = {OUT_OF_REACH: "if it has a private address, --allow-host lets a build reach it"}


def infrastructure_error(
    lines: Sequence[str], own_patterns: Mapping[str, str], quote: Callable[[str, str], str] = lambda line, _: line
) -> Verdict | None:
    """What stopped it through no fault of the project's. `quote` shortens the line in which a pattern was found."""
    for cause in INFRASTRUCTURE_ERRORS | dict(own_patterns):
        pattern = "|".join(known[cause] for known in (INFRASTRUCTURE_ERRORS, own_patterns) if cause in known)
        if line := output_patterns.first(re.compile(pattern), lines):
            return undecided("incomplete", f"{cause}: {quote(line, pattern)}", _HINTS.get(cause, ""))
    return None


def in_unknown_words(complaint: str) -> Verdict:
    """The room or a stand-in may be the cause, so the project is not blamed."""
    hint = "if the same install fails outside a room, the fault is the project's"
    return undecided("incomplete", f"the install failed for a reason that depgap does not know: {complaint}", hint)


def build_failed(cause: str, location: Location) -> Verdict:
    return Verdict("build-failed", cause, findings=(Finding(BUILD_FAILED, "error", cause, None, (location,)),))


def install_failed(findings: Sequence[Finding]) -> Verdict:
    """One finding for each line of the manifest that is to blame."""
    first = findings[0]
    cause = f"{first.package} cannot be installed" if first.package else first.message
    return Verdict("install-failed", cause, findings=tuple(findings))


def as_conflict(verdict: Verdict) -> Verdict:
    """The packages that it blames only exclude each other."""
    conflict = Conflict(tuple(finding.package for finding in verdict.findings if finding.package))
    return replace(verdict, findings=tuple(replace(finding, detail=conflict) for finding in verdict.findings))


def blame(names: Iterable[str], reason: str, analysis: Analysis, claims: Sequence[Claim] | None = None) -> Verdict:
    """Each package is reported at the line that declares it, or else at that of the package which brings it in."""
    claims = analysis.claims if claims is None else claims
    roots, manifest = brought_in(needs_of(claims), analysis.packages), (Location(analysis.project.manifests[0]),)
    findings = []
    for name in dict.fromkeys(names):
        direct = [claim.location for claim in claims if claim.name == name]
        through = [claim.location for claim in claims if claim.name == roots.get(name)]
        locations = tuple(dict.fromkeys(direct or through)) or manifest
        message = "; ".join(filter(None, (reason, analysis.remarks.get(name))))
        findings.append(Finding(UNINSTALLABLE, "error", message, name, locations, f"fix {locations[0]}"))
    return install_failed(findings or [Finding(UNINSTALLABLE, "error", reason, None, manifest)])
