"""What the requests to a server showed. Of their errors, only a fault of its dependencies counts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from depgap.tracer.ecosystems.plugin import Program, Run
from depgap.tracer.run.exercise.http.client import Exchange, HttpClient
from depgap.tracer.run.exercise.parts import fault_in, with_faults
from depgap.tracer.run.exercise.values import is_made_up
from depgap.tracer.trace.hook_log import RequestError
from depgap.tracer.trace.launch import Launch
from depgap.tracer.trace.observation import PASSED, UNDECIDED, Exercise, Verdict, shortened

_LONGEST_OUTPUT = 64 * 1024
_MOST_ERRORS = 200


def before_requests(launch: Launch, client: HttpClient) -> Launch:
    """With only what it printed as it started, and without its tries to import a name that a request made up."""
    if not client.exchanges:
        return launch
    hook = replace(launch.hook, failures=[one for one in launch.hook.failures if not is_made_up(one.module)])
    result = replace(launch.result, output=_logged(launch.log, 0, client.exchanges[0].log_start))
    return replace(launch, result=result, hook=hook)


def with_requests(program: Program, run: Run, client: HttpClient) -> Run:
    if not client.exchanges:
        return run
    faults = list(_faults(program, run, client.exchanges))
    run = replace(run, exercise=_counted(client, {route for route, _, _ in faults}))
    if faults:
        at_start = [(run.verdict, run.launch.result.output)] * (run.verdict.outcome not in PASSED + UNDECIDED)
        return with_faults(run, [*((verdict, error) for _, error, verdict in faults), *at_start])
    if run.launch.result.ended_early and run.verdict.outcome in PASSED:
        cause = shortened(f"{run.verdict.cause}, and stopped after {client.exchanges[-1].route}")
        return replace(run, verdict=replace(run.verdict, cause=cause))
    return run


def _faults(program: Program, run: Run, exchanges: Sequence[Exchange]) -> Iterator[tuple[str, str, Verdict]]:
    """The route, the error and the verdict on it."""
    raised = program.request_errors(run.launch, [exchange.sent_at for exchange in exchanges])
    log_ends = [*(exchange.log_start for exchange in exchanges[1:]), None]
    examined: dict[str, Verdict | None] = {}
    for exchange, log_end in zip(exchanges, log_ends, strict=True):
        own = [error for error in raised if error.request == exchange.number]
        for error in _errors(exchange, own, run.launch.log, log_end):
            if error not in examined and len(examined) < _MOST_ERRORS:
                examined[error] = fault_in(program, run, error, str(exchange.route))
            if fault := examined.get(error):
                yield str(exchange.route), error, fault
                break


def _errors(exchange: Exchange, raised: Sequence[RequestError], log: Path, log_end: int | None) -> Iterator[str]:
    """Those that may have made it fail. Code that catches an error and then answers well has another way."""
    answer = exchange.answer
    has_failed = exchange.status == 500 or exchange.was_dropped
    latest = {error.text: error for error in raised}  # its last state
    yield from (error.text for error in raised if error.fate == "uncaught")
    if has_failed:
        yield _logged(log, exchange.log_start, log_end)
        if raised and latest[raised[-1].text].fate == "caught":
            yield raised[-1].text
    # 501 and 503 are how a server says on purpose that it lacks a feature.
    if answer and answer.status <= 500:
        if answer.status >= 400 or (isinstance(answer.data, dict) and answer.data.get("error")):
            yield from (error.text for error in raised if error.message and error.message in answer.text)
        if has_failed:
            yield answer.text


def _counted(client: HttpClient, faulty: set[str]) -> Exercise | None:
    """A route that nothing lists counts once it answers, unless only a redirect led there."""
    known = client.routes | {"GET /"}
    asked = [exchange for exchange in client.exchanges if str(exchange.route) in known or not client.routes]
    if not any(exchange.answer for exchange in client.exchanges):
        return None
    failed = {str(one.route) for one in asked if one.was_dropped or (one.status >= 500 and one.status != 501)}
    reached = failed | {str(one.route) for one in asked if one.route.method and one.answer and not one.was_turned_away}
    return Exercise("routes", len(client.routes | reached) or 1, len(reached), len(failed - faulty))


def _logged(log: Path, start: int, end: int | None) -> str:
    end = log.stat().st_size if end is None else end
    with log.open("rb") as file:
        file.seek(start := max(start, end - _LONGEST_OUTPUT))
        return file.read(end - start).decode(errors="replace")
