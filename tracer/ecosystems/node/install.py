"""Installing the manifest: the fast path and then the install scripts, or else its own tool in the build step."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from depgap.static import paths
from depgap.static.formats.untyped import as_dict
from depgap.static.graph import reachable
from depgap.static.logins import without_login
from depgap.static.node.installed import installed_copies, package_from
from depgap.static.node.managers import PNPM_WORKSPACE, Manager
from depgap.static.node.manifest import Manifest
from depgap.static.node.scripts import OWN_INSTALL_SCRIPTS
from depgap.static.text import LOCK_LIMIT, text_or_nothing
from depgap.tracer.ecosystems.job import COPY, Job, Logged, Plan
from depgap.tracer.ecosystems.node import downloads, install_cache, install_errors, managers
from depgap.tracer.ecosystems.node.fetch import CACHE, CONFIG, NPM_ENVIRONMENT, fetch, ready_made, search_path
from depgap.tracer.ecosystems.node.install_plan import NodeInstallPlan
from depgap.tracer.ecosystems.node.registry import host_registry
from depgap.tracer.ecosystems.stand_ins import StandIn
from depgap.tracer.rooms.step import TOOLCHAIN, Mount
from depgap.tracer.trace import untrusted

COMPILERS = ("build-essential", "git", "pkgconf", "python3")

# They set up a developer's checkout, and the copy is none.
_SETS_UP_CHECKOUT = re.compile(r"\s*(npx )?(husky|simple-git-hooks|lefthook|only-allow|is-ci|git config)\b[^&;]*")
_WANTS_COMPILERS = re.compile(
    r"gyp ERR!|\b(git|make|g\+\+|cc|python3?)\b.{0,12}(not found|ENOENT)|spawn git|binary git"
)
_NPM_DOWNLOAD = re.compile(r"http fetch GET (?:(\S+) attempt \d+ failed|(?:[23]\d\d|404) (\S+))")
# pnpm's last retry, and Yarn's error in an install that succeeded.
_GAVE_UP = re.compile(
    r"(?m)GET (\S+) error .* 1 retries left|^error (\S+): .*(?:failed \"(?:5\d\d|429)|ECONN|ETIMEDOUT)"
)
# pnpm would download that Node from outside the registries, and no variable turns this off.
_OWN_NODE = re.compile(rb"(?m)^(use-node-version *=|useNodeVersion *:).*")
MANAGER_ENVIRONMENT = {
    "HUSKY": "0",
    "YARN_IGNORE_PATH": "1",
    "YARN_NODE_LINKER": "node-modules",  # under Plug'n'Play, packages stay in archives and no load can be attributed
    "YARN_ENABLE_IMMUTABLE_INSTALLS": "0",
    "YARN_ENABLE_INLINE_BUILDS": "1",
    "YARN_ENABLE_TELEMETRY": "0",
    # pnpm would fetch another pnpm or Node, and install again before each script. Since 11 its variables have its name.
    "npm_config_manage_package_manager_versions": "false",
    "pnpm_config_pm_on_fail": "ignore",
    "pnpm_config_runtime_on_fail": "ignore",
    "pnpm_config_verify_deps_before_run": "false",
    "pnpm_config_engine_strict": "false",
    "pnpm_config_update_notifier": "false",
}
_BUILD_ENVIRONMENT = {
    "CI": "true",
    "GIT_TERMINAL_PROMPT": "0",
    "HOME": f"{CACHE}/home",
    "XDG_CACHE_HOME": CACHE,
    "YARN_GLOBAL_FOLDER": f"{CACHE}/yarn",
    "BUN_INSTALL_CACHE_DIR": f"{CACHE}/bun",
    "npm_config_cache": f"{CACHE}/npm",
    "npm_config_nodedir": TOOLCHAIN,  # or node-gyp would download the headers
    "JOBS": "max",
    **{
        f"{tool}_config_{name}": value
        for tool in ("npm", "pnpm")
        for name, value in (
            ("store_dir", f"{CACHE}/pnpm"),
            ("fetch_retry_mintimeout", "1000"),
            ("fetch_retry_maxtimeout", "5000"),
        )
    },
}


@dataclass(frozen=True, slots=True)
class Installer:
    """The build steps of one audit. They share a cache of their own, and get no credentials."""

    job: Job
    plan: NodeInstallPlan
    cache: Path
    config: Path
    tools: tuple[Mount, ...] = ()
    stand_ins: tuple[StandIn, ...] = ()  # for the Node and the package managers that the project names
    failed_downloads: dict[str, str] = field(default_factory=dict)  # each package's complaint; its scripts are skipped
    compiled: dict[str, downloads.SourceBuild] = field(default_factory=dict)  # in place of a download that failed

    @property
    def folders(self) -> list[str]:
        """Where the project's imports find a node_modules."""
        own = self.job.project.path
        root = self.plan.folder_of(self.plan.root)
        return [folder for folder in (own, *paths.ancestors(own)) if paths.is_within(folder, root)]

    @property
    def search_path(self) -> str:
        folders = [*(paths.join(COPY, folder) for folder in self.folders), *(mount.target for mount in self.tools)]
        return search_path(folders)

    def take(self, argv: Sequence[str], compilers: bool = False, folder: str | None = None) -> Plan[Logged]:
        """The image with compilers takes a while to make, so a step goes without it unless it is known to be needed."""
        job, headers = self.job, [build.headers for build in self.compiled.values()]
        done = yield from job.step(
            "build",
            argv,
            "outbound",
            cwd=paths.join(COPY, folder) if folder else self.plan.cwd,
            mounts=(job.copy_mount, Mount(self.cache, CACHE, True), Mount(self.config, CONFIG), *self.tools),
            environment={
                **NPM_ENVIRONMENT,
                **MANAGER_ENVIRONMENT,
                **downloads.switches(job.request),
                **(downloads.skip_scripts(self.failed_downloads, self.config, CONFIG) if self.failed_downloads else {}),
                **_BUILD_ENVIRONMENT,
                "PATH": search_path(mount.target for mount in self.tools),
            },
            system_packages=tuple(sorted({*job.system_packages, *(COMPILERS if compilers else ()), *headers})),
            toolchain=self.plan.toolchain,
        )
        if not compilers and done.result.status and _WANTS_COMPILERS.search(done.result.output):
            return (yield from self.take(argv, True, folder))
        name = None if job.request.as_given else install_errors.failed_download(done.result, job.analysis.claims)
        if name and name not in self.failed_downloads:
            if name in downloads.SOURCE_BUILDS and name not in self.compiled:
                job.progress(f"compiling {name}, whose download failed")
                self.compiled[name] = downloads.SOURCE_BUILDS[name]
                if (again := (yield from self.take(argv, True, folder))).result.succeeded:
                    return again
                del self.compiled[name]
            self.failed_downloads[name] = install_errors.complaint_of(done.result)
            job.progress(f"going on without the install script of {name}, whose download failed")
            return (yield from self.take(argv, compilers, folder))
        return done


@dataclass(frozen=True, slots=True)
class NodeInstall:
    installer: Installer
    failure: Logged | None = None
    own_scripts_pending: bool = False


def own_install_scripts(manifest: Manifest) -> list[str]:
    scripts = manifest.scripts
    return [name for name in OWN_INSTALL_SCRIPTS if name in scripts and not _SETS_UP_CHECKOUT.fullmatch(scripts[name])]


def scripts_need_dev(plan: NodeInstallPlan) -> bool:
    """A project's own install scripts mostly run development tools."""
    if ready_made(plan) is None:  # its own tool will run every one of them
        return any(name in manifest.scripts for manifest in plan.manifests for name in OWN_INSTALL_SCRIPTS)
    return any(map(own_install_scripts, (plan.root, *plan.members)))


def new_installer(job: Job, plan: NodeInstallPlan) -> Installer:
    installer = Installer(job, plan, job.resources.scratch("cache"), job.resources.scratch("config"))
    installer = replace(installer, stand_ins=(plan.node_stand_in,) if plan.node_stand_in else ())
    registry = host_registry()
    registry.write(installer.config, CONFIG, with_credentials=False)
    (installer.cache / "home").mkdir()
    registry.write_home(installer.cache / "home", f"{CACHE}/home")
    for file in (paths.join(folder, name) for folder in installer.folders for name in (".npmrc", PNPM_WORKSPACE)):
        if _OWN_NODE.search(settings := untrusted.content(job.copy, file) or b""):
            untrusted.write(job.copy, file, _OWN_NODE.sub(b"", settings))
    if job.project.chosen or plan.is_rewritten:
        (target := job.copy / job.project.path / "package.json").unlink(missing_ok=True)
        target.write_text(plan.layout.manifest.text, encoding="utf-8")
    return installer


def with_managers(installer: Installer) -> Plan[Installer | Logged]:
    """The installer with the project's package manager mounted, or the failed step when that cannot be fetched."""
    job, plan = installer.job, installer.plan
    wanted: list[Manager] = [] if plan.manager == "npm" and managers.has_own_npm(job, plan) else [plan.manager]
    if plan.needs_bun and plan.manager != "bun":
        wanted.append("bun")
    for manager in wanted:
        release = yield from managers.provide(job, plan, manager)
        if isinstance(release, Logged):
            return release
        if manager == plan.manager:
            plan = replace(plan, manager_release=release.version)
        stand_ins = (*filter(None, [release.stand_in]), *installer.stand_ins)
        installer = replace(installer, tools=(*installer.tools, release.mount), stand_ins=stand_ins)
    if installer.stand_ins or plan.is_varied:
        managers.admit_stand_ins(job, plan)
    return replace(installer, plan=replace(plan, with_dev=plan.with_dev or not plan.can_omit_dev))


def install(job: Job, plan: NodeInstallPlan) -> Plan[NodeInstall]:
    installer = new_installer(job, plan)
    ready = yield from with_managers(installer)
    if isinstance(ready, Logged):
        return NodeInstall(installer, ready)
    installer, plan = ready, ready.plan
    if plan.manager == "npm" and not plan.has_claims:
        return NodeInstall(installer, own_scripts_pending=True)

    own_npm = installer.tools[: bool(plan.manager_release)]
    if (files := ready_made(plan)) is not None and (fetched := (yield from fetch(job, plan, files, own_npm))):
        failure = (yield from _run_install_scripts(installer)) if fetched.result.succeeded else fetched
        return NodeInstall(installer, failure, own_scripts_pending=True)
    if (yield from install_cache.restore(job, plan, installer.cache, partial(_download, installer))):
        return NodeInstall(installer)

    job.progress(f"installing with {plan.manager} {plan.manager_release}".rstrip() + " in the build step")
    uses_git = any("git" in (claim.source or "") for manifest in plan.members for claim in manifest.claims)
    done = yield from installer.take(plan.install_command(), compilers=uses_git)
    if done.result.succeeded and (url := _lost_download(installer, done)):
        output = f"Failed to download an optional package: {url}"
        done = replace(done, result=replace(done.result, status=1, output=output))
    return NodeInstall(installer, None if done.result.succeeded else done)


def _download(installer: Installer, folder: Path) -> Plan[bool]:
    """Installs another folder than the copy, and runs no script. Whether nothing was lost."""
    plan = installer.plan
    argv = plan.install_command()
    argv = ("env", "YARN_ENABLE_SCRIPTS=0", *argv) if plan.is_berry else (*argv, "--ignore-scripts")
    done = yield from replace(installer, job=replace(installer.job, copy=folder)).take(argv)
    return done.result.succeeded and not _lost_download(installer, done)


def prune(installer: Installer) -> Plan[Logged]:
    """Takes the development packages away."""
    plan = installer.plan
    if plan.can_prune:
        return (yield from installer.take(plan.prune_command()))
    folders = [plan.folder_of(manifest) for manifest in plan.manifests]
    copies = [
        package_from(name, facts, "installed") for name, _, facts in installed_copies(installer.job.copy, folders)
    ]
    requires: dict[str, set[str]] = {package.name: set() for package in copies}
    for package in copies:
        requires[package.name].update(need.name for need in package.requires or ())
    shipped = (claim.name for manifest in plan.manifests for claim in manifest.claims if claim.scope == "runtime")
    unneeded = requires.keys() - set(reachable(shipped, lambda name: requires.get(name, ())))
    places = (paths.join(COPY, folder, "node_modules", name) for folder in folders for name in sorted(unneeded))
    (installer.config / "unneeded").write_bytes(b"\0".join(map(os.fsencode, places)))
    return (yield from installer.take(("xargs", "-0", "--arg-file", f"{CONFIG}/unneeded", "rm", "-rf", "--")))


def _lost_download(installer: Installer, done: Logged) -> str | None:
    """Installers go on without an optional package that a failing registry withholds. Such a tree is not audited."""
    failing: dict[str, bool] = {}
    folder = "npm/_logs"  # npm says so only there
    logs = untrusted.names(installer.cache / folder, 100) if untrusted.is_plain(installer.cache, folder) else []
    for line in (line for name in logs for line in untrusted.lines(installer.cache, f"{folder}/{name}")):
        if found := _NPM_DOWNLOAD.search(line):
            failing[found[1] or found[2]] = bool(found[1])
    lost = [url for url, failed in failing.items() if failed] or _GAVE_UP.findall(done.whole_output())
    return without_login("".join(lost[0])) if lost else None


def _run_install_scripts(installer: Installer) -> Plan[Logged | None]:
    copy, root = installer.job.copy, installer.plan.folder_of(installer.plan.root)
    # No foreign code has run yet, so npm's record of the tree is its own.
    record = json.loads(text_or_nothing(copy, paths.join(root, "node_modules/.package-lock.json"), LOCK_LIMIT) or "{}")
    required: set[str] = set()
    optional: set[str] = set()
    for place, entry in as_dict(record.get("packages")).items():
        _, is_installed, name = place.rpartition("node_modules/")
        if is_installed and (entry.get("hasInstallScript") or (copy / root / place / "binding.gyp").is_file()):
            (optional if entry.get("optional") else required).add(name)
    for names in filter(None, (optional - required, required)):
        installer.job.progress(f"running the install scripts of {', '.join(sorted(names))}")
        done = yield from installer.take(("npm", "rebuild", "--", *sorted(names)))
        if names is required and not done.result.succeeded:  # an install goes on when an optional package fails
            return done
    return None


def prepare(done: NodeInstall) -> Plan[Logged | None]:
    """The project's own install scripts, and the builds of the members that it needs. The step that fails, if any."""
    installer = done.installer
    plan = installer.plan
    for manifest in {manifest.path: manifest for manifest in (plan.root, *plan.members)}.values():
        folder = plan.folder_of(manifest)
        scripts = own_install_scripts(manifest) if done.own_scripts_pending else []
        is_native = paths.holds(installer.job.project.tree.files, paths.join(folder, "binding.gyp"))
        commands: list[tuple[str, ...]] = [("npm", "run", "--ignore-scripts", name) for name in scripts]
        if is_native and done.own_scripts_pending and "install" not in scripts:
            commands.insert(0, ("npm", "exec", "--call", "node-gyp rebuild"))
        if manifest in plan.members[:-1] and "build" in manifest.scripts:
            commands.append((plan.manager, "run", "build"))
        for command in commands:
            installer.job.progress(f"running {' '.join(command)} in {folder}")
            step = yield from installer.take(command, is_native, folder)
            if not step.result.succeeded:
                return step
    return None
