"""What `fix` asks of an ecosystem. The module that its descriptor names holds one as `EDITOR`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module

from depgap.static.formats.document import Documents
from depgap.static.model.changes import Add, AddExtra, CannotEdit, PackageChange
from depgap.static.model.project import Analysis, Project
from depgap.static.model.records import Package
from depgap.static.model.registry import descriptor_of


def _at_known_version(change: Add, analysis: Analysis, packages: Mapping[str, Package]) -> Add:
    """Enough where there is one version of each package, so that the resolver keeps a family together."""
    return replace(change, version=packages[change.name].version if change.name in packages else None)


@dataclass(frozen=True, slots=True)
class Editor:
    edit: Callable[[Analysis, Documents, PackageChange], None]
    # What would supply a missing package, given the modules that are asked of it. The likeliest comes first, the
    # plain addition is among them, and every other name is well known.
    choices: Callable[[str, Sequence[str], Analysis], Iterable[Add | AddExtra]] = lambda name, *_: [Add(name)]
    # Whether dependencies had reason to import the package without declaring it, so that it is always added for them.
    is_assumed: Callable[[str], bool] = lambda name: False
    # Whether any other package is surely what a dependency lacks, given the module that it could not import.
    is_sure_provider: Callable[[str, str], bool] = lambda name, module: False
    runtimes: Callable[[Analysis], Iterable[str]] = lambda analysis: ()  # versions that it may name, the oldest first
    runtime_file: str = ""  # where it would name one
    # More days to go back to. On the last, the usual packages first came ready-built for the oldest version.
    early_days: tuple[str, ...] = ()
    has_undated: bool = False  # whether an install at a date can leave single packages out of it
    unusable_until: Callable[[str], str] = lambda name: ""  # the last day whose release the installer cannot read
    is_library: Callable[[str], bool] = lambda name: False  # nobody declares it for the commands that it has
    is_slow_to_build: Callable[[str], bool] = lambda name: False
    system_libraries: Callable[[str], Sequence[str]] = lambda name: ()  # Debian packages that it needs together
    obsolete_source: Callable[[str], str] = lambda error: ""  # says so, if the error shows a language that is gone
    # An addition as it is first tried, given the packages that are locked or installed.
    to_verify: Callable[[Add, Analysis, Mapping[str, Package]], Add] = _at_known_version
    # An addition as it is written for good, once its `version` is the one that worked.
    for_good: Callable[[Add, Analysis], Add] = lambda change, analysis: change
    # Ranges for the build to resolve, in case the version from a table does not exist or does not work.
    ranges: Callable[[Add, Analysis], Iterable[str]] = lambda change, analysis: ()
    is_managed_from_outside: Callable[[Project], bool] = lambda project: False  # a parent may give it versions
    lock_names: str = ""  # a pattern for the names of lock files, also those that depgap cannot refresh
    # A refreshed lock file, from its path and its old and new text, without what its tool has only reworded.
    like_old_lock: Callable[[str, str, str], str] = lambda path, old, new: new
    other_locks: Callable[[Project], Iterable[str]] = lambda project: ()  # under another name or in another folder
    locked_versions: Callable[[str, str], Iterable[tuple[str, str]]] = lambda path, text: ()  # names and versions


def _refuse(analysis: Analysis, documents: Documents, change: PackageChange) -> None:
    raise CannotEdit(f"depgap does not edit {analysis.project.manifests[0]}")


def editor_of(project: Project) -> Editor:
    module = descriptor_of(project.ecosystem).editor
    if module is None:
        return Editor(_refuse)
    editor: Editor = import_module(module).EDITOR
    return editor
