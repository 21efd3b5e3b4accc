"""Reads the tables in `static/ECOSYSTEM/data/TOPIC.toml`. docs/extending.md describes the format.

Declaring a table costs nothing: it is parsed, apart from the rest of its file, when it is first used.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from fnmatch import fnmatchcase
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

Strings = tuple[str, ...]  # written as one string, with white space between them
_Row = TypeVar("_Row")


class Pattern(NamedTuple):
    reason: str
    pattern: str


class Table:
    def __init__(self, file: str, name: str) -> None:
        """`file` is "ECOSYSTEM/TOPIC"."""
        self.file, self.name = file, name

    @cached_property
    def text(self) -> str:
        return "".join(f"\n[[{part}" for part in _sections(self.file) if part.startswith(f"{self.name}]]"))

    @cached_property
    def groups(self) -> list[dict[str, Any]]:
        import tomli

        groups: list[dict[str, Any]] = tomli.loads(self.text)[self.name]
        return groups


class Names(Table, Set[str]):
    """Names and globs. A group lists `names`, or `includes` other tables of its file."""

    def __contains__(self, name: object) -> bool:
        return name in self._plain or (bool(self._globs) and self._fits_a_glob(str(name)))

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)

    @classmethod
    def _from_iterable(cls, names: Iterable[Any]) -> set[Any]:
        return set(names)  # what the set operators return

    @cached_property
    def _listed(self) -> list[str]:
        names = [name for group in self.groups for name in group.get("names", "").split()]
        others = [Names(self.file, other) for group in self.groups for other in group.get("includes", "").split()]
        return [*names, *(name for other in others for name in other)]

    @cached_property
    def _plain(self) -> frozenset[str]:
        return frozenset(self._listed)

    @cached_property
    def _globs(self) -> Strings:
        return tuple(name for name in self._listed if "*" in name or name.startswith("!"))

    @cached_property
    def _fits_a_glob(self) -> Callable[[str], bool]:
        """A project asks about the same names at each of their imports."""
        return lru_cache(maxsize=1024)(lambda name: matches(name, self._globs))


class _Keyed(Table, Mapping[str, _Row]):
    def __getitem__(self, key: str) -> _Row:
        # Most look-ups miss, and the text tells so without being parsed.
        if "_rows" not in self.__dict__ and key not in self.text:
            raise KeyError(key)
        return self._rows[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    @cached_property
    def _rows(self) -> dict[str, _Row]:
        return {key: self._convert(row) for group in self.groups for key, row in group.items() if key != "reason"}

    def _convert(self, row: Any) -> _Row:
        raise NotImplementedError


class Lookup(_Keyed[Strings]):
    """Rows of `key = 'some names'`."""

    def keys_with(self, name: str) -> list[str]:
        return [key for key, names in self._rows.items() if name in names] if name in self.text else []

    def _convert(self, row: str) -> Strings:
        return tuple(row.split())


class Records(_Keyed[_Row]):
    """Rows of `key = { field = ... }`, each read as the given named tuple."""

    def __init__(self, file: str, name: str, record: type[_Row]) -> None:
        super().__init__(file, name)
        self._record = record

    def _convert(self, row: dict[str, Any]) -> _Row:
        return _typed(self._record, row)


class Rows(Table, Iterable[_Row]):
    """Named tuples in order. A group is one row, or has `rows` that share its other fields."""

    def __init__(self, file: str, name: str, record: type[_Row]) -> None:
        super().__init__(file, name)
        self._record = record

    def __iter__(self) -> Iterator[_Row]:
        return iter(self._rows)

    def in_groups(self, is_wanted: Callable[[str], bool]) -> list[_Row]:
        """The rows of the groups whose text passes a test. The others are not parsed."""
        import tomli

        parts = (f"[[{part}" for part in _sections(self.file) if part.startswith(f"{self.name}]]"))
        return self._typed_rows(tomli.loads("\n".join(filter(is_wanted, parts))).get(self.name, []))

    @cached_property
    def _rows(self) -> list[_Row]:
        return self._typed_rows(self.groups)

    def _typed_rows(self, groups: list[dict[str, Any]]) -> list[_Row]:
        rows: list[_Row] = []
        for group in groups:
            shared = {field: value for field, value in group.items() if field != "rows"}
            rows += [_typed(self._record, shared | row) for row in group.get("rows", [{}])]
        return rows


class Patterns(Rows[Pattern]):
    """Regular expressions, for what a glob cannot say."""

    def __init__(self, file: str, name: str) -> None:
        super().__init__(file, name, Pattern)

    def search(self, text: str) -> bool:
        return self._any.search(text) is not None

    @cached_property
    def _any(self) -> re.Pattern[str]:
        return re.compile("|".join(row.pattern for row in self))


def matches(name: str, globs: Sequence[str]) -> bool:
    """The last glob that fits decides, and one that starts with `!` excludes."""
    for glob in reversed(globs):
        bare = glob.removeprefix("!")
        head, star, _ = bare.partition("*")
        # Compiling a glob is slow, and its literal start rules most names out.
        if name == bare or (star and name.startswith(head.partition("[")[0]) and fnmatchcase(name, bare)):
            return bare == glob
    return False


def _typed(record: type[_Row], row: dict[str, Any]) -> _Row:
    lists = _list_fields(record)  # type: ignore[arg-type]  # a class is hashable
    return record(**{field: tuple(value.split()) if field in lists else value for field, value in row.items()})


@cache
def _list_fields(record: type) -> set[str]:
    return {field for field, kind in record.__annotations__.items() if kind == Strings}


@cache
def _sections(file: str) -> list[str]:
    ecosystem, _, topic = file.partition("/")
    path = Path(__file__).parent.parent / ecosystem / "data" / f"{topic}.toml"
    return f"\n{path.read_text(encoding='utf-8')}".split("\n[[")
