"""Builds a syntax tree from indentation, for a text that this interpreter cannot parse.

Each line is parsed alone, so syntax that is too new, too old or wrong costs that line and no more.
"""

import ast
import re
from dataclasses import dataclass, field

from depgap.static.python.scanner.lexer import is_formatted, logical_line_end, string_end, string_prefix
from depgap.static.python_syntax import try_parse

_KEYWORD = re.compile(r"(?:async\s+)?(if|elif|else|try|except|finally|with|for|while|def|class|match|case)\b\*?")
_MAX_DEPTH = 100  # Python's own limit
# Spellings from Python 2 and from 3.15, and what keeps their meaning for a guard.
_REWRITES = ((r"lazy\s+", ""), (r"print\b.*", "print()"), (r"raise\b.*", "raise"), (r"return\b.*", "return"))


@dataclass(slots=True)
class _Line:
    first: int
    last: int
    indent: int
    keyword: str  # empty for simple statements
    code: str  # for a header, what lies between the keyword and the colon
    children: list["_Line"] = field(default_factory=list)


def recover(text: str) -> ast.Module:
    root = _Line(0, 0, -1, "", "")
    opened = [root]
    position, number = 0, 1
    while position < len(text):
        end = logical_line_end(text, position)
        written = text[position:end]
        code = _simplified(written.lstrip())
        last = number + written.count("\n")
        if code.strip():
            indent = len(written[: len(written) - len(written.lstrip())].expandtabs())
            while opened[-1].indent >= indent:
                opened.pop()
            line = _split(_Line(number, last, indent, "", code))
            opened[-1].children.append(line)
            if line.keyword and len(opened) < _MAX_DEPTH:
                opened.append(line)
        position, number = end + 1, last + 1
    return ast.Module(_block(root.children), [])


def _simplified(code: str) -> str:
    """Without comments, and with f-strings, whose syntax varies by version, made into ordinary strings."""
    pieces: list[str] = []
    position = 0
    while token := re.compile(r"""["']|#.*""").search(code, position):
        start, end, replacement = token.start(), token.end(), ""
        if token[0][0] != "#":
            end = string_end(code, start)
            replacement = code[start:end]
            if is_formatted(prefix := string_prefix(code, start)):
                start -= len(prefix)
                replacement = '""" ' + re.sub(r"""["'\\]""", " ", replacement) + '"""'
        pieces += (code[position:start], replacement)
        position = end
    return "".join([*pieces, code[position:]])


def _split(line: _Line) -> _Line:
    """Parts a header from the statements that follow its colon."""
    keyword = _KEYWORD.match(line.code)
    if not keyword:
        return line
    depth, position, colon = 0, keyword.end(), len(line.code)
    while token := re.compile(r"""[][(){}"']|:(?!=)""").search(line.code, position):
        position = string_end(line.code, token.start()) if token[0] in "\"'" else token.end()
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == ":" and depth == 0:
            colon = token.start()
            break
    if keyword[1] in ("match", "case") and colon == len(line.code):
        return line  # an ordinary name
    header = _Line(line.first, line.last, line.indent, keyword[1], line.code[keyword.end() : colon].strip())
    if rest := line.code[colon + 1 :].strip():
        header.children.append(_Line(line.first + line.code.count("\n", 0, colon), line.last, line.indent, "", rest))
    return header


def _block(lines: list[_Line]) -> list[ast.stmt]:
    block: list[ast.stmt] = []
    chain: list[ast.stmt] = []  # the statement that a clause would continue, then each of its elifs
    for line in lines:
        if not line.keyword:
            block += _simple(line)
            chain = []
            continue
        body = _block(line.children) or [_placed(ast.Pass(), line.first, line.last)]
        last = max(body[-1].end_lineno or 0, line.last)
        if not (chain and _continue(chain, line, body, last)):
            chain = [_placed(_compound(line, body), line.first, last)]
            block += chain
        for statement in chain:
            statement.end_lineno = last
    return block


def _continue(chain: list[ast.stmt], line: _Line, body: list[ast.stmt], last: int) -> bool:
    previous = chain[-1]
    if line.keyword == "elif" and isinstance(previous, ast.If):
        chain.append(_placed(_compound(line, body), line.first, last))
        previous.orelse = [chain[-1]]
    elif line.keyword == "else" and isinstance(previous, ast.If | ast.Try | ast.While):
        previous.orelse = body
    elif line.keyword == "finally" and isinstance(previous, ast.Try):
        previous.finalbody = body
    elif line.keyword == "except" and isinstance(previous, ast.Try):
        caught = re.sub(r"\sas\s+\w+$", "", line.code)
        previous.handlers.append(ast.ExceptHandler(_expression(caught) if caught else None, None, body))
    else:
        return False
    return True


def _compound(line: _Line, body: list[ast.stmt]) -> ast.stmt:
    if line.keyword in ("if", "elif"):
        return ast.If(_expression(line.code), body, [])
    if line.keyword == "try":
        return ast.Try(body, [], [], [])
    name = re.match(r"\w*", line.code)
    headers = {"with": f"with {line.code}", "def": f"def {name and name[0]}()", "class": "class _"}
    parsed = try_parse(f"{headers[line.keyword]}: pass") if line.keyword in headers else None
    if parsed and isinstance(statement := parsed.body[0], ast.With | ast.FunctionDef | ast.ClassDef):
        statement.body = body
        return statement
    return ast.While(_expression("_"), body, [])  # a block that guards nothing


def _simple(line: _Line) -> list[ast.stmt]:
    parsed = try_parse(line.code)
    for pattern, replacement in _REWRITES:
        if not parsed and (found := re.match(pattern, line.code, re.DOTALL)):
            parsed = try_parse(replacement + line.code[found.end() :])
    if not parsed:
        return [_placed(ast.Expr(_expression("_()")), line.first, line.last)]
    return [_placed(statement, line.first, line.last) for statement in parsed.body]


def _expression(code: str) -> ast.expr:
    parsed = try_parse(f"({code})")
    if parsed and isinstance(parsed.body[0], ast.Expr):
        return parsed.body[0].value
    return ast.Name("_", ast.Load())


def _placed(statement: ast.stmt, first: int, last: int) -> ast.stmt:
    statement.lineno, statement.end_lineno = first, last
    return statement
