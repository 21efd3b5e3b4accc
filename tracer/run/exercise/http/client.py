"""Asks a running server for its routes, and requests each in a fixed order within a time budget."""

import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from depgap.static.formats.untyped import as_dict
from depgap.tracer.ecosystems.plugin import Program
from depgap.tracer.ecosystems.routes import METHODS, LiveRoute, Route
from depgap.tracer.rooms.step import Connection, RunningStep
from depgap.tracer.run.exercise.http import messages, openapi, refusals
from depgap.tracer.run.exercise.http.messages import Answer
from depgap.tracer.run.exercise.http.session import Session
from depgap.tracer.trace.untrusted import storable

BUDGET_SECONDS = 20
_REQUEST_SECONDS = 8  # while the server is at work
_STREAM_SECONDS = 1  # for the rest of an answer that has begun
_IDLE_SECONDS = 0.25  # then the server is waiting for something, and can take the next request meanwhile
_LAST_IDLE_SECONDS = 1.5  # for the answers that are still owed at the end
_LOG_SECONDS = 0.5
_MOST_PORTS = 4
_MOST_ROUTES = 1000
_MOST_SILENCES = 3
_MOST_FOLLOW_UPS = 3
_MOST_KEPT_BYTES = 64 * 1024

_HOME = Route("GET", "/", guessed=True)
_ROUTER = "application/x-depgap-routes"  # a hook answers a request that accepts this in the server's place
_SIGNS_UP = re.compile(r"(?i)register|sign_?-?up|/users/?$")
_SIGNS_IN = re.compile(r"(?i)log_?-?in|sign_?-?in|/token|/auth")
_ENDS_IT = re.compile(r"(?i)(log|sign)_?-?out|shut_?-?down|\b(exit|quit|stop|kill|restart|reboot|crash)\b")


@dataclass
class Exchange:
    route: Route
    number: int  # the hooks log errors under it
    connection: Connection
    log_start: int  # how long the log was when it was sent
    sent_at: float

    @cached_property
    def answer(self) -> Answer | None:
        return messages.parse(self.connection.received)

    @property
    def status(self) -> int:
        return self.answer.status if self.answer else 0

    @property
    def was_dropped(self) -> bool:
        return self.connection.accepted and self.connection.closed and not self.connection.received

    @property
    def was_turned_away(self) -> bool:
        if self.answer and self.status // 100 == 3:
            is_about_accounts = any(words.search(self.route.path) for words in (_SIGNS_UP, _SIGNS_IN, _ENDS_IT))
            return bool(_SIGNS_IN.search(self.answer.header("location"))) and not is_about_accounts
        return self.status in (400, 401, 403, 405, 415, 422, 429, 501) or (self.status == 404 and self.route.guessed)


class HttpClient:
    """A step's client. It keeps what it sent and got, to be judged once the step has ended."""

    def __init__(self, program: Program) -> None:
        self.routes: set[str] = set()  # those that the server is known to have
        self.exchanges: list[Exchange] = []
        self._program = program

    def __call__(self, step: RunningStep) -> None:
        self._program.job.progress("requesting its routes")
        deadline = time.monotonic() + BUDGET_SECONDS
        for port in step.ports[:_MOST_PORTS]:
            _Visit(self, step, port, deadline).make(self._program)
        owed = [one for one in self.exchanges if not one.connection.closed and not one.answer]

        def is_done() -> bool:
            return step.idle_seconds >= _LAST_IDLE_SECONDS or all(one.connection.closed for one in owed)

        step.wait(deadline - time.monotonic(), is_done)
        for exchange in owed:
            del exchange.answer


class _Visit:
    """To one port."""

    def __init__(self, client: HttpClient, step: RunningStep, port: int, deadline: float) -> None:
        self._client, self._step, self._port, self._deadline = client, step, port, deadline
        self._host = "localhost"
        self._session = Session()
        self._targets: set[str] = set()
        self._silences = 0  # before its first answer
        self._speaks_http = False

    def make(self, program: Program) -> None:
        served = {str(one.route) for one in self._client.exchanges if one.status not in (0, 404) or one.was_dropped}
        routes = [route for route in self._find_routes(program) if str(route) not in served]
        if self._speaks_http:
            self._client.routes.update(str(route) for route in routes if not route.guessed)
        reads, writes, rest = _in_order(routes)
        read = [self._try(route) for route in reads]
        written = [self._try(route) for route in writes]
        # By now there may be an account and a record to read.
        if any(one and 0 < one.status < 400 for one in written):
            for one in filter(None, read):
                if one.status in (302, 303, 401, 403) or (one.status == 404 and "{" in one.route.path):
                    self._try(one.route)
        for route in rest:
            self._try(route)

    def _find_routes(self, program: Program) -> list[Route]:
        first = self._send(_HOME, "/", f"{_ROUTER}, */*", _LAST_IDLE_SECONDS)
        live: dict[str, Any] = {}
        if first and first.answer and first.answer.header("content-type") == _ROUTER:
            live = as_dict(first.answer.data)
            first.route = replace(_HOME, method="")
        if re.fullmatch(r"[\w.-]{1,200}", host := str(live.get("host") or ""), re.ASCII):
            self._host = host
        routes = _merged([_HOME, *program.routes(list(_live_routes(live)))], ())
        documents = live.get("openapi")
        for prefix, document in documents.items() if isinstance(documents, dict) else ():
            routes = _merged(routes, openapi.routes_of(document, prefix))
        for page in [route for route in routes if route.method == "GET" and openapi.PAGE.search(route.path)][:3]:
            exchange = self._send(page, messages.target_of(page, {}), "application/json, */*")
            routes = _merged(routes, openapi.routes_of(exchange and exchange.answer and exchange.answer.data))
        return routes

    def _try(self, route: Route) -> Exchange | None:
        """Again with the fields that a refusal asks for, and then to where it is sent on this port."""
        exchange = self._send(route, messages.target_of(route, self._session.ids))
        for _ in range(_MOST_FOLLOW_UPS):
            answer = exchange and exchange.answer
            if not answer or not (better := refusals.corrected(route, answer)):
                break
            route, earlier = better, answer
            exchange = self._send(route, messages.target_of(route, self._session.ids))
            if exchange and exchange.answer and exchange.answer.body == earlier.body:
                break
        latest = exchange
        for _ in range(_MOST_FOLLOW_UPS):
            if not (target := latest and latest.answer and self._redirect(latest.answer)):
                break
            latest = self._send(Route("GET", target.partition("?")[0], guessed=True), target)
        return exchange

    def _redirect(self, answer: Answer) -> str | None:
        own = rf"(?:http://(?:{re.escape(self._host)}|localhost|127\.0\.0\.1):{self._port})?(/(?![/\\])[!-~]{{0,2000}})"
        place = re.fullmatch(own, answer.header("location").partition("#")[0]) if answer.status // 100 == 3 else None
        is_new = place and place[1].partition("?")[0] not in self._targets and not _ENDS_IT.search(place[1])
        return place[1] if place and is_new else None

    def _send(self, route: Route, target: str, accept: str = "*/*", idle: float = _IDLE_SECONDS) -> Exchange | None:
        step, exchanges = self._step, self._client.exchanges
        if self._left() <= 0 or self._port not in step.ports or self._silences >= _MOST_SILENCES:
            return None
        number, log_start, sent_at = len(exchanges), step.log_bytes, time.time()
        headers = {"Host": f"{self._host}:{self._port}", "Accept": accept, "Depgap-Request": str(number)}
        data = messages.request(route, target, headers | self._session.headers(), self._session.hidden)
        connection = step.send(self._port, data)
        exchanges.append(exchange := Exchange(route, number, connection, log_start, sent_at))
        self._targets.add(target.partition("?")[0])

        def is_over() -> bool:
            return connection.closed or step.idle_seconds >= idle

        step.wait(min(_REQUEST_SECONDS, self._left()), lambda: is_over() or bool(connection.received))
        if connection.received:
            step.wait(min(_STREAM_SECONDS, self._left()), is_over)
        if exchange.answer:
            step.close(connection)
            self._session.learn(route, exchange.answer)
            self._speaks_http = True
            if accept == "*/*":
                exchange.answer = replace(exchange.answer, body=exchange.answer.body[:_MOST_KEPT_BYTES])
            connection.received = connection.received[:1]
        self._silences = 0 if self._speaks_http else self._silences + 1
        if exchange.status == 500 or exchange.was_dropped:  # the error may be printed after the answer
            step.wait(min(_LOG_SECONDS, self._left()), lambda: step.idle_seconds > 0)
        return exchange

    def _left(self) -> float:
        return self._deadline - time.monotonic()


def _live_routes(live: dict[str, Any]) -> Iterator[LiveRoute]:
    rows = live.get("routes")
    for row in rows[:_MOST_ROUTES] if isinstance(rows, list) else ():
        if isinstance(row, list) and len(row) >= 3 and all(isinstance(text, str) for text in row):
            yield LiveRoute(row[0], row[1][:500], row[2][:10_000], tuple(row[3:50]))


def _merged(known: Iterable[Route], described: Iterable[Route]) -> list[Route]:
    """A document knows the types. Where it is silent, the handler's source may still have named fields."""
    routes: dict[tuple[str, str], Route] = {}
    for route in (*known, *described):
        if route.method not in METHODS or len(routes) >= _MOST_ROUTES:
            continue
        route = replace(route, path="/" + storable(route.path[:500]).lstrip("/"))
        key = route.method, re.sub(r"\{[^{}]*\}", "{}", route.path)
        if earlier := routes.get(key):
            route = replace(route, query=route.query or earlier.query, headers={**earlier.headers, **route.headers})
            route = replace(route, upload=earlier.upload or route.upload)
            route = route if route.body else replace(route, body=earlier.body, media=earlier.media)
        routes[key] = route
    return list(routes.values())


def _in_order(routes: Iterable[Route]) -> tuple[list[Route], list[Route], list[Route]]:
    """Those that read, those that write, and those that may take away what the others need."""

    def rank(route: Route) -> tuple[object, ...]:
        account = (not _SIGNS_UP.search(route.path), not _SIGNS_IN.search(route.path)) if route.method == "POST" else ()
        return bool(_ENDS_IT.search(route.path)), METHODS.index(route.method), account, "{" in route.path, route.path

    groups: tuple[list[Route], list[Route], list[Route]] = ([], [], [])
    for route in sorted(routes, key=rank):
        is_last = route.method == "DELETE" or _ENDS_IT.search(route.path)
        groups[2 if is_last else 0 if route.method == "GET" else 1].append(route)
    return groups
