"""Parses a project's Python: its source, its setup.py and its conanfile.py."""

import ast
import warnings
from threading import Lock

# The warning filters belong to the whole process, and so does the depth counter of Python 3.11's parser.
_PARSING = Lock()


def parse_python(text: str) -> ast.Module:
    """Raises SyntaxError for any text that this interpreter cannot parse."""
    with _PARSING, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the project's invalid escapes are not ours to report
        try:
            return ast.parse(text)
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError(str(error)) from error


def try_parse(text: str) -> ast.Module | None:
    try:
        return parse_python(text)
    except SyntaxError:
        return None
