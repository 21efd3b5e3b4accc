"""Asks a lock's own tool which of its releases an install would take."""

import hashlib
import platform
import re
from collections.abc import Iterator
from dataclasses import replace

from packaging.markers import Marker
from packaging.utils import canonicalize_name

from depgap.static import paths
from depgap.static.python.declared import Declarations
from depgap.static.python.manifests.locked_releases import LockedRelease
from depgap.tracer.cache import DAY
from depgap.tracer.ecosystems.job import Job, Plan
from depgap.tracer.ecosystems.python import build, lock_tools
from depgap.tracer.ecosystems.python.interpreter import minor, release_of
from depgap.tracer.ecosystems.python.lock_commands import listing_command
from depgap.tracer.ecosystems.python.lock_tools import LockTool
from depgap.tracer.ecosystems.python.project_settings import ExtrasAndGroups, toml_at
from depgap.tracer.ecosystems.python.venv import new_venv, uv_version
from depgap.tracer.trace import untrusted

_KIND, _FILE = "lock-listings", "listing"
_MAX_AGE_SECONDS = 30 * DAY
_SETTINGS = ("pyproject.toml", "uv.toml", "poetry.toml", "pdm.toml", "Pipfile")
_STEP_OF_A_DRY_RUN = {
    "poetry": re.compile(r"(?m)^ +\S Installing (\S+) \(([^\s)]+).*\)$"),
    "pdm": re.compile(r"(?m)^ +- (\S+) (\S+)"),
}
_PIN = re.compile(r"([\w.-]+)(?:\[.*\])?==([^\s;]+)\s*(?:;(.*))?")
_FOLDER = re.compile(r"(-e )?(\.|file:)")


class Lister:
    def __init__(self, job: Job, declared: Declarations, version: str, chosen: ExtrasAndGroups) -> None:
        self._job, self._declared, self._version, self._chosen = job, declared, version, chosen
        self.tool: LockTool | None = None  # None until it is needed

    def provide_tool(self) -> Plan[LockTool]:
        if self.tool is None:
            self.tool = yield from lock_tools.provide(self._job, self._declared.tool, self._version)
        return self.tool

    def releases(self, locked: list[LockedRelease]) -> Plan[list[LockedRelease] | None]:
        """None when the lock is out of date or the answer is not understood. A folder of the tree has no name."""
        output = (yield from self._output()) if locked else None
        if output is None:
            return None
        known = {(one.name, one.version): one for one in reversed(locked)}
        # The same release from two indexes, as for two platforms: only the tool knows which.
        known |= {
            key: replace(one, index=None) for one in locked if known[key := (one.name, one.version)].index != one.index
        }
        try:
            listed = [known.get(pin) or LockedRelease(*pin, None) for pin in dict.fromkeys(self._pins(output))]
        except (ValueError, KeyError):  # a marker that only the tool understands
            return None
        plain = (claim for claim in self._declared.claims if not claim.marker and not claim.source)
        is_whole = {claim.name for claim in plain if claim.scope == "runtime"} <= {one.name for one in listed}
        return listed if is_whole else None

    def _output(self) -> Plan[str | None]:
        """An answer is kept only if the tool saw nothing but the files of its key. A project may bring plug-ins."""
        job, files = self._job, self._own_files()
        inputs = (self._declared.tool, uv_version(), release_of(job, self._version), self._chosen, files)
        key = hashlib.sha256(repr((*inputs, job.project.path, job.project.script)).encode()).hexdigest()
        if files and (kept := job.resources.kept(_KIND, key, _MAX_AGE_SECONDS)):
            return (kept / _FILE).read_text(encoding="utf-8")
        tool = yield from self.provide_tool()
        if not files or tool.stand_in:
            return (yield from self._ask(job, tool))
        alone = replace(job, copy=job.resources.scratch("lock"), history=(), system_packages=())
        (alone.copy / job.project.path).mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            (alone.copy / path).write_bytes(content)
        output = yield from self._ask(alone, tool)
        if output is None:
            return (yield from self._ask(job, tool))
        folder = job.resources.scratch("listing")
        (folder / _FILE).write_text(output, encoding="utf-8")
        job.resources.keep(_KIND, key, f"the packages of a {paths.name_of(self._declared.lock_file or '')}", folder)
        return output

    def _own_files(self) -> dict[str, bytes]:
        """The manifest, the lock and the tool's settings. Empty when the tool needs more of the tree than these."""
        project, lock = self._job.project, self._declared.lock_file or ""
        has_members = toml_at(project.tree, project.path).get("tool", "uv", "workspace")
        has_folders = any(claim.source and "://" not in claim.source for claim in self._declared.claims)
        if has_members or has_folders or paths.parent(lock) != project.path:
            return {}
        wanted = (lock, *filter(None, [project.script]), *(paths.join(project.path, name) for name in _SETTINGS))
        return {path: content for path in wanted if (content := untrusted.content(self._job.copy, path))}

    def _ask(self, job: Job, tool: LockTool) -> Plan[str | None]:
        argv = listing_command(job.project, self._declared.tool, tool, self._chosen)
        done = yield from build.run_offline(job, new_venv(job, self._version), argv, tool.mounts)
        return done.whole_output() if done.result.succeeded else None

    def _pins(self, output: str) -> Iterator[tuple[str, str]]:
        if step := _STEP_OF_A_DRY_RUN.get(self._declared.tool):
            yield from ((canonicalize_name(name.partition("[")[0]), version) for name, version in step.findall(output))
            return
        room = self._marker_values()
        for line in output.splitlines():
            if pin := _PIN.fullmatch(line.strip()):
                if not pin[3] or Marker(pin[3]).evaluate(room):
                    yield canonicalize_name(pin[1]), pin[2]
            elif _FOLDER.match(line):
                yield "", ""
            elif source := re.match(r"([\w.-]+)(?:\[.*\])? ?@ |(?:-e )?[\w+]+://", line):
                yield canonicalize_name(source[1] or "unnamed"), ""

    def _marker_values(self) -> dict[str, str]:
        release = release_of(self._job, self._version)
        return {
            "python_version": minor(release),
            "python_full_version": release,
            "implementation_version": release,
            "implementation_name": "cpython",
            "platform_python_implementation": "CPython",
            "platform_machine": platform.machine(),
        }
