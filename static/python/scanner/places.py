"""Where a line lies in a syntax tree, and what that place says by itself."""

import ast
import re
from bisect import bisect_left
from typing import NamedTuple

from depgap.static.python.scanner.handlers import import_handler, imported_modules
from depgap.static.python.scanner.trees import blocks, is_try, last_name


class PathStep(NamedTuple):
    """One level of the way down to an import."""

    owner: ast.AST
    block: list[ast.stmt]  # the block of `owner` that holds it
    at: int  # the statement of that block that is or holds it


def path_to(tree: ast.Module, line: int) -> list[PathStep]:
    path: list[PathStep] = []
    owner: ast.AST = tree
    while step := _step_into(owner, line):
        path.append(step)
        owner = step.block[step.at]
    return path


def _step_into(owner: ast.AST, line: int) -> PathStep | None:
    for block in blocks(owner):
        at = bisect_left(block, line, key=lambda statement: statement.end_lineno or 0)
        if at < len(block) and block[at].lineno <= line:
            return PathStep(owner, block, at)
    return None


def replaced_modules(step: PathStep) -> list[str]:
    """What the `try` had tried to import, when the step leads into a handler for that."""
    handler = import_handler(step.owner) if is_try(step.owner) else None
    return imported_modules(blocks(step.owner)[0]) if handler and handler.body is step.block else []


def returned_early(step: PathStep) -> list[str]:
    """What the `try` just before the step imports, when it returns on success and goes on otherwise."""
    earlier = step.block[step.at - 1] if step.at else None
    if earlier and is_try(earlier) and import_handler(earlier):
        return imported_modules(earlier.body) if isinstance((earlier.orelse or earlier.body)[-1], ast.Return) else []
    return []


def is_chosen_by_name(step: PathStep, module: str) -> bool:
    """Whether it leads into an `if` whose test names the module, as `mode == "gevent"` and `is_running_trio()` do."""
    if not isinstance(step.owner, ast.If) or step.block is not step.owner.body:
        return False
    nodes = ast.walk(step.owner.test)
    texts = (str(node.value) if isinstance(node, ast.Constant) else last_name(node) for node in nodes)
    return any(module.lower() in re.split(r"[\W_]", text.lower()) for text in texts)


def is_main_block(step: PathStep) -> bool:
    if not isinstance(step.owner, ast.If):
        return False
    test, in_body = step.owner.test, step.block is step.owner.body
    parts = test.values if in_body and isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]
    for part in parts:
        if isinstance(part, ast.Compare) and isinstance(part.ops[0], ast.Eq | ast.In) == in_body:
            words = {getattr(node, "id", None) or getattr(node, "value", None) for node in ast.walk(part)}
            if {"__name__", "__main__"} <= words:
                return True
    return False
