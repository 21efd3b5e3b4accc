"""Runs notebooks cell by cell: `run_notebooks.py FILE`. FILE holds each notebook's cells as Python, by its path.

A cell that fails is logged, and the next one is run. When most cells fail, the first error ends the process.
"""

import ast
import inspect
import json
import os
import sys
import traceback
import types
from typing import Any


class _Shell:
    """Stands in for IPython's, and takes any call."""

    def __getattr__(self, name: str) -> "_Shell":
        return self

    def __call__(self, *arguments: Any, **options: Any) -> "_Shell":
        return self


def run_cell(path: str, line: int, source: str, names: "dict[str, Any]") -> str:
    """The traceback, if it fails. Its lines are those of the notebook's file."""
    try:
        flags = getattr(ast, "PyCF_ALLOW_TOP_LEVEL_AWAIT", 0)  # since 3.8
        code = compile("\n" * (line - 1) + source, path, "exec", flags, dont_inherit=True)
        result = eval(code, names)
        if code.co_flags & inspect.CO_COROUTINE:
            import asyncio

            asyncio.run(result)
    except SystemExit:
        pass
    except BaseException as error:
        # Whatever runs a notebook brings these, so their absence here is not the project's.
        if any(name in str(error).lower() for name in ("ipython", "nbformat")):
            return "it needs Jupyter\n"
        return traceback.format_exc()
    return ""


def log(*event: str) -> None:
    with open("/trace/parts", "a") as file:
        print(json.dumps(event), file=file)


def main() -> int:
    with open(sys.argv.pop()) as file:
        notebooks = json.load(file)
    os.environ.setdefault("MPLBACKEND", "Agg")
    for path, cells in notebooks.items():
        for line, _ in cells:
            log("found", "cells", f"{path}:{line}")
    top, results = os.getcwd(), []
    for path, cells in notebooks.items():
        # Jupyter starts a kernel in the notebook's folder. People also keep their own modules at the project's top.
        os.chdir(os.path.dirname(path))
        sys.path[:1] = [os.getcwd(), top]
        module = sys.modules["__main__"] = types.ModuleType("__main__")
        vars(module).update(display=print, get_ipython=_Shell)
        for line, source in cells:
            log("began", f"{path}:{line}")
            results.append(run_cell(path, line, source, vars(module)))
            if results[-1]:
                log("failed", f"{path}:{line}", results[-1][-8000:])
    errors = [error for error in results if error]
    if 2 * len(errors) <= len(results):
        print(f"ran {len(results)} cells")
        return 0
    print(errors[0], end="")
    return 1


if __name__ == "__main__":
    this = sys.modules["__main__"]  # kept alive while notebooks take its place
    os._exit(main())  # a thread that a cell started must not hold the step open
