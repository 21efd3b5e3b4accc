"""A project's first line: its name, and a verdict that says no more than was seen."""

from __future__ import annotations

from typing import TYPE_CHECKING

from depgap.static.model.findings import Finding
from depgap.static.wording import counted
from depgap.tracer.compare.audit import Audit
from depgap.tracer.report.lines import Line, Span
from depgap.tracer.report.names import project_name

if TYPE_CHECKING:
    from depgap.tracer.trace.observation import Outcome

OUTCOMES: dict[Outcome, str] = {
    "ok": "ok",
    "serving": "serving",
    "install-failed": "the manifest does not install",
    "build-failed": "the project does not build",
    "missing-dependency": "failed on a missing package",
    "missing-system": "failed on a missing system package",
    "code-error": "crashed",
    "needs-input": "undecided, needs input",
    "needs-service": "undecided, needs a service",
    "timeout": "undecided, timed out",
    "incomplete": "incomplete",
}
# Every other kind is a fault of the manifest, so a new one can never pass for "manifest right".
_NOT_ABOUT_MANIFEST = (
    *("unreadable", "unknown-claims", "not-judged"),
    *("build-failed", "code-error", "undecided", "missing-system", "entry-point"),
    *("not-allowed", "unused-ignore", "unsupported-option"),
)


def headline(audit: Audit) -> Line:
    project, observation = audit.analysis.project, audit.observation
    version = observation and observation.language_version
    language = f"  {project.ecosystem}{f' {version}' if version else ''}  "
    return [(project_name(project), "bold"), (language, ""), _manifest_word(audit), *_run_words(audit)]


def _run_words(audit: Audit) -> list[Span]:
    observation = audit.observation
    if observation is None:
        return [("  source read, nothing run", "dim")]
    verdict = observation.verdict
    words = OUTCOMES[verdict.outcome]
    if verdict.passed and observation.depth != "exercised":
        words += f", only {observation.depth or 'built'}"
    if audit.failed_before:
        words += f", as in {audit.since}"
    colour = "green" if verdict.passed else "yellow" if verdict.is_undecided or audit.failed_before else "red"
    return [("  run: ", ""), (words, f"bold {colour}")]


def _manifest_word(audit: Audit) -> Span:
    has_manifest = bool(audit.analysis.project.manifests)
    errors, warnings = ([f for f in audit.findings if f.severity == severity] for severity in ("error", "warning"))
    warning_style = "bold red" if audit.strict else "bold yellow"
    if audit.analysis.failure and errors:
        return "manifest unreadable", "bold red"
    if any(map(_is_about_manifest, errors)):
        return "manifest wrong" if has_manifest else "manifest missing", "bold red"
    if any(finding.rule.kind == "not-allowed" for finding in errors):
        return "packages not allowed", "bold red"
    if any(map(_leaves_a_blind_spot, audit.findings)):
        return "not fully read", "bold yellow"
    if any(map(_is_about_manifest, warnings)):
        return "manifest has warnings", warning_style
    if audit.observation and not audit.observation.verdict.passed and not audit.failed_before:
        return "manifest unproven", "bold yellow"
    if errors:
        return counted(len(errors), "error"), "bold red"
    if warnings:
        return counted(len(warnings), "warning"), warning_style
    if audit.failed_before or any(finding.baselined for finding in audit.findings):
        return "nothing new", "bold green"
    if unconfirmed := audit.packages("unconfirmed"):
        return f"nothing missing, {len(unconfirmed)} unconfirmed", "bold green"
    return "manifest right" if has_manifest else "nothing undeclared", "bold green"


def _is_about_manifest(finding: Finding) -> bool:
    return finding.rule.kind not in _NOT_ABOUT_MANIFEST


def _leaves_a_blind_spot(finding: Finding) -> bool:
    kind = finding.rule.kind
    return (finding.makes_incomplete and kind != "undecided") or (kind == "unknown-claims" and not finding.baselined)
