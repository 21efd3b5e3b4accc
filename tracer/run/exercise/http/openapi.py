"""The routes of an OpenAPI or Swagger document, which may be of any shape."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from depgap.static.formats.untyped import as_dict, as_list
from depgap.tracer.ecosystems.routes import METHODS, Media, Route
from depgap.tracer.run.exercise.values import resolved

PAGE = re.compile(r"(openapi|swagger|api-?docs|apispec\w*|schema|[-/]json)(\.json)?/?$")

_MEDIA: dict[str, Media] = {"json": "json", "multipart": "multipart", "urlencoded": "form"}


def routes_of(document: Any, prefix: str | None = None) -> Iterator[Route]:
    """Beneath `prefix`, or else beneath the path that the document gives its first server."""
    if prefix is None:
        servers = as_list(as_dict(document).get("servers"))
        base = as_dict(servers[0]).get("url") if servers else as_dict(document).get("basePath")
        prefix = re.sub(r"^(\w+:)?//[^/]*", "", base) if isinstance(base, str) else ""
    for path, item in as_dict(as_dict(document).get("paths")).items():
        for method, operation in as_dict(item).items():
            if method.upper() in METHODS:
                parameters = [*as_list(item.get("parameters")), *as_list(as_dict(operation).get("parameters"))]
                yield _route(method.upper(), prefix.rstrip("/") + path, parameters, as_dict(operation), document)


def _route(method: str, path: str, parameters: list[Any], operation: Mapping[str, Any], document: Any) -> Route:
    places: dict[str, dict[str, Any]] = {"path": {}, "query": {}, "header": {}, "formData": {}, "body": {}}
    for parameter in (resolved(one, document) for one in parameters):
        place = str(parameter.get("in"))
        if place in places and (parameter["required"] is True or place in ("path", "formData", "body")):
            places[place][str(parameter.get("name"))] = parameter.get("schema", parameter)
    body, media = _body(as_dict(resolved(operation.get("requestBody"), document).get("content")))
    if places["formData"]:
        body, media = {"properties": places["formData"]}, "multipart"
    body = next(iter(places["body"].values()), body)
    return Route(method, path, places["path"], places["query"], places["header"], body, media, document=document)


def _body(content: Mapping[str, Any]) -> tuple[Any, Media]:
    for word, media in _MEDIA.items():
        for content_type, described in content.items():
            if word in content_type:
                return as_dict(described).get("schema"), media
    return None, "json"
