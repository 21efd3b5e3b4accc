"""Gets a syntax tree that is good enough to judge guards, quickly and whatever the text."""

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import TypeGuard

from depgap.static.lines import LineCounter
from depgap.static.python.scanner.lexer import skip_to, string_end
from depgap.static.python_syntax import try_parse

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)

# The rest of a statement whose indent is the first group. No line fits two choices, or a failure would try them all.
_REST = r".*(?:\n+(?:(?![ \t]*[#\n])\1[]} \t)].*|[ \t]*#.*|[ \t]+(?=\n)))*"
_FUNCTION = re.compile(rf"\n([ \t]*)(?:@{_REST}\n\1)*(?:async +)?def +\w{_REST}")
# A function with one of these may probe for a module, set a flag or end the program on a guard's behalf.
_RELEVANT_WORDS = (
    "ImportError",
    "ModuleNotFoundError",
    "find_spec",
    "exit(",
    "global ",
    " install",
    'install"',
    "install'",
)
_REFUSAL = re.compile(r"if (?:not [\w.]+|[\w.]+ is None):\s+raise ")
_TOP_DEFINITION = re.compile(r"\n(?:def |class |@)")
_LARGE_TEXT, _LARGE_BRACKETS = 100_000, 5_000
_BRACKET_OR_QUOTE = re.compile(r"""[][(){}"']|#.*""")


def parse_around(text: str, lines: Sequence[int]) -> ast.Module:
    """A tree with the right line numbers, without the functions that have no bearing on the sorted `lines`."""
    pruned = _pruned(_without_tail(text, lines[-1]) if lines else text, lines)
    if tree := try_parse(_without_data(pruned, lines)) or try_parse(text := _without_data(text, lines)):
        return tree
    from depgap.static.python.scanner.recover import recover

    return recover(text)


def _without_data(text: str, lines: Sequence[int]) -> str:
    """Empties long tables, whose tree would take 300 times their size in memory."""
    if len(text) < _LARGE_TEXT:
        return text
    kept: list[str] = []
    copied, counter = 0, LineCounter(text)
    for start, end in _outer_brackets(text):
        if end - start > _LARGE_BRACKETS and not text.endswith("import (", 0, start):
            first, length = counter.at(start), text.count("\n", start, end)
            if bisect_left(lines, first) == bisect_left(lines, first + length + 1):
                kept += (text[copied:start], "...", "\n" * length)
                copied = end
    return "".join([*kept, text[copied:]])


def _outer_brackets(text: str) -> Iterator[tuple[int, int]]:
    """The span inside each pair that no other encloses."""
    position = start = depth = 0
    while token := _BRACKET_OR_QUOTE.search(text, position):
        found, position = token[0], token.end()
        if found in "\"'":
            position = string_end(text, token.start())
        elif found in "([{":
            start, depth = start if depth else position, depth + 1
        elif found in ")]}" and depth:
            depth -= 1
            if not depth:
                yield start, token.start()


def _without_tail(text: str, last_line: int) -> str:
    """Up to the next top-level definition. A cut inside a string leaves a text that does not parse."""
    *_, rest = text.split("\n", last_line - 1)
    definition = _TOP_DEFINITION.search(text, len(text) - len(rest))
    if not definition or any(text.find(word, definition.start()) >= 0 for word in _RELEVANT_WORDS):
        return text
    return text[: definition.start() + 1]


def _pruned(text: str, lines: Sequence[int]) -> str:
    """Parsing costs twenty times more than this. A cut inside brackets leaves a text that does not parse."""
    kept: list[str] = []
    copied = position = 0
    counter, indent = LineCounter(text), None
    while function := _FUNCTION.search(text, position):
        start, end = function.span()
        position = skip_to(text, position, start + 1)
        if position > start + 1:
            continue
        position = skip_to(text, position, end)
        if position > end:
            continue
        line, body = counter.at(start), function[0]
        length = body.count("\n")
        next_wanted = bisect_left(lines, line + 1)
        is_wanted = next_wanted < len(lines) and lines[next_wanted] <= line + length
        is_wanted = is_wanted or ("def __init__" in body and _REFUSAL.search(body) is not None)
        if not is_wanted and not any(map(body.__contains__, _RELEVANT_WORDS)):
            between = text[copied:start]
            is_next_in_block = indent == function[1] and not between.strip()
            kept += (between, "\n" if is_next_in_block else f"\n{function[1]}pass", "\n" * (length - 1))
            copied, indent = end, function[1]
    return "".join([*kept, text[copied:]])


def last_name(node: ast.AST | None) -> str:
    """`c` for `a.b.c`, `c` and `c()`; otherwise empty."""
    if isinstance(node, ast.Call):
        node = node.func
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def is_try(node: ast.AST) -> TypeGuard[ast.Try]:
    return hasattr(node, "handlers")  # TryStar has the same fields, and is not in every version


def blocks(statement: ast.AST) -> list[list[ast.stmt]]:
    clauses = [*getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    own = [getattr(statement, field, None) for field in ("body", "orelse", "finalbody")]
    return [block for block in own if block] + [clause.body for clause in clauses]


def statements(block: Sequence[ast.stmt], *, into_functions: bool = False) -> Iterator[ast.stmt]:
    """Every statement in a block, at any depth."""
    pending = list(reversed(block))
    while pending:
        statement = pending.pop()
        yield statement
        is_compound = hasattr(statement, "body") or hasattr(statement, "cases")
        if is_compound and (into_functions or not isinstance(statement, FUNCTIONS)):
            for inner in reversed(blocks(statement)):
                pending += reversed(inner)
