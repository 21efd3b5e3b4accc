"""One list of dependencies in a Python manifest, whatever its format."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from depgap.static.formats.document import Document
from depgap.static.formats.layouts import place
from depgap.static.formats.spans import Span
from depgap.static.model.changes import CannotEdit
from depgap.static.model.records import Claim
from depgap.static.python.manifests.manifest import DependencyList, Notation
from depgap.static.python.manifests.requirement import normalise


@dataclass(frozen=True, slots=True)
class ListEntry:
    claim: Claim
    index: int  # among the items of its list, which may hold other things too
    label: str  # the name as it is written
    notation: Notation
    text: str  # the requirement, or in a table the value
    bound: str | None = None  # as it is written; None where the entry names a source instead
    comment: str = ""
    keys: tuple[str, ...] = ()  # of its value in a table


@dataclass(frozen=True, slots=True)
class NewEntry:
    """What a new entry should say."""

    name: str
    version: str | None = None  # to be bounded in the list's own style
    spec: str | None = None  # a PEP 440 range that stands instead
    extras: tuple[str, ...] = ()
    marker: str | None = None
    source: str | None = None
    moved: ListEntry | None = None  # copied as it is where the notation allows


class Listing(ABC):
    """Good for one edit, after which the file is read again."""

    def __init__(self, document: Document, listed: DependencyList) -> None:
        self.document, self.path = document, document.path
        self.notation, self.scope, self.group, self.keys = listed.notation, listed.scope, listed.group, listed.keys
        self.items, self.exists = listed.items or [], listed.items is not None
        self.entries: Sequence[ListEntry] = ()
        self.takes_additions = True  # False when it holds only under a condition, or for one tool's environment
        self.refusal: str | None = None  # why it must not be touched

    @abstractmethod
    def add(self, wanted: NewEntry) -> None: ...

    @abstractmethod
    def remove(self, entry: ListEntry) -> None: ...

    @abstractmethod
    def add_extra(self, entry: ListEntry, extra: str) -> None: ...

    @abstractmethod
    def cap(self, entry: ListEntry, below: str) -> None: ...

    def rename_extra(self, entry: ListEntry, old: str, new: str) -> None:
        spelled = "[-_.]".join(map(re.escape, re.split(r"[-_.]", old)))
        word = re.compile(rf"""(\[(?:[^\]]*[\s,"'])?){spelled}(?=[\s,"'\]])""", re.IGNORECASE)
        if not (found := word.search(self.document.text, *self._span(entry))):
            raise CannotEdit(f"{entry.claim.location}: the extra {old} is not written there")
        self.document.splice(found.end(1), found.end(), new)

    def rewrite(self, entry: ListEntry, wanted: NewEntry) -> None:
        raise CannotEdit(f"{entry.claim.location}: depgap does not rewrite an entry of this list")

    def _span(self, entry: ListEntry) -> Span:
        return self.items[entry.index].span

    def bounds(self) -> list[str]:
        return [entry.bound for entry in self.entries if entry.bound is not None]

    def index_for(self, name: str, count: int) -> int:
        """Where a new entry goes among the list's `count` items."""
        entries = [entry for entry in self.entries if entry.label]
        if not entries:
            return count
        # Sorting whole lines puts `flask-cors==4` before `flask==3`.
        position = place([entry.label for entry in entries], name, normalise, lambda label: label.lower() + "=")
        return entries[position - 1].index + 1 if position else entries[0].index
