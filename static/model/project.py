"""A project, its settings, and what reading it yields."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from depgap.static.model.errors import InputError
from depgap.static.model.findings import Finding
from depgap.static.model.records import Claim, Implied, Import, Location, Mention, Package

_Result = TypeVar("_Result")

# Like `map`, for work worth sharing among processor cores. Only the results, which `marshal` must accept, come back.
ParallelMap = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


@dataclass(frozen=True, slots=True)
class Ignore:
    """Silences the findings that match every field that is set."""

    declared_at: Location
    package: str | None = None
    code: str | None = None
    path: str | None = None  # a glob, relative to the audited folder
    line: int | None = None  # for an inline comment


@dataclass(frozen=True, slots=True)
class Settings:
    """What a project may say about itself. Nothing here can widen its room."""

    command: tuple[str, ...] = ()
    exit_status: int = 0
    system_packages: tuple[str, ...] = ()
    gate: int = 0
    strict: bool = False
    exclude: tuple[str, ...] = ()  # globs that are not read at all
    shipped: tuple[str, ...] = ()  # globs that are shipped although their folder's name says otherwise
    modules: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the import names of private packages
    ignores: tuple[Ignore, ...] = ()
    allowed: tuple[str, ...] | None = None  # globs of the packages that it may depend on; None allows all


class SkippedPath(NamedTuple):
    """A path that may hold source, and that the walk could not read or enter."""

    path: str  # "." when it could be anywhere
    reason: str
    may_be_folder: bool = True
    is_own: bool = False  # known to be a part of the repository, unlike a submodule or a link's target


@dataclass(frozen=True, slots=True)
class Tree:
    """The audited folder. Paths are POSIX, relative to the root and sorted."""

    root: Path
    files: tuple[str, ...]
    folder_links: tuple[str, ...] = ()  # links to other folders of the tree, which are not entered
    unfollowed: tuple[str, ...] = ()  # links that dangle, loop or leave the tree
    skipped: tuple[SkippedPath, ...] = ()
    audited: str = "."  # the folder that the caller named, when the root is that of a workspace above it
    # Work that its projects share. Not an argument, so a tree made from this one by `replace` starts with none.
    memo: dict[Any, Any] = field(default_factory=dict, init=False, compare=False, repr=False)

    def remembered(self, key: Hashable, work: Callable[[], _Result]) -> _Result:
        """The result of `work`, which is done only for the first caller with this key."""
        if key not in self.memo:
            self.memo[key] = work()
        result: _Result = self.memo[key]
        return result


@dataclass(frozen=True, slots=True)
class Project:
    """The manifests of one ecosystem in one folder, and the files that they answer for."""

    tree: Tree
    path: str  # its folder in the tree; "." for the root
    ecosystem: str
    manifests: tuple[str, ...]  # empty for code that has none, which is read and not run
    files: tuple[str, ...]  # without those of nested projects of the same ecosystem
    settings: Settings
    shipped: bool = True  # False beneath tests, docs or examples, where nothing is an error
    has_only_helpers: bool = False  # the tree has no product outside folders such as dev/, so their code may be it
    chosen: bool = False  # the user named the manifest, so it is the claim for run time whatever it is called
    script: str | None = None  # the file, when the project is one script that carries its own manifest
    neighbours: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # every project's manifests, by folder
    importers: "tuple[Project, ...]" = ()  # of shared code with no manifest: the projects that declare for it
    unread: tuple[Finding, ...] = ()  # about code that no reader got; the first project has those of the whole tree
    doubt: str = ""  # why any of its packages may be in use although nothing shows it


@dataclass(frozen=True, slots=True)
class RuntimeFacts:
    """What an environment or a run adds to the files. Empty for a plain check."""

    installed: tuple[Package, ...] = ()
    imports: tuple[tuple[str, Location], ...] = ()  # modules that the project's own code asked for at run time
    entry_files: tuple[str, ...] = ()  # shipped, wherever they lie
    built_claims: tuple[Claim, ...] | None = None  # from built metadata, where the manifest alone could not tell
    language_version: str | None = None
    all_guards: bool = False  # find every third-party import's guard, and not only where it can change a verdict
    every_site: bool = True  # False keeps one import of each standard or local module, which is all a verdict needs
    parallel_map: ParallelMap = field(default=map, compare=False)


@dataclass(frozen=True, slots=True)
class Analysis:
    project: Project
    claims: tuple[Claim, ...]
    imports: tuple[Import, ...]
    mentions: tuple[Mention, ...]
    packages: Mapping[str, Package]  # what is known of the claimed and imported packages and all that they bring in
    findings: tuple[Finding, ...] = ()  # what could not be read
    ignores: tuple[Ignore, ...] = ()  # inline comments
    remarks: Mapping[str, str] = field(default_factory=dict)  # by package: why it can never load, such as a local twin
    hints: Mapping[str, str] = field(default_factory=dict)  # by package: how to declare it, where a name is not enough
    undeclarable: Mapping[str, str] = field(default_factory=dict)  # by missing name: why no package is the fix
    doubts: Mapping[str, str] = field(default_factory=dict)  # by package: why removing it could break something
    unproven: Mapping[str, str] = field(default_factory=dict)  # by package: why as a phantom it is only a warning
    shipped_files: tuple[str, ...] = ()  # its shipped source, where the search for an entry point needs that
    claims_complete: bool = True  # False when a manifest computes part of its list
    deploys_development: Location | None = None  # where an application's image installs its dev dependencies too
    flat: bool = True  # one version of each package, so declaring a used package's requirement pins it
    language_version: str | None = None  # as the project asks for it
    oldest_version: tuple[int, ...] = ()  # the oldest that it supports, where `language_version` does not show that
    implied: tuple[Implied, ...] = ()
    framework_api: Mapping[str, str] = field(default_factory=dict)  # by package: the declared one whose API it is
    hidden: Mapping[str, str] = field(default_factory=dict)  # by installed package: why shipped code cannot import it
    failure: InputError | None = None  # why nothing of a shipped project could be read
