"""Looks for what may use the declared packages that the project's own files do not import."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from depgap.static import paths
from depgap.static.command_files import files_above_the_tree, names_folder
from depgap.static.model.project import Project
from depgap.static.model.records import Claim, Location, Mention, Requirement
from depgap.static.python.catalog import PythonCatalog
from depgap.static.python.declared import Declarations
from depgap.static.python.local import LocalModules
from depgap.static.python.mentions import search
from depgap.static.python.mentions.index import MentionIndex
from depgap.static.python.other_code import Code, OtherCode
from depgap.static.python.resolve import ModuleResolver
from depgap.static.python.shipped import ShippedModules
from depgap.static.python.source.scan import SourceFile
from depgap.static.python.sources import PythonSources
from depgap.static.python.unseen import loaded_unseen
from depgap.static.text import text_or_nothing


@dataclass(slots=True)
class Explainer:
    project: Project
    declared: Declarations
    catalog: PythonCatalog
    local: LocalModules
    resolver: ModuleResolver
    sources: PythonSources
    shipped: ShippedModules
    imported: set[str]
    mentions: dict[str, Mention] = field(default_factory=dict)  # the best evidence for each package that has any
    doubts: dict[str, str] = field(default_factory=dict)  # by package: why it may be used all the same

    def explain(self, idle: Sequence[Claim]) -> None:
        in_use = [claim for claim in self.declared.claims if claim.scope == "runtime" and claim.name in self.imported]
        pinned = self.catalog.closure(Requirement(claim.name, claim.extras) for claim in in_use).keys()
        idle = [claim for claim in idle if claim.name not in pinned]
        if not idle:
            return
        own = self.sources.files
        self.mentions = search.find_mentions(self.project, self.declared, idle, self.catalog, own, self.shipped)
        names = self._without_use({claim.name for claim in idle})
        if not names:
            return
        running = {path: source for path, source in own.items() if source}
        other = OtherCode(self.project, self.declared, self.local, self.resolver, own, self.shipped)
        for code in other.find():
            self._search_other_code(code, self._without_use(names) - code.self_supplied)
            running |= {} if code.self_supplied else code.sources
        names = self._without_use(names)
        self._search_above_the_tree(names)

        active = self.imported | self.mentions.keys() | self.doubts.keys()
        active |= dict(loaded_unseen(names, {}, self.catalog, {})).keys()  # these need no host, and may be one
        needs = [Requirement(claim.name, claim.extras) for claim in self.declared.claims if claim.name in active]
        hosts = self.catalog.closure([*needs, *map(Requirement, sorted(self.imported))])
        for name, reason in loaded_unseen(sorted(names), hosts, self.catalog, running):
            self.doubts.setdefault(name, reason)
        if other.unread:
            self.doubts = dict.fromkeys(names, other.unread) | self.doubts

    def used_despite_a_namesake(self, names: set[str]) -> set[str]:
        """Of the packages that a local module hides, those that are used all the same.

        A command does not start in the project's folder, so it imports the package, and so does the code that it runs.
        """
        idle = [claim for claim in self.declared.claims if claim.name in names]
        found = search.find_mentions(self.project, self.declared, idle, self.catalog, self.sources.files, self.shipped)
        uses = {name: mention for name, mention in found.items() if mention.kind == "command"}
        for name in names - uses.keys():
            if at := next(self._imports_beyond(self.resolver.shadows[name]), None):
                uses[name] = Mention(name, "setting", at)
        self.mentions |= uses
        return set(uses)

    def _imports_beyond(self, file: str) -> Iterator[Location]:
        """Where the project asks a local package for a member that it does not have."""
        folder, package = paths.parent(file), self.sources.files.get(file)
        if paths.name_of(file) != "__init__.py" or package is None or "import *" in package.text:
            return
        for path, source in self.sources.files.items():
            for raw in source.imports if source else ():
                top, *rest = raw.module.split(".")
                members = rest[:1] or raw.names if top == paths.name_of(folder) else ()
                if any(name not in package.text and not self.local.holds(f"{folder}/{name}") for name in members):
                    yield Location(path, raw.line)

    def _without_use(self, names: set[str]) -> set[str]:
        return {name for name in names if name not in self.mentions or self.mentions[name].kind == "string"}

    def _search_other_code(self, code: Code, names: set[str]) -> None:
        if not names or not (code.files or code.sources):
            return
        wanted = MentionIndex(names, self.catalog, {} if code.doubt else self.mentions)
        for path, source in code.sources.items():
            for name, at in self._imports(path, source):
                wanted.note(names.intersection([name]), "shared import", at)
        search.search_code(wanted, self.project, code.files, code.sources)
        for name, mention in wanted.found.items() if code.doubt else ():
            verb = "named" if mention.kind == "string" else "used"
            self.doubts.setdefault(name, f"{verb} at {mention.location}, {code.doubt}")

    def _imports(self, path: str, source: SourceFile) -> Iterator[tuple[str, Location]]:
        for raw in source.imports:
            for _, answer in self.resolver.answers(raw.module, raw.names, path, source):
                names = [answer.package, *answer.twins] if answer.package else []
                if answer.origin == "missing":  # a declared package may be what brings it in
                    names += (claim.name for claim in self.declared.claims if self._brings(claim, answer.package))
                yield from ((name, Location(path, raw.line)) for name in names)

    def _brings(self, claim: Claim, name: str | None) -> bool:
        package = self.catalog.get(claim.name)
        is_metapackage = package is not None and package.modules == ()
        return is_metapackage and name in self.catalog.closure([Requirement(claim.name, claim.extras)])

    def _search_above_the_tree(self, names: set[str]) -> None:
        root = self.project.tree.root
        wanted = MentionIndex(names, self.catalog, {})
        for path in files_above_the_tree(root) if names else ():
            if names_folder(text := text_or_nothing(root, path, search.LARGEST_SEARCHED), root.name):
                search.search_starter(wanted, path, text)
        for name, mention in wanted.found.items():
            self.doubts.setdefault(name, f"named at {mention.location}, outside the audited folder")
