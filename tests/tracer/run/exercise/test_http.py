"""The client against servers that exist only as functions, so that they can answer anything."""

import json
from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest

from depgap.tracer.ecosystems.routes import Route
from depgap.tracer.rooms.step import Connection
from depgap.tracer.run.exercise.http.client import HttpClient


@dataclass
class Server:
    answer: object
    ports: tuple = (8000,)
    requests: list = field(default_factory=list)
    idle_seconds = 60
    log_bytes = 0

    def send(self, port, data):
        head, _, body = data.partition(b"\r\n\r\n")
        self.requests.append(line := head.decode().partition(" HTTP/1.1")[0])
        return Connection(len(self.requests), self.answer(line, head.decode(), body), accepted=True, closed=True)

    def close(self, connection):
        pass

    def wait(self, seconds, until):
        return until()


def reply(status, body="", **headers):
    lines = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {status} X\r\n{lines}\r\n{body if isinstance(body, str) else json.dumps(body)}".encode()


def visit(server, *routes):
    program = SimpleNamespace(
        job=SimpleNamespace(progress=print), routes=lambda live: [Route(*r.split()) for r in routes]
    )
    client = HttpClient(program)
    client(server)
    return client.exchanges


def test_it_reads_then_signs_up_and_writes_then_reads_again_and_ends_with_what_destroys():
    def answer(line, head, body):
        if line == "POST /register":
            return reply(201, {"access_token": "t0k"})
        if "Bearer t0k" not in head:
            return reply(401)
        return reply(200, {"note": {"id": "n7"}})

    routes = ["GET /logout", "DELETE /notes/{id}", "POST /notes", "GET /notes/{id}", "POST /register"]
    visit(server := Server(answer), *routes)
    assert server.requests[1:] == [
        *("GET /", "GET /notes/1", "POST /register", "POST /notes"),
        *("GET /", "GET /notes/n7", "DELETE /notes/n7", "GET /logout"),
    ]


@pytest.mark.parametrize(
    ("location", "followed"),
    [
        ("/next", True),
        ("http://localhost:8000/next", True),
        ("http://localhost:8001/next", False),
        ("http://localhost:8000@elsewhere.invalid/next", False),
        ("//elsewhere.invalid/next", False),
        ("https://elsewhere.invalid/next", False),
    ],
)
def test_a_redirect_is_followed_once_and_only_on_its_own_port(location, followed):
    visit(server := Server(lambda *_: reply(302, location=location)))
    assert server.requests[2:] == ["GET /next"] * followed


@pytest.mark.parametrize(
    "refusal",
    [
        {"error": "Email and age are required"},
        {"message": ["email must be an email", "age must not be less than 18"]},
        {"issues": [{"path": ["email"], "message": "Required"}, {"path": ["age"], "expected": "number"}]},
        {"email": ["This field is required."], "age": ["A valid integer is required."]},
        "<p>Missing required fields: email, age</p>",
    ],
)
def test_a_refused_request_is_sent_again_with_the_fields_that_were_named(refusal):
    def answer(line, head, body):
        sent = json.loads(body or "{}")
        return reply(200) if "@" in sent.get("email", "") and sent.get("age", 0) >= 18 else reply(400, refusal)

    assert visit(Server(answer), "POST /people")[-1].status == 200


def test_an_upload_is_sent_again_as_the_kind_of_file_that_was_asked_for():
    def answer(line, head, body):
        if b'filename="standin.pdf"\r\nContent-Type: application/pdf\r\n\r\n%PDF' in body:
            return reply(201)
        return reply(400, "Unsupported type .csv, use .pdf" if b"filename=" in body else "No file uploaded")

    assert visit(Server(answer), "POST /papers")[-1].status == 201


def test_a_document_that_a_route_serves_gives_the_other_routes():
    size = {"name": "size", "in": "query", "required": True, "schema": {"enum": ["big"]}}
    document = {
        "servers": [{"url": "https://elsewhere.invalid/v2"}],
        "paths": {"/maps": {"get": {"parameters": [size]}}},
    }
    visit(server := Server(lambda *_: reply(200, document)), "GET /docs-json")
    assert server.requests[-1] == "GET /v2/maps?size=big"


def test_a_server_that_stops_listening_gets_no_more():
    def answer(line, head, body):
        server.ports = () if line == "GET /a" else server.ports
        return reply(200)

    visit(server := Server(answer), "GET /a", "GET /b")
    assert server.requests[-1] == "GET /a"


def test_a_port_that_speaks_no_http_is_soon_left_alone():
    visit(server := Server(lambda *_: b"220 mail\r\n\r\n"), *(f"GET /{n}" for n in range(20)))
    assert len(server.requests) == 3


ODD = {"parameters": [3, {"in": []}, {"in": "header", "name": "A\r\nB", "required": True}], "requestBody": {"$ref": 1}}
ODD_BODY = {"content": {"multipart/form-data": {"schema": {"properties": {"\ud800": {"items": 1}}, "required": [{}]}}}}


@pytest.mark.parametrize(
    "said",
    [
        "[" * 100_000,
        {"routes": [3, ["GET"], ["GET", 1, 2]], "openapi": [], "host": "a\r\nB: c"},
        {"openapi": {"\ud800": {"paths": {"/ x\r\nB: c": {"get": ODD, "put": 1, "post": {"requestBody": ODD_BODY}}}}}},
        {"openapi": {"": {"paths": {"": [], "{}{{": {"delete": None}}, "servers": [1]}}},
    ],
    ids=["deep", "rows", "operations", "paths"],
)
@pytest.mark.parametrize("status", [200, 400])
def test_no_answer_breaks_the_client_or_gets_into_a_later_head(said, status):
    def answer(line, head, body):
        assert "\nB:" not in head
        assert line.count(" ") == 1
        return reply(status, said, content_type="application/x-depgap-routes", content_length="x")

    assert visit(Server(answer))
