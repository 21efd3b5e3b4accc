"""Finds the imports of a Python text without parsing it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from depgap.static.lines import LineCounter
from depgap.static.python.scanner.lexer import NAME_CHARACTER, skip_to


class RawImport(NamedTuple):
    """`from a.b import c, d` has the module "a.b" and the names ("c", "d")."""

    module: str
    names: tuple[str, ...]
    line: int
    dynamic: bool = False  # a call such as import_module("a"), not a statement
    skips: bool = False  # pytest's importorskip


_GAP = r"(?:[ \t\f]|\\\n)"
# Nearly every import is written like this, and follows another.
_USUAL = re.compile(
    r"[ \n]*(?:from ([\w.]+) import (?:([\w, ]+)|\(([\w, \n]*)\))|import ([\w.]+)(?: as \w+)?)(?:  #.*)?(?=\n)",
    re.ASCII,
)
# The rest are compiled on first use, which many runs never reach.
_FROM = rf"(?<!{NAME_CHARACTER})from(?!{NAME_CHARACTER})((?:{NAME_CHARACTER}|\.|{_GAP})+)\Z"
_STATEMENT_LEAD = r"(?:.*[;:])?\s*(?:lazy\s+)?"
_TARGETS = rf"{_GAP}*(?:\(((?:{NAME_CHARACTER}|[\s,\\]|#.*(?=\n))*)|((?:{NAME_CHARACTER}|[.,*]|{_GAP})*))"
_RELATIVE = re.compile(r"from (\.[\w.]*) import (\([^)]*|.*)")
# Prose and doctests say "import" too. Passing over them spares lexing the text that leads up to them.
_LEAD = re.compile(r"[ \t\f]*(?:(?:lazy|from)\b.*)?\Z|.*[:;]")
_BOUNDARY = re.compile(r"[:;\n]")
_CALL = re.compile(r"import(?:_module|__|orskip)")


def skim(text: str) -> list[RawImport]:
    """The absolute imports, in order of line. `text` has "\\n" line ends."""
    found = _statements(text)
    if _CALL.search(text):
        from depgap.static.python.scanner.dynamic import literal_calls

        found += [
            RawImport(call.module, (), call.line, True, call.function == "importorskip") for call in literal_calls(text)
        ]
        found.sort(key=lambda raw: raw.line)
    return found


def relative_imports(text: str) -> Iterator[RawImport]:
    """`skim` leaves these out, since they never name a package. They still show which files are reached."""
    lines = LineCounter(text)
    for found in _RELATIVE.finditer(text) if "from ." in text else ():
        if not text[text.rfind("\n", 0, found.start()) + 1 : found.start()].strip():
            yield RawImport(found[1], tuple(re.findall(r"\w+", found[2])), lines.at(found.start()))


def _statements(text: str) -> list[RawImport]:
    found: list[RawImport] = []
    position = 0  # always in code
    lines = LineCounter(text)
    keyword = text.find("import")
    while keyword >= 0:
        line_start = text.rfind("\n", 0, keyword) + 1
        continued = line_start > 1 and text[line_start - 2] == "\\"
        if not continued and not _LEAD.match(text, line_start, keyword):
            boundary = _BOUNDARY.search(text, keyword)
            keyword = text.find("import", boundary.end()) if boundary else -1
            continue
        if position < line_start and not continued:
            position = skip_to(text, position, line_start)
        if position == line_start and not continued:
            while usual := _USUAL.match(text, position):
                position = usual.end()
                source, names, bracketed, module = usual.groups()
                line = lines.at(usual.start(4 if module else 1))
                if module:
                    found.append(RawImport(module, (), line))
                elif source[0] != ".":
                    listed = names or bracketed
                    split = _without_aliases(listed) if "as" in listed else listed.replace(",", " ").split()
                    found.append(RawImport(source, tuple(split), line))
        if position <= keyword:
            if (whole := _next_keyword(text, keyword)) != keyword:
                keyword = whole
                continue
            position, start, targets = _any_statement(text, position, keyword)
            found += [RawImport(module, names, lines.at(start)) for module, names in targets]
        keyword = text.find("import", position)
    return found


def _next_keyword(text: str, position: int) -> int:
    """Passes over `importlib` and the like. `find` is many times faster than a pattern with a word boundary."""
    while (found := text.find("import", position)) >= 0:
        before, after = text[found - 1 : found] or " ", text[found + 6 : found + 7] or " "
        if not f"_{before}".isidentifier() and not f"_{after}".isidentifier():
            break
        position = found + 6
    return found


def _any_statement(text: str, position: int, keyword: int) -> tuple[int, int, list[tuple[str, tuple[str, ...]]]]:
    """Reads an import in any layout. Gives where to go on from, where it starts, and its modules with their names."""
    line_start = text.rfind("\n", position, keyword)
    while line_start > position and text[line_start - 1] == "\\":
        line_start = text.rfind("\n", position, line_start)
    source = re.compile(_FROM).search(text, max(line_start, position), keyword)
    start = source.start() if source else keyword
    position = skip_to(text, position, start)
    if position > start:
        return position, start, []
    if not re.compile(_STATEMENT_LEAD).fullmatch(text, text.rfind("\n", 0, start) + 1, start):
        return keyword + 6, start, []  # a template, as in `from {{ name }} import a`

    targets = re.compile(_TARGETS).match(text, keyword + 6)
    assert targets  # it can match nothing
    listed = _without_aliases(re.sub(r"#.*|\\\n", " ", targets[1] or targets[2] or ""))
    if source:
        module = _normalised("".join(source[1].replace("\\", "").split()))
        modules = [(module, tuple(map(_normalised, listed)))]
    else:
        modules = [(_normalised(module), ()) for module in listed]
    return targets.end(), start, [target for target in modules if is_module_name(target[0])]


def _without_aliases(listed: str) -> list[str]:
    items = (item.split() for item in listed.split(","))
    return ["".join(words[: words.index("as")] if "as" in words else words) for words in items if words]


def _normalised(name: str) -> str:
    if name.isascii():
        return name
    import unicodedata

    return unicodedata.normalize("NFKC", name)


def is_module_name(name: str) -> bool:
    """True for an absolute dotted name."""
    return all(part.isidentifier() for part in name.split("."))
