"""Parses a project's Python: its source, its setup.py and its conanfile.py."""

import ast
import warnings


def parse_python(text: str) -> ast.Module:
    """Raises SyntaxError for any text that this interpreter cannot parse."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the project's invalid escapes are not ours to report
        try:
            return ast.parse(text)
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError(str(error)) from error
