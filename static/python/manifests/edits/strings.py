"""A list whose entries are PEP 508 strings: bare lines, or literals of TOML, Python or YAML."""

import re
from collections import Counter
from dataclasses import replace

from depgap.static.formats.document import Document
from depgap.static.formats.layouts import ListLayout
from depgap.static.formats.toml_editor import quoted
from depgap.static.model.changes import CannotEdit
from depgap.static.model.records import Claim
from depgap.static.python.manifests.edits.bounds import CLAUSE, bound_like, with_ceiling
from depgap.static.python.manifests.edits.listing import ListEntry, Listing, NewEntry
from depgap.static.python.manifests.manifest import DependencyList
from depgap.static.python.manifests.requirement import is_url, normalise

_SPACE = r"(?:[ \t]|\\\n)*"
_HEAD = re.compile(
    rf"(?P<name>[A-Za-z0-9][\w.-]*)(?:{_SPACE}\[(?P<extras>[^\]]*)\])?"
    rf"(?:(?P<gap>{_SPACE}\(?[ \t]*)(?P<bound>{CLAUSE}(?:{_SPACE},{_SPACE}{CLAUSE})*))?"
)
_OPENING_QUOTE = re.compile(r"""(?:[rRuU]?("{3}|'{3}|"|'))?\s*""")
_EDITABLE = re.compile(r"^(?:-e|--editable)[\s=]*")
_PIP_OPTION = re.compile(r"\s--(?=[a-z])")


class StringListing(Listing):
    def __init__(self, document: Document, listed: DependencyList, layout: ListLayout, quote: str = "") -> None:
        """`quote` is for a first entry, and is empty where strings stand bare."""
        super().__init__(document, listed)
        self._layout = layout
        self.entries = [self._entry(index, item.claim) for index, item in enumerate(self.items) if item.claim]
        quotes = Counter((self._opening(entry)[1] or "")[:1] for entry in self.entries)
        self.quote = max(quotes, key=quotes.__getitem__, default=quote)

    def add(self, wanted: NewEntry) -> None:
        if any("--hash" in entry.text for entry in self.entries):
            raise CannotEdit(f"{self.path} gives a hash for each entry, and has no source to make it from")
        text, moved = self._spelled(wanted), wanted.moved
        index = self.index_for(moved.label or wanted.name if moved else wanted.name, len(self.items))
        self._layout.insert(index, quoted(text, self.quote) if self.quote else text, moved.comment if moved else "")

    def remove(self, entry: ListEntry) -> None:
        self._layout.remove(entry.index)

    def add_extra(self, entry: ListEntry, extra: str) -> None:
        head = self._head(entry)
        if head["extras"] is None:
            self.document.splice(head.end("name"), head.end("name"), f"[{extra}]")
            return
        comma = ", " if ", " in head["extras"] else "," if head["extras"].strip() else ""
        end = head.start("extras") + len(head["extras"].rstrip())
        self.document.splice(end, end, comma + extra)

    def rewrite(self, entry: ListEntry, wanted: NewEntry) -> None:
        if "--hash" in entry.text:
            raise CannotEdit(f"{self.path} gives a hash for each entry, and has no source to make it from")
        text = self._spelled(replace(wanted, name=entry.label or wanted.name))
        self.document.splice(*self._span(entry), quoted(text, self.quote) if self.quote else text)

    def cap(self, entry: ListEntry, below: str) -> None:
        if "${" in entry.text:
            raise CannotEdit(f"{entry.claim.location}: the version of {entry.label} comes from a variable")
        head = self._head(entry)
        if head["bound"]:
            self.document.splice(*head.span("bound"), with_ceiling(head["bound"], below))
        else:
            self.document.splice(head.end(), head.end(), self._attached(f"<{below}"))

    def _entry(self, index: int, claim: Claim) -> ListEntry:
        text = self.items[index].text.strip()
        plain = _PIP_OPTION.split(_EDITABLE.sub("", text))[0].strip()
        head = _HEAD.match(plain)
        comment = self._layout.comment(index)
        if head is None or normalise(head["name"]) != claim.name:
            return ListEntry(claim, index, "", "pip", text, None, comment)
        bound = None if claim.source else head["bound"] or ""
        return ListEntry(claim, index, head["name"], "pep508" if plain == text else "pip", text, bound, comment)

    def _opening(self, entry: ListEntry) -> re.Match[str]:
        found = _OPENING_QUOTE.match(self.document.text, *self.items[entry.index].span)
        assert found, "the pattern matches the empty string"
        return found

    def _head(self, entry: ListEntry) -> re.Match[str]:
        """The name, extras and bound where they stand in the file, so that the rest keeps its escapes."""
        head = _HEAD.match(self.document.text, self._opening(entry).end(), self.items[entry.index].span.end)
        if head is None or head["name"] != entry.label:
            raise CannotEdit(f"{entry.claim.location}: the entry does not start with the package's name")
        return head

    def _spelled(self, wanted: NewEntry) -> str:
        moved = wanted.moved
        if moved and moved.notation in ("pep508", self.notation):
            return moved.text if "--hash" not in moved.text else _PIP_OPTION.split(moved.text)[0].strip()
        text = wanted.name + (f"[{','.join(wanted.extras)}]" if wanted.extras else "")
        if wanted.source and not is_url(wanted.source):
            raise CannotEdit(f"{wanted.name} comes from the folder {wanted.source}, which {self.path} cannot say")
        if wanted.source:
            text += f" @ {wanted.source}"
        else:
            text += self._attached(bound_like(self.bounds(), wanted.version) if wanted.spec is None else wanted.spec)
        return text + (f"{' ' if wanted.source else ''}; {wanted.marker}" if wanted.marker else "")

    def _attached(self, bound: str) -> str:
        """The bound as it follows a name here: tight, after a space, or in parentheses."""
        gaps = Counter(head["gap"] for entry in self.entries if (head := _HEAD.match(entry.text)) and head["bound"])
        gap = max(gaps, key=gaps.__getitem__, default="")
        if not bound:
            return ""
        return f"{gap.rstrip()}{bound})" if "(" in gap else gap[:1] + bound
