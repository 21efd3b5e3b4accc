"""Holds what `npm pack` takes against what the package's own code loads, and starts the package from that."""

import json
import re
from collections.abc import Iterator, Sequence, Set
from itertools import islice

from depgap.static import paths
from depgap.static.formats.untyped import as_dict
from depgap.static.model.findings import Finding
from depgap.static.model.records import Location
from depgap.static.node.layout import Layout
from depgap.static.node.manifest import strings_in
from depgap.static.node.scanner.sites import Site
from depgap.static.node.sources import SCRIPTS, scan_file
from depgap.static.workflows import any_workflow_matches
from depgap.tracer.ecosystems.job import COPY, Job, Plan
from depgap.tracer.ecosystems.node.install_plan import NodeInstallPlan
from depgap.tracer.ecosystems.node.variation import can_vary
from depgap.tracer.ecosystems.packaged import data_used, not_packaged
from depgap.tracer.rooms.step import SYSTEM_PATH, TOOLCHAIN, Mount
from depgap.tracer.trace import untrusted
from depgap.tracer.trace.hook_log import Ask
from depgap.tracer.trace.launch import Launch

_PACKAGE = "the package that `npm pack` makes"
_IN_PACKAGE = re.compile(r"__dirname|import\.meta\.(?:url|dirname)|\b[A-Z_]*(?:DIR|ROOT)\b *,")
_ENDINGS = ("", ".js", ".json", ".cjs", ".mjs", ".node", "/index.js", "/index.json")
_PUBLISHES = r"\b(?:p?npm|yarn(?: npm)?|changeset|lerna) publish\b|semantic-release|npm-publish"
_LIST = "/opt/depgap/pack"
_UNPACKED = "/opt/depgap/package"
_START_SECONDS, _TIMED_OUT = "10", 124
_MOST_FILES = 20_000


def is_publishable(layout: Layout) -> bool:
    """`npm init` gives every application a name and a version, so something else has to show it."""
    manifest, tree = layout.manifest, layout.project.tree
    if not manifest.is_published or "vscode" in as_dict(manifest.data.get("engines")):
        return False
    if {"files", "publishConfig", "bin"} & manifest.data.keys():
        return True
    if not layout.is_installed_by_others:
        return False
    if {"exports", "types"} & manifest.data.keys() or paths.holds(
        tree.files, paths.join(manifest.folder, ".npmignore")
    ):
        return True
    return layout.only_exports or any_workflow_matches(tree, _PUBLISHES)


def users_lack_lock(plan: NodeInstallPlan) -> bool:
    """A shrinkwrap is published with the package."""
    lock, manifest = plan.layout.lock, plan.layout.manifest
    if not lock or "shrinkwrap" in lock.path or all(claim.scope != "runtime" for claim in manifest.claims):
        return False
    return is_publishable(plan.layout) and can_vary(plan)


def packaging_faults(job: Job, plan: NodeInstallPlan, launch: Launch | None) -> Plan[list[Finding]]:
    """Comes last, since it takes the scripts out of the copy's manifest: npm 10 runs `prepare` whatever it is told."""
    manifest = plan.layout.manifest
    if (
        not is_publishable(plan.layout)
        or job.project.chosen
        or "directory" in as_dict(manifest.data.get("publishConfig"))
    ):
        return []
    untrusted.write(job.copy, manifest.path, json.dumps(manifest.data | {"scripts": {}}).encode())
    folder = job.resources.scratch("pack")
    done = yield from job.step(
        "pack",
        ("sh", "-c", f"npm pack --dry-run --json --ignore-scripts --offline --cache /tmp/npm > {_LIST}/list"),
        "loopback",
        cwd=job.cwd,
        mounts=(job.copy_mount, Mount(folder, _LIST, writable=True)),
        environment={"PATH": f"{TOOLCHAIN}/bin:{SYSTEM_PATH}", "npm_config_update_notifier": "false"},
        toolchain=plan.toolchain,
    )
    listed = re.findall(r'"path": "([^"\\]+)"', (untrusted.content(folder, "list") or b"").decode(errors="replace"))
    if not done.result.succeeded or not listed:
        return []
    tarball = _Tarball(job, plan.layout, listed)
    found: dict[str, Finding] = {}
    for path, finding in tarball.lacking(launch.hook.asks if launch else ()):
        found.setdefault(path, finding)
    if not found and launch and launch.syscalls:
        return (yield from tarball.start(plan, launch.syscalls.read))
    return list(found.values())


class _Tarball:
    """Paths are relative to the audited folder. The copy is read, since it has what the build made."""

    def __init__(self, job: Job, layout: Layout, listed: Sequence[str]) -> None:
        self._job, self._manifest = job, layout.manifest
        self._packed = {paths.join(job.project.path, path) for path in listed}

    def lacking(self, asks: Sequence[Ask]) -> Iterator[tuple[str, Finding]]:
        reached: dict[str, None] = {}
        pending = list(self._entries())
        # What the run asked for by a computed name.
        loaded = [(ask.asker.removeprefix(f"{COPY}/"), ask) for ask in asks if ask.module.startswith((".", COPY))]
        left_out = list(self._left_out())
        for file, at, how in pending:  # the list grows
            if file in reached or not paths.is_within(file, self._job.project.path) or "node_modules/" in file:
                continue
            reached[file] = None
            if file not in self._packed:
                yield self._lacks(file, how, at)
            elif (file.endswith(SCRIPTS) and ".d." not in file) or "." not in paths.name_of(file):
                code = untrusted.content(self._job.copy, file) or b""
                sites = scan_file(file, code).sites
                for site in (site for site in sites if site.specifier.startswith(".")):
                    target = self._file_at(paths.parent(file), site.specifier)
                    if target and (target in self._packed or _is_plain(file, code, site)):
                        pending.append((target, Location(file, site.line), "which it imports"))
                written = {site.line for site in sites if site.form == "import"}
                for ask in (ask for asker, ask in loaded if asker == file and ask.line not in written):
                    if ask.module.startswith("."):  # an absolute path may be the user's, such as a settings file
                        pending.append((ask.file.removeprefix(f"{COPY}/"), Location(file, ask.line), "which it loads"))
                for path, place in data_used(file, code.decode(errors="replace"), _IN_PACKAGE, left_out, self._packed):
                    yield self._lacks(path, "which its code reads", place)

    def start(self, plan: NodeInstallPlan, read: Set[str]) -> Plan[list[Finding]]:
        """Starts it from the packed files alone, if the run read any other: a path may be computed at run time.

        The working folder stays the project, so a file that a user would supply is still there.
        """
        job = self._job
        used = [file for file in self._left_out() if f"{COPY}/{file}" in read]
        started = next(((file, at) for file, at, _ in self._entries() if f"{COPY}/{file}" in read), None)
        if not used or not started:
            return []
        folder = job.resources.scratch("package")
        for file in self._packed:
            if paths.is_within(file, job.project.path) and (content := untrusted.content(job.copy, file)) is not None:
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                (folder / file).write_bytes(content)
        for above in paths.upwards(job.project.path):
            if not (folder / above / "node_modules").exists():
                (folder / above).mkdir(parents=True, exist_ok=True)
                (folder / above / "node_modules").symlink_to(paths.join(COPY, above, "node_modules"))
        done = yield from job.step(
            "pack",
            ("timeout", _START_SECONDS, "node", f"{_UNPACKED}/{started[0]}"),
            "loopback",
            cwd=job.cwd,
            mounts=(job.copy_mount, Mount(folder, _UNPACKED)),
            toolchain=plan.toolchain,
        )
        failed = done.result.output if done.result.status not in (0, _TIMED_OUT) else ""
        named = set(re.findall(rf"'{_UNPACKED}/([^']+)'", failed))
        absent = (file for file in used if not named.isdisjoint((file, *paths.ancestors(file))))
        return [self._lacks(file, "and fails without it", started[1])[1] for file in islice(absent, 1)]

    def _entries(self) -> Iterator[tuple[str, Location, str]]:
        """pnpm and Yarn put the fields of `publishConfig` in place of these."""
        manifest = self._manifest
        for key in ("main", "exports", "bin", "module", "types"):
            value = (manifest.data | as_dict(manifest.data.get("publishConfig"))).get(key)
            for path in _for_users(value) if key == "exports" else strings_in(value):
                if file := self._file_at(self._job.project.path, path):
                    yield file, manifest.locate(key), f"which `{key}` names"
        if not {"main", "exports", "bin"} & manifest.data.keys() and (
            file := self._file_at(self._job.project.path, "index")
        ):
            yield file, Location(manifest.path), "which is its main file"

    def _file_at(self, folder: str, path: str) -> str | None:
        candidates = (paths.join(folder, path + ending) for ending in _ENDINGS)
        return next(
            (
                file
                for file in candidates
                if not file.startswith(("..", "/")) and untrusted.is_file(self._job.copy, file)
            ),
            None,
        )

    def _left_out(self) -> Iterator[str]:
        """Of the project's own files, since a run may have written others."""
        files = self._job.project.files[:_MOST_FILES]
        return (
            file for file in files if file not in self._packed and not file.endswith(("package.json", ".ts", ".tsx"))
        )

    def _lacks(self, path: str, how: str, at: Location) -> tuple[str, Finding]:
        name, manifest = paths.relative(path, self._job.project.path), self._manifest
        place = at if paths.holds(self._job.project.files, at.path) else Location(manifest.path)
        hint = f"add {name} to `files` in {manifest.path}"
        if "files" not in manifest.data:
            hint = f"list what is published under `files` in {manifest.path}, since an ignore file leaves out {name}"
        return path, not_packaged(f"{name}, {how}", _PACKAGE, place, hint)


def _is_plain(file: str, code: bytes, site: Site) -> bool:
    """The scanner looks for comments and guards only around the name of a package, so the path becomes one."""
    renamed = re.sub(rb"""(?<=['"`])%s(?=['"`])""" % re.escape(site.specifier).encode(), b"left-out", code)
    same = (one for one in scan_file(file, renamed).sites if one.specifier == "left-out" and one.line == site.line)
    return any(one.guard == "none" and not one.development for one in same)


def _for_users(exports: object, depth: int = 6) -> Iterator[str]:
    """A condition of the project's own, such as `source`, is for its developers."""
    if isinstance(exports, str):
        yield exports
    for key, value in as_dict(exports).items() if depth else ():
        if key.startswith(".") or key in ("import", "require", "default", "node", "browser", "types"):
            yield from _for_users(value, depth - 1)
