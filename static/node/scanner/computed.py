"""Imports whose whole name is computed, and so may be any package's."""

import re
from collections.abc import Iterator
from itertools import islice

from depgap.static.node.scanner.sites import Scan

_CALLS = [
    re.compile(start + rb"""\(\s*(?:/\*[^*]{0,200}\*/\s*)?(?=[A-Za-z_$(]|`\$\{)""")
    for start in (rb"require(?<![\w$.]require)(?<!cache\[require)(?:\.resolve)?", rb"import(?<![\w$.]import)")
]
# A literal is judged where it stands. The rest is what the path of a file is made from, or usually called.
_KNOWN = re.compile(
    rb"""^\[?\s*(?:['"]|`[^$])|['"`]\.\.?/|__dirname|import\.meta|cwd\(\)|\bjoin\(|^resolve\("""
    rb"|(?i:path|file|ur[li]|dir|folder|root)"
)
_START_OF_A_NAME = re.compile(rb"""['"`](?:@[\w.-]+/|(?:@[\w.-]+/)?\w[\w.-]*-)(?:['"]\s*\+|\$\{)""")
_MOST_CALLS = 50


def computed_imports(scan: Scan) -> Iterator[int]:
    """The line of each that is not plainly of a file."""
    for pattern in _CALLS:
        for match in islice(pattern.finditer(scan.code), _MOST_CALLS):
            from depgap.static.node.scanner.syntax import parse, text_of, token_at

            token = token_at(parse(scan.code, scan.grammar), match.end() - 1)
            while token.parent and token.start_byte > match.start():
                token = token.parent
            arguments = token.child_by_field_name("arguments") if token.start_byte == match.start() else None
            values = [child for child in arguments.named_children if child.type != "comment"] if arguments else []
            if values and _may_be_a_package(
                text_of(values[0]), scan.code[max(match.start() - 5000, 0) : match.start()]
            ):
                yield scan.code.count(b"\n", 0, match.start()) + 1


def _may_be_a_package(argument: bytes, code_before: bytes) -> bool:
    variable = re.match(rb"(?:`\$\{)?([\w$]*)", argument)
    binding = rb"\b(?:const|let|var)\s+%b\s*(?:=|of\b)\s*([^;\n]{1,200})" % re.escape(variable[1] if variable else b"")
    expressions = [argument, *re.findall(binding, code_before)[-1:]]
    if any(b"node_modules" in expression for expression in expressions):
        return not any(re.search(rb"""node_modules(/|['"], *['"])[\w@]""", expression) for expression in expressions)
    if any(map(_START_OF_A_NAME.match, expressions[1:])):
        return True
    return not any(map(_KNOWN.search, expressions))
