"""A server's routes, and the ways of finding them that do not depend on a language."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Media = Literal["json", "form", "multipart"]
Schemas = Mapping[str, Any]  # JSON schemas, by name

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
FILE = {"type": "string", "format": "binary"}

_QUOTED = r"""['"`]([\w-]{1,60})['"`]"""
_DEFAULT = r"""\)? (?:\|\||\?\?|or) (?:\d|['"][^'"]|\[|\{)"""
_KIND_OF_FILE = re.compile(r"(?i)(?<![a-z])(csv|pdf|xlsx|excel|image|png|jpe?g|audio|wav|txt)(?![a-z])")
_OPEN_ENDED = re.compile(r"\[\^|\.[*+]|(\[-?)?\\w")
_NAMED_IN_SOURCE = re.compile(
    r"""(?<![Hh]ttp|xios)\.(?:add_)?(get|post|put|patch|delete|route|all)\(\s*['"`](/[^'"`\s$]{0,200})['"`]"""
    r"""|\b(?:url|path|pathname) ===? ['"`](/[\w/.-]{0,200})['"`]"""
)


@dataclass(frozen=True, slots=True)
class Route:
    method: str
    path: str  # with `{name}` for each part that varies
    parts: Schemas = field(default_factory=dict)
    query: Schemas = field(default_factory=dict)
    headers: Schemas = field(default_factory=dict)
    body: Any = None  # a JSON schema
    media: Media = "json"
    upload: str = ""  # a word for the kind of file that it takes
    document: Any = None  # what a `$ref` in these schemas points into
    guessed: bool = False  # the server may well not have it

    def __str__(self) -> str:
        return f"{self.method} {self.path}"


@dataclass(frozen=True, slots=True)
class LiveRoute:
    """As a hook read it from the running server's router."""

    method: str  # empty where the router leaves that to the handler
    path: str  # in the framework's own syntax
    source: str  # of its handler
    fields: tuple[str, ...] = ()  # of the form or serialiser that the handler uses


def part_like(pattern: str) -> dict[str, str]:
    """The schema of a part of a path. Where a pattern allows any word, the part's name says more."""
    return {"type": "string", "pattern": pattern} if pattern and not _OPEN_ENDED.match(pattern) else {}


def methods_named(source: str) -> list[str]:
    return [method for method in METHODS if method == "GET" or method in source]


def named_in(sources: Iterable[str]) -> Iterator[LiveRoute]:
    """For a server whose router cannot be asked. The prefix that a router is mounted under is not known."""
    for source in sources:
        for found in _NAMED_IN_SOURCE.finditer(source):
            method = (found[1] or "").upper()
            handler = source[found.end() : found.end() + 1000]
            following = _NAMED_IN_SOURCE.search(handler)
            handler = handler[: following.start() if following else None]
            yield LiveRoute(method if method in METHODS else "", found[2] or found[3], handler)


def fields_read(source: str, holder: str, attributes: bool = False) -> dict[str, Any]:
    """The fields that a handler takes from what the pattern `holder` matches, except those that have a default."""
    aliases = re.findall(rf"(\w{{1,40}}) = (?:await )?\(?(?:{holder})(?![\w.\[])", source)
    holder = "|".join((holder, *(rf"(?<![\w.]){alias}\b" for alias in aliases[:5])))
    ways = [rf"\[{_QUOTED}\]", rf"\.get(?:list)?\({_QUOTED}(?:, (?:''|\"\"|None))?\)"]
    if attributes:
        ways.append(r"\??\.(\w{1,60})\b(?![(\w])")
    reads = re.findall(rf"(?:{holder})(?:{'|'.join(ways)})(?!{_DEFAULT})", source)
    names = ["".join(groups) for groups in reads]
    for listed in re.findall(rf"\{{([^{{}}]{{1,500}})\}} = (?:await )?(?:{holder})", source):
        names += [found[1] for one in listed.split(",") if (found := re.fullmatch(r"\s*(\w+)\s*(:[^=]*)?", one))]
    return {name: _type_by_use(name, source) for name in names[:50]}


def _type_by_use(name: str, source: str) -> dict[str, str]:
    if re.search(rf"\b(int|float|parseInt|parseFloat|Number)\([^()\n]{{0,40}}(\(['\"])?\b{name}\b", source):
        return {"type": "integer"}
    if re.search(rf"isArray\([\w.]{{0,20}}\b{name}\)|\b{name}\.(map|forEach)\(|isinstance\({name}, list", source):
        return {"type": "array"}
    return {}


def with_body(route: Route, source: str, fields: Schemas, media: Media, files: Iterable[str] = ()) -> Route:
    uploads, kind = dict.fromkeys(files, FILE), _KIND_OF_FILE.search(source)
    route = replace(route, upload=kind[1] if kind else "")
    if route.method == "GET" or not (fields or uploads):
        return replace(route, media=media)
    return replace(route, body={"properties": {**fields, **uploads}}, media="multipart" if uploads else media)
