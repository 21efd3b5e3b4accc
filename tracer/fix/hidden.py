"""Imports that fail behind a crash which is no dependency's fault, such as Django's for lack of settings."""

from dataclasses import replace

from depgap.static.model.findings import CODE_ERROR, Finding
from depgap.tracer.repair.verifier import Verification
from depgap.tracer.trace.observation import Crash, Verdict, failed_by_itself


def first_failure(result: Verification) -> Finding | None:
    """As the sweep found it."""
    verdict = result.verdict
    swept = [one for one in verdict.findings if one.rule is CODE_ERROR and one.package and one.locations]
    hidden = [one for one in swept if verdict.hides(one.locations[0])]
    return min(hidden, key=lambda one: one.locations[0].line, default=None)


def past_the_crash(result: Verification, stopped: Verification) -> Verification:
    """How it would have ended without a crash like that of `stopped`. Only the search may see this verdict."""
    crash, known = result.verdict.crash, stopped.verdict.crash
    if finding := first_failure(result):
        fault = Crash("ImportError", finding.message, finding.locations[0], is_fault=True, in_dependency=True)
        verdict = failed_by_itself(finding.message, fault)
    elif crash and known and (crash.kind, crash.location) == (known.kind, known.location):
        verdict = Verdict("ok")
    else:
        return result
    return replace(result, audit=replace(result.audit, observation=replace(result.observation, verdict=verdict)))
