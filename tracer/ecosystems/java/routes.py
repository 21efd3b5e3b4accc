"""The routes of a Spring server, from its controllers' annotations. No hook is in the JVM to ask its router."""

import re
from collections.abc import Iterator, Mapping, Set
from typing import Any

from depgap.static import paths
from depgap.static.java.source import without_comments
from depgap.static.knowledge.tables import Lookup
from depgap.static.model.project import Project
from depgap.static.text import text_or_nothing
from depgap.tracer.ecosystems import routes
from depgap.tracer.ecosystems.routes import Route

_ARGUMENTS = r"""(?:\s*\((?:"(?:\\.|[^"\\\n])*"|[^()"])*\))?"""
_MAPPING = re.compile(rf"@(Get|Post|Put|Patch|Delete|Request)Mapping\b({_ARGUMENTS})")
_TYPE_DECLARED = re.compile(r"(?<![.\w])(?:class|interface|record|enum) (\w+)")
_TYPE = r"[\w.]+(?:<[\w.<>?,@ ]{1,100}>)?(?:\[\])?"
_ANNOTATED = re.compile(
    rf"((?:@\w+\b{_ARGUMENTS}\s*){{0,10}})(?:\b(?:private|protected|public|final) )*"
    rf"(?:\b(?:va[lr] )?(\w+): ({_TYPE})|\b({_TYPE}) (\w+)(?=\s*[,;)=]))"
)
_PAGES = Lookup("java/running", "pages")
_CONTEXT_PATH = re.compile(r"""(?m)^[^#\n]{0,40}\bcontext-path ?[=:] ?['"]?(?:\$\{[\w.]+:)?(/[\w/.-]*)""")
_SCALARS: tuple[tuple[str, dict[str, str]], ...] = (
    (r"[Ii]nt|Integer|[Ll]ong|[Ss]hort|[Dd]ouble|[Ff]loat|Big\w+", {"type": "integer"}),
    (r"[Bb]oolean", {"type": "boolean"}),
    (r"String", {"type": "string"}),
    (r"UUID", {"format": "uuid"}),
    (r"LocalDate", {"format": "date"}),
    (r"LocalDateTime", {"const": "2024-01-02T03:04:05"}),
    (r"Instant|Date|(Offset|Zoned)DateTime", {"format": "date-time"}),
    (r"MultipartFile|FilePart", routes.FILE),
)
_LONGEST_HANDLER = 3000


def find_routes(project: Project, artifacts: Set[str]) -> Iterator[Route]:
    root, shipped = project.tree.root, [file for file in project.files if "src/test/" not in file]
    sources = [without_comments(text_or_nothing(root, file)) for file in shipped if file.endswith((".java", ".kt"))]
    settings = (file for file in shipped if re.fullmatch(r"application\.(properties|ya?ml)", paths.name_of(file)))
    context = _CONTEXT_PATH.search("\n".join(text_or_nothing(root, file) for file in settings))
    base = context[1].rstrip("/") if context else ""
    types = {
        found[1]: source[found.start() : found.end() + _LONGEST_HANDLER]
        for source in sources
        for found in _TYPE_DECLARED.finditer(source)
    }
    for page in sorted({page for name in artifacts for page in _PAGES.get(name.partition(":")[0], ())}):
        yield Route("GET", f"{base}{page}", guessed=True)
    if base:
        yield Route("GET", f"{base}/", guessed=True)
    for source in sources:
        if "@FeignClient" not in source and "@interface" not in source:
            yield from _controller(source, base, types)


def _controller(source: str, base: str, types: Mapping[str, str]) -> Iterator[Route]:
    mappings, prefix = list(_MAPPING.finditer(source)), ""
    for mapping, following in zip(mappings, [*mappings[1:], None], strict=False):
        rest = source[mapping.end() : following.start() if following else None][:_LONGEST_HANDLER]
        named = re.search(r'(?:^\s*\(|\b(?:value|path) ?=)\s*[{\[]?\s*"([^"]*)"', mapping[2])
        path = "/" + named[1].strip("/") if named and named[1] else ""
        declaration = re.sub(rf"@\w+\b{_ARGUMENTS}", "", rest).partition("(")[0].partition("{")[0]
        if _TYPE_DECLARED.search(declaration):
            prefix = path.rstrip("/")
            continue
        ending = "/" if named and named[1].endswith("/") and path != "/" else ""
        template = re.sub(r"\{\*?(\w+)(?::[^/]*)?\}", r"{\1}", base + prefix + path + ending).replace("*", "")
        methods = re.findall(r"\b(GET|POST|PUT|PATCH|DELETE)\b", mapping[2]) or ["GET"]
        for method in methods if mapping[1] == "Request" else [mapping[1].upper()]:
            yield _route(method, template or "/", rest, types)


def _route(method: str, path: str, handler: str, types: Mapping[str, str]) -> Route:
    places: dict[str, dict[str, Any]] = {"PathVariable": {}, "RequestParam": {}, "RequestHeader": {}, "RequestPart": {}}
    body, form = None, dict[str, Any]()
    for annotations, kind, name in _declarations(handler):
        schema = _schema(kind, annotations, types, 0)
        bound = re.search(rf"@({'|'.join(places)})\b({_ARGUMENTS})", annotations)
        if "@RequestBody" in annotations:
            body = schema or {"properties": routes.fields_read(handler, rf"\b{name}\b"), "type": "object"}
        elif bound and not re.search(r"required ?= ?false|defaultValue", bound[2]):
            renamed = re.search(r'"([\w.-]+)"', bound[2])
            is_file = routes.FILE in (schema, schema.get("items"))
            places["RequestPart" if is_file else bound[1]][renamed[1] if renamed else name] = schema
        elif not bound and re.search(r"@(Valid|ModelAttribute)", annotations):
            fields = schema.get("properties", {}).items()
            form |= {key: one for key, one in fields if one.get("type") not in ("object", "array")}
        elif not bound and routes.FILE in (schema, schema.get("items")):
            places["RequestPart"][name] = schema
    parts, query, headers, uploads = places.values()
    if body is None and (uploads or form):
        return Route(
            method, path, parts, query, headers, {"properties": form | uploads}, "multipart" if uploads else "form"
        )
    return Route(method, path, parts, query, headers, body)


def _declarations(code: str) -> Iterator[tuple[str, str, str]]:
    """The annotations, type and name of each parameter and field, as Java or Kotlin writes them."""
    for found in _ANNOTATED.finditer(code):
        yield found[1], found[3] or found[4], found[2] or found[5]


def _schema(kind: str, annotations: str, types: Mapping[str, str], depth: int) -> dict[str, Any]:
    if listed := re.fullmatch(r"(?:List|Set|Collection)<(?:@\w+ )*(.+)>|(.+)\[\]", kind):
        return {"type": "array", "items": _schema(listed[1] or listed[2], kind, types, depth)}
    kind = kind.rpartition(".")[2]
    for pattern, schema in _SCALARS:
        if re.fullmatch(pattern, kind):
            return {**schema, **_constraints(annotations)}
    declared = types.get(kind, "")
    if constant := re.match(r"enum [^{]{1,200}\{\s*(\w+)", declared):
        return {"const": constant[1]}
    if not declared or depth > 1:
        return {}
    parent = re.match(r"class \w+ extends (\w+)", declared)
    fields = dict(_schema(parent[1], "", types, depth + 1).get("properties", {})) if parent else {}
    # The fields come before the first method, and a record's before its body. One with a default is left alone.
    members = re.split(r"\)\s*(?:implements [^{]{1,200})?\{", declared, maxsplit=1)[0]
    members = re.sub(r"\bstatic [^;]{0,300};|public \w[^;(@]{0,100}\([^()]*$", "", members) + ")"
    for marks, of, name in _declarations(members):
        field = _schema(of, marks, types, depth + 1)
        if name != "id" and field and field.get("items") != {} and not re.search(rf"[\w>] {name} = ", members):
            fields[name] = field
    return {"type": "object", "properties": fields, "required": list(fields)}


def _constraints(annotations: str) -> dict[str, Any]:
    found: dict[str, Any] = {"format": "email"} if "@Email" in annotations else {}
    for key, pattern in (
        ("minLength", r"min ?= ?(\d+)"),
        ("maxLength", r"max ?= ?(\d+)"),
        ("minimum", r"Min\(\D*(\d+)"),
    ):
        if number := re.search(pattern, annotations):
            found[key] = int(number[1][:9])
    if expression := re.search(r'regexp ?= ?"(.*?)"[,)]', annotations):
        found["pattern"] = expression[1].replace("\\\\", "\\")
    return found
