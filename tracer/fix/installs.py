"""Getting a manifest to install at all."""

from collections.abc import Iterator

from depgap.static.model.changes import Remove
from depgap.static.model.findings import Conflict, FailedBuild
from depgap.tracer.compare.layers import compare_layers
from depgap.tracer.fix import drift, runtimes
from depgap.tracer.fix.evidence import confirms_removal
from depgap.tracer.repair.answers import answer_at_once
from depgap.tracer.repair.remedies import Remedy, for_findings, reason_of
from depgap.tracer.repair.search import Search
from depgap.tracer.repair.verifier import Verification

_MOST_OBSTACLES = 5


def get_installed(search: Search, failed: Verification, obstacles: int = _MOST_OBSTACLES) -> Verification | None:
    """A change that only brings the next obstacle to light is kept if that one can be removed too."""
    if failed.verdict.outcome != "install-failed" or not obstacles:
        return None
    blamed = set(failed.audit.packages("uninstallable"))
    for result in _candidates(search, failed, blamed):
        if result.is_installed:
            return result
        others = set(result.audit.packages("uninstallable"))
        if others and others != blamed and (installed := get_installed(search, result, obstacles - 1)):
            return installed
    return None


def _candidates(search: Search, failed: Verification, blamed: set[str]) -> Iterator[Verification]:
    for remedy in for_findings(failed.audit):
        if isinstance(remedy, Remedy) and remedy.name in blamed and remedy.finding.rule.kind != "missing":
            search.explain(remedy.choices[0], reason_of(remedy.finding))
            yield search.attempt((*failed.changes, remedy.choices[0]))

    details = [finding.detail for finding in failed.audit.findings]
    unused = _unused(search, failed)
    removals = [[removal for removal in unused if removal.name in blamed]]
    if any(isinstance(detail, Conflict) for detail in details):
        removals.append(unused)  # the installer may name only a part of the conflict
    without = [(*failed.changes, *some) for some in removals if some]
    # A removal that no run confirms would only be suggested, so anything else that helps comes before it.
    yield from (result for result in map(search.attempt, without) if _is_confirmed(search, result))
    if any(isinstance(detail, FailedBuild) for detail in details):
        yield (failed := search.attempt(failed.changes))  # with the Debian packages that the build lacked
        yield from filter(None, [runtimes.on_another(search, failed) or drift.at_a_working_date(search, failed)])
    if not search.current.is_installed:  # or else it would turn the changes that worked into suggestions too
        yield from map(search.attempt, without)


def _is_confirmed(search: Search, result: Verification) -> bool:
    """The run may first need the packages that the failed install was hiding."""
    if result.verdict.outcome == "missing-dependency":
        kept, search.current = search.current, result
        try:
            answer_at_once(search, for_findings(result.audit))
            result = search.current
        finally:
            search.current = kept
    return confirms_removal(result.observation)


def _unused(search: Search, failed: Verification) -> list[Remove]:
    """By the source alone, since a run does not call a package unused that it could not install."""
    findings = compare_layers(failed.audit.analysis, search.verifier.auditor.policy).findings
    unused = {one.package or "": one for one in findings if one.rule.kind == "phantom" and one.severity == "error"}
    for name, finding in unused.items():
        search.explain(Remove(name), f"{reason_of(finding)}; with it, {failed.verdict.cause}")
    return list(map(Remove, unused))
