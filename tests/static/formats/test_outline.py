"""The scanner's positions hold the values that json and tomli read."""

import json

import tomli
from hypothesis import given, settings
from hypothesis import strategies as st

from depgap.static.formats.json_file import json_outline
from depgap.static.formats.toml_file import TomlFile

TEXTS = st.text("a.#,:=[]{}\"'\\ \né", max_size=4)
VALUES = st.recursive(
    TEXTS | st.integers() | st.booleans(), lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=8
)


def assert_holds(outline, value, text, load):
    assert load(text[slice(*outline.span)]) == value
    assert outline.line == text.count("\n", 0, outline.start) + 1
    inner = {str(index): item for index, item in enumerate(value)} if isinstance(value, list) else value
    for key, item in inner.items() if isinstance(inner, dict) else ():
        assert_holds(outline.children[key], item, text, load)


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {as_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + "".join(f'{as_toml(item)},  # "a", ]\n' for item in value) + "]"
    return json.dumps(value)


@settings(deadline=None, database=None, derandomize=True)
@given(VALUES, st.sampled_from([None, 0, 2]), st.sampled_from([":", " :\n"]))
def test_each_span_holds_its_value(value, indent, colon):
    text = json.dumps(value, indent=indent, separators=(",", colon), ensure_ascii=False)
    assert_holds(json_outline(text), value, text, json.loads)
    text = f"[a]\nb.c = {as_toml(value)}"
    outline = TomlFile("a.toml", text).outline.find("a", "b", "c")
    assert_holds(outline, value, text, lambda literal: tomli.loads(f"a = {literal}")["a"])


def test_of_a_repeated_json_key_the_last_counts():
    assert json_outline('{"a": {"b": 1},\n"a": {}}').trail("a", "b")[-1].line == 2
