"""A server that refuses a request usually says which fields it wants, so the next request can have them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from depgap.tracer.ecosystems.routes import FILE, Route
from depgap.tracer.run.exercise.http.messages import Answer, pairs, upload_suffix
from depgap.tracer.run.exercise.samples import suffixes_named
from depgap.tracer.run.exercise.values import resolved

_MOST_FIELDS = 40
_NAMES_A_FIELD = ("path", "loc", "field", "param", "property")
_NO_FIELDS = {"error", "errors", "message", "msg", "detail", "details", "body", "and", "or", "all", "fields", "field"}
_ABOUT_THE_ANSWER = {*_NO_FIELDS, "code", "type", "status", "stack", "trace", "reason"}
_COMPLAINT = re.compile(r"(?i)required|must|should|missing|invalid|expected|blank|empty|not allowed")
_NAME = r"""['"`]?\w{1,40}['"`]?"""
_NAMES = rf"{_NAME}(?:(?:,? and|,| or) {_NAME}){{0,10}}"
_SENTENCE = re.compile(
    rf"(?i)required (?:property|(?:request )?(?:parameter|part)) ({_NAME})"
    rf"|(?:missing|provide)(?: required)?(?: (?:field|param(?:eter)?|key)s?)?:? ({_NAMES})"
    rf"|\b({_NAMES})(?: (?:query )?(?:field|parameter)s?)? (?:(?:is|are) (?:required|missing|not allowed)|must|should)"
)
_UNWANTED = re.compile(r"not allowed(?! to be)|should not exist")
_NO_FILE = re.compile(r"(?i)\bno (file|image)s?\b")
_TYPES: tuple[tuple[str, dict[str, Any]], ...] = (
    (r"\bemail\b", {"format": "email"}),
    (r"\b[ug]uid\b", {"format": "uuid"}),
    (r"\bur[li]\b", {"format": "uri"}),
    (r"\bdate\b|iso ?8601", {"format": "date-time"}),
    (r"(be an?|be|expected|valid) (positive )?(number|integer|int)\b|not be less than|\bnumeric", {"type": "integer"}),
    (r"(be an?|be|expected|valid) bool", {"type": "boolean"}),
    (r"(be an?|be|expected|valid) (array|list)", {"type": "array"}),
    (r"(be an?|be|expected|type) object", {"type": "object"}),
    (r"(be an?|be|expected|valid) string", {"type": "string"}),
)
_CHOICES = re.compile(r"""one of(?: the following values)?:? \[?['"]?([\w-]+)""")
_LEAST = re.compile(r"(?:not be less than|greater than or equal to|at least|>=) ?(\d{1,9})$")
_LEAST_LENGTH = re.compile(r"(?:at least|or equal to|>=) ?(\d{1,3}) char")


def corrected(route: Route, answer: Answer) -> Route | None:
    """None when the answer teaches nothing new."""
    if answer.status == 415 and route.media == "json":
        return replace(route, media="form")
    if route.media == "multipart" and answer.status in (400, 415, 422):
        others = [one for one in suffixes_named(answer.text[:300].lower()) if one != upload_suffix(route)]
        if others:
            return replace(route, upload=others[0])
    if answer.status not in (400, 422):
        return None
    complaints = list(_complaints(answer))[:_MOST_FIELDS]
    # A refusal that names no field, and names a type, is about the path.
    kind = re.search(r"(?i)\b(uuid|numeric)\b", answer.text)
    about_parts = complaints or [(name, kind[1]) for name in route.parts if kind]
    parts = {name: schema for name, complaint in about_parts if name in route.parts and (schema := _schema(complaint))}
    if (parts := {**route.parts, **parts}) != route.parts:
        return replace(route, parts=parts)
    body = resolved(route.body, route.document)
    if route.method != "GET" and body.get("type") == "array":
        return None
    known = dict(route.query if route.method == "GET" else body.get("properties", {}))
    if isinstance(required := body.get("required"), list) and required:
        known = {name: schema for name, schema in known.items() if name in required}
    fields = dict(known)
    for name, complaint in complaints:
        if _UNWANTED.search(complaint):
            fields.pop(name, None)
        elif name.lower() not in _NO_FIELDS and name not in route.parts:
            fields[name] = {"allOf": [fields[name]], **_schema(complaint)} if name in fields else _schema(complaint)
    if route.method == "GET":
        return replace(route, query=fields) if fields != known else None
    if route.media != "multipart" and (wanted := _NO_FILE.search(answer.text)):
        return replace(route, body={"properties": {**fields, wanted[1].lower(): FILE}}, media="multipart")
    return replace(route, body={"properties": fields}) if fields != known else None


def _complaints(answer: Answer) -> Iterator[tuple[str, str]]:
    """Each field that it names, with what it says of it."""
    records = []
    for key, value in pairs(answer.data):
        if isinstance(value, dict):
            place = next((value[label] for label in _NAMES_A_FIELD if value.get(label)), None)
            name = place[-1] if isinstance(place, list) else place
            if isinstance(name, str) and name.isidentifier():
                records.append((name, " ".join(f"{k} {v}" for k, v in value.items() if isinstance(v, str))[:500]))
        elif isinstance(value, str) and key.isidentifier() and key not in _ABOUT_THE_ANSWER:
            records += [(key, value[:500])] if _COMPLAINT.search(value) else []
    yield from records
    for line in () if records else answer.text.splitlines()[:100]:
        for sentence in re.split(r"[.;] ", line[:500]):
            if found := _SENTENCE.search(sentence):
                names = re.findall(r"\w+", found[found.lastindex or 0])
                for name in names:
                    field = name.lower() if name.isupper() else name[0].lower() + name[1:]
                    yield field, sentence if len(names) == 1 else ""


def _schema(complaint: str) -> dict[str, Any]:
    if choice := _CHOICES.search(complaint):
        return {"const": choice[1]}
    schema = next((dict(schema) for pattern, schema in _TYPES if re.search(pattern, complaint, re.IGNORECASE)), {})
    if least := _LEAST_LENGTH.search(complaint):
        schema |= {"type": "string", "minLength": int(least[1])}
    elif least := _LEAST.search(complaint):
        schema |= {"type": "integer", "minimum": int(least[1])}
    return schema
