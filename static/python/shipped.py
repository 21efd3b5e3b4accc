"""Decides which source files are shipped."""

import re
from collections.abc import Iterable, Iterator, Mapping

from depgap.static import paths
from depgap.static.deployed_commands import deployed_commands
from depgap.static.knowledge.tables import Lookup, Names
from depgap.static.memo import per_instance
from depgap.static.model.project import Project
from depgap.static.python.declared import Declarations
from depgap.static.python.local import LocalModules
from depgap.static.python.manifests.requirement import normalise
from depgap.static.python.scanner.scan import RawImport, SourceFile
from depgap.static.shipping import SCRATCH_SCRIPT, NonProductionKind, kinds_above, non_production_kind

_TEST_FILE = re.compile(r"conftest|tests?|tests?[_-].*|.*[_-]tests?|testing|locustfile|bench(?:mark)?[_-].*")
_TEST_SUPPORT = re.compile(r"(?:.*_)?(?:(?:py|doc|run|conf)?test(?:s|ing|er|utils?|case|tools)?)(?:_.*)?")
_HOLDS_TESTS = re.compile(r"\nimport pytest\b(?s:.{0,9000}?)\ndef test_")
_EXAMPLE_FILE = re.compile(r"(?:examples?|demo)(?:[_-].*)?|.*[_-](?:examples?|demo)")
_BUILD_FILE = re.compile(
    r"setup|noxfile|toxfile|fabfile|dodo|pavement|conanfile|versioneer|ez_setup|(?:hatch|pdm)_build|_?build_backend"
)
_BUILD_COMMANDS = re.compile(r"distutils\.(?:core|cmd|command|dist)\b|setuptools\.(?:command|dist)\b")
_FEW_FILES = 10  # among which `dev.py` may be the program
_BUILD_MODULES = Names("python/packages", "build-modules")
_TASK_MODULES = Lookup("python/packages", "task-modules")
_TEST_INPUTS = frozenset({"data", "fixtures", "testdata", "test_data", "resources", "samples", "roots", "input"})
APPLICATION_FILES = frozenset({"main", "__main__", "app", "manage", "wsgi", "asgi", "server", "run", "streamlit_app"})
# A function such as pkg.test() leads into the tests, and a vendored tree keeps paths that its host never takes.
_LAZY_PATHS_NOT_TAKEN = ("tests", "examples", "vendored", "build")


class ShippedModules:
    """Names and the package's layout give the first answer. Then whatever shipped code imports is shipped too."""

    def __init__(
        self,
        project: Project,
        declared: Declarations,
        local: LocalModules,
        sources: Mapping[str, SourceFile],
        entry_files: Iterable[str],
    ) -> None:
        self._project = project
        self._declared = declared
        self._local = local
        self._sources = sources
        self._partly: set[str] = set()  # test support and vendored modules, of which only the top level is needed
        is_application = paths.join(project.path, "manage.py") in sources
        if is_application and declared.is_published:  # a Django app keeps one for its tests, and has nothing to serve
            servers = (file for file in sources if _own_name(file) in ("wsgi", "asgi"))
            is_application = any(not kinds_above(file, project.path) for file in servers)
        self._only_contents = declared.buildable and bool(declared.layout.contents) and not is_application

        self.entries = {*entry_files, *self._entry_points()}
        self.has_program = bool(self.entries) or any(_own_name(file) in APPLICATION_FILES for file in sources)
        self._not_shipped = {
            file: kind
            for file in sources
            if file not in self.entries
            and not paths.matches(file, project.settings.shipped)
            and (kind := self._kind_of(file))
        }
        is_empty = len(self._not_shipped) == len(sources)
        has_program = is_empty and any(
            kind == "helpers" and _own_name(file) in APPLICATION_FILES for file, kind in self._not_shipped.items()
        )
        # A package with no module of its own ships its list, whatever scripts lie beside it.
        self.may_be_metapackage = is_empty and declared.buildable and not has_program
        has_tools = any(claim.scope == "dev" for claim in declared.claims)
        if is_empty and (not declared.buildable or (project.has_only_helpers and (has_program or not has_tools))):
            self._ship_scripts()
        self._follow_imports()

    def __contains__(self, file: str) -> bool:
        return self._project.shipped and file not in self._not_shipped

    def is_build_file(self, file: str) -> bool:
        return self._not_shipped.get(file) == "build"

    def is_data(self, file: str) -> bool:
        """Whether it is a template or an input of the tests, which nothing imports."""
        kind = self._not_shipped.get(file)
        return kind == "data" or (kind == "tests" and not _TEST_INPUTS.isdisjoint(file.split("/")))

    def reaches(self, file: str, source: SourceFile, raw: RawImport) -> bool:
        """Whether users can reach this import of a shipped file."""
        if file in self._partly:
            return source.is_top_level(raw)
        return not (self._is_library_module(file) and source.under_main(raw))

    def _is_library_module(self, file: str) -> bool:
        """Users import it and do not run it, which makes its `__main__` block a demonstration."""
        stem = paths.name_of(file).removesuffix(".py")
        in_package = self._local.is_package(paths.parent(file))
        return self._only_contents and in_package and file not in self.entries and stem not in APPLICATION_FILES

    def _kind_of(self, file: str) -> NonProductionKind | None:
        """Why the file is not shipped, going by names and the build's layout."""
        folder, stem = paths.parent(file), paths.name_of(file).rpartition(".")[0] or paths.name_of(file)
        layout = self._declared.layout
        if kind := self._kind_of_folder(folder):
            return kind
        if normalise(stem) == self._declared.name and not file.endswith(".ipynb"):
            return None
        in_package = folder != self._project.path and self._local.is_package(folder)
        if _TEST_FILE.fullmatch(stem.lower()) or (in_package and _TEST_SUPPORT.fullmatch(stem.lower())):
            return "tests"
        if (
            folder == self._project.path
            and _HOLDS_TESTS.search(self._sources[file].text)
            and stem not in APPLICATION_FILES
        ):
            return "tests"
        if SCRATCH_SCRIPT.fullmatch(paths.relative(file, self._project.path)) and self.has_program:
            return "helpers"
        if stem == "dev" and folder == self._project.path and len(self._project.tree.files) > _FEW_FILES:
            return "helpers"
        if _EXAMPLE_FILE.fullmatch(stem.lower()):
            return "examples"
        if self._is_build_script(file, stem, in_package):
            return "build"
        if paths.matches(file, layout.left_out) and not self._is_top_level(file):
            return "helpers"
        if self._only_contents and not any(paths.is_within(file, top) for top in layout.contents):
            return None if folder == self._project.path and stem in APPLICATION_FILES else "helpers"
        if self._only_contents and in_package and (file.endswith(".ipynb") or not re.fullmatch(r"\w+", stem)):
            return "data"  # nothing can import it
        return None

    def _is_top_level(self, file: str) -> bool:
        return file in self._declared.layout.contents or paths.parent(file) == self._project.path

    def _is_build_script(self, file: str, stem: str, in_package: bool) -> bool:
        imported = {raw.module.partition(".")[0] for raw in self._sources[file].imports}
        if stem in ("setup", "build") or stem.endswith("_build"):
            return bool(imported & _BUILD_MODULES) or (not in_package and _BUILD_FILE.fullmatch(stem) is not None)
        return not in_package and (
            _BUILD_FILE.fullmatch(stem) is not None or not imported.isdisjoint(_TASK_MODULES.get(stem, ()))
        )

    @per_instance
    def _kind_of_folder(self, folder: str) -> NonProductionKind | None:
        """Why the folder is not shipped, going by the outermost part of its path that gives a reason."""
        contents = self._declared.layout.contents
        inside = False
        for part in reversed(paths.upwards(folder)):
            if part == self._project.path or not paths.is_within(part, self._project.path):
                continue
            name = paths.name_of(part)
            holds_contents = any(paths.is_within(top, part) for top in contents)
            kind = None if holds_contents or normalise(name) == self._declared.name else non_production_kind(name)
            is_package = self._local.is_package(part)
            if not kind and not holds_contents and self._local.holds_copies(part):
                return "vendored"
            if not kind and not holds_contents and self._extends_setup(part):
                return "build"
            if inside and is_package and kind in ("helpers", "build"):
                kind = None  # pkg.tools and pkg.build are features
            elif inside and not kind:
                is_data = name == "resources" or (not is_package and name in ("data", "static", "assets"))
                kind = "data" if is_data or not name.isidentifier() else None
            if kind:
                return kind
            inside = inside or is_package or part in contents
        return None

    def _extends_setup(self, folder: str) -> bool:
        """Whether it is a package of build commands for the setup.py beside it."""
        name, package = paths.name_of(folder), self._sources.get(f"{folder}/__init__.py")
        setup = self._sources.get(paths.join(paths.parent(folder), "setup.py"))
        if not (package and setup) or normalise(name) == self._declared.name:
            return False
        has_commands = any(_BUILD_COMMANDS.match(raw.module) for raw in package.imports)
        return has_commands and any(raw.module.partition(".")[0] == name for raw in setup.imports)

    def _entry_points(self) -> Iterator[str]:
        project, declared = self._project, self._declared
        yield from declared.layout.programs
        if project.script:
            yield project.script
        words = [script.target for script in declared.scripts] + list(project.settings.command)
        words += re.findall(r"[\w./:-]+", " ".join(command for command, _ in deployed_commands(project)))
        for word in words:
            if (file := paths.join(project.path, word)) in self._sources:
                yield file
            elif re.fullmatch(r"\w+(?:\.\w+)*:[\w.]+|\w+(?:\.\w+)+", word):
                yield from self._local.files_behind(word.partition(":")[0], ("__main__",), project.path)

    def _ship_scripts(self) -> None:
        """Where there is nothing but scripts, they are the product, whatever they are called."""
        for file, kind in list(self._not_shipped.items()):
            at_top = paths.parent(file) == self._project.path and not file.endswith("conftest.py")
            is_script = kind == "helpers" and not paths.relative(file, self._project.path).startswith(".")
            if is_script or (at_top and (kind == "examples" or (kind == "tests" and len(self._sources) == 1))):
                del self._not_shipped[file]

    def _follow_imports(self) -> None:
        names = {_own_name(file) for file in self._not_shipped}
        pending = [file for file in self._sources if file not in self._not_shipped] if names else []
        while pending:
            file = pending.pop()
            source = self._sources[file]
            for raw in source.with_relative:
                if names.isdisjoint(raw.module.split(".")) and names.isdisjoint(raw.names):
                    continue
                for target in self._local.files_behind(raw.module, raw.names, paths.parent(file)):
                    if target in self._not_shipped and _pulls_in(source, raw, self._not_shipped[target]):
                        if self._not_shipped.pop(target) in _LAZY_PATHS_NOT_TAKEN:
                            self._partly.add(target)
                        pending.append(target)


def _own_name(file: str) -> str:
    folder, _, name = file.rpartition("/")
    return paths.name_of(folder) if name == "__init__.py" else name.removesuffix(".py")


def _pulls_in(source: SourceFile, raw: RawImport, kind: NonProductionKind) -> bool:
    if source.is_top_level(raw):
        return True
    return kind not in _LAZY_PATHS_NOT_TAKEN and (raw.module.startswith(".") or source.guard(raw) == "none")
