"""Getting a manifest to install at all."""

from collections.abc import Iterator, Sequence

from depgap.static.model.changes import Change, Remove
from depgap.static.model.findings import Conflict, FailedBuild
from depgap.tracer.compare.layers import compare_layers
from depgap.tracer.fix import drift, runtimes
from depgap.tracer.fix.evidence import confirms_removal
from depgap.tracer.fix.removals import why_unsure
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
    # A removal that is not sure would only be suggested, so anything else that helps comes before it.
    yield from filter(None, (_surely_without(search, failed, some) for some in removals))
    if any(isinstance(detail, FailedBuild) for detail in details):
        yield (failed := search.attempt(failed.changes))  # with the Debian packages that the build lacked
        yield from filter(None, [runtimes.on_another(search, failed) or drift.at_a_working_date(search, failed)])
    if not search.current.is_installed:  # or else it would turn the changes that worked into suggestions too
        yield from (search.attempt((*failed.changes, *some)) for some in removals if some)


def unsure_removals(search: Search, result: Verification) -> dict[Change, str]:
    """Those of its new removals whose package may be needed all the same, with the reason."""
    before, project = search.current, search.verifier.project
    new = (one for one in result.changes if isinstance(one, Remove) and one not in before.changes)
    never_load = {} if before.is_installed else before.audit.analysis.remarks
    return {
        one: why for one in new if one.name not in never_load and (why := why_unsure(one.name, project, before, result))
    }


def _surely_without(search: Search, failed: Verification, removals: Sequence[Remove]) -> Verification | None:
    if not removals or not _is_confirmed(search, result := search.attempt((*failed.changes, *removals))):
        return None
    if not (doubts := unsure_removals(search, result)):
        return result
    sure = [one for one in removals if one not in doubts]
    return _surely_without(search, failed, sure) if len(sure) < len(removals) else None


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
