"""What surrounds an import: whether it is code at all, and whether the program can do without it."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from tree_sitter import Node

from depgap.static.model.records import Guard
from depgap.static.node.scanner.handlers import guard_of_promise, guard_of_try, presence_flags
from depgap.static.node.scanner.sites import Scan, Site, is_type_clause
from depgap.static.node.scanner.syntax import lineage, parse, text_of, token_at
from depgap.static.node.specifiers import package_of

_NOT_CODE = {"string_fragment", "string", "template_string", "regex_pattern", "jsx_text", "hash_bang_line"}
_NOT_RUN = {"type_annotation", "object_type", "interface_body", "type_alias_declaration", "import_statement"}
_FUNCTIONS = {"function_declaration", "function_expression", "arrow_function", "method_definition"}
_CHOICES = {"if_statement": "condition", "ternary_expression": "condition", "binary_expression": "left"}
_LABELS = {"switch_case": "value", "pair": "key"}
_MOST_STATEMENTS = 30
_MOST_PLACES = 50
_PLATFORM = re.compile(
    rb"(?i)process\.(platform|arch|versions?|browser)|\bos\.(platform|type)|\bis_?(win|mac|linux|darwin|node|browser)"
    rb"|typeof\s+(window|self|document|exports|module|require|define|fetch|Deno|Bun|global)|!\s*global(This)?\."
)
_BUILT_IN_GLOBAL = re.compile(rb"\(?(?:globalThis|global|window|self)\.(?:fetch|crypto|[A-Z][a-z]\w+)\)?")
_NAME = re.compile(rb"[\w$]+")
_DEVELOPMENT = re.compile(
    rb"""(?i)(?P<operator>[!=])==?\s*['"](?P<mode>prod|dev|test|local)\w*['"]"""
    rb"|(?P<negated>!\s*)?(?:[\w.]{0,40}\.)?\b(?P<flag>is_?(?:dev(?!ice)|test|debug)\w*|__DEV__|dev|debug"
    rb"|(?:dev|debug)_?mode|is_?prod(?!uct\b|uct[^i])\w*|prod|production|isPackaged|(?<=module\.)hot|(?<=meta\.)hot|vitest)"
    rb"\b(?!['\"(.-])"
)
_ASKS_THE_MODE = re.compile(rb"""\(?process\.env\.NODE_ENV *[!=]==? *['"]\w+['"]\)?""")
_TYPE_MEMBER = re.compile(rb"import\s*\([^()]{0,300}\)\s*\.\s*(?!then\b|catch\b|finally\b)\w")
_BEFORE_A_NAME = re.compile(rb"""\b(?:from|import|require)(?:[\s(]|/\*[^*]{0,200}\*/){0,80}['"`]\Z""")
_DOC_TYPE = re.compile(rb"@\w+\s*\{[^\n]*$")


def confirmed(scan: Scan, candidates: Sequence[tuple[int, Site]]) -> list[Site]:
    """The candidates that are code, each with its guard. The offset is that of the keyword or function name."""
    root = parse(scan.code, scan.grammar)
    found = [one for offset, site in candidates for one in _confirm(scan, token_at(root, offset), offset, site)]
    # Having looked for a package, a file goes on to use it behind the flag that it set.
    probed = {package_of(site.specifier) for site in found if site.guard == "fallback"} - {None}
    return [
        site._replace(guard="fallback") if site.conditional and package_of(site.specifier) in probed else site
        for site in found
    ]


def places_of(scan: Scan, site: Site) -> list[Site]:
    """Each place where this import is code, with its guard. The scan finds guards only for imports of packages."""
    # A pattern that starts with the literal is found much faster than one that starts with the keyword.
    quoted = re.escape(site.specifier.encode()) + rb"""['"`](?!\s*\+)"""
    names = (match.start() for match in re.finditer(quoted, scan.code))
    keywords = filter(None, (_BEFORE_A_NAME.search(scan.code, max(at - 400, 0), at) for at in names))
    return confirmed(scan, [(match.start(), site) for match in islice(keywords, _MOST_PLACES)])


def _confirm(scan: Scan, token: Node, offset: int, site: Site) -> Iterator[Site]:
    code = scan.code
    if token.type == "comment":
        before = code[max(token.start_byte, offset - 200) : offset]
        is_documentation = code.startswith(b"/**", token.start_byte)
        if is_documentation and code.startswith(b"import(", offset) and _DOC_TYPE.search(before):
            yield site._replace(guard="typing", form="doc")
    elif token.type in _NOT_CODE:
        return
    elif code.startswith(b"from", offset):
        statement = token.parent
        if statement and statement.type in ("import_statement", "export_statement", "ERROR"):
            clause = re.split(rb"\b(?:import|export)\b", code[max(statement.start_byte, offset - 9000) : offset])[-1]
            yield site._replace(guard="typing" if is_type_clause(clause) else "none")
    elif _TYPE_MEMBER.match(code, offset) or (code.endswith(b"typeof ", 0, offset) and token.type == "import"):
        yield site._replace(guard="typing")
    elif not _is_method_of_something_else(code, offset):
        yield _guarded(scan, token, site)


class Surroundings(NamedTuple):
    guard: Guard
    development: bool
    is_conditional: bool
    is_argument: bool  # it is handed to a call where it stands, and not kept for later
    keys: list[str]  # of the objects around it


def surroundings(scan: Scan, offset: int) -> Surroundings | None:
    """Of code other than an import. None in a comment, a text or a type."""
    token = token_at(parse(scan.code, scan.grammar), offset)
    ancestors = [parent for parent, _ in lineage(token)]
    kinds = [parent.type for parent in ancestors]
    is_key = kinds[:2] == ["string", "pair"] and token.start_byte == offset == ancestors[1].start_byte + 1
    if token.type == "comment" or (token.type in _NOT_CODE and not is_key) or _NOT_RUN.intersection(kinds):
        return None
    site = _guarded(scan, token, Site("", 0))
    keys = [text_of(one.child_by_field_name("key")).strip(b"'\"") for one in ancestors if one.type == "pair"]
    is_argument = "arguments" in takewhile(lambda kind: kind != "statement_block", kinds) or token.type == "new"
    return Surroundings(
        site.guard, site.development, site.conditional, is_argument, [key.decode(errors="replace") for key in keys]
    )


def _is_method_of_something_else(code: bytes, offset: int) -> bool:
    is_method = code.startswith(b".require", offset - 1) and not code.startswith(b"requireActual", offset)
    return is_method and not code.endswith((b"module.", b"window.", b"main.", b"..."), 0, offset)


def _guarded(scan: Scan, token: Node, site: Site) -> Site:
    guard, development, is_conditional, in_function = site.guard, False, False, False
    # A `try` catches a failed import() only when it waits for it.
    is_promise = token.type == "import" and not text_of(token.parent).startswith(b"import.meta")
    for parent, child in lineage(token):
        kind = parent.type
        if kind in _FUNCTIONS:
            in_function = True
        elif kind == "await_expression":
            is_promise = False
        elif kind == "call_expression" and is_promise and not in_function:
            guard = _first(guard, guard_of_promise(parent))
        elif kind == "try_statement" and not (in_function or is_promise) and child.type == "statement_block":
            guard = _first(guard, guard_of_try(parent, child))
        elif kind in _CHOICES and (condition := parent.child_by_field_name(_CHOICES[kind])) != child:
            operator = text_of(parent.child_by_field_name("operator"))
            if kind == "binary_expression" and operator not in (b"&&", b"||", b"??"):
                continue
            words = text_of(condition)[:500]
            holds = child != parent.child_by_field_name("alternative") and operator in (b"", b"&&")
            development = development or _means_development(words) == holds
            is_for_production = _means_development(words) == (not holds) and _ASKS_THE_MODE.fullmatch(words)
            is_conditional = is_conditional or not is_for_production
            if _PLATFORM.search(words) or (not holds and _BUILT_IN_GLOBAL.fullmatch(words)):
                guard = _first(guard, "branch")
            elif _asks_for_presence(scan, words):
                guard = _first(guard, "choice")
        elif kind == "switch_statement" and _PLATFORM.search(text_of(parent.child_by_field_name("value"))):
            guard = _first(guard, "branch")
        elif kind in _LABELS and child != (label := parent.child_by_field_name(_LABELS[kind])):
            is_conditional = is_conditional or kind == "switch_case"
            development = development or text_of(label).strip(b"'\"") == b"development"
        elif kind == "statement_block":
            for condition in _early_exits(parent, child):
                is_conditional = True
                words = text_of(condition)[:500]
                development = development or (b"&&" not in words and _means_development(words) is False)
                if _asks_for_presence(scan, words):
                    guard = _first(guard, "choice")
    return site._replace(guard=guard, development=development, conditional=is_conditional, deferred=in_function)


def _asks_for_presence(scan: Scan, condition: bytes) -> bool:
    flags = presence_flags(scan.code, scan.grammar)
    return b"node_modules" in condition or not flags.isdisjoint(_NAME.findall(condition))


def _early_exits(block: Node, statement: Node) -> Iterator[Node | None]:
    """The conditions under which the block is left before it gets to the statement."""
    for earlier in block.named_children[:_MOST_STATEMENTS]:
        if earlier.start_byte >= statement.start_byte:
            return
        if earlier.type == "if_statement" and (body := earlier.child_by_field_name("consequence")):
            last = body.named_children[-1] if body.type == "statement_block" and body.named_children else body
            if last.type == "return_statement":
                yield earlier.child_by_field_name("condition")


def _first(inner: Guard, outer: Guard) -> Guard:
    return outer if inner == "none" or outer == "fallback" else inner


def _means_development(condition: bytes) -> bool | None:
    """True when the condition holds in development, False when it holds in production."""
    if not (match := _DEVELOPMENT.search(condition)):
        return None
    if match["mode"]:
        if not re.search(rb"(?i)env|mode", condition):
            return None
        return (match["mode"].lower() == b"prod") == (match["operator"] == b"!")
    return bool(re.search(rb"(?i)prod|packaged", match["flag"])) == bool(match["negated"])
