"""JSON, strict or with comments, and where its values stand."""

import json
import re
from typing import Any

from depgap.static.formats.outline import Outline, scan_outline
from depgap.static.model.errors import InputError

# The libraries for this need a compiler on the newest Python, or take quadratic time on a comment that is never closed.
_STRING = r'("[^"\\\n]*(?:\\.[^"\\\n]*)*"?)'
_COMMENT = _STRING + r"|//.*|/\*(?s:.*?)(?:\*/|\Z)"
_TRAILING_COMMA = _STRING + r"|,(?=\s*[\]}])"


def parse_json(path: str, text: str, remedy: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno} does not parse: {error.msg}", remedy) from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path} does not parse: a value is too deep or too long", remedy) from error


def parse_jsonc(text: str) -> Any:
    """With comments and trailing commas, as in tsconfig.json. None for a text that does not parse."""
    try:
        return json.loads(re.sub(_TRAILING_COMMA, r"\1", re.sub(_COMMENT, r"\1", text)), strict=False)
    except (RecursionError, ValueError):
        return None


def json_outline(text: str) -> Outline:
    """The text must be valid."""
    return scan_outline(text, "array", json.loads).written[0]
