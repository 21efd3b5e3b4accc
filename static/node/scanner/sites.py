"""The records of a scan: each place where a script names a module."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from depgap.static.model.records import Guard

_ONLY_TYPES = re.compile(rb"\s*(?:type(?:of)?\s*[{*]|type(?:of)?\s+\w|\{(?:\s*type\s+\w[^,}]*,?)+\s*\}\s*$)")

# import: code loads it. types: a `types` reference, which may mean a package under @types.
# style: a stylesheet's import, where a bare name may be a file. engine: a view engine. stem: a computed name's start.
# doc: a type in a JSDoc comment.
Form = Literal["import", "types", "style", "engine", "stem", "doc"]


class Site(NamedTuple):
    specifier: str
    line: int
    guard: Guard = "none"
    form: Form = "import"
    development: bool = False  # reached only when NODE_ENV or a like flag says so
    conditional: bool = False  # under some condition, whatever that tests
    deferred: bool = False  # in a function


@dataclass
class Scan:
    code: bytes = b""
    grammar: Literal["typescript", "tsx"] = "tsx"
    certain: list[Site] = field(default_factory=list)
    opening: list[Site] = field(
        default_factory=list
    )  # the certain ones that open the file, so that it always loads them
    candidates: list[Site] = field(default_factory=list)  # these may stand in a comment or a string
    confirm: Callable[[], list[Site]] = list  # parses the code, and returns the candidates that are real
    provides: list[str] = field(default_factory=list)  # by `declare module` or an import map
    engines: list[str] = field(default_factory=list)  # the view engines that it registers itself

    @cached_property
    def sites(self) -> list[Site]:
        return self.certain + self.confirm()

    def sites_if(self, matters: Callable[[str], object]) -> list[Site]:
        """The sites whose specifier matters. The code is parsed only if a candidate's does."""
        needs_parsing = any(matters(site.specifier) for site in self.candidates)
        return [site for site in (self.sites if needs_parsing else self.certain) if matters(site.specifier)]


def is_type_clause(clause: bytes) -> bool:
    """Whether what stands between `import` and `from` brings in nothing but types."""
    return b"type" in clause and len(clause) < 10_000 and bool(_ONLY_TYPES.match(clause.strip()))
