"""A TOML document with checked access to its values, and the lines that they stand on."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from depgap.static.model.errors import InputError
from depgap.static.model.records import Location
from depgap.static.text import MANIFEST_LIMIT, read_text

if TYPE_CHECKING:
    from depgap.static.formats.outline import Outline

_Kind = TypeVar("_Kind", dict[str, Any], list[Any], str)


class TomlFile:
    def __init__(self, path: str, text: str) -> None:
        import tomli

        self.path = path
        self.text = text
        try:
            self.data: dict[str, Any] = tomli.loads(text)
        except tomli.TOMLDecodeError as error:
            raise InputError(f"{path}:{error.lineno}: not valid TOML: {error.msg}", "Fix that line.") from error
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
        return InputError(f"{self.locate(*keys)}: `{'.'.join(keys)}` must be {expected}", "Fix that value.")

    def locate(self, *keys: str) -> Location:
        return Location(self.path, self.place(*keys).line)

    def place(self, *keys: str) -> "Outline":
        """Where a value stands, or the nearest one around it that exists."""
        return self.outline.trail(*keys)[-1]

    @cached_property
    def outline(self) -> "Outline":
        from depgap.static.formats.outline import scan_outline

        return scan_outline(self.text, "header", lambda literal: TomlFile(self.path, f"a = {literal}").string("a"))

    def _checked(self, keys: tuple[str, ...], kind: type[_Kind], expected: str) -> _Kind:
        value = self.get(*keys)
        if value is None:
            return kind()
        if not isinstance(value, kind):
            raise self.wrong(keys, expected)
        return value
