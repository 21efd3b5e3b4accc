"""XML as a small tree that remembers positions. Namespaces and attributes do not matter in Maven's files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.entities import name2codepoint
from xml.parsers import expat

from depgap.static.model.errors import InputError

_DEEPEST = 200
_TAG = re.compile(r"""[^>"']*(?:(?:"[^"]*"|'[^']*')[^>"']*)*>""")


@dataclass(slots=True)
class Element:
    tag: str
    line: int
    start: int = 0
    inner_start: int = 0  # after its start tag
    inner_end: int = 0
    end: int = 0
    text: str = ""
    children: list["Element"] = field(default_factory=list)

    def all(self, path: str) -> list["Element"]:
        found = [self]
        for tag in path.split("/"):
            found = [child for element in found for child in element.children if tag in (child.tag, "*")]
        return found

    def value(self, path: str) -> str:
        return next((element.text for element in self.all(path)), "")

    def descendants(self) -> Iterator["Element"]:
        for child in self.children:
            yield child
            yield from child.descendants()


def parse_xml(text: str, path: str) -> Element:
    parser = expat.ParserCreate("utf-8")
    stack: list[tuple[Element, list[str]]] = [(Element("", 0), [])]

    data, byte_offset, offset = text.encode(), 0, 0

    def position() -> int:
        """expat counts bytes."""
        nonlocal byte_offset, offset
        offset += len(data[byte_offset : parser.CurrentByteIndex].decode())
        byte_offset = parser.CurrentByteIndex
        return offset

    def after_tag(start: int) -> int:
        return tag.end() if (tag := _TAG.match(text, start)) else start

    def refuse(reason: str, line: int) -> InputError:
        return InputError(f"{path}:{line} does not parse: {reason}", "Fix the XML there.")

    def start(tag: str, _: object) -> None:
        if len(stack) > _DEEPEST:
            raise refuse("its elements are nested too deeply", parser.CurrentLineNumber)
        element = Element(tag.rpartition(":")[2], parser.CurrentLineNumber, position(), after_tag(offset))
        stack[-1][0].children.append(element)
        stack.append((element, []))

    def end(_: str) -> None:
        element, pieces = stack.pop()
        element.text = "".join(pieces).strip()
        is_empty = text.endswith("/>", 0, element.inner_start)
        element.inner_end = element.inner_start if is_empty else position()
        element.end = element.inner_end if is_empty else after_tag(element.inner_end)

    def declared_entity(*_: object) -> None:
        raise refuse("Maven does not expand entities that a file declares", parser.CurrentLineNumber)

    def skipped_entity(name: str, _: bool) -> None:
        if name not in name2codepoint:
            raise refuse(f"undefined entity &{name};", parser.CurrentLineNumber)
        stack[-1][1].append(chr(name2codepoint[name]))

    parser.UseForeignDTD(True)  # so that HTML's entities, which Maven knows, reach `skipped_entity`
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda data: stack[-1][1].append(data)
    parser.EntityDeclHandler, parser.SkippedEntityHandler = declared_entity, skipped_entity
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        raise refuse(expat.ErrorString(error.code), error.lineno) from error
    return stack[0][0].children[0]
