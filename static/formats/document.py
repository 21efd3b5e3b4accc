"""A file as text that can be spliced, and whose encoding and line ends survive."""

import os
import re
from pathlib import Path

import webencodings

from depgap.static.model.changes import CannotEdit
from depgap.static.model.project import Tree

_LEGACY_BYTES = "surrogateescape"  # bytes of another encoding, as in an old comment, pass through
_LINE_END = re.compile(r"\r\n?|\n")


class Document:
    """`text` ends every line with a newline, whatever the file has there, and offsets count in it."""

    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        self.original = content
        try:
            decoded, encoding = webencodings.decode(content, "utf-8", _LEGACY_BYTES)
            self._encoding: str = encoding.name
            self._mark = content.removesuffix(decoded.encode(self._encoding, _LEGACY_BYTES))
        except (UnicodeDecodeError, UnicodeEncodeError) as error:
            raise CannotEdit(f"{path} is not valid {error.encoding}") from error
        self._ends: list[str] = _LINE_END.findall(decoded)
        self.text = _LINE_END.sub("\n", decoded)

    @property
    def content(self) -> bytes:
        ends = iter(self._ends)
        return self._mark + re.sub("\n", lambda _: next(ends), self.text).encode(self._encoding, _LEGACY_BYTES)

    @property
    def legible(self) -> str:
        """The text for a parser, which would choke on a surrogate. Offsets are the same."""
        return re.sub("[\ud800-\udfff]", "?", self.text)

    def splice(self, start: int, end: int, new: str) -> None:
        first, gone = self.text.count("\n", 0, start), self.text.count("\n", start, end)
        if gone != new.count("\n"):
            nearest = self._ends[min(first, len(self._ends) - 1)] if self._ends else "\n"
            self._ends[first : first + gone] = [nearest] * new.count("\n")
        self.text = self.text[:start] + new + self.text[end:]

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        found = self.text.find("\n", offset)
        return len(self.text) if found < 0 else found

    def line_number(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def starts_line(self, offset: int) -> bool:
        return not self.text[self.line_start(offset) : offset].strip()

    def indent_at(self, offset: int) -> str:
        line = self.text[self.line_start(offset) : self.line_end(offset)]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def insert_above(self, offset: int, lines: str) -> None:
        start = self.line_start(offset)
        self.splice(start, start, lines + "\n")

    def insert_below(self, offset: int, lines: str) -> None:
        end = self.line_end(offset)
        self.splice(end, end, "\n" + lines)

    def append(self, lines: str) -> None:
        if self.text:
            self.insert_below(len(self.text) - 1, lines)
        else:
            self.splice(0, 0, lines + "\n")

    def remove_lines(self, start: int, end: int) -> None:
        """Every line that the span touches. A file without a final newline stays without one."""
        start, end = self.line_start(start), self.line_end(end)
        if end < len(self.text):
            self.splice(start, end + 1, "")
        else:
            self.splice(max(start - 1, 0), end, "")


class Documents:
    """The files that one change touches. Nothing is written."""

    def __init__(self, tree: Tree) -> None:
        self._root = tree.root
        self._opened: dict[str, Document] = {}

    def real_path(self, path: str) -> str | None:
        """The tree path of the file itself, where `path` may be a link; None when that is outside the tree."""
        target = Path(os.path.realpath(self._root / path))
        if not target.is_relative_to(self._root) or ".git" in target.relative_to(self._root).parts:
            return None
        return target.relative_to(self._root).as_posix()

    def open(self, path: str) -> Document:
        """A file that does not exist yet is empty."""
        real = self.real_path(path)
        if real is None:
            raise CannotEdit(f"{path} lies outside the audited folder")
        if real not in self._opened:
            file = self._root / real
            if file.exists() and not file.is_file():
                raise CannotEdit(f"{path} is not a regular file")
            try:
                self._opened[real] = Document(path, file.read_bytes() if file.exists() else b"")
            except OSError as error:
                raise CannotEdit(f"{path} cannot be read: {error.strerror}") from error
        return self._opened[real]

    def changed(self) -> dict[str, bytes]:
        return {path: new for path, one in sorted(self._opened.items()) if (new := one.content) != one.original}
