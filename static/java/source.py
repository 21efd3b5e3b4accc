"""Scans Java, Kotlin, Groovy and Scala source for the classes that it names."""

import re
from dataclasses import dataclass
from functools import lru_cache

from depgap.static.knowledge.tables import Names
from depgap.static.lines import LineCounter
from depgap.static.memo import per_tree
from depgap.static.model.project import Tree
from depgap.static.source_cache import SourceCache

_APPLICATIONS = Names("java/loaders", "application-annotations")
_NOT_CODE = re.compile(
    r'''//[^\n]*|/\*.*?(?:\*/|\Z)|"""(?:\\.|[^\\])*?(?:"""|\\?\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?''',
    re.DOTALL,
)
_DOTTED = r"[\w$]+(?:\s*\.\s*[\w$]+)*"
_HEADER = re.compile(rf"\b(?<![.$])(package|import|requires)\s+(?:(?:static|transitive|module)\s+)*({_DOTTED})")
_QUALIFIED = re.compile(r"(?<![\w$.])(?:[a-z][a-z\d_]*\.)+[A-Z][\w$]*")
_MAIN = re.compile(r"\bvoid\s+main\s*\(\s*(?:\)|(?:final\s+)?(?:java\.lang\.)?String\b)|\b(?:fun|def)\s+main\s*\(")
_MAKER = re.compile(
    r"(?:(?:com|io|org)\.(?:github|gitlab|apache|eclipse|google)\.|[a-z]{2,3}\.(?:(?:co|com|ac|org)\.)?)?\w*"
)


@dataclass(frozen=True, slots=True)
class Source:
    package: str = ""
    imports: tuple[tuple[str, int], ...] = ()  # a wildcard import is its package alone
    qualified: tuple[tuple[str, int], ...] = ()  # what reads like a class's full name in the code; it may be a field
    modules: tuple[tuple[str, int], ...] = ()  # what a module-info requires
    strings: tuple[tuple[str, int], ...] = ()
    has_main: bool = False
    starts_boot: bool = False


@per_tree
def java_sources(tree: Tree) -> SourceCache[Source]:
    return SourceCache(tree, lambda file, text: scan(text, file.endswith("module-info.java")))


def scan(text: str, is_module_info: bool = False) -> Source:
    strings: list[tuple[str, int]] = []
    text_lines = LineCounter(text)

    def blank(found: re.Match[str]) -> str:
        if found[0][0] != "/" and ("." in found[0] or ":" in found[0]):
            strings.append((found[0], text_lines.at(found.start())))
        return " " + "\n" * found[0].count("\n")

    code = _NOT_CODE.sub(blank, text)
    code_lines = LineCounter(code)
    headers: dict[str, list[tuple[str, int]]] = {"package": [], "import": [], "requires": []}
    body = 0
    for found in _HEADER.finditer(code):
        if found[1] != "requires" or is_module_info:
            headers[found[1]].append(("".join(found[2].split()), code_lines.at(found.start())))
            body = found.end()
    qualified: dict[str, int] = {}
    for found in _QUALIFIED.finditer(code, body):
        qualified.setdefault(found[0], code_lines.at(found.start()))
    return Source(
        package=headers["package"][0][0] if headers["package"] else "",
        imports=tuple(headers["import"]),
        qualified=tuple(qualified.items()),
        modules=tuple(headers["requires"]),
        strings=tuple(strings),
        has_main="main" in code and bool(_MAIN.search(code)),
        starts_boot=any(annotation in code for annotation in _APPLICATIONS),
    )


def without_comments(text: str) -> str:
    return _NOT_CODE.sub(lambda found: "\n" * found[0].count("\n") if found[0][0] == "/" else found[0], text)


@lru_cache(maxsize=4096)  # asked once for each artifact that might have the class
def package_of(name: str) -> str:
    """What comes before the first capitalised part."""
    return re.split(r"\.(?=[A-Z]|_$)", name, maxsplit=1)[0]


@lru_cache(maxsize=4096)
def maker_of(name: str) -> str:
    """The part of a package's name that says whose it is."""
    return "".join(_MAKER.findall(name)[:1])


def top_class_of(name: str) -> str:
    """Without the nested classes and members that follow it."""
    return ".".join(name.split(".")[: package_of(name).count(".") + 2])
