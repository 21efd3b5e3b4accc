"""Looks for what may use the declared packages that the project's own files do not import."""

from collections.abc import Iterator, Sequence

from depgap.static import paths
from depgap.static.command_files import files_above_the_tree, names_folder
from depgap.static.model.records import Claim, Location, Mention, Requirement
from depgap.static.python.context import PythonContext
from depgap.static.python.doubts import loaded_without_import
from depgap.static.python.mentions import search
from depgap.static.python.mentions.index import MentionIndex
from depgap.static.python.other_code import CodeGroup, OtherPythonCode
from depgap.static.python.scanner.scan import RawImport, SourceFile
from depgap.static.text import text_or_nothing


class IndirectUse:
    def __init__(self, context: PythonContext, imported: set[str]) -> None:
        self._context, self._imported = context, imported
        self._claims, self._catalog = context.declared.claims, context.catalog
        self.mentions: dict[str, Mention] = {}  # the best evidence for each package that has any
        self.doubts: dict[str, str] = {}  # by package: why it may be used all the same

    def search(self, unused: Sequence[Claim]) -> None:
        in_use = [claim for claim in self._claims if claim.scope == "runtime" and claim.name in self._imported]
        pinned = self._catalog.closure(in_use).keys()
        unused = [claim for claim in unused if claim.name not in pinned]
        if not unused:
            return
        self.mentions = search.find_mentions(self._context, unused)
        names = self._without_use({claim.name for claim in unused})
        if not names:
            return
        running = dict(self._context.sources.own)
        other = OtherPythonCode(self._context)
        for code in other.find():
            self._search_other_code(code, self._without_use(names) - code.self_supplied)
            running |= {} if code.self_supplied else code.sources
        names = self._without_use(names)
        self._search_above_the_tree(names)

        active = self._imported | self.mentions.keys() | self.doubts.keys()
        active |= dict(loaded_without_import(names, {}, self._catalog, {})).keys()  # these need no host, and may be one
        needs = [claim for claim in self._claims if claim.name in active]
        hosts = self._catalog.closure([*needs, *map(Requirement, sorted(self._imported))])
        for name, reason in loaded_without_import(sorted(names), hosts, self._catalog, running):
            self.doubts.setdefault(name, reason)
        # A tool that is only run can use nothing through the project's imports, so it finds its plug-ins itself.
        for tool in sorted(self.mentions.keys() - self._imported):
            for name in (name for name in names if name.startswith(f"{tool}-")):
                self.doubts.setdefault(name, f"it is named as a plug-in of {tool}")
        if other.unread:
            self.doubts = dict.fromkeys(names, other.unread) | self.doubts

    def used_despite_a_namesake(self, names: set[str]) -> set[str]:
        """Of the packages that a local module hides, those that are used all the same.

        A command does not start in the project's folder, so it imports the package, and so does the code that it runs.
        """
        unused = [claim for claim in self._claims if claim.name in names]
        found = search.find_mentions(self._context, unused)
        uses = {name: mention for name, mention in found.items() if mention.kind == "command"}
        for name in names - uses.keys():
            if at := next(self._imports_beyond(self._context.resolver.shadows[name]), None):
                uses[name] = Mention(name, "setting", at)
        self.mentions |= uses
        return set(uses)

    def _imports_beyond(self, file: str) -> Iterator[Location]:
        """Where the project asks a local package for a member that it does not have."""
        folder, sources = paths.parent(file), self._context.sources
        package = None if file in sources.faults else sources.own.get(file)
        if paths.name_of(file) != "__init__.py" or package is None or "import *" in package.text:
            return
        for path, source in sources.own.items():
            for raw in source.imports:
                top, *rest = raw.module.split(".")
                members = rest[:1] or raw.names if top == paths.name_of(folder) else ()
                absent = (name for name in members if name not in package.text)
                if any(not self._context.local.holds(f"{folder}/{name}") for name in absent):
                    yield Location(path, raw.line)

    def _without_use(self, names: set[str]) -> set[str]:
        return {name for name in names if name not in self.mentions or self.mentions[name].kind == "string"}

    def _search_other_code(self, code: CodeGroup, names: set[str]) -> None:
        if not names or not (code.files or code.sources):
            return
        index = MentionIndex(names, self._catalog, {} if code.doubt else self.mentions)
        # An import need not resemble a package with no known modules of its own, such as a metapackage.
        has_any_name = any(not (package and package.modules) for package in map(self._catalog.get, names))
        for path, source in code.sources.items():
            raws = [
                raw for raw in source.imports if has_any_name or index.may_be_in(" ".join((raw.module, *raw.names)))
            ]
            for name, at in self._imports(path, source, raws):
                index.note(names.intersection([name]), "shared import", at)
        search.search_code(index, self._context.project, code.files, code.sources)
        for name, mention in index.found.items() if code.doubt else ():
            verb = "named" if mention.kind == "string" else "used"
            self.doubts.setdefault(name, f"{verb} at {mention.location}, {code.doubt}")

    def _imports(self, path: str, source: SourceFile, raws: list[RawImport]) -> Iterator[tuple[str, Location]]:
        for raw in raws:
            for _, answer in self._context.resolver.answers(raw.module, raw.names, path, source):
                names = [answer.package, *answer.twins] if answer.package else []
                if answer.origin == "missing":  # a declared package may be what brings it in
                    names += (claim.name for claim in self._claims if self._brings(claim, answer.package))
                yield from ((name, Location(path, raw.line)) for name in names)

    def _brings(self, claim: Claim, name: str | None) -> bool:
        package = self._catalog.get(claim.name)
        is_metapackage = package is not None and package.modules == ()
        return is_metapackage and name in self._catalog.closure([claim])

    def _search_above_the_tree(self, names: set[str]) -> None:
        root = self._context.project.tree.root
        index = MentionIndex(names, self._catalog, {})
        for path in files_above_the_tree(root) if names else ():
            if names_folder(text := text_or_nothing(root, path, search.LARGEST_SEARCHED), root.name):
                search.search_file_above(index, path, text)
        for name, mention in index.found.items():
            self.doubts.setdefault(name, f"named at {mention.location}, outside the audited folder")
