"""A request as bytes, and an answer out of bytes. Whatever a server says is untrusted."""

import html
import io
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from mimetypes import MimeTypes
from typing import Any
from urllib.parse import quote, urlencode

from depgap.static.formats.untyped import as_dict
from depgap.tracer.ecosystems.routes import Route
from depgap.tracer.run.exercise import samples
from depgap.tracer.run.exercise.values import WORD, resolved, value_for
from depgap.tracer.trace.untrusted import storable

_BOUNDARY = f"{WORD}-boundary"
_ANY_FILE = "application/octet-stream"
_LONGEST_TEXT = 16 * 1024
_HEADER = re.compile(r"[\w-]{1,80}: [ -~]{0,8000}", re.ASCII)


@dataclass(frozen=True)
class Answer:
    status: int
    headers: tuple[tuple[str, str], ...]  # with names in lower case
    body: bytes

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers if key == name), "")

    @cached_property
    def data(self) -> Any:
        """Its body as JSON, or None."""
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            return None

    @cached_property
    def text(self) -> str:
        """The beginning of what it says, without the escapes of JSON or HTML."""
        if self.data is not None:
            said = "\n".join(value for _, value in pairs(self.data) if isinstance(value, str))
        else:
            said = self.body[:_LONGEST_TEXT].decode(errors="replace")
            said = html.unescape(re.sub(r"<[^<>]*>", "\n", said)).replace("\xa0", " ")
        return storable(said[:_LONGEST_TEXT])


def pairs(data: Any, most: int = 500) -> Iterator[tuple[str, Any]]:
    """The first values of a JSON document, outermost first, each with the key that it lies under."""
    found = [("", data)]
    for key, value in found:
        yield key, value
        inner = value.items() if isinstance(value, dict) else ()
        for pair in ((key, item) for item in value) if isinstance(value, list) else inner:
            if len(found) < most:
                found.append(pair)


def parse(received: bytes) -> Answer | None:
    """None until its head is whole, and for anything but HTTP."""
    from http.client import HTTPException, HTTPResponse, IncompleteRead

    class Replay:
        def makefile(self, mode: str) -> io.BytesIO:
            return io.BytesIO(received)

    if not re.search(rb"\n\r?\n", received):
        return None
    response = HTTPResponse(Replay())  # type: ignore[arg-type]
    try:
        response.begin()
        body = response.read()
    except IncompleteRead as error:
        body = error.partial
    except (HTTPException, ValueError, OverflowError):
        return None
    return Answer(response.status, tuple((key.lower(), value) for key, value in response.getheaders()), body)


def target_of(route: Route, ids: Mapping[str, str]) -> str:
    """`ids` are of what the server has made, by the path that made it."""

    def fill(part: re.Match[str]) -> str:
        made = ids.get(route.path[: part.start()].rstrip("/"))
        return made or _as_text(value_for(route.parts.get(part[1], {}), part[1], route.document))

    path = quote(storable(re.sub(r"\{([^{}]*)\}", fill, route.path)), safe="/:@,;=+")
    query = _fields({name: value_for(schema, name, route.document) for name, schema in route.query.items()})
    return f"{path}?{urlencode(query, errors='replace')}" if query else path


def request(route: Route, target: str, headers: Mapping[str, str], hidden: Mapping[str, str]) -> bytes:
    """`hidden` are the fields that a page would have put in a form."""
    own = {name: _as_text(value_for(schema, name, route.document)) for name, schema in route.headers.items()}
    cookies = "; ".join(one["Cookie"] for one in (headers, own) if "Cookie" in one)
    headers = {**headers, "Cookie": cookies} if cookies else headers
    headers, body = {"Accept": "*/*", "User-Agent": "depgap", **own, **headers, "Connection": "close"}, b""
    if route.method != "GET" and (route.body or route.method != "DELETE"):
        content_type, body = _body(route, hidden)
        headers |= {"Content-Type": content_type, "Content-Length": str(len(body))}
    lines = [line for name, value in headers.items() if _HEADER.fullmatch(line := f"{name}: {value}")]
    return "\r\n".join((f"{route.method} {target} HTTP/1.1", *lines, "", "")).encode() + body


def upload_suffix(route: Route, field: str = "") -> str:
    words = re.sub(r"[\W_]", " ", f"{route.upload} {field} {route.path}".lower())
    return [*samples.suffixes_named(re.sub("avatar|thumb|logo", "image", words)), "csv"][0]


def _body(route: Route, hidden: Mapping[str, str]) -> tuple[str, bytes]:
    value = value_for(route.body or {"type": "object"}, "", route.document)
    if route.media == "json":
        return "application/json", json.dumps(value).encode()
    fields = _fields({**as_dict(value), **hidden})
    if route.media == "form":
        return "application/x-www-form-urlencoded", urlencode(fields, errors="replace").encode()
    schemas, body = resolved(route.body, route.document).get("properties", {}), b""
    for name, text in fields:
        head, content = f'Content-Disposition: form-data; name="{quote(name)}"', text.encode()
        if _is_file(schemas.get(name), route.document):
            suffix = upload_suffix(route, name)
            content, content_type = samples.content_of(suffix), MimeTypes().guess_type(f"a.{suffix}")[0] or _ANY_FILE
            head += f'; filename="{WORD}.{suffix}"\r\nContent-Type: {content_type}'
        body += f"--{_BOUNDARY}\r\n{head}\r\n\r\n".encode() + content + b"\r\n"
    return f"multipart/form-data; boundary={_BOUNDARY}", body + f"--{_BOUNDARY}--\r\n".encode()


def _is_file(schema: object, document: object) -> bool:
    flat = resolved(schema, document)
    flat = resolved(flat.get("items"), document) or flat
    return flat.get("format") == "binary" or flat.get("type") == "file" or "contentMediaType" in flat


def _fields(values: Mapping[str, Any]) -> list[tuple[str, str]]:
    listed = ((name, value if isinstance(value, list) else [value]) for name, value in values.items())
    return [(storable(name), _as_text(one)) for name, several in listed for one in several]


def _as_text(value: object) -> str:
    return storable(value) if isinstance(value, str) else json.dumps(value)
