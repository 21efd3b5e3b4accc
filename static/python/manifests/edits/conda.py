"""The two lists of a conda environment file: conda's own packages, and the pip section among them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from depgap.static.formats.document import Document
from depgap.static.formats.layouts import Commas, RowLayout, Unwritten
from depgap.static.formats.yaml_editor import layout_of
from depgap.static.knowledge.tables import Names
from depgap.static.model.changes import CannotEdit
from depgap.static.model.records import Claim
from depgap.static.python.manifests.edits.bounds import bound_like, with_ceiling
from depgap.static.python.manifests.edits.listing import ListEntry, Listing, NewEntry
from depgap.static.python.manifests.edits.strings import StringListing
from depgap.static.python.manifests.manifest import DependencyList, PythonManifest
from depgap.static.python.manifests.requirement import normalise

_ON_EVERY_CHANNEL = Names("python/packages", "on-every-conda-channel")  # the rest go to pip


def conda_listings(document: Document, manifest: PythonManifest) -> Iterator[Listing]:
    if manifest.lists:
        own = _CondaListing(document, *manifest.lists)
        yield from (own, own.pip)


class _CondaListing(Listing):
    def __init__(self, document: Document, listed: DependencyList, *pip_sections: DependencyList) -> None:
        super().__init__(document, listed)
        self._layout = layout_of(document, listed.node, "- ")
        self._is_block = isinstance(self._layout, RowLayout)
        self._ahead_of_pip = int(pip_sections[0].keys[0]) if pip_sections else len(self.items)
        self.entries = [self._entry(index, item.claim) for index, item in enumerate(self.items) if item.claim]
        pip = pip_sections[-1] if pip_sections else listed._replace(notation="pip", items=[], node=None)
        layout = layout_of(document, pip.node, "- ") if pip.node else Unwritten(self._start_pip_section)
        self.pip = _PipSection(document, pip, layout)
        if isinstance(layout, Commas):
            self.pip.quote = '"'  # between brackets, a bare comma would end the string
        self.pip.takes_additions = False  # they come through `add`

    def add(self, wanted: NewEntry) -> None:
        if normalise(wanted.name) not in _ON_EVERY_CHANNEL or wanted.extras or wanted.marker or wanted.source:
            if wanted.spec is None and not self.pip.bounds():
                is_bounded = bound_like(self.bounds(), wanted.version)
                wanted = replace(wanted, spec=re.sub(r"^=(?!=).*", f"=={wanted.version}", is_bounded))
            self.pip.add(wanted)
            return
        bound = bound_like(self.bounds(), wanted.version) if wanted.spec is None else wanted.spec
        text = normalise(wanted.name) + " " * bound[:1].isdigit() + bound
        self._layout.insert(self.index_for(wanted.name, self._ahead_of_pip), text if self._is_block else _in_flow(text))

    def remove(self, entry: ListEntry) -> None:
        self._layout.remove(entry.index)

    def add_extra(self, entry: ListEntry, extra: str) -> None:
        raise CannotEdit(f"{entry.claim.location}: a conda package has no extras")

    def cap(self, entry: ListEntry, below: str) -> None:
        bound = entry.bound or ""
        if re.search(r"[|\[]", bound):
            raise CannotEdit(f"{entry.claim.location}: {entry.text} is more than a plain range")
        # conda's own `=1.2` cannot be joined with another clause.
        new = with_ceiling(bound if re.match(r"[<>!~]", bound) else entry.claim.spec, below)
        text = entry.text.removesuffix(bound).rstrip() + new
        start, end = self.items[entry.index].span
        if self.document.text[start] in "\"'":
            self.document.splice(start + 1, end - 1, text)
        else:
            self.document.splice(start, end, text if self._is_block else _in_flow(text))

    def _entry(self, index: int, claim: Claim) -> ListEntry:
        text = self.items[index].text
        name, bound = re.findall(r"(?:.*::)?(\w[\w.+-]*)\s*(.*)", text)[0]
        without_build = re.sub(r"(?<=[\d*])[= ][a-z\d*_]+$", "", bound)
        return ListEntry(claim, index, name, "conda", text, without_build)

    def _start_pip_section(self, text: str) -> None:
        has_pip = any(re.match(r"(.*::)?pip(?![\w-])", item.text) for item in self.items)
        if self._is_block:
            margin = self.document.indent_at(self.items[-1].span.start) if self.items else "  "
            lines = f"pip\n{margin}- " * (not has_pip) + f"pip:\n{margin}{margin or '  '}- {text}"
        else:
            lines = "pip, " * (not has_pip) + f"{{pip: [{_in_flow(text)}]}}"
        self._layout.insert(len(self.items), lines)


class _PipSection(StringListing):
    def remove(self, entry: ListEntry) -> None:
        """The section goes with its last entry, since conda expects a list there."""
        super().remove(entry)
        if isinstance(self._layout, RowLayout) and len(self.items) == 1:
            self.document.remove_lines(self._layout.below or 0, self._layout.below or 0)


def _in_flow(text: str) -> str:
    return text if re.fullmatch(r"[\w.=<>!~*-]+", text) else "'" + text.replace("'", "''") + "'"
