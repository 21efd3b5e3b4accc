"""What a patch does to lock files: the versions that it moves, and the files that it leaves out of date."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from depgap.static import paths
from depgap.static.errors import InputError
from depgap.static.formats.toml_file import TomlFile
from depgap.static.node.layout import layout_of
from depgap.static.node.locks import LOCK_FILES, parse_lock
from depgap.static.project import Project
from depgap.static.python.manifests.combine import declared
from depgap.static.python.manifests.requirement import normalise
from depgap.tracer.ecosystems.python import pipenv_lock
from depgap.tracer.ecosystems.seam import CannotLock

_PIN = re.compile(r"^([\w.-]+)(?:\[.*?\])? *===? *([^\s;\\]+)", re.MULTILINE)
_LOCK_NAMES = {
    "python": r"(uv|poetry|pdm|Pipfile|pixi|requirements.*)\.lock|pylock\..*toml|.*conda-lock\.ya?ml|conda-.*\.lock",
    "node": "|".join(map(re.escape, (*LOCK_FILES, "bun.lock", "bun.lockb", "deno.lock"))),
    "java": r"lockfile\.json|dependencies-lock\.json",
    "cpp": r"package-lock\.cmake",
}


@dataclass(frozen=True, slots=True)
class Moved:
    """A lock may hold several versions of a package. These are the ones that went and came."""

    lock: str
    name: str
    old: tuple[str, ...]
    new: tuple[str, ...]


def moved_versions(path: str, old: bytes, new: bytes) -> Iterator[Moved]:
    before, after = _versions(path, old), _versions(path, new)
    for name in sorted(before.keys() & after.keys()):
        went, came = before[name] - after[name], after[name] - before[name]
        if went and came:
            yield Moved(path, name, tuple(sorted(went)), tuple(sorted(came)))


def stale_locks(project: Project, refreshed: Collection[str]) -> tuple[str, ...]:
    """The project's other lock files, once its manifest has changed."""
    folders = {project.path, *map(paths.parent, refreshed)}
    found: set[str] = set()
    if project.ecosystem == "node":
        folders.add(layout_of(project).workspace.root.folder)
    elif project.ecosystem == "python":
        found.update(declared(project).resolved_files)
    if not project.script:
        names = re.compile(_LOCK_NAMES.get(project.ecosystem, ""))
        beside = (path for path in project.tree.files if paths.parent(path) in folders)
        found.update(path for path in beside if names.fullmatch(paths.name_of(path)))
    return tuple(sorted(found.difference(refreshed)))


def _versions(path: str, content: bytes) -> dict[str, set[str]]:
    text = content.decode("utf-8-sig", "replace")
    if paths.name_of(path) in LOCK_FILES:
        pins = parse_lock(path, text).copies
    else:
        try:
            pins = {(normalise(name), version) for name, version in _python_pins(path, text)}
        except (InputError, CannotLock):  # its own tool replaced a damaged file
            pins = set()
    versions = defaultdict(set)
    for name, version in pins:
        versions[name].add(version)
    return versions


def _python_pins(path: str, text: str) -> list[tuple[str, str]]:
    if path.endswith("Pipfile.lock"):
        categories = pipenv_lock.parse(text.encode())
        text = "".join(pipenv_lock.pins(entries) for name, entries in categories.items() if name != "_meta")
    elif not path.endswith(".txt"):
        toml = TomlFile(path, text)
        packages = (*toml.array("package"), *toml.array("packages"))
        return [(str(one.get("name")), str(one.get("version"))) for one in packages if isinstance(one, dict)]
    return _PIN.findall(text)
