"""What to do about a project's findings, the most pressing first."""

from collections.abc import Iterable, Sequence

from depgap.static.model.findings import Finding
from depgap.static.wording import some

_MOST_NAMES = 5


def pressing(findings: Iterable[Finding], strict: bool = False) -> list[Finding]:
    """Those that decide the exit code."""
    failing = ("error", "warning") if strict else ("error",)
    return [finding for finding in findings if finding.severity in failing or finding.makes_incomplete]


def next_steps(findings: Sequence[Finding], most_names: int | None = _MOST_NAMES) -> list[str]:
    """One for each finding, in order. Those that differ only in the package become one: `add a, b to FILE`."""
    packages: dict[tuple[str, str], list[str]] = {}
    for finding in findings:
        hint = finding.hint or _usual_help(finding)
        verb, named, rest = hint.partition(f" {finding.package} ")
        if finding.package and named and " " not in verb:
            packages.setdefault((verb, rest), []).append(finding.package)
        else:
            packages.setdefault((hint, ""), [])
    return [
        f"{verb} {some(list(dict.fromkeys(names)), most_names)} {rest}" if names else verb
        for (verb, rest), names in packages.items()
    ]


def _usual_help(finding: Finding) -> str:
    from depgap.tracer.report.rules import describe  # it brings in the records of a run, which `check` does without

    text = describe(finding.rule.code).help.removesuffix(".")
    return text[0].lower() + text[1:]
