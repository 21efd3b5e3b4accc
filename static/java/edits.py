"""Adds and removes the dependencies of a pom.xml."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from html import escape

from depgap.static.editor import Editor
from depgap.static.formats import xml_editor
from depgap.static.formats.document import Documents
from depgap.static.formats.layouts import place
from depgap.static.formats.xml_file import Element, parse_xml
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.java.poms import Poms
from depgap.static.java.table import suggested_version
from depgap.static.java.versions import fitting_version
from depgap.static.knowledge.tables import Names
from depgap.static.model.changes import Add, CannotEdit, PackageChange, Remove
from depgap.static.model.project import Analysis, Project
from depgap.static.model.records import Claim, Package

_AFTER_DEPENDENCIES = ("repositories", "pluginRepositories", "build", "reporting", "profiles")
_MANAGED_BY_BOOT = Names("java/packages", "managed-by-boot")


def edit(analysis: Analysis, documents: Documents, change: PackageChange) -> None:
    pom = _PomEditor(analysis, documents)
    if isinstance(change, Add):
        pom.add(change)
    elif isinstance(change, Remove):
        pom.remove(change.name)
    else:
        raise CannotEdit("in a pom.xml, depgap only adds and removes dependencies")


class _PomEditor:
    def __init__(self, analysis: Analysis, documents: Documents) -> None:
        self._reading = analysis
        self._family = MultiModuleBuild(analysis.project)
        self._path = self._family.own.manifest
        if self._family.own.tool != "maven":
            raise CannotEdit(f"{self._path} is a program, and depgap does not edit it")
        self._document = documents.open(self._path)
        self._root = root = parse_xml(self._document.legible, self._path)
        self._unit = (self._document.indent_at(root.children[0].start) if root.children else "") or "    "
        poms = Poms.of(analysis.project.tree)
        self._lineage = [pom.xml for pom in poms.lineage(poms.load(self._path))]

    def add(self, change: Add) -> None:
        claims = [one for one in self._reading.claims if one.name == change.name and one.scope in ("runtime", "dev")]
        is_compiled_against = any(site.package == change.name and site.shipped for site in self._reading.imports)
        # With Maven's runtime scope, the compiler does not see it.
        narrow = [one for one in claims if one.scope == "dev" or (one.group == "runtime" and is_compiled_against)]
        if claims and (change.scope == "dev" or narrow != claims):
            return
        own = [node for claim in narrow for node in self._elements(claim) if not node.value("type")]
        if own:
            self._widen(own[0], change.name)
        else:
            self._declare(change, narrow[0].spec if narrow else None)

    def remove(self, name: str) -> None:
        nodes: dict[int, Element] = {}
        for claim in (one for one in self._reading.claims if one.name == name and one.scope == "runtime"):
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
        if not artifact:
            raise CannotEdit(f"{change.name} is not of the form group:artifact")
        scope = "test" if change.scope == "dev" else "compile" if self._managed_scope(change.name) else None
        is_managed = change.spec == "" or self._is_managed(change.name)
        version = None if is_managed else inherited_version or self._version(change)
        fields = {"groupId": group, "artifactId": artifact, "version": version, "scope": scope}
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
        if change.name in self._family.siblings:
            return "${project.version}"
        known, suggested = self._reading.packages.get(change.name), suggested_version(change.name)
        version = change.version or (known.version if known and known.known_from == "installed" else None)
        # Artifacts that are released together take the version of the one that is there, as it is written.
        for claim in self._reading.claims:
            is_kin = claim.name.partition(":")[0] == change.name.partition(":")[0]
            is_level = claim.spec == version if version else suggested and suggested_version(claim.name) == suggested
            if is_kin and is_level and (written := next((node.value("version") for node in self._elements(claim)), "")):
                return written
        if chosen := version or suggested:
            return chosen
        raise CannotEdit(f"no version of {change.name} is known")

    def _managed(self, name: str) -> list[str]:
        """The scope that each management entry for this artifact gives."""
        entries = (one for xml in self._lineage for one in xml.all("dependencyManagement/dependencies/dependency"))
        return [one.value("scope") for one in entries if _name(one) == name]

    def _managed_scope(self, name: str) -> bool:
        return any(scope not in ("", "compile") for scope in self._managed(name))

    def _is_managed(self, name: str) -> bool:
        paths = ("parent/artifactId", "dependencyManagement/dependencies/dependency/artifactId")
        managers = {one.text for xml in self._lineage for path in paths for one in xml.all(path)}
        has_boot = not managers.isdisjoint({"spring-boot-starter-parent", "spring-boot-dependencies"})
        return bool(self._managed(name)) or (has_boot and name.partition(":")[0] in _MANAGED_BY_BOOT)


def _name(node: Element) -> str:
    return f"{node.value('groupId')}:{node.value('artifactId')}"


def _is_managed_from_outside(project: Project) -> bool:
    if not project.manifests[0].endswith("pom.xml"):
        return False
    poms = Poms.of(project.tree)
    lineage = poms.lineage(poms.load(project.manifests[0]))
    scopes = (scope for pom in lineage for scope in pom.xml.all("dependencyManagement/dependencies/dependency/scope"))
    return bool(lineage[-1].xml.all("parent")) or any(scope.text == "import" for scope in scopes)


def _to_verify(change: Add, analysis: Analysis, packages: Mapping[str, Package]) -> Add:
    return replace(change, version=fitting_version(change.name, analysis.claims, packages))


EDITOR = Editor(
    edit,
    to_verify=_to_verify,
    is_managed_from_outside=_is_managed_from_outside,
    lock_names=r"lockfile\.json|dependencies-lock\.json",
)
