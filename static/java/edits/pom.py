"""Adds and removes the dependencies of a pom.xml."""

from collections.abc import Iterator, Sequence
from html import escape

from depgap.static.formats import xml_editor
from depgap.static.formats.document import Documents
from depgap.static.formats.layouts import place
from depgap.static.formats.xml_file import Element, parse_xml
from depgap.static.java.edits.versions import version_and_kin
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.java.poms import Poms
from depgap.static.java.table import MANAGED_BY_BOOT
from depgap.static.knowledge.tables import Names
from depgap.static.model.changes import Add, CannotEdit
from depgap.static.model.project import Analysis, Project
from depgap.static.model.records import Claim

OPTIONAL = "optional"  # a group that is written as a flag, and not as a scope
_BOOT_MANAGERS = Names("java/fixes", "boot-managers")
_AFTER_DEPENDENCIES = ("repositories", "pluginRepositories", "build", "reporting", "profiles")


class PomEditor:
    def __init__(self, analysis: Analysis, build: MultiModuleBuild, documents: Documents) -> None:
        self._analysis, self._build, self._path = analysis, build, build.own.manifest
        self._document = documents.open(self._path)
        self._root = root = parse_xml(self._document.legible, self._path)
        self._unit = (self._document.indent_at(root.children[0].start) if root.children else "") or "    "
        poms = Poms.of(analysis.project.tree)
        self._lineage = [pom.xml for pom in poms.lineage(poms.load(self._path))]

    def add(self, change: Add, narrow: Sequence[Claim]) -> None:
        """`narrow` are its declarations that do not reach shipped code."""
        own = [node for claim in narrow for node in self._elements(claim) if not node.value("type")]
        if own:
            self._widen(own[0], change.name)
        else:
            self._declare(change, narrow[0].spec if narrow else None)

    def remove(self, name: str) -> None:
        nodes: dict[int, Element] = {}
        for claim in (one for one in self._analysis.claims if one.name == name and one.scope == "runtime"):
            found = list(self._elements(claim))
            if not found:
                raise CannotEdit(f"{name} is inherited from {claim.location}, where other modules may rely on it")
            nodes |= {node.start: node for node in found if node.value("scope") != "test"}
        for start in sorted(nodes, reverse=True):
            xml_editor.remove(self._document, nodes[start])

    def _elements(self, claim: Claim) -> Iterator[Element]:
        """A repeated dependency gives one claim, so all its elements in the same list count."""
        for holder in (*self._root.all("dependencies"), *self._root.all("profiles/profile/dependencies")):
            nodes = holder.all("dependency") if claim.location.path == self._path else []
            on_line = [node for node in nodes if node.line == claim.location.line]
            named = [node for node in on_line if _name(node) == claim.name]
            written = [_name(node) for node in named or on_line if named or "${" in _name(node)]
            if len(set(written)) == 1:
                yield from (node for node in nodes if _name(node) == written[0])

    def _widen(self, node: Element, name: str) -> None:
        scopes = node.all("scope")
        if scopes and not self._managed_scope(name):
            xml_editor.remove(self._document, scopes[0])
        elif scopes:
            self._document.splice(scopes[0].inner_start, scopes[0].inner_end, "compile")
        else:
            xml_editor.insert(self._document, node, len(node.children), ["<scope>compile</scope>"], self._unit)

    def _declare(self, change: Add, inherited_version: str | None) -> None:
        group, _, artifact = change.name.partition(":")
        scope = "test" if change.scope == "dev" else "compile" if self._managed_scope(change.name) else None
        is_managed = change.spec == "" or self._is_managed(change.name)
        version = None if is_managed else inherited_version or self._version(change)
        fields = {"groupId": group, "artifactId": artifact, "version": version, "scope": scope}
        if change.group:
            fields |= {OPTIONAL: "true"} if change.group == OPTIONAL else {"scope": change.group}
        lines = [
            "<dependency>",
            *(f"\t<{tag}>{escape(text)}</{tag}>" for tag, text in fields.items() if text),
            "</dependency>",
        ]
        root = self._root
        if holders := root.all("dependencies"):
            index = place([_name(node) for node in holders[0].children], change.name, lambda name: name.split(":"))
            xml_editor.insert(self._document, holders[0], index, lines, self._unit)
        else:
            index = next(
                (n for n, node in enumerate(root.children) if node.tag in _AFTER_DEPENDENCIES), len(root.children)
            )
            wrapped = ["<dependencies>", *(f"\t{line}" for line in lines), "</dependencies>"]
            xml_editor.insert(self._document, root, index, wrapped, self._unit)

    def _version(self, change: Add) -> str:
        if change.name in self._build.siblings:
            return "${project.version}"
        version, kin = version_and_kin(change, self._analysis)
        written = (node.value("version") for claim in kin for node in self._elements(claim))
        return next(filter(None, written), version)

    def _managed(self, name: str) -> list[str]:
        """The scope that each management entry for this artifact gives."""
        entries = (one for xml in self._lineage for one in xml.all("dependencyManagement/dependencies/dependency"))
        return [one.value("scope") for one in entries if _name(one) == name]

    def _managed_scope(self, name: str) -> bool:
        return any(scope not in ("", "compile") for scope in self._managed(name))

    def _is_managed(self, name: str) -> bool:
        paths = ("parent/artifactId", "dependencyManagement/dependencies/dependency/artifactId")
        managers = {one.text for xml in self._lineage for path in paths for one in xml.all(path)}
        has_boot = not managers.isdisjoint(_BOOT_MANAGERS)
        return bool(self._managed(name)) or (has_boot and name.partition(":")[0] in MANAGED_BY_BOOT)


def _name(node: Element) -> str:
    return f"{node.value('groupId')}:{node.value('artifactId')}"


def has_outside_manager(project: Project) -> bool:
    poms = Poms.of(project.tree)
    lineage = poms.lineage(poms.load(project.manifests[0]))
    scopes = (scope for pom in lineage for scope in pom.xml.all("dependencyManagement/dependencies/dependency/scope"))
    return bool(lineage[-1].xml.all("parent")) or any(scope.text == "import" for scope in scopes)
