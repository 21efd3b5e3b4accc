"""The lists in pyproject.toml, in a Pipfile and in the block of a PEP 723 script."""

import re
from collections.abc import Iterator

from depgap.static.formats.spans import Span
from depgap.static.python.manifests.requirement import extra_scope
from depgap.static.records import Scope
from depgap.tracer.repair.changes import CannotEdit
from depgap.tracer.repair.edits.document import Document
from depgap.tracer.repair.edits.python.listing import Listing
from depgap.tracer.repair.edits.python.strings import Item, StringListing
from depgap.tracer.repair.edits.python.tables import TableListing
from depgap.tracer.repair.edits.toml_editor import TomlEditor
from depgap.tracer.repair.edits.toml_spans import Keys

_POETRY = ("tool", "poetry")
_FLIT = ("tool", "flit", "metadata")
_NOT_CATEGORIES = ("source", "requires", "scripts", "pipenv", "pipfile")
_SCRIPT_BLOCK = re.compile(r"^# /// script[ \t]*\n((?:#.*\n)*)# ///[ \t]*$", re.M)


def pyproject_listings(document: Document) -> Iterator[Listing]:
    editor = TomlEditor(document)
    toml = editor.toml
    is_poetrys = toml.get(*_POETRY, "dependencies") is not None or toml.get(*_POETRY, "name") is not None
    if toml.get("project", "dependencies") is not None:
        yield _array(editor, ("project", "dependencies"), "runtime")
    elif is_poetrys:
        yield TableListing(editor, (*_POETRY, "dependencies"), "poetry", "runtime")
    elif toml.table(*_FLIT):
        yield _array(editor, (*_FLIT, "requires"), "runtime")
    elif toml.table("project") and "dependencies" not in toml.strings("project", "dynamic"):
        yield _array(editor, ("project", "dependencies"), "runtime")

    yield from _development(editor)
    for keys in (("project", "optional-dependencies"), (*_FLIT, "requires-extra")):
        for extra in toml.table(*keys):
            yield _array(editor, (*keys, extra), extra_scope(extra), extra)
    if toml.table(*_POETRY):
        if "dev" not in toml.table(*_POETRY, "group"):
            yield TableListing(editor, (*_POETRY, "group", "dev", "dependencies"), "poetry", "dev", "dev")
    elif (toml.table("project") or toml.table("dependency-groups")) and "dev" not in toml.table("dependency-groups"):
        yield _array(editor, ("dependency-groups", "dev"), "dev", "dev")


def pipfile_listings(document: Document) -> Iterator[Listing]:
    editor = TomlEditor(document)
    yield TableListing(editor, ("packages",), "pipfile", "runtime")
    for category in dict.fromkeys(["dev-packages", *editor.toml.data]):
        if category not in (*_NOT_CATEGORIES, "packages"):
            yield TableListing(editor, (category,), "pipfile", "dev", category)


def script_listings(document: Document) -> Iterator[Listing]:
    yield _array(_ScriptEditor(document), ("dependencies",), "runtime")


def _development(editor: TomlEditor) -> Iterator[Listing]:
    toml = editor.toml
    for keys in (("dependency-groups",), ("tool", "pdm", "dev-dependencies")):
        for group in toml.table(*keys):
            yield _array(editor, (*keys, group), "dev", group)
    for tool in ("uv", "rye"):
        if toml.get("tool", tool, "dev-dependencies") is not None:
            yield _array(editor, ("tool", tool, "dev-dependencies"), "dev", "dev")
    for group in toml.table(*_POETRY, "group"):
        scope: Scope = "runtime" if group == "main" else "dev"
        yield TableListing(editor, (*_POETRY, "group", group, "dependencies"), "poetry", scope, group)
    if toml.get(*_POETRY, "dev-dependencies") is not None:
        yield TableListing(editor, (*_POETRY, "dev-dependencies"), "poetry", "dev", "dev")
    for name, environment in toml.table("tool", "hatch", "envs").items():
        # An environment that does not install the project would lose what is moved out of it.
        if isinstance(environment, dict) and not (environment.get("detached") or environment.get("skip-install")):
            for key in ("dependencies", "extra-dependencies"):
                if key in environment:
                    yield _array(editor, ("tool", "hatch", "envs", name, key), "dev", name.replace("default", "dev"))


def _array(editor: TomlEditor, keys: Keys, scope: Scope, group: str | None = None) -> Listing:
    layout, values = editor.array(keys)
    # Hatch fills in fields such as {matrix:django} itself.
    has_fields = keys[:2] == ("tool", "hatch")
    items = [Item(one.span, None if has_fields and "{" in (one.string or "") else one.string) for one in values]
    listing = StringListing(editor.document, layout, items, scope, group, quote=editor.quote)
    listing.exists = editor.pair(keys) is not None
    return listing


class _ScriptEditor(TomlEditor):
    """Sees only the block, with spaces in place of its comment signs and of the code around it."""

    margin = "# "

    def _block(self) -> Span:
        found = _SCRIPT_BLOCK.search(self.document.text)
        if found is None:
            raise CannotEdit(f"{self.document.path} has no `# /// script` block")
        return Span(*found.span(1))

    def _visible(self) -> str:
        text, (start, end) = self.document.legible, self._block()
        return re.sub(r".", " ", text[:start]) + re.sub(r"(?m)^#", " ", text[start:end])

    def _top(self) -> int:
        return self._block().start
