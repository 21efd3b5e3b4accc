"""The two lists of a conda environment file: conda's own packages, and the pip section among them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import yaml

from depgap.static import paths
from depgap.static.python.manifests.conda import add_spec
from depgap.static.python.manifests.manifest import Manifest
from depgap.static.python.manifests.requirement import normalise
from depgap.static.records import Location, Scope
from depgap.tracer.repair.changes import CannotEdit
from depgap.tracer.repair.edits.document import Document
from depgap.tracer.repair.edits.layouts import Layout, Rows, Unwritten
from depgap.tracer.repair.edits.python.bounds import bound_like, with_ceiling
from depgap.tracer.repair.edits.python.listing import Entry, Listing, Wanted
from depgap.tracer.repair.edits.python.requirements_txt import requirement_in
from depgap.tracer.repair.edits.python.strings import Item, StringListing
from depgap.tracer.repair.edits.yaml_spans import compose, layout_of, member, span_of

# The usual channels have these under their names on the Python index. Any other name may be absent there, or be
# something else, so it goes to pip.
_ON_EVERY_CHANNEL = re.compile(
    r"numpy|scipy|pandas|matplotlib|seaborn|scikit-(learn|image)|statsmodels|sympy|numba|networkx|h5py|xarray|pyarrow"
    r"|pillow|plotly|bokeh|nltk|lxml|openpyxl|sqlalchemy|requests|pyyaml|jinja2|click|tqdm|flask|beautifulsoup4|pytest"
)
_SPEC = re.compile(r"(?:.*::)?(?P<name>\w[\w.+-]*)\s*(?P<bound>.*)")


def conda_listings(document: Document, scope: Scope) -> Iterator[Listing]:
    if found := member(compose(document), "dependencies"):
        own = _CondaListing(document, *found, scope)
        yield from (own, own.pip)


class _CondaListing(Listing):
    def __init__(self, document: Document, key: yaml.Node, value: yaml.Node, scope: Scope) -> None:
        super().__init__(document.path, scope, paths.name_of(document.path))
        self._document = document
        self._layout = layout_of(document, key, value, "- ")
        self._nodes: list[yaml.Node] = value.value if isinstance(value, yaml.SequenceNode) else []
        self.entries = [entry for index in range(len(self._nodes)) for entry in self._entry(index)]
        self.pip = self._pip_section()
        self.pip.takes_additions = False  # they come through `add`

    def add(self, wanted: Wanted) -> None:
        if not _ON_EVERY_CHANNEL.fullmatch(normalise(wanted.name)) or wanted.extras or wanted.marker or wanted.source:
            if wanted.spec is None and not self.pip.bounds():
                is_bounded = bound_like(self.bounds(), wanted.version)
                wanted = replace(wanted, spec=re.sub(r"^=(?!=).*", f"=={wanted.version}", is_bounded))
            self.pip.add(wanted)
            return
        bound = bound_like(self.bounds(), wanted.version) if wanted.spec is None else wanted.spec
        text = normalise(wanted.name) + " " * bound[:1].isdigit() + bound
        ahead_of_pip = next((n for n, node in enumerate(self._nodes) if member(node, "pip")), len(self._nodes))
        self._layout.insert(self.index_for(wanted.name, ahead_of_pip), text if self._is_block else _in_flow(text))

    def remove(self, entry: Entry) -> None:
        self._layout.remove(entry.index)

    def add_extra(self, entry: Entry, extra: str) -> None:
        raise CannotEdit(f"{entry.claim.location}: a conda package has no extras")

    def cap(self, entry: Entry, below: str) -> None:
        bound = entry.bound or ""
        if re.search(r"[|\[]", bound):
            raise CannotEdit(f"{entry.claim.location}: {entry.text} is more than a plain range")
        # conda's own `=1.2` cannot be joined with another clause.
        new = with_ceiling(bound if re.match(r"[<>!~]", bound) else entry.claim.spec, below)
        text = entry.text.removesuffix(bound).rstrip() + new
        start, end = span_of(self._nodes[entry.index])
        if self._document.text[start] in "\"'":
            self._document.splice(start + 1, end - 1, text)
        else:
            self._document.splice(start, end, text if self._is_block else _in_flow(text))

    @property
    def _is_block(self) -> bool:
        return isinstance(self._layout, Rows)

    def _entry(self, index: int) -> Iterator[Entry]:
        node, manifest = self._nodes[index], Manifest(self.path)
        if isinstance(node, yaml.ScalarNode) and (parts := _SPEC.fullmatch(text := node.value.strip())):
            add_spec(manifest, text, Location(self.path, node.start_mark.line + 1), self.scope)
            bound = re.sub(r"(?<=[\d*])[= ][a-z\d*_]+$", "", parts["bound"])  # without the build string
            yield from (Entry(claim, index, parts["name"], "conda", text, bound) for claim in manifest.claims)

    def _pip_section(self) -> StringListing:
        layout: Layout = Unwritten(self._start_pip_section)
        nodes: list[yaml.Node] = []
        quote = ""
        for index, node in enumerate(self._nodes):
            if found := member(node, "pip"):
                nodes = found[1].value if isinstance(found[1], yaml.SequenceNode) else []
                layout = layout_of(self._document, *found, "- ")
                quote = "" if isinstance(layout, Rows) else '"'
                if len(nodes) == 1 and len(node.value) == 1:
                    layout = _LastOfSection(layout, self._layout, index)
        items = [Item(span_of(node), requirement_in(str(node.value))) for node in nodes]
        folder = paths.parent(self.path)
        listing = StringListing(self._document, layout, items, self.scope, self.group, pip_folder=folder)
        listing.quote = quote or listing.quote  # between brackets, a bare comma would end the string
        return listing

    def _start_pip_section(self, text: str) -> None:
        has_pip = any(
            isinstance(node.value, str) and re.match(r"(.*::)?pip(?![\w-])", node.value) for node in self._nodes
        )
        if self._is_block:
            margin = self._document.indent_at(span_of(self._nodes[-1]).start) if self._nodes else "  "
            lines = f"pip\n{margin}- " * (not has_pip) + f"pip:\n{margin}{margin or '  '}- {text}"
        else:
            lines = "pip, " * (not has_pip) + f"{{pip: [{_in_flow(text)}]}}"
        self._layout.insert(len(self._nodes), lines)


@dataclass(frozen=True)
class _LastOfSection:
    """The pip section goes with its last entry, since conda expects a list there."""

    inner: Layout
    outer: Layout
    index: int

    def insert(self, index: int, text: str, comment: str = "") -> None:
        self.inner.insert(index, text, comment)

    def remove(self, index: int) -> None:
        if isinstance(self.inner, Rows) and isinstance(self.outer, Rows):
            self.inner.remove(index)
            heading = self.outer.items[self.index].start
            self.outer.document.remove_lines(heading, heading)
        else:
            self.inner.remove(index)

    def comment(self, index: int) -> str:
        return self.inner.comment(index)


def _in_flow(text: str) -> str:
    return text if re.fullmatch(r"[\w.=<>!~*-]+", text) else "'" + text.replace("'", "''") + "'"
