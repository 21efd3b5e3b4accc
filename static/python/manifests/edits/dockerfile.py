"""The packages that a Dockerfile's `pip install` names itself."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from depgap.static.formats.document import Document
from depgap.static.formats.spans import Span
from depgap.static.model.changes import CannotEdit
from depgap.static.model.errors import InputError
from depgap.static.model.records import Claim, Location
from depgap.static.python.manifests.edits.bounds import bound_like, with_ceiling
from depgap.static.python.manifests.edits.listing import ListEntry, Listing, NewEntry
from depgap.static.python.manifests.manifest import DependencyList, ListItem
from depgap.static.python.manifests.requirement import parse_requirement

_WORD = r""""[^"\n$`]*"|'[^'\n]*'|[^\s\\;&|<>"'#]+"""
_INSTALL = re.compile(rf"^(?![ \t]*#).*?\bpip[\d.]* install((?:(?:[ \t]|\\\n)+(?:{_WORD}))+)", re.MULTILINE)


def dockerfile_listings(document: Document, literal: Sequence[Claim]) -> Iterator[Listing]:
    """One for each command that has some of the deployed claims."""
    names = {claim.name for claim in literal if claim.location.path == document.path}
    for command in _INSTALL.finditer(document.text):
        items = []
        for word in re.compile(_WORD).finditer(document.text, *command.span(1)):
            text, at = word[0].strip("\"'"), Location(document.path, document.line_number(word.start()))
            with suppress(InputError):
                if text[:1].isalnum() and (claim := parse_requirement(text, at, "runtime")).name in names:
                    items.append(ListItem(Span(*word.span()), text, claim))
        if items:
            yield _CommandListing(document, DependencyList("pip", "runtime", None, (), items))


class _CommandListing(Listing):
    def __init__(self, document: Document, listed: DependencyList) -> None:
        super().__init__(document, listed)
        self.entries = [
            ListEntry(item.claim, index, re.split(r"[^\w.-]", item.text)[0], "pip", item.text, item.claim.spec)
            for index, item in enumerate(self.items)
            if item.claim
        ]

    def add(self, wanted: NewEntry) -> None:
        start, end = self.items[-1].span
        gap = f" \\\n{self.document.indent_at(start)}" if self.document.starts_line(start) else " "
        self.document.splice(end, end, gap + self._word(wanted))

    def remove(self, entry: ListEntry) -> None:
        if len(self.items) == 1:
            raise CannotEdit(f"{entry.claim.location}: the command would be left with nothing to install")
        start, end = self._span(entry)
        self.document.splice(len(self.document.text[:start].rstrip(" \t\\\n")), end, "")

    def add_extra(self, entry: ListEntry, extra: str) -> None:
        self.rewrite(entry, replace(_as_it_is(entry), extras=(*entry.claim.extras, extra)))

    def cap(self, entry: ListEntry, below: str) -> None:
        self.rewrite(entry, replace(_as_it_is(entry), spec=with_ceiling(entry.claim.spec, below)))

    def rewrite(self, entry: ListEntry, wanted: NewEntry) -> None:
        self.document.splice(*self._span(entry), self._word(replace(wanted, name=entry.label)))

    def _word(self, wanted: NewEntry) -> str:
        text = wanted.name + (f"[{','.join(wanted.extras)}]" if wanted.extras else "")
        text += bound_like(self.bounds(), wanted.version) if wanted.spec is None else wanted.spec
        text += f"; {wanted.marker}".replace('"', "'") if wanted.marker else ""
        if wanted.source or not re.fullmatch(r"[\w .,;'*+!~<=>()\[\]-]+", text):
            raise CannotEdit(f"{wanted.name} cannot be written as a word of a command in {self.path}")
        return text if re.fullmatch(r"[\w.=-]+", text) else f'"{text}"'


def _as_it_is(entry: ListEntry) -> NewEntry:
    claim = entry.claim
    return NewEntry(entry.label, None, claim.spec, claim.extras, claim.marker, claim.source)
