"""The only failures that count when the input was made up."""

from depgap.tracer.trace.observation import Verdict


def is_dependency_fault(verdict: Verdict) -> bool:
    """An absent module, library, program or packaged file, or an API that the installed version lacks."""
    if verdict.outcome in ("missing-dependency", "missing-system"):
        return True
    crash = verdict.crash
    return verdict.outcome == "code-error" and crash is not None and crash.is_fault and crash.in_dependency
