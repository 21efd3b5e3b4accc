"""All that shared code knows about one ecosystem. Each default is the cautious one."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, NamedTuple

from depgap.static.model.project import Analysis, Project, RuntimeFacts, Tree
from depgap.static.model.records import Package

# The options of a run that not every ecosystem can honour, as the command line spells them.
Option = Literal["as-of", "lowest", "test", "extra", "group", "installer", "trace hook", "trace strace", "lock"]
Version = tuple[int, ...]


class Words(NamedTuple):
    language: str
    runtime: str = ""  # what has the version numbers, where that is not the language
    named: str = "imported"
    loaded: str = "loaded"
    stopped: str = "run"


class Backport(NamedTuple):
    standard: str  # what replaces the package in the standard library
    since: str  # the version of the language


class Toolchain(NamedTuple):
    package: str  # on conda-forge
    default: str  # the version for a project that asks for none

    def spec(self, version: object) -> str:
        return f"{self.package}={version}"


class PackageUrl(NamedTuple):
    type: str
    namespace: str
    name: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Descriptor:
    """Every check imports every descriptor, so one names its heavy parts by module or through `lazy`."""

    words: Words
    suffixes: tuple[str, ...]  # of its source files

    # The manifests of each project, by its folder. A script that carries its own manifest is its own key.
    find_manifests: Callable[[Tree], Mapping[str, tuple[str, ...]]]
    # The folder that a file with this path would answer for as a manifest; None when it cannot be one.
    folder_of: Callable[[str], str | None]
    read: Callable[[Project, RuntimeFacts], Analysis]  # the project may have no manifest
    read_environment: Callable[[Path], tuple[Package, ...]] | None = None  # for `check --env`
    # Of a folder's files that have no manifest, those that could need one: not a browser's script, for instance.
    standalone: Callable[[Tree, str, Sequence[str]], Sequence[str]] = lambda tree, folder, files: files
    # For a project that is audited by its own path: the names of the files above it that can list it as a member, and
    # the folder of the outermost one that does, or else its own. Its tree holds only those files and its manifests.
    root_files: tuple[str, ...] = ()
    root_of: Callable[[Project], str] = lambda project: project.path
    build_files: tuple[str, ...] = ()  # the usual manifests and build settings, which may name a path such as ../lib
    is_fragment: Callable[[Project], bool] = lambda project: False  # only a build above it can read its manifest
    source_manifests: tuple[str, ...] = ()  # the names of manifests that have a source file's suffix
    other_builds: tuple[str, ...] = ()  # manifests that it cannot read, by name or, with a leading dot, by suffix
    program: str = ""  # a pattern that only the source of an application matches, and no helper script

    normalise: Callable[[str], str] = str  # a package's name as findings spell it
    fold: Callable[[str], str] = str  # a name or a glob, such that spellings of one name are equal
    # From a name and the paths of the manifests that declare it.
    package_url: Callable[[str, Sequence[str]], PackageUrl | None] = lambda name, manifests: None
    # Whether a name may be installed although nobody asked for it. The flag says that the name is a guess.
    vouches_for: Callable[[str, bool], bool] = lambda name, guessed: False
    backports: Mapping[str, Backport] = field(default_factory=dict)  # by package
    nests_versions: bool = False  # an install may hold several versions of one package
    builds_with_debian: bool = False  # the compilers and -dev packages that a project lists are not for its run

    runner: str | None = None  # the module of its running half
    toolchain: Toolchain | None = None  # None where it comes from Debian
    # The URLs of the registries that the caller has configured for it, and the secrets that go with them.
    callers_registries: Callable[[], tuple[Sequence[str], Collection[str]]] = lambda: ((), ())
    sample_purl: str | None = None  # any package URL of its public registry, which tells that registry's hosts
    editor: str | None = None  # the module with its `EDITOR`, which `fix` and `--repair` need
    empty_manifest: tuple[str, bytes] | None = None  # the name and content with which `fix` starts a new one
    options: frozenset[Option] = frozenset()


def lazy(module: str, function: str) -> Callable[..., Any]:
    """A function whose module is imported at its first call."""
    return lambda *arguments: getattr(import_module(module), function)(*arguments)
