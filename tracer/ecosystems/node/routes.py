"""The routes of a Node server, with the fields that their handlers read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from depgap.static import paths
from depgap.static.model.project import Analysis
from depgap.static.node.sources import SCRIPTS
from depgap.static.text import text_or_nothing
from depgap.tracer.ecosystems import routes
from depgap.tracer.ecosystems.routes import METHODS, LiveRoute, Media, Route

_LARGEST_SOURCE = 200_000
_NOT_THE_SERVER = re.compile(r"(^|/)(tests?|__tests__|public|static|client|frontend|examples?)/|\.(test|spec|min)\.")
_PART = re.compile(r":(\w+)(?:\(([^/]*)\))?[?*+]?|\*\w*|\(\.\*\)")
_NEXT_PAGE = re.compile(r"(?:src/)?(?:app((?:/[^/]+)*)/(page|route)|pages(/(?!_).*?))\.(?:[jt]sx?|mjs|mdx)")
_NEXT_METHOD = re.compile(rf"export (?:async )?(?:function|const) ({'|'.join(METHODS)})\b| as ({'|'.join(METHODS)})\b")
_QUERY = r"\b(?:req|request|ctx)\.query|searchParams"
_BODY = r"\b(?:req|request)\.(?:body|json\(\))"
_FORM = r"\b(?:req|request)\.formData\(\)"
_TAKES_FILES = re.compile(r"\b(?:req|request|ctx)\.files?\b|multerMiddleware")
_OBJECT_ID = {"const": "0" * 23 + "1"}
_UPLOAD_FIELD = r"""\.(?:single|array)\(['"](\w+)"""


def find_routes(live: Sequence[LiveRoute], analysis: Analysis) -> Iterator[Route]:
    project = analysis.project
    files = {paths.relative(file, project.path): file for file in project.files if file.endswith(SCRIPTS)}
    sources = {
        path: text_or_nothing(project.tree.root, file, _LARGEST_SOURCE)
        for path, file in files.items()
        if not _NOT_THE_SERVER.search(path) or _NEXT_PAGE.fullmatch(path)
    }
    whole = "\n".join(sources.values())
    listed = [*live, *(_next_routes(sources) if any(claim.name == "next" for claim in analysis.claims) else ())]
    any_fields = routes.fields_read("\n".join(line for line in whole.split("\n") if ".body" in line), _BODY, True)
    takes_only_forms = "urlencoded(" in whole and not re.search(r"(express|[Pp]arser)\.json\(", whole)
    media: Media = "form" if takes_only_forms else "json"
    has_object_ids = any(claim.name in ("mongoose", "mongodb") for claim in analysis.claims)
    for found in listed or routes.named_in(sources.values()):
        path, parts = _template(found.path)
        if has_object_ids:
            parts = {name: one or (_OBJECT_ID if name.lower().endswith("id") else {}) for name, one in parts.items()}
        for method in [found.method] if found.method else routes.methods_named(found.source):
            route = Route(method, path, parts, media=media, guessed=not listed)
            yield _with_fields(route, found, any_fields, whole)


def _next_routes(sources: Mapping[str, str]) -> Iterator[LiveRoute]:
    """Its router is the tree of files."""
    for file, source in sources.items():
        if not (page := _NEXT_PAGE.fullmatch(file)):
            continue
        folders = (page[1] or page[3] or "").removesuffix("/index").split("/")[1:]
        if any(folder.startswith(("_", "@", "(.")) for folder in folders):
            continue
        path = "/" + "/".join(folder for folder in folders if not folder.startswith("("))
        path = re.sub(r"\[+(?:\.\.\.)?(\w+)\]+", r":\1", path)
        if page[2] == "route":
            yield from (LiveRoute(one[1] or one[2], path, source) for one in _NEXT_METHOD.finditer(source))
        else:
            yield LiveRoute("" if path.startswith("/api/") else "GET", path, source)


def _template(path: str) -> tuple[str, dict[str, Any]]:
    parts: dict[str, Any] = {}

    def note(part: re.Match[str]) -> str:
        name = part[1] or "any"
        parts[name] = routes.part_like(part[2] or "")
        return f"{{{name}}}"

    return _PART.sub(note, re.sub(r"\{(?!\d)([^{}]*)\}", r"\1", path)), parts


def _with_fields(route: Route, found: LiveRoute, any_fields: dict[str, Any], whole: str) -> Route:
    source = found.source
    route = replace(route, query=routes.fields_read(source, _QUERY, True))
    if form := routes.fields_read(source, _FORM):
        uploads = [name for name in form if re.search("(?i)file|image|photo", name)]
        return routes.with_body(route, source, form, "multipart", uploads)
    fields = routes.fields_read(source, _BODY, True)
    if not re.search(r"\b(req|request|ctx)\.", source):  # a wrapper hides the handler
        fields = any_fields
    if _TAKES_FILES.search(source):
        beside_path = re.search(
            rf"""{re.escape(found.path.rpartition("/")[2])}['"`],[^;]{{0,200}}?{_UPLOAD_FIELD}""", whole
        )
        named = beside_path or re.search(_UPLOAD_FIELD, whole) or re.search(r"\.files\??\.(\w+)", source)
        return routes.with_body(route, source, fields, "multipart", [named[1] if named else "file"])
    return routes.with_body(route, source, fields, route.media)
