"""A list that is a TOML table with a key for each package, as Poetry and Pipenv have."""

from depgap.static.formats.layouts import RowLayout
from depgap.static.formats.spans import Span
from depgap.static.formats.toml_editor import TomlEditor, quoted
from depgap.static.model.changes import CannotEdit
from depgap.static.model.records import Claim
from depgap.static.python.manifests.edits.bounds import bound_like, with_ceiling
from depgap.static.python.manifests.edits.listing import ListEntry, Listing, NewEntry
from depgap.static.python.manifests.manifest import DependencyList, ListItem
from depgap.static.python.manifests.requirement import normalise

_POETRY_EXTRAS = ("tool", "poetry", "extras")


class TableListing(Listing):
    def __init__(self, editor: TomlEditor, listed: DependencyList) -> None:
        super().__init__(editor.document, listed)
        self._editor = editor
        table = editor.toml.outline.find(*listed.keys)
        self._table = table if table and table.kind in ("header", "braces") else None
        self.entries = [self._entry(item, item.claim) for item in self.items if item.claim]

    def add(self, wanted: NewEntry) -> None:
        if present := [entry for entry in self.entries if entry.claim.name == normalise(wanted.name)]:
            if any(entry.claim.scope != self.scope for entry in present):
                self._make_required(present)
            return
        label, comment = (
            (wanted.moved.label or wanted.name, wanted.moved.comment) if wanted.moved else (wanted.name, "")
        )
        index = self.index_for(label, len(self._table.written)) if self._table else None
        self._editor.put((*self.keys, label), self._value(wanted), index, comment)

    def remove(self, entry: ListEntry) -> None:
        self._editor.delete((*self.keys, entry.label))

    def add_extra(self, entry: ListEntry, extra: str) -> None:
        editor, keys = self._editor, entry.keys
        literal = quoted(extra, editor.quote)
        if editor.toml.place(*keys).kind == "scalar":
            editor.put(keys, editor.braces([f"version = {editor.source(keys)}", f"extras = [{literal}]"]))
        elif entry.claim.extras:
            editor.array((*keys, "extras")).insert(len(entry.claim.extras), literal)
        else:
            editor.put((*keys, "extras"), f"[{literal}]")

    def cap(self, entry: ListEntry, below: str) -> None:
        editor, keys, bound = self._editor, entry.keys, entry.bound or ""
        if "|" in bound:
            raise CannotEdit(f"{entry.claim.location}: {entry.label} has several ranges")
        if editor.toml.place(*keys).kind != "scalar":
            keys = (*keys, "version")
        editor.put(keys, quoted(with_ceiling(bound, below), editor.source(keys)[:1] or editor.quote))

    def _span(self, entry: ListEntry) -> Span:
        return self._editor.toml.place(*entry.keys, "extras").span

    def _entry(self, item: ListItem, claim: Claim) -> ListEntry:
        keys = item.keys[: len(self.keys) + 1]
        value, pairs = self._editor.toml.place(*keys), self._table.written if self._table else []
        # A package that has a header of its own comes after all the pairs.
        index = max((pairs.index(one) for one in value.walk() if one in pairs), default=len(pairs) - 1)
        is_row = self._table and self._table.kind == "header" and value.holder
        comment = RowLayout(self.document, [value.span]).comment(0) if is_row else ""
        bound = None if claim.source else item.text
        return ListEntry(claim, index, keys[-1], self.notation, self._editor.source(keys), bound, comment, item.keys)

    def _make_required(self, entries: list[ListEntry]) -> None:
        """Poetry installs a package that an extra names only with that extra, so it leaves those too."""
        editor = self._editor
        for entry in entries:
            editor.delete((*entry.keys, "optional"))
        for extra in editor.toml.table(*_POETRY_EXTRAS):
            names = [normalise(name) for name in editor.toml.strings(*_POETRY_EXTRAS, extra)]
            if entries[0].claim.name in names:
                editor.array((*_POETRY_EXTRAS, extra)).remove(names.index(entries[0].claim.name))
                editor.scan()

    def _value(self, wanted: NewEntry) -> str:
        if wanted.moved and wanted.moved.notation == self.notation:
            return wanted.moved.text
        if wanted.source:
            raise CannotEdit(f"{wanted.name} comes from {wanted.source}; declare it in {self.path} by hand")
        quote = self._editor.quote
        default = "^" if self.notation == "poetry" else ">="
        bound = bound_like(self.bounds(), wanted.version, default) if wanted.spec is None else wanted.spec
        version = quoted(bound or "*", quote)
        fields = [f"extras = [{', '.join(quoted(extra, quote) for extra in wanted.extras)}]"] if wanted.extras else []
        fields += [f"markers = {quoted(wanted.marker, quote)}"] if wanted.marker else []
        return self._editor.braces([f"version = {version}", *fields]) if fields else version
