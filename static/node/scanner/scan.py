"""The modules that a script names.

The imports that open a file are certain, and patterns read them. Tree-sitter is asked only about a package that is
named further down, where it may stand in a comment, a string or a `try`.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal

from depgap.static.lines import LineCounter
from depgap.static.model.records import Guard
from depgap.static.node.scanner.sites import Form, Scan, Site, is_type_clause
from depgap.static.node.specifiers import is_built_in, package_of

_GAP = rb"(?:\s|/\*[^*]{0,200}\*/|//[^\n]{0,200}\n){0,200}"
_LITERAL = rb"""(?P<quote>['"`])(?P<name>(?:[^'"`\n\\$]|\$(?!\{)){1,300})(?:(?P=quote)|(?P<open>\$\{))"""
_TRIVIA = re.compile(rb"""(?:[\s;]+|//[^\n]*|/\*(?s:.*?)\*/|#![^\n]*|["']use [\w ]+["'])*""")
_OPENING = re.compile(
    rb"""(?:(?:import|export)\b(?P<clause>[\w$\s,*]{0,200}(?:\{[^{}'"`]*\}\s*)?)from\s*|import\s*"""
    rb"""|(?P<call>(?:(?:const|let|var)\s+(?:[\w$]+|\{[^{}'"`]*\})\s*=\s*)?require\(\s*))"""
    rb"""['"](?P<name>[^'"\n\\]+)['"](?(call)\s*\)[\w$.]*(?:\(\))?)"""
)
# Each starts with a literal, which the pattern engine finds far faster than a choice of words.
_CANDIDATES = [
    re.compile(start + _LITERAL)
    for start in (
        rb"from(?<![\w$.]from)\s{0,200}",
        rb"import(?<![\w$.]import)(?:\s{0,200}|(?:\.meta\.resolve)?\s{0,9}\(" + _GAP + rb")",
        rb"require(?<![\w$]require)(?:\.resolve|Actual)?(?:\?\.)?\s{0,9}\(" + _GAP,
    )
]
_MOCK = re.compile(rb"\.(?<=jest\.|..vi\.)(?:mock|doMock|importActual)\(\s*" + _LITERAL)
_OTHER_REQUIRE = re.compile(rb"\b(?:const|let|var)\s+([\w$]+)\s*=\s*(?:\w+\.)?createRequire\(")
_DIRECT_REQUIRE = re.compile(rb"createRequire\([^()]{0,80}\)(?:\.resolve)?\(\s*" + _LITERAL)
_IN_COMMENTS: list[tuple[bytes, re.Pattern[bytes], Guard, Form]] = [
    (b"<reference", re.compile(rb"""(?m)^///\s*<reference\s+types=['"]([^'"\n]+)"""), "typing", "types"),
    (b"@import", re.compile(rb"""\*\s+@import\s[^'"@]{1,400}from\s*['"]([^'"\n]+)"""), "typing", "doc"),
    (b"@jsxImportSource", re.compile(rb"(?m)^\s*/?[*/]+\s*@jsxImportSource\s+([\w@/.-]+)"), "none", "import"),
    (b"@vitest-environment", re.compile(rb"[*/] *@vitest-environment +(jsdom|happy-dom)\b"), "none", "import"),
]
MODE_WORDS = re.compile(rb"NODE_ENV|DEV|[iI]s_?Dev|[iI]s_?Prod|['\"]development")
_SCOPE = re.compile(r"@\w[\w.-]*/")
_AMBIENT = re.compile(rb"""declare\s+module\s+['"]([^'"\n]+)""")
_VIEW_ENGINE = re.compile(rb"""(?:set\(\s*['"`]view engine['"`]\s*,|setViewEngine\()\s*""" + _LITERAL)
_OWN_ENGINE = re.compile(rb"""\.engine\(\s*['"`]\.?([\w-]+)""")


def scan_script(code: bytes, grammar: Literal["typescript", "tsx"] = "tsx") -> Scan:
    scan, lines = Scan(code, grammar), LineCounter(code)
    position = 0
    while (trivia := _TRIVIA.match(code, position)) and (statement := _OPENING.match(code, trivia.end())):
        guard: Guard = "typing" if is_type_clause(statement["clause"] or b"") else "none"
        scan.certain.append(Site(_text(statement["name"]), lines.at(statement.start("name")), guard))
        position = statement.end()

    scan.opening += scan.certain

    doubtful = []
    tests_mode = cache(lambda: MODE_WORDS.search(code))
    for match in sorted(_candidates(code, position), key=re.Match.start):
        name, line = _text(match["name"]), lines.at(match.start("name"))
        names_package = not is_built_in(name) and (package_of(name) or "!" in name or _SCOPE.fullmatch(name))
        # A file of the project's own may be loaded in development alone.
        if not (names_package or (name.startswith(".") and b"(" in match[0] and tests_mode())):
            scan.certain.append(Site(name, line))
        else:
            doubtful.append((match.start(), _site(match, name, line)))
    if doubtful:
        from depgap.static.node.scanner.guards import confirmed

        scan.candidates = [site for _, site in doubtful]
        scan.confirm = lambda: confirmed(Scan(code, grammar), doubtful)

    for mark, pattern, guard, form in _IN_COMMENTS:
        if mark in code:
            scan.certain += [Site(_text(m[1]), lines.at(m.start(1)), guard, form) for m in pattern.finditer(code)]
    scan.provides += map(_text, _AMBIENT.findall(code))
    scan.engines += map(_text, _OWN_ENGINE.findall(code))
    return scan


def _candidates(code: bytes, start: int) -> Iterator[re.Match[bytes]]:
    patterns = list(_CANDIDATES)
    if b"jest." in code or b"vi." in code:
        patterns.append(_MOCK)
    if b"view engine" in code or b"setViewEngine" in code:
        patterns.append(_VIEW_ENGINE)
    if b"createRequire" in code:
        patterns.append(_DIRECT_REQUIRE)
        for name in sorted(set(_OTHER_REQUIRE.findall(code)) - {b"require"})[:4]:
            patterns.append(re.compile(rb"(?<![\w$.])" + re.escape(name) + rb"(?:\.resolve)?\(\s*" + _LITERAL))
    for pattern in patterns:
        yield from pattern.finditer(code, start)


def _site(match: re.Match[bytes], name: str, line: int) -> Site:
    if match.re is _VIEW_ENGINE:
        return Site(name, line, form="engine")
    is_computed = match["open"] or match.string[match.end() : match.end() + 20].lstrip().startswith(b"+")
    if is_computed and not name.startswith((f"{package_of(name)}/", ".")):
        return Site(name, line, form="stem")
    # A mock can stand for a module that does not exist.
    return Site(name, line, "fallback" if match.re is _MOCK else "none")


def _text(name: bytes) -> str:
    return name.decode(errors="replace")
