"""A TOML document with checked access to its values, and the lines that they stand on."""

import re
from bisect import bisect_left
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from depgap.static.errors import InputError
from depgap.static.records import Location
from depgap.static.text import MANIFEST_LIMIT, read_text

_Kind = TypeVar("_Kind", dict[str, Any], list[Any], str)
_HEADER = re.compile(r"""\s*\[\[?([\w\s."'-]+)\]\]?\s*(?:#.*)?$""")
_KEY = re.compile(r"""(?:^|[.{,])\s*("[^"]*"|'[^']*'|[\w-]+)\s*(?=[=.])""")
_STRING_START = re.compile(r"""["']([^"'\\]*)""")


class TomlFile:
    def __init__(self, path: str, text: str) -> None:
        import tomli

        self.path = path
        self._text = text
        try:
            self.data: dict[str, Any] = tomli.loads(text)
        except tomli.TOMLDecodeError as error:
            raise InputError(f"{path}:{error.lineno}: not valid TOML: {error.msg}", "Mend that line.") from error
        except ValueError as error:  # a number with more digits than Python converts
            raise InputError(f"{path}: not valid TOML: a number is too long", "Put it in quotes.") from error
        except RecursionError as error:
            raise InputError(f"{path}: its values are nested too deeply", "Flatten them.") from error

    @classmethod
    def read(cls, root: Path, path: str, limit: int = MANIFEST_LIMIT) -> "TomlFile":
        return cls(path, read_text(root, path, limit))

    def get(self, *keys: str) -> Any:
        value: Any = self.data
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def table(self, *keys: str) -> dict[str, Any]:
        return self._checked(keys, dict, "a table")

    def array(self, *keys: str) -> list[Any]:
        return self._checked(keys, list, "an array")

    def string(self, *keys: str) -> str:
        return self._checked(keys, str, "a string")

    def strings(self, *keys: str) -> list[str]:
        """An array of strings, where one string alone stands for an array of one."""
        value = self.get(*keys)
        values = [value] if isinstance(value, str) else self.array(*keys)
        if not all(isinstance(item, str) for item in values):
            raise self.wrong(keys, "an array of strings")
        return values

    def wrong(self, keys: tuple[str, ...], expected: str) -> InputError:
        return InputError(f"{self.locate(*keys)}: `{'.'.join(keys)}` must be {expected}", "Mend that value.")

    def locate(self, *keys: str, value: str | None = None) -> Location:
        """The line of a key, or of a string beneath it. tomli keeps no positions, so this searches the text."""
        depth = next((n for n in range(len(keys), 0, -1) if ".".join(keys[:n]) in self._headers), 0)
        index = self._headers[".".join(keys[:depth])] if depth else 0
        searches = [self._key_lines.get(key, []) for key in keys[depth:]]
        if value is not None:
            # A quote inside the string may be escaped in the file, so stop at the first.
            searches.append(self._string_lines.get(re.split(r"""["'\\\n]""", value, maxsplit=1)[0], []))
        for lines in searches:
            if (following := bisect_left(lines, index)) < len(lines):
                index = lines[following]
        return Location(self.path, index + 1)

    def _checked(self, keys: tuple[str, ...], kind: type[_Kind], expected: str) -> _Kind:
        value = self.get(*keys)
        if value is None:
            return kind()
        if not isinstance(value, kind):
            raise self.wrong(keys, expected)
        return value

    @cached_property
    def _lines(self) -> list[str]:
        return ["" if line.lstrip().startswith("#") else line for line in self._text.split("\n")]

    @cached_property
    def _headers(self) -> dict[str, int]:
        found: dict[str, int] = {}
        for index, line in enumerate(self._lines):
            if header := _HEADER.match(line):
                found.setdefault(re.sub(r"""[\s"']""", "", header[1]), index)
        return found

    @cached_property
    def _key_lines(self) -> dict[str, list[int]]:
        return self._lines_by_word(_KEY)

    @cached_property
    def _string_lines(self) -> dict[str, list[int]]:
        return self._lines_by_word(_STRING_START)

    def _lines_by_word(self, pattern: re.Pattern[str]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for index, line in enumerate(self._lines):
            for word in pattern.findall(line):
                found.setdefault(word.strip("\"'"), []).append(index)
        return found
