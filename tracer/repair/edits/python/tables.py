"""A list that is a TOML table with a key for each package, as Poetry and Pipenv have."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from depgap.static.python.manifests.poetry import standard_range
from depgap.static.python.manifests.requirement import extra_scope, normalise
from depgap.static.records import Claim, Location, Scope
from depgap.tracer.repair.changes import CannotEdit
from depgap.tracer.repair.edits.layouts import Rows
from depgap.tracer.repair.edits.python.bounds import bound_like, with_ceiling
from depgap.tracer.repair.edits.python.listing import Entry, Listing, Wanted
from depgap.tracer.repair.edits.toml_editor import TomlEditor, quoted
from depgap.tracer.repair.edits.toml_spans import Keys

_SOURCE_KEYS = ("git", "path", "file", "url")
_POETRY_EXTRAS = ("tool", "poetry", "extras")


class TableListing(Listing):
    def __init__(
        self,
        editor: TomlEditor,
        keys: Keys,
        notation: Literal["poetry", "pipfile"],
        scope: Scope,
        group: str | None = None,
    ) -> None:
        super().__init__(editor.document.path, scope, group)
        self._editor = editor
        self._keys = keys
        self._notation = notation
        self._table = editor.table(keys)
        self._variants: dict[Entry, Keys] = {}  # one package may have a value for each platform
        self.exists = editor.toml.get(*keys) is not None
        for label, value in editor.toml.table(*keys).items():
            if label.lower() != "python":
                self._variants.update(self._entries(label, value))
        self.entries = list(self._variants)

    def add(self, wanted: Wanted) -> None:
        if present := [entry for entry in self.entries if entry.claim.name == normalise(wanted.name)]:
            if any(entry.claim.scope != self.scope for entry in present):
                self._make_required(present)
            return
        label, comment = (
            (wanted.moved.label or wanted.name, wanted.moved.comment) if wanted.moved else (wanted.name, "")
        )
        index = self.index_for(label, len(self._table.pairs)) if self._table else None
        self._editor.put((*self._keys, label), self._value(wanted), index, comment)

    def remove(self, entry: Entry) -> None:
        self._editor.delete((*self._keys, entry.label))

    def add_extra(self, entry: Entry, extra: str) -> None:
        editor, keys = self._editor, self._variants[entry]
        literal = quoted(extra, editor.quote)
        if (pair := editor.pair(keys)) and pair.value.string is not None:
            editor.put(keys, self._braces([f"version = {editor.source(pair.value.span)}", f"extras = [{literal}]"]))
        elif entry.claim.extras:
            layout, items = editor.array((*keys, "extras"))
            layout.insert(len(items), literal)
        else:
            editor.put((*keys, "extras"), f"[{literal}]")

    def cap(self, entry: Entry, below: str) -> None:
        editor, keys, bound = self._editor, self._variants[entry], entry.bound or ""
        if "|" in bound:
            raise CannotEdit(f"{entry.claim.location}: {entry.label} has several ranges")
        pair = editor.pair(keys)
        if pair is None or pair.value.string is None:
            keys = (*keys, "version")
        quote = editor.view[pair.value.span.start] if (pair := editor.pair(keys)) else editor.quote
        editor.put(keys, quoted(with_ceiling(bound, below), quote))

    def _entries(self, label: str, value: Any) -> Iterator[tuple[Entry, Keys]]:
        editor, keys = self._editor, (*self._keys, label)
        pairs = self._table.pairs if self._table else []
        # A package that has a header of its own comes after all the pairs.
        index = max((n for n, pair in enumerate(pairs) if pair.keys[: len(keys)] == keys), default=len(pairs) - 1)
        pair = editor.pair(keys)
        layout = editor.layout(self._table) if self._table and pair else None
        comment = layout.comment(index) if isinstance(layout, Rows) else ""
        text = editor.source(pair.value.span) if pair else self._gathered(keys)
        at = Location(self.path, editor.toml.locate(*keys).line)
        for number, variant in enumerate(value if isinstance(value, list) else [value]):
            fields = variant if isinstance(variant, dict) else {"version": variant}
            bound = str(fields.get("version", "*"))
            source = next((str(fields[key]) for key in _SOURCE_KEYS if key in fields), None)
            scope = self._optional_scope(label) if fields.get("optional") and self.scope == "runtime" else self.scope
            extras = tuple(normalise(str(extra)) for extra in fields.get("extras", ()))
            name = normalise(label.partition("[")[0])
            claim = Claim(name, scope, at, standard_range(bound), str(number), extras, source=source)
            entry = Entry(claim, index, label, self._notation, text, None if source else bound, comment)
            yield entry, (*keys, str(number)) if isinstance(value, list) else keys

    def _gathered(self, keys: Keys) -> str:
        """As an inline table, a value that is spread over dotted keys or stands under a header."""
        pairs = (pair for table in self._editor.tables for pair in table.pairs if pair.keys[:-1] == keys)
        return self._braces([f"{pair.keys[-1]} = {self._editor.source(pair.value.span)}" for pair in pairs])

    def _holders(self, label: str) -> list[str]:
        toml = self._editor.toml
        extras = toml.table(*_POETRY_EXTRAS)
        return [one for one in extras if normalise(label) in map(normalise, toml.strings(*_POETRY_EXTRAS, one))]

    def _optional_scope(self, label: str) -> Scope:
        return "dev" if {extra_scope(extra) for extra in self._holders(label)} == {"dev"} else "extra"

    def _make_required(self, entries: list[Entry]) -> None:
        """Poetry installs a package that an extra names only with that extra, so it leaves those too."""
        editor, label = self._editor, entries[0].label
        for entry in entries:
            editor.delete((*self._variants[entry], "optional"))
        for extra in self._holders(label):
            layout, items = editor.array((*_POETRY_EXTRAS, extra))
            layout.remove([normalise(item.string or "") for item in items].index(normalise(label)))
            editor.scan()

    def _value(self, wanted: Wanted) -> str:
        if wanted.moved and wanted.moved.notation == self._notation:
            return wanted.moved.text
        if wanted.source:
            raise CannotEdit(f"{wanted.name} comes from {wanted.source}; declare it in {self.path} by hand")
        quote = self._editor.quote
        default = "^" if self._notation == "poetry" else ">="
        bound = bound_like(self.bounds(), wanted.version, default) if wanted.spec is None else wanted.spec
        version = quoted(bound or "*", quote)
        fields = [f"extras = [{', '.join(quoted(extra, quote) for extra in wanted.extras)}]"] if wanted.extras else []
        fields += [f"markers = {quoted(wanted.marker, quote)}"] if wanted.marker else []
        return self._braces([f"version = {version}", *fields]) if fields else version

    def _braces(self, fields: list[str]) -> str:
        space = " " if re.search(r"= *\{ ", self._editor.view) else ""
        return f"{{{space}{', '.join(fields)}{space}}}"
