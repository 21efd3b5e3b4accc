"""The records of a scan: each place where a script names a module."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from depgap.static.model.records import Guard

_ONLY_TYPES = re.compile(rb"\s*(?:type(?:of)?\s*[{*]|type(?:of)?\s+\w|\{(?:\s*type\s+\w[^,}]*,?)+\s*\}\s*$)")

# import: code loads it. types: a `types` reference, which may mean a package under @types.
# style: a stylesheet's import, where a bare name may be a file. engine: a view engine. stem: a computed name's start.
Form = Literal["import", "types", "style", "engine", "stem"]


class Site(NamedTuple):
    specifier: str
    line: int
    guard: Guard = "none"
    form: Form = "import"
    development: bool = False  # reached only when NODE_ENV or a like flag says so


@dataclass(slots=True)
class Scan:
    code: bytes = b""
    grammar: Literal["typescript", "tsx"] = "tsx"
    sites: list[Site] = field(default_factory=list)
    provides: list[str] = field(default_factory=list)  # by `declare module` or an import map
    engines: list[str] = field(default_factory=list)  # the view engines that it registers itself


def is_type_clause(clause: bytes) -> bool:
    """Whether what stands between `import` and `from` brings in nothing but types."""
    return b"type" in clause and len(clause) < 10_000 and bool(_ONLY_TYPES.match(clause.strip()))
