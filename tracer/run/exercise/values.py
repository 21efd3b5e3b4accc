"""The plainest value that a JSON schema allows. The schema comes from the project, so it may be of any shape."""

import math
import re
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, TypeVar

from depgap.static.formats.untyped import as_dict, as_list

T = TypeVar("T")

WORD = "standin"  # is in every value that can hold a word, so that an error which quotes one is recognised

_MOST_PARTS = 300  # of one value, since a schema can refer to itself many times over
_DEEPEST = 8
_LONGEST = 200
_MOST_ITEMS = 10
_PASSWORD = f"{WORD}-Pw1!{WORD}"
_BY_FORMAT = {
    "date": "2024-01-02",
    "date-time": "2024-01-02T03:04:05Z",
    "time": "03:04:05",
    "duration": "PT1S",
    "email": f"{WORD}@example.org",
    "uri": f"http://{WORD}.invalid/",
    "url": f"http://{WORD}.invalid/",
    "hostname": f"{WORD}.invalid",
    "ipv4": "127.0.0.1",
    "ipv6": "::1",
    "uuid": "00000000-0000-4000-8000-000000000001",
    "password": _PASSWORD,
}
# By the last word of a name, for what the schema leaves open.
_BY_NAME: tuple[tuple[str, object], ...] = (
    ("e?mail", _BY_FORMAT["email"]),
    ("password[12]?|passwd|pwd|confirm(ation)?", _PASSWORD),
    ("ur[li]|link|website", _BY_FORMAT["uri"]),
    ("host|hostname|domain", _BY_FORMAT["hostname"]),
    ("[ug]uid", _BY_FORMAT["uuid"]),
    ("date|day|dob", _BY_FORMAT["date"]),
    ("at|datetime|timestamp", _BY_FORMAT["date-time"]),
    ("phone", "+12025550100"),
    ("year", 2024),
    ("width|height", 16),
    ("age", 30),
    ("id|pk|n|num|number|count|page|limit|offset|size|month|amount|price|quantity|qty|stock|rating|total", 1),
    ("lat|lng|lon|latitude|longitude|index|score", 1),
    ("ids", [1]),
    ("tags|items|list", [WORD]),
)


def value_for(schema: object, name: str = "", document: object = None) -> Any:
    """`name` is the field's. A `$ref` is looked up in `document`, or else in the schema itself."""
    try:
        return _Maker(document or schema).make(schema, name, 0)
    except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError):  # it is no schema
        return WORD


def is_made_up(name: str) -> bool:
    """Whether the name of a module, program or file may be a value from here."""
    return WORD in name.lower() or any(part.isdigit() for part in re.split(r"[/.]", name) if ".so" not in name)


def resolved(schema: object, document: object) -> Mapping[str, Any]:
    """Without `$ref` and `allOf`, and with the first choice of `anyOf` or `oneOf` that is not null."""
    flat: dict[str, Any] = {}
    waiting = [schema]
    for _ in range(_MOST_ITEMS * 2):
        part = waiting.pop() if waiting else None
        if not isinstance(part, dict):
            continue
        own, merged = part.get("properties"), flat.get("properties", {})
        required = [*as_list(flat.get("required")), *as_list(part.get("required"))]
        flat = {**part, **flat, "properties": {**as_dict(own), **merged}}
        flat["required"] = True if part.get("required") is True else required
        choices = as_list(part.get("anyOf") or part.get("oneOf"))
        waiting += [choice for choice in choices if choice != {"type": "null"}][:1]
        waiting += as_list(part.get("allOf"))
        if isinstance(part.get("$ref"), str):
            target = document
            for key in part["$ref"].split("/")[1:]:
                target = target.get(key) if isinstance(target, dict) else None
            waiting.append(target)
    return flat


class _Maker:
    def __init__(self, document: object) -> None:
        self._document = document
        self._parts_left = _MOST_PARTS

    def make(self, given: object, name: str, depth: int) -> Any:
        self._parts_left -= 1
        if depth > _DEEPEST or self._parts_left < 0:
            return None
        schema = resolved(given, self._document)
        stated = [schema.get("const"), schema.get("default"), *as_list(schema.get("enum"))]
        if found := [value for value in stated if value not in (None, "", [])]:
            return found[0]
        kinds = as_list(schema.get("type")) or [schema.get("type")]
        kind = next((kind for kind in kinds if kind != "null"), None)
        if kind == "object" or schema.get("properties"):
            properties = schema["properties"]
            # One that requires nothing has not said what it needs.
            names = as_list(schema["required"]) or (list(properties) if depth < 2 else [])
            return {key: self.make(properties.get(key), key, depth + 1) for key in names[:_MOST_PARTS]}
        if kind == "array":
            items = as_list(schema.get("prefixItems")) or [schema.get("items")] * _count(schema.get("minItems", 1))
            return [self.make(item, name.removesuffix("s"), depth + 1) for item in items[:_MOST_ITEMS]]
        if kind == "boolean":
            return True
        last_word = re.split(r"[\W_]|(?<=[a-z])(?=[A-Z])", name[-_LONGEST:])[-1].lower()
        usual = next((value for pattern, value in _BY_NAME if re.fullmatch(pattern, last_word)), WORD)
        if kind in ("integer", "number"):
            return _number(schema, usual if isinstance(usual, int) else 1)
        if kind == "string" or "pattern" in schema or "format" in schema:
            return _text(schema, WORD if isinstance(usual, list) else str(usual))
        return usual


def _count(least: int) -> int:
    return min(max(least, 1), _MOST_ITEMS)


def _number(schema: Mapping[str, Any], usual: int) -> float:
    low, high = schema.get("minimum", -math.inf), schema.get("maximum", math.inf)
    above, below = schema.get("exclusiveMinimum", -math.inf), schema.get("exclusiveMaximum", math.inf)
    if isinstance(above, bool) or isinstance(below, bool):  # OpenAPI 3.0
        above, below = low if above is True else -math.inf, high if below is True else math.inf
    step = schema.get("multipleOf") or 1
    tries = (usual * step, low, high, above + 1, below - 1, (max(low, above) + min(high, below)) / 2)
    value = next((n for n in tries if low <= n <= high and above < n < below), usual)
    return int(value) if value == int(value) else float(value)


def _text(schema: Mapping[str, Any], usual: str) -> str:
    form = schema.get("format", "")
    text = _BY_FORMAT.get("uuid" if form.startswith("uuid") else form, usual)
    least = min(schema.get("minLength", 0), _LONGEST)
    # Looking ahead is how the rules for a password are written, and no generator follows them.
    if (pattern := schema.get("pattern")) and "(?=" not in pattern:
        text = _matching(pattern, least) or text
    return text.ljust(least, "x")[: schema.get("maxLength")]


def _matching(pattern: str, least: int) -> str:
    from rstr.xeger import Xeger

    try:
        return Xeger(_Plainest(least)).xeger(pattern[:_LONGEST])[:_LONGEST]
    except (re.error, ValueError, LookupError, OverflowError):
        return ""


class _Plainest(Random):
    """Makes the same choices each time. It gives up on a pattern that would spell out millions of characters."""

    def __init__(self, repeats: int) -> None:
        super().__init__()
        self._repeats = max(repeats, 1)
        self._left = 10 * _LONGEST

    def randint(self, a: int, b: int) -> int:
        times = max(a, min(self._repeats, b))
        self._left -= times
        if self._left < 0:
            raise ValueError("the pattern is too long")
        return times

    def choice(self, seq: Sequence[T]) -> T:  # type: ignore[override]
        characters = sorted(str(one) for one in seq if isinstance(one, str))
        plain = [one for one in characters if one.islower()] or [
            one for one in characters if one.isalnum() and one != "0"
        ]
        return next(one for one in seq if one == (plain or characters)[0]) if characters else seq[0]
