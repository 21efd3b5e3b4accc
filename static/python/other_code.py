"""Finds the code, beyond a project's own files, that may run with the packages that the project declares."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from depgap.static import paths
from depgap.static.command_files import folders_above_the_tree
from depgap.static.extra_files import extra_files
from depgap.static.memo import per_tree
from depgap.static.model.errors import InputError
from depgap.static.model.project import Tree
from depgap.static.model.records import Claim
from depgap.static.python.context import PythonContext
from depgap.static.python.manifests.combine import declared as declared_by
from depgap.static.python.manifests.file_names import SOURCE_SUFFIXES
from depgap.static.python.manifests.requirement import normalise
from depgap.static.python.names import table
from depgap.static.python.scanner.scan import RawImport, SourceFile
from depgap.static.shipping import kinds_above, non_production_kinds
from depgap.static.text import MEGABYTE, text_or_nothing

_LOADS_BY_NAME = re.compile(r"import_module\(|__import__\(|iter_modules\(|walk_packages\(|spec_from_file_location\(")
_PATH_EDIT = re.compile(r"sys\.path(?:\.(?:append|insert|extend)\(| *\+=)(.*)")
_PATH_WORDS = frozenset(
    {"__file__", "os", "path", "pathlib", "Path", "str", "join", "abspath", "realpath", "resolve", "absolute"}
    | {"dirname", "pardir", "parent", "parents", "getcwd", "cwd"}
)
_QUOTED_PATH = re.compile(r"""["'](?:\.\./|\./)*(\w+)[./"':]""")


@dataclass(slots=True)
class CodeGroup:
    """Some files, with all that they import from the tree."""

    doubt: str = ""  # why they may not run with this project's packages; empty when they do
    files: list[str] = field(default_factory=list)  # of any kind
    sources: dict[str, SourceFile] = field(default_factory=dict)
    self_supplied: frozenset[str] = frozenset()  # packages that it gets from a list of its own


class OtherPythonCode:
    def __init__(self, context: PythonContext) -> None:
        self._project, self._tree, self._declared = context.project, context.project.tree, context.declared
        self._local, self._resolver, self._sources = context.local, context.resolver, context.sources
        self._own = context.sources.own
        self._shipped = {path for path in self._own if path in context.shipped}
        self._path_dependencies = {claim.name for claim in self._declared.claims if claim.source}
        self._met = set(self._own)
        self._followed: set[tuple[str, tuple[str, ...], str]] = set()
        self.unread: str | None = None  # why some code that the project imports could not be read

    def find(self) -> Iterator[CodeGroup]:
        """The code that surely runs with the project comes first."""
        certain = self._gather(CodeGroup(files=extra_files(self._project)), self._own)
        yield certain
        if self._project.script or not self._by_owner:
            return
        named = sorted({*self._named_by_strings({**self._own, **certain.sources})})
        yield self._gather(CodeGroup("which the project may load by name", named))
        yield self._gather(CodeGroup("which has no manifest of its own", list(self._without_a_manifest())))
        for folder in sorted(self._by_owner.keys() - {None, self._project.path}, key=str):
            if folder and paths.is_within(folder, self._project.path) and (code := self._subproject(folder)):
                yield self._gather(code)
            elif folder and self._shares_a_list(folder):
                yield self._gather(CodeGroup("which installs the same list", self._by_owner[folder]))
            elif folder and (code := self._dependent(folder)):
                yield self._gather(code)

    def _gather(self, code: CodeGroup, importers: Mapping[str, SourceFile] | None = None) -> CodeGroup:
        pending = [path for path in code.files if path.endswith(SOURCE_SUFFIXES)]
        for path, source in (importers or {}).items():
            pending += self._imported_by(path, source, is_certain=path in self._shipped)
        for path in pending:
            if path in self._met:
                continue
            self._met.add(path)
            is_certain = not code.doubt and not kinds_above(path)
            code.sources[path] = self._sources[path]
            if is_certain and path in self._sources.faults:
                self.unread = f"{path} cannot be read, and may import it"
            pending += self._imported_by(path, code.sources[path], is_certain=is_certain)
        if code.self_supplied:  # these files say nothing of those packages, so a later group may need them again
            self._met -= code.sources.keys()
            self._followed.clear()
        return code

    def _imported_by(self, path: str, source: SourceFile, *, is_certain: bool) -> Iterator[str]:
        folder = paths.parent(path)
        for raw in source.with_relative:
            key = (raw.module, raw.names, folder)
            if key in self._followed or self._resolver.standard(raw.module.partition(".")[0]):
                continue
            self._followed.add(key)
            files = self._local.files_behind(raw.module, raw.names, folder)
            if not files and not self._is_from_the_index(raw, path, source):
                files = self._local.files_anywhere(raw.module, raw.names) or self._ignored_by_git(raw, folder)
                if not files and is_certain and not self.unread and self._leaves_the_tree(raw, folder):
                    self.unread = f"{path}:{raw.line} imports code that is not in the audited folder, and may use it"
            yield from (file for file in files if file.endswith(SOURCE_SUFFIXES))

    def _is_from_the_index(self, raw: RawImport, path: str, source: SourceFile) -> bool:
        if raw.module.startswith("."):
            return False
        _, answer = next(self._resolver.answers(raw.module, raw.names, path, source))
        if answer.origin == "declared":
            return answer.package not in self._path_dependencies
        return not answer.guessed and table.is_well_known(answer.package or "")

    def _ignored_by_git(self, raw: RawImport, folder: str) -> list[str]:
        """The files behind an import that git ignores, such as generated code."""
        dotted = raw.module.lstrip(".")
        level = len(raw.module) - len(dotted)
        roots = paths.upwards(folder)[level - 1 : level] if level else paths.upwards(folder)
        for stem in (paths.join(root, dotted.replace(".", "/")) for root in roots if dotted):
            found = [self._tree.root / f"{stem}.py", *(self._tree.root / stem).glob("**/*.py")]
            if files := [file for file in found if os.path.isfile(file) and os.path.realpath(file) == str(file)]:
                return sorted(file.relative_to(self._tree.root).as_posix() for file in files)
        return []

    def _leaves_the_tree(self, raw: RawImport, folder: str) -> bool:
        """For an import that neither the tree nor a well-known package answers."""
        dotted = raw.module.lstrip(".")
        level = len(raw.module) - len(dotted)
        names = {*dotted.split("."), *raw.names}
        if level > len(paths.upwards(folder)) or not names.isdisjoint(map(paths.name_of, self._tree.unfollowed)):
            return True
        top = dotted.partition(".")[0]
        if level or self._local.has_any(top):
            return False
        # PYTHONPATH or an image's COPY can bring in the code around the folder, with no sign in the source.
        around = (above / top for above in folders_above_the_tree(self._tree.root) if above / top != self._tree.root)
        return self._imports_from_outside or any(
            os.path.isfile(f"{stem}.py") or next(stem.glob("*.py"), None) for stem in around
        )

    def _named_by_strings(self, sources: Mapping[str, SourceFile]) -> Iterator[str]:
        """Modules and folders that a string names, as in INSTALLED_APPS, and the packages that load their members."""
        names: set[str] = set()
        for path, source in sources.items():
            names.update(_QUOTED_PATH.findall(source.text))
            folder = paths.parent(path)
            if path not in self._own and folder != "." and _LOADS_BY_NAME.search(source.text):
                yield from paths.beneath(self._tree.files, folder)
        others = {path for files in self._by_owner.values() for path in files}
        names &= {part for path in others for part in path.removesuffix(".py").split("/")}
        for stem in (paths.join(root, name) for root in paths.upwards(self._project.path) for name in names):
            owner = self._owner(f"{stem}/")
            # The name of a service beside the project is more often its host name than its code.
            if not paths.is_within(self._project.path, stem) and (
                owner is None or paths.is_within(stem, self._project.path) or paths.is_within(self._project.path, owner)
            ):
                yield from others.intersection((f"{stem}.py", *paths.beneath(self._tree.files, stem)))

    def _without_a_manifest(self) -> Iterator[str]:
        """Where the tree has one manifest, all such code may run with it. Where it has several, programs may."""
        neighbours = self._project.neighbours if None in self._by_owner else {}
        lists = [key for key in neighbours if neighbours[key] and not non_production_kinds(key)]
        for path in self._by_owner.get(None, ()):
            if lists == [self._project.path] or self._is_program(path):
                yield path

    def _is_program(self, path: str) -> bool:
        is_one_by_path = path.endswith(".ipynb") or paths.name_of(path).startswith("test_") or paths.parent(path) == "."
        return is_one_by_path or "__main__" in self._sources[path].text

    def _subproject(self, folder: str) -> CodeGroup | None:
        """A nested project may run with this one's packages: if this one has no code, or declares most of its needs."""
        manifests = self._project.neighbours[folder]
        is_sample = bool(non_production_kinds(paths.relative(folder, self._project.path)))
        if folder in manifests or (is_sample and self._declared.buildable):
            return None
        files = tuple(path for path in paths.beneath(self._tree.files, folder) if self._owner(path) == folder)
        theirs = {claim.name for claim in self._claims_of(folder, files) if claim.scope == "runtime"}
        ours = {claim.name for claim in self._declared.claims}
        is_served = not self._shipped or 2 * len(theirs & ours) > len(theirs)
        doubt = "which has a list of its own, but may run with this one"
        return CodeGroup(doubt, list(files), self_supplied=frozenset(() if is_served else theirs))

    def _dependent(self, folder: str) -> CodeGroup | None:
        """A project of the tree that installs this one may count on its list."""
        is_named = self._declared.name in _names_in(self._tree, self._project.neighbours[folder])
        claims = self._claims_of(folder, tuple(self._by_owner[folder])) if is_named else ()
        if all(claim.name != self._declared.name for claim in claims):
            return None
        theirs = frozenset(claim.name for claim in claims if claim.scope == "runtime")
        return CodeGroup("which installs this project and may rely on its list", self._by_owner[folder], {}, theirs)

    def _shares_a_list(self, folder: str) -> bool:
        """Whether that project includes a file from outside this one's folder that this one includes too."""
        lists = {claim.location.path for claim in self._declared.claims}
        shared = {path for path in lists if not paths.is_within(path, self._project.path)}
        theirs = self._claims_of(folder, tuple(self._by_owner[folder])) if shared else ()
        return any(claim.location.path in shared for claim in theirs)

    def _claims_of(self, folder: str, files: tuple[str, ...]) -> tuple[Claim, ...]:
        manifests = self._project.neighbours[folder]
        script = folder if folder in manifests else None
        other = replace(self._project, path=folder, manifests=manifests, files=files, chosen=False, script=script)
        with suppress(InputError):  # its own audit reports that
            return declared_by(other).claims
        return ()

    def _owner(self, path: str) -> str | None:
        """The project whose manifests answer for a file."""
        neighbours = self._project.neighbours
        return next((key for key in (path, *paths.ancestors(path)) if neighbours.get(key)), None)

    @cached_property
    def _by_owner(self) -> dict[str | None, list[str]]:
        """The source files that are not the project's own."""
        found: dict[str | None, list[str]] = {}
        for path in self._tree.files:
            if path.endswith(SOURCE_SUFFIXES) and path not in self._own:
                found.setdefault(self._owner(path), []).append(path)
        return found

    @cached_property
    def _imports_from_outside(self) -> bool:
        edits = (path for path in self._shipped if self._own[path].extends_import_path)
        return any(_may_add_outside_folder(path, self._own[path].text) for path in edits)


@per_tree
def _names_in(tree: Tree, manifests: tuple[str, ...]) -> set[str]:
    """Every project asks about every other, so this spares most of them reading those manifests."""
    texts = (text_or_nothing(tree.root, path, MEGABYTE) for path in manifests)
    return {normalise(word) for text in texts for word in re.findall(r"[\w.-]+", text)}


def _may_add_outside_folder(path: str, text: str) -> bool:
    """False where each edit of `sys.path` plainly names a folder of the tree."""
    for argument in _PATH_EDIT.findall(text):
        for name in set(re.findall(r"(?<![\w.'\"])\w+", argument)):
            if len(values := re.findall(rf"(?m)^\s*{name} *= *(.+)", text)) == 1:
                argument = re.sub(rf"\b{name}\b", values[0].replace("\\", "/"), argument)
        levels = len(re.findall(r"\.\.|pardir|dirname|\.parent\b", argument))
        levels += sum(int(number) + 1 for number in re.findall(r"parents\[(\d+)\]", argument))
        most = len(paths.ancestors(path)) if "__file__" in argument else 0
        names = set(re.findall(r"[A-Za-z_]\w*", re.sub(r"""(["']).*?\1|#.*""", "", argument)))
        is_absolute = re.search(r"""(?:^|[(,\[]) *["'](?:[/~]|\w:)""", argument)
        is_continued = argument.count("(") >= argument.count(")")
        if levels > most or is_absolute or is_continued or not names <= _PATH_WORDS:
            return True
    return False
