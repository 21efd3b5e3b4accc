import json

import jsonschema
import pytest

from depgap.tracer.run.exercise.values import value_for

ORDER = {
    "$defs": {"Line": {"required": ["units"], "properties": {"units": {"type": "integer", "exclusiveMinimum": 4}}}},
    "allOf": [{"required": ["lines"]}, {"required": ["note"]}],
    "properties": {
        "lines": {"type": "array", "minItems": 2, "items": {"$ref": "#/$defs/Line"}},
        "note": {"anyOf": [{"type": "null"}, {"type": "string", "minLength": 20}]},
    },
}


@pytest.mark.parametrize(
    "schema",
    [
        ORDER,
        {"type": "string", "pattern": r"^[A-Z]{3}-\d{4}(-[^\s]+)?$"},
        {"type": "string", "pattern": "^[a-z_]+$", "minLength": 12},
        {"type": "string", "maxLength": 2},
        {"type": "string", "format": "uuid"},
        {"type": "string", "format": "ipv4"},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        {"type": ["null", "integer"], "maximum": -3},
        {"type": "integer", "multipleOf": 5},
        {"enum": ["pdf", "csv"]},
    ],
)
def test_a_value_passes_its_schema(schema):
    jsonschema.validate(value_for(schema), schema, format_checker=jsonschema.FormatChecker())


def test_a_name_says_what_the_schema_leaves_open():
    made = value_for({"properties": {"userEmail": {}, "owner_id": {}, "valid": {}, "id": {"type": "string"}}})
    assert made == {"userEmail": "standin@example.org", "owner_id": 1, "valid": "standin", "id": "1"}


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#"},
        {"required": list("abcdefgh"), "properties": {key: {"$ref": "#"} for key in "abcdefgh"}},
        {"type": "array", "minItems": 10**9, "items": {"$ref": "#"}},
        {"type": "string", "minLength": 10**12},
        {"type": "string", "pattern": "((((a{99}){99}){99}){99}){99}"},
        {"type": "string", "pattern": "(\\p{L}"},
        {"type": "integer", "minimum": "low"},
        {"properties": 3, "required": [[]], "type": "object"},
        [],
    ],
)
def test_an_endless_or_malformed_schema_gives_a_small_value(schema):
    assert len(json.dumps(value_for(schema))) < 10_000
