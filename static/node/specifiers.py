"""What the text of an import says by itself."""

import re
from functools import lru_cache

from depgap.static.knowledge.tables import Names

BUILT_INS = Names("node/packages", "built-ins")
POLYFILLS = Names("node/packages", "polyfills")

_PACKAGE = re.compile(r"(@[A-Za-z0-9][\w.-]*/[\w-][\w.-]*|[A-Za-z0-9][\w.-]*)(?:$|[/?])", re.ASCII)


def is_built_in(specifier: str) -> bool:
    return specifier in BUILT_INS or specifier.startswith(("node:", "bun:"))


@lru_cache(maxsize=16384)
def package_of(specifier: str) -> str | None:
    """None for a path, a URL, `virtual:x`, `#x`, `@/x` and whatever else no package could be called."""
    if specifier.startswith((".", "/")):
        specifier = specifier.partition("node_modules/")[2]
    match = _PACKAGE.match(specifier)
    return match[1] if match else None


def types_package(name: str) -> str:
    return "@types/" + name.removeprefix("@").replace("/", "__")


def subject_of_types(name: str) -> str | None:
    if not name.startswith("@types/"):
        return None
    scope, scoped, rest = name.removeprefix("@types/").partition("__")
    return f"@{scope}/{rest}" if scoped else scope
