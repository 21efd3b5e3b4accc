"""Strict JSON, and where its values stand."""

import json
from typing import Any

from depgap.static.formats.outline import Outline, scan_outline
from depgap.static.model.errors import InputError


def parse_json(path: str, text: str, remedy: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno} does not parse: {error.msg}", remedy) from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path} does not parse: a value is too deep or too long", remedy) from error


def json_outline(text: str) -> Outline:
    """The text must be valid."""
    return scan_outline(text, "array", json.loads).written[0]
