"""Scans Java, Kotlin, Groovy and Scala source for the classes that it names."""

import re
from bisect import bisect_left
from dataclasses import dataclass

SUFFIXES = (".java", ".kt", ".groovy", ".scala")

_NOT_CODE = re.compile(
    r'''//[^\n]*|/\*.*?(?:\*/|\Z)|"""(?:\\.|[^\\])*?(?:"""|\\?\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?''',
    re.DOTALL,
)
_DOTTED = r"[\w$]+(?:\s*\.\s*[\w$]+)*"
_HEADER = re.compile(rf"\b(?<![.$])(package|import|requires)\s+(?:(?:static|transitive|module)\s+)*({_DOTTED})")
_QUALIFIED = re.compile(r"(?<![\w$.])(?:[a-z][a-z\d_]*\.)+[A-Z][\w$]*")
_MAIN = re.compile(r"\bvoid\s+main\s*\(\s*(?:\)|(?:final\s+)?(?:java\.lang\.)?String\b)|\b(?:fun|def)\s+main\s*\(")


@dataclass(frozen=True, slots=True)
class Source:
    package: str
    imports: tuple[tuple[str, int], ...]  # a wildcard import is its package alone
    qualified: tuple[tuple[str, int], ...]  # what reads like a class's full name in the code; it may be a field
    modules: tuple[tuple[str, int], ...]  # what a module-info requires
    strings: tuple[tuple[str, int], ...]
    has_main: bool
    starts_boot: bool


def scan(text: str, is_module_info: bool = False) -> Source:
    strings: list[tuple[str, int]] = []
    line, position = 1, 0

    def blank(found: re.Match[str]) -> str:
        nonlocal line, position
        if found[0][0] != "/" and ("." in found[0] or ":" in found[0]):
            line, position = line + text.count("\n", position, found.start()), found.start()
            strings.append((found[0], line))
        return " " + "\n" * found[0].count("\n")

    code = _NOT_CODE.sub(blank, text)
    breaks = [found.start() for found in re.finditer("\n", code)]
    headers: dict[str, list[tuple[str, int]]] = {"package": [], "import": [], "requires": []}
    body = 0
    for found in _HEADER.finditer(code):
        if found[1] != "requires" or is_module_info:
            headers[found[1]].append(("".join(found[2].split()), bisect_left(breaks, found.start()) + 1))
            body = found.end()
    qualified: dict[str, int] = {}
    for found in _QUALIFIED.finditer(code, body):
        qualified.setdefault(found[0], bisect_left(breaks, found.start()) + 1)
    return Source(
        package=headers["package"][0][0] if headers["package"] else "",
        imports=tuple(headers["import"]),
        qualified=tuple(qualified.items()),
        modules=tuple(headers["requires"]),
        strings=tuple(strings),
        has_main="main" in code and bool(_MAIN.search(code)),
        starts_boot="@SpringBootApplication" in code,
    )


def package_of(name: str) -> str:
    """What comes before the first capitalised part."""
    return re.split(r"\.(?=[A-Z]|_$)", name, maxsplit=1)[0]


def prefixes(name: str) -> list[str]:
    """The name and all that it lies in, longest first."""
    parts = name.split(".")[:20]
    return [".".join(parts[:length]) for length in range(len(parts), 0, -1)]
