"""The strings that a tool's settings hold, whether in JSON, YAML, JavaScript or on its command line."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from depgap.static.model.errors import InputError
from depgap.static.node.sources import SCRIPTS

ON = "true"  # the text of a setting that is switched on
_BUILT_APART = (b"plugins", b"presets")  # as in `const plugins = [...]; return {plugins}`
_MOST_NODES = 50_000
_MOST_KEYS = 12


class SettingValue(NamedTuple):
    keys: tuple[str, ...]  # the way to it; `[]` is a list's first item and `[+]` a later one
    text: str
    line: int
    is_key: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(key for key in self.keys if not key.startswith("["))


def values_in_file(file: str, text: str) -> Iterator[SettingValue]:
    if file.endswith(SCRIPTS):
        return _values_in_script(text)
    lines = ((number, line.partition("#")[0]) for number, line in enumerate(text.split("\n"), 1))
    if text.lstrip().startswith("--") and not text.lstrip().startswith("---"):
        return (value for number, line in lines for value in values_in_flags(line.split(), number))
    if file.endswith((".toml", ".opts", ".coffee")):
        return (SettingValue((), word, number) for number, line in lines for word in re.findall(r"[\w@/.-]+", line))
    is_json = ".json" in file or text.lstrip().startswith(("{", "/"))
    return values_in_json(text) if is_json else _values_in_yaml(text)


def values_in_flags(arguments: Sequence[str], line: int) -> Iterator[SettingValue]:
    """Only the tool knows whether a flag takes the next word, so both readings are given."""
    for flag, following in zip(arguments, (*arguments[1:], "-"), strict=False):
        if flag.startswith("--"):
            name, is_assigned, assigned = flag[2:].partition("=")
            texts = [assigned] if is_assigned else [ON] if following.startswith("-") else [ON, following]
            yield from (SettingValue(tuple(name.split(".")), text, line) for text in texts)


def values_in_json(text: str) -> Iterator[SettingValue]:
    """With or without comments, it is read as the expression that it is."""
    return _values_in_script(f"({text}\n)")


def _values_in_script(text: str) -> Iterator[SettingValue]:
    from depgap.static.node.scanner.syntax import parse, text_of

    stack = [(parse(text.encode(), "typescript"), tuple[str, ...]())]
    for _ in range(_MOST_NODES):
        if not stack:
            return
        node, keys = stack.pop()
        kind, line = node.type, node.start_point[0] + 1
        if kind in ("string", "template_string"):
            yield SettingValue(keys, text_of(node)[1:-1].decode(errors="replace"), line)
        elif kind == "true":
            yield SettingValue(keys, ON, line)
        elif kind == "pair":
            key = text_of(node.child_by_field_name("key")).decode(errors="replace").strip("'\"")
            yield SettingValue(keys, key, line, is_key=True)
            stack += [(value, _beneath(keys, key)) for value in node.children_by_field_name("value")]
        elif kind == "array":
            items = [item for item in node.named_children if item.type != "comment"]
            stack += [(item, _item_of(keys, index)) for index, item in enumerate(items)][::-1]
        elif kind == "variable_declarator" and (name := text_of(node.child_by_field_name("name"))) in _BUILT_APART:
            stack += [(value, (name.decode(),)) for value in node.children_by_field_name("value")]
        elif kind == "binary_expression" and text_of(node.child_by_field_name("operator")) == b"&&":
            stack += [(value, keys) for value in node.children_by_field_name("right")]
        elif kind != "import_statement":
            # A call's arguments and a comparison's sides are not the setting's value.
            is_computed = kind in ("arguments", "binary_expression", "subscript_expression") and keys
            stack += [(child, _beneath(keys, "()") if is_computed else keys) for child in node.named_children[::-1]]


def _values_in_yaml(text: str) -> Iterator[SettingValue]:
    import yaml

    from depgap.static.formats.yaml_file import parse_yaml

    try:
        stack = [(parse_yaml("", text), tuple[str, ...]())]
    except InputError:
        return
    for _ in range(_MOST_NODES):
        if not stack:
            return
        node, keys = stack.pop()
        if isinstance(node, yaml.ScalarNode):
            yield SettingValue(keys, node.value, node.start_mark.line + 1)
        elif isinstance(node, yaml.SequenceNode):
            stack += [(item, _item_of(keys, index)) for index, item in enumerate(node.value)]
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if isinstance(key, yaml.ScalarNode):
                    yield SettingValue(keys, key.value, key.start_mark.line + 1, is_key=True)
                    stack.append((value, _beneath(keys, key.value)))


def _beneath(keys: tuple[str, ...], key: str) -> tuple[str, ...]:
    return (*keys[-_MOST_KEYS:], key)


def _item_of(keys: tuple[str, ...], index: int) -> tuple[str, ...]:
    return _beneath(keys, "[+]" if index else "[]")
