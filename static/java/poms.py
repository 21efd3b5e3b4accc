"""The poms of a tree, and how they refer to one another."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from depgap.static import paths
from depgap.static.formats.xml_file import Element, parse_xml
from depgap.static.memo import per_instance
from depgap.static.model.errors import InputError
from depgap.static.model.project import Tree
from depgap.static.text import read_text


@dataclass(frozen=True, slots=True)
class Pom:
    path: str
    xml: Element

    @property
    def name(self) -> str:
        return f"{self.xml.value('groupId') or self.xml.value('parent/groupId')}:{self.xml.value('artifactId')}"

    @property
    def infers(self) -> bool:
        """Maven 4's model may leave out a parent's coordinates, a module's version and the list of modules."""
        return self.xml.value("modelVersion") > "4.0.0"


class Poms:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    @per_instance
    def load(self, path: str) -> Pom:
        xml = parse_xml(read_text(self._tree.root, path), path)
        if xml.tag != "project":
            raise InputError(f"{path} is not a pom: its root is <{xml.tag}>", "A pom's root is <project>.")
        return Pom(path, xml)

    @classmethod
    def of(cls, tree: Tree) -> "Poms":
        return tree.remembered("java poms", lambda: cls(tree))

    def named(self, name: str) -> Pom | None:
        return self._by_name.get(name)

    def name_of(self, pom: Pom) -> str:
        return f"{self.inherited(pom, 'groupId')}:{pom.xml.value('artifactId')}"

    def inherited(self, pom: Pom, field: str) -> str:
        """Its groupId or version, which it may leave to a parent."""
        stated = (one.xml.value(field) or one.xml.value(f"parent/{field}") for one in self.lineage(pom))
        return next(filter(None, stated), "")

    def lineage(self, pom: Pom) -> list[Pom]:
        """The pom and its parents, as far as the tree has them."""
        found = [pom]
        while (parent := self._parent(found[-1])) and all(parent is not known for known in found):
            found.append(parent)
        return found

    def reactor(self, pom: Pom) -> Pom:
        """The outermost pom that lists this one among its modules, at any depth."""
        visited = set()
        while pom.path in self._aggregators and pom.path not in visited:
            visited.add(pom.path)
            pom = self._aggregators[pom.path]
        return pom

    def _parent(self, pom: Pom) -> Pom | None:
        for parent in pom.xml.all("parent"):
            name = f"{parent.value('groupId')}:{parent.value('artifactId')}"
            path = self._referred(pom, parent.value("relativePath") or "..")
            is_inferred = pom.infers and not parent.value("artifactId")
            if paths.holds(self._tree.files, path) and (is_inferred or self._is_called(self.load(path), name)):
                return self.load(path)
            return self.named(name)
        return None

    @staticmethod
    def _is_called(pom: Pom, name: str) -> bool:
        return pom.name == name or (pom.infers and pom.name[0] == ":" and name.endswith(pom.name))

    def _referred(self, pom: Pom, reference: str) -> str:
        path = paths.join(paths.parent(pom.path), reference.replace("\\", "/"))
        return path if paths.holds(self._tree.files, path) else paths.join(path, "pom.xml")

    @cached_property
    def _readable(self) -> list[Pom]:
        found = []
        for path in self._tree.files:
            if paths.name_of(path) == "pom.xml":
                with suppress(InputError):  # its own project reports it
                    found.append(self.load(path))
        return found

    @cached_property
    def _by_name(self) -> dict[str, Pom]:
        return {pom.name: pom for pom in self._readable if pom.xml.value("packaging") == "pom"}

    @cached_property
    def _aggregators(self) -> dict[str, Pom]:
        found, finders = {}, {}
        for pom in self._readable:
            listed = (
                *pom.xml.all("modules/*"),
                *pom.xml.all("subprojects/*"),
                *pom.xml.all("profiles/profile/modules/*"),
            )
            found.update({self._referred(pom, module.text): pom for module in listed})
            is_silent = not (pom.xml.all("modules") or pom.xml.all("subprojects"))
            if pom.infers and is_silent and pom.xml.value("packaging") == "pom":
                finders[paths.parent(pom.path)] = pom  # it builds the pom of each folder directly beneath it
        for pom in self._readable if finders else ():
            if (finder := finders.get(paths.parent(paths.parent(pom.path)))) and finder is not pom:
                found.setdefault(pom.path, finder)
        return found
