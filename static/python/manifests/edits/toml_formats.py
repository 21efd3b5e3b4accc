"""The lists in pyproject.toml, in a Pipfile and in the block of a PEP 723 script."""

from collections.abc import Iterator

from depgap.static.formats.document import Document
from depgap.static.formats.toml_editor import TomlEditor
from depgap.static.formats.toml_file import TomlFile
from depgap.static.python.manifests.edits.listing import Listing
from depgap.static.python.manifests.edits.strings import StringListing
from depgap.static.python.manifests.edits.tables import TableListing
from depgap.static.python.manifests.file_names import Format
from depgap.static.python.manifests.manifest import DependencyList, PythonManifest
from depgap.static.python.manifests.script import SCRIPT_OPENING, script_block

_POETRY = ("tool", "poetry")
_FLIT = ("tool", "flit", "metadata")


def toml_listings(document: Document, manifest: PythonManifest, kind: Format) -> Iterator[Listing]:
    editor = _ScriptEditor(document) if kind == "script" else TomlEditor(document)
    lists = list(manifest.lists)
    if kind == "pyproject":
        lists += (one for one in _expected(editor.toml) if editor.toml.get(*one.keys) is None)
    elif kind == "script":
        lists = lists or [DependencyList("pep508", "runtime", None, ("dependencies",))]
    for listed in lists:
        if listed.keys[:3] == ("tool", "hatch", "envs"):
            environment = editor.toml.table(*listed.keys[:4])
            if environment.get("detached") or environment.get("skip-install"):
                continue  # it does not install the project, so it would lose what is moved out of it
            listed = listed._replace(group=listed.keys[3].replace("default", "dev"))
        if listed.notation == "pep508":
            yield StringListing(document, listed, editor.array(listed.keys), editor.quote)
        else:
            yield TableListing(editor, listed)


def _expected(toml: TomlFile) -> Iterator[DependencyList]:
    """Where the project's tools look for the lists for run time and for development."""
    if toml.get("project", "dependencies") is None:
        if toml.table(*_POETRY).keys() & {"dependencies", "name"}:
            yield DependencyList("poetry", "runtime", None, (*_POETRY, "dependencies"))
        elif toml.table(*_FLIT):
            yield DependencyList("pep508", "runtime", None, (*_FLIT, "requires"))
        elif toml.table("project") and "dependencies" not in toml.strings("project", "dynamic"):
            yield DependencyList("pep508", "runtime", None, ("project", "dependencies"))
    if toml.table(*_POETRY):
        yield DependencyList("poetry", "dev", "dev", (*_POETRY, "group", "dev", "dependencies"))
    elif toml.table("project") or toml.table("dependency-groups"):
        yield DependencyList("pep508", "dev", "dev", ("dependency-groups", "dev"))


class _ScriptEditor(TomlEditor):
    margin = "# "

    def scan(self) -> None:
        self.toml = script_block(self.document.path, self.document.legible)

    def _top(self) -> int:
        return next(SCRIPT_OPENING.finditer(self.document.text)).end()
