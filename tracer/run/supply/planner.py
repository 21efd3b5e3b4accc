"""Decides what the next attempt gets, and what an attempt that got it proves."""

import re
from dataclasses import replace

from depgap.tracer.ecosystems.plugin import Program, Run
from depgap.tracer.run.exercise.faults import is_dependency_fault
from depgap.tracer.run.needs import SECRET_NAME
from depgap.tracer.run.source_ties import SourceTies
from depgap.tracer.run.supply import files, made_up, migrations, programs, services, terminal, variables
from depgap.tracer.run.supply.provisions import FROM_CALLER, Provisions, Variable
from depgap.tracer.run.waiting import how_to_set
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.observation import PASSED, Crash, Entry, Verdict, failed_by_itself, undecided

# No value leads to these. `handlers[name]()` with a made-up name, on the other hand, "is not a function".
_FILL_DATABASE = "give a command after -- that creates its tables and data, and then starts it"
_PLAIN_BUGS = ("SyntaxError", "IndentationError", "TabError", "NameError", "ReferenceError")
# A program that hides a refused connection behind an empty result fails in the same way on an empty database.
_LACKS_DATA = re.compile(
    r"(?i)(Index|Key|Lookup|ZeroDivision|Assertion)Error|StopIteration|None|null|undefined|NoSuchElement|OutOfBounds"
    r"|empty|not found|not exist|\bno \w|connect|data|\bdb\b|sql|postgres|mongo|redis"
)
_ABSENT_TABLE = re.compile(r"""relation \S+ does not exist|Table \S+ doesn't exist|no such table""")


def from_caller(program: Program, entry: Entry) -> Provisions:
    """A build has the network, so it gets the caller's secrets only when the caller says so."""
    request = program.job.request
    given = request.variables if entry.purpose != "build" or request.variables_in_build else ()
    return Provisions({name: Variable(value, FROM_CALLER) for name, value in given})


def next_provisions(program: Program, run: Run, given: Provisions) -> Provisions | None:
    """None when nothing more can be supplied."""
    crash = run.verdict.crash
    wants_own_file = crash is not None and crash.is_fault and not crash.in_dependency
    if program.job.request.as_given or run.verdict.outcome == "missing-system":
        return None
    more = given
    if run.verdict.outcome not in PASSED:
        more = programs.with_stand_ins(program, run, files.with_examples(program, run, more))
    if not (is_dependency_fault(run.verdict) or wants_own_file):
        more = variables.with_variables(program, run, more)
        more = files.with_folders(run, more)
        more = terminal.with_terminal(program, run, more)
    # A name is often undefined because the `try` that sets it could not connect.
    if not is_dependency_fault(run.verdict):
        more = migrations.with_migrations(program, run, services.with_services(program, run, more))
    return None if more == given else more


def without_false_blame(program: Program, run: Run, before: Run, given: Provisions) -> Verdict:
    """A failure that a guess may have caused is undecided. `before` is the attempt that lacked the last of `given`."""
    verdict = run.verdict
    crash = verdict.crash
    if not (given.is_guessed or given.has_empty_database):
        return verdict
    lacks_table = _lacks_a_table(run) if given.has_empty_database else None
    if _comes_from_a_made_up_value(run, given) or lacks_table:
        pass
    elif is_dependency_fault(verdict) or (crash and crash.is_fault and crash.kind in _PLAIN_BUGS):
        return verdict
    elif crash and _is_unchanged(program, crash, before, given):
        # The retry has tested the guess, and the need was not the reason.
        return (
            verdict
            if verdict.outcome == "code-error" or not _only_by_output(verdict)
            else failed_by_itself(crash.headline, crash)
        )
    elif verdict.outcome != "code-error":
        return _naming_made_up_keys(verdict, given)
    if lacks_table or not given.is_guessed:
        cause = f"with an empty database it stops: {lacks_table or verdict.cause}"
        return replace(undecided("needs-service", cause, _FILL_DATABASE), crash=crash)
    if given.programs:
        return replace(
            undecided("incomplete", f"with {given.programs[0].title} it stops: {verdict.cause}"), crash=crash
        )
    cause = f"with stand-in settings it stops: {verdict.cause}"
    return replace(undecided("needs-input", cause, how_to_set(_likeliest_stand_ins(run, before, given))), crash=crash)


def _naming_made_up_keys(verdict: Verdict, given: Provisions) -> Verdict:
    """A network alone does not get a program past an outside API."""
    keys = [name for name in given.made_up if SECRET_NAME.search(name)]
    if not keys or not any(need.kind == "service" and need.port in (80, 443) for need in verdict.needs):
        return verdict
    findings = (
        replace(one, hint=f"{one.hint}; {how_to_set(keys)}") if one.message == verdict.cause else one
        for one in verdict.findings
    )
    return replace(verdict, findings=tuple(findings))


def _likeliest_stand_ins(run: Run, before: Run, given: Provisions) -> list[str]:
    """The variables that its last words name, or else all, with those that it had stopped for first."""
    guessed = [name for name, variable in given.variables.items() if variable.source != FROM_CALLER]
    said = "\n".join((run.verdict.cause, *run.launch.lines[-10:]))
    lacked = {need.name for need in before.verdict.needs}
    named = [name for name in guessed if "_" in name and re.search(rf"(?i)\b{re.escape(name)}\b", said)]
    return named or sorted(guessed, key=lambda name: (name not in lacked, not SECRET_NAME.search(name)))


def _lacks_a_table(run: Run) -> str | None:
    """The line in which a failed program says so."""
    verdict = run.verdict
    is_explained = any(need.shown_by != "output" for need in verdict.needs) or is_dependency_fault(verdict)
    if is_explained or verdict.outcome not in ("code-error", "needs-input"):
        return None
    return output_patterns.first(_ABSENT_TABLE, run.launch.lines[::-1])


def _comes_from_a_made_up_value(run: Run, given: Provisions) -> bool:
    """As when a module is imported by a made-up name, or a made-up URL selects a driver."""
    absent = run.verdict.missing_packages
    if not given.made_up or run.verdict.outcome not in ("missing-dependency", "missing-system", "code-error"):
        return False
    has_made_up_url = any(made_up.is_database_url(value) for value in given.made_up.values())
    is_driver = any(one.wanted_by and made_up.is_database_driver(one.package) for one in absent)
    return made_up.WORD in run.verdict.cause or (has_made_up_url and is_driver)


def _is_unchanged(program: Program, crash: Crash, before: Run, given: Provisions) -> bool:
    """A check that refuses a stand-in as it refused an absent value does not count."""
    earlier = before.verdict.crash
    if earlier is None or (earlier.signature, earlier.location) != (crash.signature, crash.location):
        return False
    if any(re.search(rf"(?i)\b{re.escape(name)}\b", crash.headline) for name in given.variables):
        return False
    if given.has_empty_database and before.verdict.outcome != "code-error" and _LACKS_DATA.search(crash.headline):
        return False
    ties = SourceTies(program.job.project)
    is_guarded = any(need.location and ties.is_in_guard(need.location, crash) for need in before.verdict.needs)
    return not is_guarded and not (crash.in_dependency and before.verdict.needs)


def _only_by_output(verdict: Verdict) -> bool:
    return bool(verdict.needs) and all((need.kind, need.shown_by) == ("variable", "output") for need in verdict.needs)
