"""Reads one source file or notebook. Each thing about it is worked out when it is first asked for."""

import os
import re
import stat
from collections.abc import Sequence
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path
from typing import TYPE_CHECKING

from depgap.static.model.errors import InputError
from depgap.static.model.records import Guard
from depgap.static.python.scanner.skim import RawImport, relative_imports, skim
from depgap.static.text import decode

if TYPE_CHECKING:
    from depgap.static.python.scanner.guards import Guards

__all__ = ["RawImport", "SourceFile", "scan_file"]

MAX_SOURCE_MIB = 64
MAX_NOTEBOOK_MIB = 512  # outputs hold images
_CODING = re.compile(rb"(?:.*\n)?[ \t\f]*#.*coding[:=]")
_HEADER = re.compile(r"([ \t]*)(?:async )?(def|class|if|elif|else|try|except|finally|with|for|while)\b.*[:(,\\]")
# Comparing an argument picks a subcommand, which is no setting.
_ASKS_SETTINGS = re.compile(
    r"\s*(?:el)?if (?!not\b|.*== *['\"]prod).*\b"
    r"(?:(?:settings|config|conf|cfg|environ|getenv)[.\[(]|(?:args|opts?|options)\.\w+:"
    r"|_?(?:HAVE|HAS|USE|ENABLE)_\w+|\w+_(?:AVAILABLE|ENABLED)\b)"
)
_IS_NO_CHOICE = re.compile(r"__name__|__package__|== *['\"]prod|\bargs\.\w+ *==|\bnot\b|\bTrue\b")
_SNIFFED = 8000  # as much as git looks at to tell a binary file
# Under any other name it must be at the top level. One literal start makes the search fifteen times faster.
_LAMBDA_HANDLER = (
    r"def (?:lambda_handler\(|\w*handler\(\s*event\b[^()]{0,80}context\b"
    r"|(?<![^\n]def )\w+\(\s*_?(?:event|evt)\b[^(),]{0,80},\s*_?(?:context|ctx)\b[^(),]{0,80}\))"
)


class SourceFile:
    def __init__(self, text: str, commands: tuple[tuple[str, int], ...] = (), *, is_stub: bool = False) -> None:
        self.text = text if text.isascii() else _with_plain_spaces(text)
        self.commands = commands  # a notebook's shell lines and magics, without the ! or %, and their lines
        self._is_stub = is_stub
        self._headers_by_line: dict[int, list[re.Match[str]]] = {}

    @cached_property
    def imports(self) -> tuple[RawImport, ...]:
        return tuple(skim(self.text))

    @cached_property
    def with_relative(self) -> tuple[RawImport, ...]:
        return (*self.imports, *relative_imports(self.text))

    @cached_property
    def has_lambda_handler(self) -> bool:
        return re.search(_LAMBDA_HANDLER, self.text) is not None

    @cached_property
    def names_import_path(self) -> bool:
        return "sys.path" in self.text

    @cached_property
    def extends_import_path(self) -> bool:
        return re.search(r"sys\.path(?:\.(?:append|insert|extend)\(| *\+=)", self.text) is not None

    @cached_property
    def _quoted_modules(self) -> frozenset[str]:
        """`plugin`, where a string ends in `plugin.py`."""
        is_worth_searching = '.py"' in self.text or ".py'" in self.text
        return frozenset(re.findall(r"""\b(\w+)\.py["']""", self.text) if is_worth_searching else ())

    def may_make(self, module: str) -> bool:
        """Whether it writes that module's file, or registers a module of that name."""
        registers = rf"""(?:sys\.modules\[|module_name=)["']{re.escape(module)}["']"""
        return module in self._quoted_modules or re.search(registers, self.text) is not None

    def is_top_level(self, raw: RawImport) -> bool:
        return raw.line <= len(self._lines) and not self._lines[raw.line - 1][:1].isspace()

    def is_in_top_level_guard(self, raw: RawImport) -> bool:
        """Whether it stands in a top-level block such as `if` or `try`, and in no definition."""
        blocks = self.blocks_around(raw)
        return bool(blocks) and {"def", "class"}.isdisjoint(blocks)

    def blocks_around(self, raw: RawImport) -> list[str]:
        """The keywords of the statements that hold it, outermost first."""
        return [header[2] for header in self._headers(raw)]

    def is_under_a_setting(self, raw: RawImport) -> bool:
        """Whether it stands directly in an `if` that asks the settings, a switch, the options or the environment."""
        return any(_ASKS_SETTINGS.match(header.string) for header in self._headers(raw)[-1:])

    def top_level_tests(self, raw: RawImport) -> list[str]:
        """For an import outside any function, the `if` and `else` lines around it that some users do not pass."""
        headers = self._headers(raw)
        # The top level of a Streamlit page holds the program's ordinary logic, and so does a call's place.
        if raw.dynamic or "import streamlit" in self.text or any(header[2] == "def" for header in headers):
            return []
        tests = (header.string for header in headers if header[2] in ("if", "elif", "else"))
        return [test for test in tests if not _IS_NO_CHOICE.search(test)]

    def is_under_type_checking(self, raw: RawImport) -> bool:
        """In the usual spelling only, which needs no parse."""
        return any(header.string.strip() == "if TYPE_CHECKING:" for header in self._headers(raw))

    def _headers(self, raw: RawImport) -> list[re.Match[str]]:
        """Going by indentation alone."""
        if raw.line > len(self._lines) or self.is_top_level(raw):
            return []
        if raw.line not in self._headers_by_line:
            self._headers_by_line[raw.line] = _headers_above(self._lines, raw.line - 1)
        return self._headers_by_line[raw.line]

    def guard(
        self, raw: RawImport, versions: tuple[tuple[int, int], ...] = (), flag_sources: Sequence["SourceFile"] = ()
    ) -> Guard:
        """What stands between the import and a crash.

        `versions` are the supported Pythons; by default, 3.6 and up. Flags set in `flag_sources` count as its own.
        """
        if self._is_skipped_without(raw):
            return "fallback"
        others = [other._guards for other in flag_sources]
        guard = "none" if self.is_plain(raw) else self._guards.guard(raw, versions, others)
        return "typing" if self._is_stub and guard != "fallback" else guard

    def under_main(self, raw: RawImport) -> bool:
        """Whether it lies inside `if __name__ == "__main__":`."""
        return "__main__" in self.text and not self.is_plain(raw) and self._guards.under_main(raw)

    def is_chosen_by_name(self, raw: RawImport) -> bool:
        return not self.is_plain(raw) and self._guards.is_chosen_by_name(raw)

    def definitions_around(self, raw: RawImport) -> list[str]:
        """The names of the classes and functions that hold it."""
        return [] if self.is_plain(raw) else self._guards.definitions_around(raw)

    def tried_first(self, raw: RawImport) -> tuple[str, ...]:
        """For an import in an `except ImportError:`, the modules that it stands in for."""
        return () if self.is_plain(raw) else self._guards.tried_first(raw)

    def strings(self) -> list[tuple[str, int]]:
        """The values of string literals with their lines, docstrings apart."""
        return self._strings

    def may_probe(self, root: str) -> bool:
        """Whether it may set a flag for that top-level module as it is imported."""
        return root in self._probed

    def is_plain(self, raw: RawImport) -> bool:
        """Whether it can be told to have no guard without parsing the file."""
        if raw.dynamic or not self.imports:
            return False
        if raw.line < self._first_block:
            return True
        return raw.line in self._unindented_imports and raw.line < self._first_top_level_guard

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _probed(self) -> frozenset[str]:
        text = "\n" + self.text
        found = re.findall(r"""find_spec\(\s*["'](\w+)""", text if "find_spec(" in text else "")
        for block in re.findall(r"\ntry:.*(?:\n(?:[ \t#].*)?)+", text if "\ntry:" in text else ""):
            found += re.findall(r"\w+", block)
        return frozenset(found)

    @cached_property
    def _first_block(self) -> int:
        return self._first_line(r"[ \t\f]*(?:if|try|with|def|class|async|for|while|match|assert)\b")

    @cached_property
    def _first_top_level_guard(self) -> int:
        return self._first_line(r"(?:if|try|with|assert)\b")

    def _first_line(self, start: str) -> int:
        """The first that starts so, or else a line past the end."""
        if re.match(start, self.text):
            return 1
        found = re.search("\n" + start, self.text)
        return self.text.count("\n", 0, found.end()) + 1 if found else len(self.text) + 2

    @cached_property
    def _unindented_imports(self) -> frozenset[int]:
        lines = self.text.split("\n", self.imports[-1].line)
        return frozenset(raw.line for raw in self.imports if lines[raw.line - 1].startswith(("import ", "from ")))

    def _is_skipped_without(self, raw: RawImport) -> bool:
        return self._first_skips.get(raw.module.partition(".")[0], raw.line + 1) <= raw.line

    @cached_property
    def _first_skips(self) -> dict[str, int]:
        """By top-level module, the line from which pytest skips the file without it."""
        return {raw.module.partition(".")[0]: raw.line for raw in reversed(self.imports) if raw.skips}

    @cached_property
    def _guards(self) -> "Guards":
        from depgap.static.python.scanner.guards import Guards

        return Guards(self.text, self.imports, self.is_plain)

    @cached_property
    def _strings(self) -> list[tuple[str, int]]:
        from depgap.static.python.scanner.strings import string_literals

        return string_literals(self.text)


def _headers_above(lines: list[str], start: int) -> list[re.Match[str]]:
    found: list[re.Match[str]] = []
    margin = lines[start][: len(lines[start]) - len(lines[start].lstrip())]
    for line in reversed(lines[:start]):
        # Most lines are indented as far, which is much quicker to see than that they are no header.
        if line and not line.startswith(margin) and (header := _HEADER.match(line)) and len(header[1]) < len(margin):
            found.insert(0, header)
            if not (margin := header[1]):
                break
    return found


def _with_plain_spaces(text: str) -> str:
    """Code pasted from a web page holds spaces that Python refuses, but its imports are still meant."""
    for space in "\xa0\u2002\u2003\u2009\u202f\u3000":
        text = text.replace(space, " ")
    return text.replace("\u200b", "").replace("\ufeff", "")


def scan_file(path: Path | str) -> SourceFile:
    suffix = os.path.splitext(path)[1].lower()
    if suffix != ".ipynb":
        return SourceFile(_read(path, MAX_SOURCE_MIB), is_stub=suffix == ".pyi")

    from depgap.static.python.scanner.notebook import read_notebook

    document = _read(path, MAX_NOTEBOOK_MIB)
    try:
        # Editors create a new notebook as an empty file.
        return SourceFile(*read_notebook(document)[:2]) if document.strip() else SourceFile("")
    except (ValueError, RecursionError) as error:
        raise InputError(f"not a notebook: {error}") from None


def _read(path: Path | str, limit_mib: int) -> str:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise InputError("not a regular file")
        if status.st_size > limit_mib << 20:
            raise InputError(f"larger than {limit_mib} MiB")
        with open(path, "rb", buffering=0) as file:
            data = file.read()
        text = decode_source(data) if _CODING.match(data) else decode(data)
        if "\0" in text[:_SNIFFED]:
            raise InputError("cannot be decoded: it is not text")
        return text
    except OSError as error:
        raise InputError(error.strerror or str(error)) from None
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise InputError(f"cannot be decoded: {error}") from None
