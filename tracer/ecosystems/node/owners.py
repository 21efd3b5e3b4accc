"""Who owns a file in the room, and from that the runtime layer."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from depgap.static import paths
from depgap.static.model.project import Project
from depgap.static.model.records import Location, Package
from depgap.static.node.installed import installed_copies, package_from
from depgap.tracer.ecosystems.job import COPY
from depgap.tracer.trace.hook_log import HookLog
from depgap.tracer.trace.observation import PROJECT, Load
from depgap.tracer.trace.strace import Syscalls

_CODE = (".js", ".cjs", ".mjs", ".node", ".wasm", ".ts", ".so")
_NOT_ITS_CODE = ("node_modules", "test", "tests", "__tests__", "example", "examples", "benchmark", "benchmarks")
_METADATA = ("package.json", "license", "licence", "readme", "changelog", "notice", "tsconfig.json")


class NodeOwners:
    def __init__(self, project: Project, copy: Path, folders: Sequence[str]) -> None:
        self._project, self._copy, self._folders = project, copy, folders
        self._names: dict[str, str] = {}  # by the real folder of each copy
        self._nearest: dict[str, str] = {}  # the copy that the project's own import would find
        packages: dict[str, Package] = {}
        for name, folder, facts in installed_copies(copy, folders):
            if paths.is_within(project.path, folder):  # a workspace links each member to itself too
                continue
            self._names.setdefault(folder, name)
            if name not in packages:
                self._nearest[name], packages[name] = folder, package_from(name, facts, "installed")
        self.packages = tuple(packages[name] for name in sorted(packages))

    def has(self, name: str) -> bool:
        """Whether the project's own code can find it. A nested copy is out of its reach."""
        places = (self._copy / folder / "node_modules" / name for folder in self._folders)
        return name in self._nearest and any(map(os.path.lexists, places))

    def of(self, file: str) -> str | None:
        """A package's name, PROJECT, or None for what belongs to the room, such as npm's own packages."""
        folder = self._copy_of(file)
        if folder:
            return self._names[folder]
        return PROJECT if file.startswith(f"{COPY}/") and "/node_modules/" not in file else None

    def locate(self, file: str, line: int) -> Location | None:
        """Its place in the audited folder, for a file that the project has there."""
        path = file.removeprefix(f"{COPY}/")
        return Location(path, line) if path != file and paths.holds(self._project.files, path) else None

    def scripts(self) -> Iterator[tuple[str, str]]:
        """The installed packages' code, by path in the copy, each file with its package."""
        for folder, name in self._names.items():
            for above, below, files in os.walk(self._copy / folder):
                below[:] = (one for one in below if one not in _NOT_ITS_CODE)
                inside = paths.from_host(above, self._copy)
                yield from ((f"{inside}/{file}", name) for file in files if file.endswith((".js", ".cjs", ".mjs")))

    def runtime(self, hook: HookLog, syscalls: Syscalls) -> tuple[Load, ...]:
        touched = [(ask.file, "import", self.of(ask.asker)) for ask in hook.asks]
        touched += [(file, "import" if file.endswith(_CODE) else "data", None) for file in syscalls.read]
        touched += [(paths.join(COPY, self._project.path, file), "exec", None) for file in syscalls.executed]
        how: dict[str, set[str]] = {}
        askers: dict[str, set[str]] = {}
        used = set()
        for file, way, asker in touched:
            folder = self._copy_of(file)
            if not folder or _is_metadata(paths.name_of(file).lower()):
                continue
            name = self._names[folder]
            how.setdefault(name, set()).add(way)
            askers.setdefault(name, set()).update([asker] if asker and asker != name else [])
            if self._nearest[name] == folder:
                used.add(name)
        return tuple(Load(n, tuple(sorted(how[n])), tuple(sorted(askers[n])), n in used) for n in sorted(how))

    def _copy_of(self, file: str) -> str | None:
        if not file.startswith(f"{COPY}/"):
            return None
        path = file[len(COPY) + 1 :][:4096].strip("/") or "."
        return next((folder for folder in paths.ancestors(path) if folder in self._names), None)


def _is_metadata(name: str) -> bool:
    return name.startswith(_METADATA) and not name.endswith(_CODE)
