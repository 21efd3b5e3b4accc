"""The commands of a CMake document, and how a command or an argument goes in or out."""

import re
from dataclasses import dataclass

from depgap.static.cpp.cmake.syntax import OPENERS, Argument, commands_in
from depgap.static.formats.document import Document

_REST_OF_LINE = re.compile(r"[ \t]*(?:#(?!\[=*\[).*)?$", re.M)


@dataclass
class CmakeCall:
    document: Document
    name: str  # in lower case
    start: int
    end: int
    words: list[Argument]
    blocks: tuple[tuple[str, int], ...]  # the kind and the start of each branch or loop around it

    @property
    def texts(self) -> list[str]:
        return [word.text for word in self.words]

    @property
    def first(self) -> str:
        return self.words[0].text if self.words else ""

    @property
    def opens_block(self) -> bool:
        return self.name in (*OPENERS, "else", "elseif")

    def spans_line(self, line: int) -> bool:
        return self.document.line_number(self.start) <= line <= self.document.line_number(self.end)

    def add_word(self, text: str) -> None:
        document, last = self.document, self.words[-1]
        margin = document.indent_at(last.start)
        if not document.starts_line(last.start):
            document.splice(last.end, last.end, f" {text}")
        elif _REST_OF_LINE.match(document.text, last.end):
            document.insert_below(last.end, margin + text)
        else:
            document.splice(last.end, last.end, f"\n{margin}{text}")

    def add_below(self, commands: list[str], *, apart: bool = False) -> None:
        """In the case that this command is written in."""
        document = self.document
        if document.text[self.start].isupper():
            commands = [re.sub(r"^\w+", lambda name: name[0].upper(), command) for command in commands]
        lines = "\n" * apart + "\n".join(document.indent_at(self.start) + command for command in commands)
        if _REST_OF_LINE.match(document.text, self.end):
            document.insert_below(self.end, lines)
        else:
            document.splice(self.end, self.end, f"\n{lines}\n")


def calls_in(document: Document) -> list[CmakeCall]:
    calls: list[CmakeCall] = []
    blocks: list[tuple[str, int]] = []
    for command in commands_in(document.path, document.text):
        name = command.name
        if name in ("else", "elseif") or (name.startswith("end") and name[3:] in OPENERS):
            del blocks[-1:]
        calls.append(CmakeCall(document, name, command.start, command.end, command.arguments, tuple(blocks)))
        if calls[-1].opens_block:
            blocks.append((name, command.start))
    return calls


def cut(document: Document, start: int, end: int) -> None:
    """Takes out a command or a word: with its line and its comment where it stands alone."""
    text, starts_line = document.text, document.starts_line(start)
    if starts_line and _REST_OF_LINE.match(text, end):
        document.remove_lines(start, end)
    elif starts_line and (text[end] != ")" or "#" in text[document.line_start(document.line_start(start) - 1) : start]):
        document.splice(start, len(text) - len(text[end:].lstrip(" \t")), "")
    else:
        document.splice(len(text[:start].rstrip()), end, "")
