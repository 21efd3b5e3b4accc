"""The routes of a Python server, with the fields that their handlers read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from depgap.tracer.ecosystems import routes
from depgap.tracer.ecosystems.python.sources import ProjectFiles
from depgap.tracer.ecosystems.routes import LiveRoute, Route

# A group of a regular expression, Flask's and Django's <kind:name>, and Starlette's {name:kind}.
_PART = re.compile(
    r"\((?:\?P<(?P<group>\w+)>)?(?P<pattern>(?!\?)(?:[^()]|\([^()]*\))*)\)\??"
    r"|<(?:(?P<converter>\w+)(?:\(['\"]?(?P<first>\w*)[^<>]*\))?:)?(?P<name>\w+)>"
    r"|\{(?P<key>\w+)(?::(?P<kind>\w+))?\}"
)
_CONVERTERS = {"int": {"type": "integer"}, "float": {"const": 1.5}, "uuid": {"format": "uuid"}}
_QUERY = r"request\.(?:args|values|GET|query_params)"
_FORM = r"request\.(?:form(?:\(\))?|POST)"
_FILES = r"request\.(?:files|FILES)"
_JSON = r"request\.(?:get_json\([^()]*\)|json(?:\(\))?|data)|json\.loads\(request\.(?:body|data)[\w.()'\"-]{0,20}\)"
# Django accepts any token that is the same in the cookie and the header.
_TOKEN = "0" * 32
_AGAINST_FORGERY = {"Cookie": {"const": f"csrftoken={_TOKEN}"}, "X-CSRFToken": {"const": _TOKEN}}


def find_routes(live: Sequence[LiveRoute], files: ProjectFiles) -> Iterator[Route]:
    if not live:
        yield Route("GET", "/openapi.json", guessed=True)
    for found in live or routes.named_in(map(files.text, files.shipped)):
        if "format>" not in found.path:  # the same route again, with a suffix
            path, parts = _template(found.path)
            for method in [found.method] if found.method else routes.methods_named(found.source):
                yield _with_fields(Route(method, path, parts, headers=_AGAINST_FORGERY, guessed=not live), found)


def _template(path: str) -> tuple[str, dict[str, Any]]:
    parts: dict[str, Any] = {}

    def note(part: re.Match[str]) -> str:
        name = part["group"] or part["name"] or part["key"] or "id"
        parts[name] = _CONVERTERS.get(part["converter"] or part["kind"]) or routes.part_like(part["pattern"] or "")
        if part["converter"] == "any":
            parts[name] = {"const": part["first"]}
        return f"{{{name}}}"

    return re.sub(r"\\Z|[\\$?]", "", _PART.sub(note, path)), parts


def _with_fields(route: Route, found: LiveRoute) -> Route:
    source = found.source
    route = replace(route, query=routes.fields_read(source, _QUERY))
    fields = {**routes.fields_read(source, _FORM), **routes.fields_read(source, _JSON)}
    fields |= {name: {} for name in found.fields if name not in fields}
    is_form = re.search(f"{_FORM}|Form\\(", source) or (found.fields and not re.search(_JSON, source))
    return routes.with_body(route, source, fields, "form" if is_form else "json", routes.fields_read(source, _FILES))
