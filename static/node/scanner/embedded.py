"""Stylesheets, and the code inside components, pages and documents."""

import re
from collections.abc import Iterator

from depgap.static.lines import LineCounter
from depgap.static.node.scanner.scan import scan_script
from depgap.static.node.scanner.sites import Scan, Site

_OPENER = re.compile(rb"""<!--|<(script|style)\b((?:"[^"]{0,500}"|'[^']{0,500}'|[^<>"']){0,2000})>""", re.IGNORECASE)
_FRONT_MATTER = re.compile(rb"\s*---\n(.*?)\n---", re.DOTALL)
_SOURCE_ATTRIBUTE = re.compile(rb"""\bsrc=['"]([^'"]+)""")
_MAPPED_NAME = re.compile(rb'"([^"\s]+)"\s*:\s*"')
_STYLE_COMMENT = re.compile(rb"""("[^"\n]*"|'[^'\n]*'|url\([^)\n]{0,500}\))|/\*.*?(?:\*/|\Z)|//[^\n]*""", re.DOTALL)
_STYLE_RULE = re.compile(
    rb"""(?:@(?:import|use|forward|require|plugin|reference)(?:\s+|(?=['"(]))(?:\([\w, ]+\)\s*)?(?:url\(\s*)?"""
    rb"""|(?:composes\s*:|@value\s)[^;{}]{0,500}\sfrom\s+(?=['"])|(?:\bload-css|:import)\(\s*(?=['"]))"""
    rb"""((?:['"][^'"\n]+['"]\s*,\s*)*['"][^'"\n]+['"]|[\w~@][^\s;)]*)|url\(\s*['"]?(~[^'")\s]+)"""
)
_STYLE_WORDS = (b"import", b"@use", b"@forward", b"@re", b"@plugin", b"@value", b"composes", b"load-css", b"~")
_FENCE = re.compile(rb"(?ms)^ *(```+|~~~+)[^`\n]*$.*?(?:^ *\1|\Z)")
_LINE_IMPORT = re.compile(rb"""(?m)^(?:import|export)\s(?:[\w\s{},*$]{0,500}from\s*)?['"]([^'"\n]+)""")
_DYNAMIC_IMPORT = re.compile(rb"""(?m)^export\s[^\n]{0,200}?\bimport\(\s*['"]([^'"\n]+)""")
_GRAPHQL_IMPORT = re.compile(rb"""(?m)^# ?import ['"]([^'"\n]+/[^'"\n]+)""")
_COFFEE_REQUIRE = re.compile(rb"""(?m)^[^#\n]{0,200}?(?<![\w.])require[ (]+['"]([^'"\n]+)""")


def scan_component(markup: bytes, is_page: bool = False) -> Scan:
    """Vue, Svelte and Astro. In a page, only module scripts can name a package."""
    scripts: list[tuple[int, int]] = []
    extra, lines = Scan(), LineCounter(markup)
    if not is_page and (front := _FRONT_MATTER.match(markup)):
        scripts.append(front.span(1))
    for tag, attributes, start, end in _blocks(markup):
        if source := _SOURCE_ATTRIBUTE.search(attributes):
            path = source[1].decode(errors="replace")
            local = path if not is_page or path.startswith((".", "/")) else f"./{path}"
            extra.certain.append(Site(local, lines.at(start), form="style"))
        if tag == b"style":
            extra.certain += _style_sites(markup[start:end], lines.at(start) - 1)
        elif b"importmap" in attributes:
            names = (name.decode(errors="replace") for name in _MAPPED_NAME.findall(markup, start, end))
            extra.provides += (f"{name}*" if name.endswith("/") else name for name in names)
        elif b"module" in attributes or not (is_page or b"json" in attributes):
            scripts.append((start, end))

    pieces, position = [], 0
    for start, end in scripts:
        pieces += [b"\n" * markup.count(b"\n", position, start), markup[start:end], b";"]
        position = end
    scan = scan_script(b"".join(pieces), "typescript" if re.search(rb"""lang=['"]ts['"]""", markup) else "tsx")
    scan.certain += extra.certain
    scan.provides += extra.provides
    return scan


def _blocks(markup: bytes) -> Iterator[tuple[bytes, bytes, int, int]]:
    position, lowered = 0, markup.lower()
    while opener := _OPENER.search(markup, position):
        position = opener.end()
        if not opener[1]:
            if (position := markup.find(b"-->", position)) < 0:
                return
        elif opener[2].endswith(b"/"):
            yield opener[1].lower(), opener[2], position, position
        else:
            end = lowered.find(b"</" + opener[1].lower(), position)
            position = len(markup) if end < 0 else end
            yield opener[1].lower(), opener[2], opener.end(), position


def scan_stylesheet(text: bytes) -> Scan:
    return Scan(certain=list(_style_sites(text, 0)))


def _style_sites(text: bytes, lines_before: int) -> Iterator[Site]:
    if not any(word in text for word in _STYLE_WORDS):
        return
    text = _STYLE_COMMENT.sub(lambda match: match[1] or b"\n" * match[0].count(b"\n"), text)
    lines = LineCounter(text)
    for rule in _STYLE_RULE.finditer(text):
        line = lines_before + lines.at(rule.start())
        for name in (rule[1] or rule[2]).decode(errors="replace").split(","):
            yield Site(name.strip("'\" \t\n"), line, form="style")


def scan_mdx(text: bytes) -> Scan:
    return _by_line(_FENCE.sub(lambda fence: b"\n" * fence[0].count(b"\n"), text), _LINE_IMPORT, _DYNAMIC_IMPORT)


def scan_graphql(text: bytes) -> Scan:
    return _by_line(text, _GRAPHQL_IMPORT)


def scan_coffee(text: bytes) -> Scan:
    scan, lines = _by_line(text, _LINE_IMPORT, _COFFEE_REQUIRE), text.split(b"\n")
    # An indented line lies in a function or a branch.
    scan.certain = [site._replace(conditional=lines[site.line - 1][:1].isspace()) for site in scan.certain]
    return scan


def _by_line(text: bytes, *patterns: re.Pattern[bytes]) -> Scan:
    lines = LineCounter(text)
    matches = sorted((match for pattern in patterns for match in pattern.finditer(text)), key=lambda m: m.start(1))
    return Scan(certain=[Site(match[1].decode(errors="replace"), lines.at(match.start(1))) for match in matches])
