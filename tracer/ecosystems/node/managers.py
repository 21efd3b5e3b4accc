"""Which release of npm, pnpm, Yarn or Bun a project gets. Each comes from the caller's npm registry."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from depgap.static import paths
from depgap.static.formats.untyped import as_dict
from depgap.static.node.managers import MANAGERS, PNPM_WORKSPACE, Manager
from depgap.static.node.versions import satisfies, tidy_range
from depgap.static.version_numbers import numbers
from depgap.tracer.cache import DAY
from depgap.tracer.ecosystems.job import Job, Logged, Plan
from depgap.tracer.ecosystems.node import install_errors
from depgap.tracer.ecosystems.node.fetch import fetch_tool
from depgap.tracer.ecosystems.node.install_plan import NodeInstallPlan
from depgap.tracer.ecosystems.node.registry import host_registry
from depgap.tracer.ecosystems.stand_ins import StandIn
from depgap.tracer.rooms.step import Mount
from depgap.tracer.trace import untrusted

_SEEN_AT = "/opt/depgap/manager"

_PNPM_FOR_LOCK = {"5": "7", "6": "8"}
_PNPM_10_SETTINGS = re.compile(r"onlyBuiltDependencies|allowBuilds|(?m:^(?!packages|catalog)\w+:)")
_YARN_FOR_LOCK = {"1": "1", "berry 4": "2", "berry 5": "3", "berry 6": "3"}
_MAX_AGE_SECONDS = 7 * DAY


@dataclass(frozen=True, slots=True)
class ManagerRelease:
    version: str
    mount: Mount
    stand_in: StandIn | None


def has_own_npm(job: Job, plan: NodeInstallPlan) -> bool:
    """Whether the npm that comes with the room's Node is one that the project accepts."""
    if plan.is_varied or not (asked := plan.asked("npm")):
        return True
    return bool(satisfies(_version_in(job.resources.toolchain(plan.toolchain) / "lib", "npm"), asked.range))


def provide(job: Job, plan: NodeInstallPlan, manager: Manager) -> Plan[ManagerRelease | Logged]:
    """Fetches the first wanted release that exists. Returns the failed step when none can be fetched."""
    for spec in dict.fromkeys(wanted_releases(plan, manager)):
        package = _package_of(manager, spec)
        folder = yield from _fetched(job, plan, package, spec)
        if isinstance(folder, Path):
            version, asked = _version_in(folder, package), plan.asked(manager)
            stand_in = None
            if asked and not satisfies(version, asked.range):
                stand_in = StandIn(f"{manager} {version}", f"{manager} {asked.range}", asked.location)
            return ManagerRelease(version, Mount(folder, f"{_SEEN_AT}/{manager}"), stand_in)
        failure = folder
        if not install_errors.without_version(failure.result):
            break
    return failure


def admit_stand_ins(job: Job, plan: NodeInstallPlan) -> None:
    """A package manager refuses to work where the copy's manifests demand another release of it or of Node."""
    for manifest in plan.manifests:
        data = {key: value for key, value in manifest.data.items() if key != "devEngines"}
        if "engines" in data:
            data["engines"] = {
                key: value for key, value in as_dict(data["engines"]).items() if key not in ("node", *MANAGERS)
            }
        if "packageManager" in data and plan.manager_release:  # task runners such as Turborepo need the field
            data["packageManager"] = f"{plan.manager}@{plan.manager_release}"
        if data != manifest.data:
            path = paths.join(plan.folder_of(manifest), "package.json")
            untrusted.write(job.copy, path, json.dumps(data, indent=2).encode())


def wanted_releases(plan: NodeInstallPlan, manager: Manager) -> Iterator[str]:
    """Ranges, from what the project asks for to whatever the registry has."""
    usual, asked = _usual_release(plan, manager), plan.asked(manager)
    if asked and not satisfies(usual + ".999" * (2 - usual.count(".")), asked.range):
        major, minor, _ = numbers(asked.range)
        yield from (tidy_range(asked.range), f"{major}.{minor}", str(major))
        if major > numbers(usual)[0] > 0:
            yield f"<{major}"
    yield usual
    yield "*"


def _usual_release(plan: NodeInstallPlan, manager: Manager) -> str:
    """One that reads the project's lock file and settings, and runs on its Node."""
    lock = plan.own_lock if manager == plan.manager else None
    lock_format = lock.format if lock else ""
    if manager == "pnpm":
        settings = plan.root_file(PNPM_WORKSPACE)
        if lock and lock.written_by:
            return lock.written_by
        if numbers(lock_format)[0] > 9:
            return "*"
        if lock_format[:1] in _PNPM_FOR_LOCK or (not lock and plan.node_major < 18):
            return _PNPM_FOR_LOCK.get(lock_format[:1], "8" if plan.node_major >= 16 else "7")
        lacks_members = settings and not re.search(r"(?m)^packages:", settings)
        is_newer = lacks_members or _PNPM_10_SETTINGS.search(settings) or "onlyBuiltDependencies" in plan.root.text
        return "10" if is_newer else "9"
    if manager == "yarn":
        links = any(claim.spec.startswith("workspace:") for manifest in plan.manifests for claim in manifest.claims)
        is_berry = lock_format or links or plan.root_file(".yarnrc.yml")
        return _YARN_FOR_LOCK.get(lock_format, ("4" if plan.node_major >= 18 else "3") if is_berry else "1")
    return "1.2" if lock_format == "binary" else "*"


def _package_of(manager: Manager, spec: str) -> str:
    if manager == "bun":  # the package `bun` would download the builds for every C library and processor
        return f"@oven/bun-linux-{'x64' if os.uname().machine == 'x86_64' else 'aarch64'}"
    is_classic = numbers(spec)[0] < 2 and spec != "*"
    return "@yarnpkg/cli-dist" if manager == "yarn" and not is_classic else manager


def _fetched(job: Job, plan: NodeInstallPlan, package: str, spec: str) -> Plan[Path | Logged]:
    """npm takes a release that runs on its own Node, so that is part of the key."""
    key = " ".join((f"{package}@{spec}", str(plan.node_major), os.uname().machine, *host_registry().hosts))
    if kept := job.resources.kept("managers", key, _MAX_AGE_SECONDS):
        return kept
    job.progress(f"fetching {package}@{spec}")
    tool = yield from fetch_tool(job, plan, f"{package}@{spec}", _SEEN_AT)
    if isinstance(tool, Logged):
        return tool
    _link_native_program(tool.source / "node_modules", package)
    return job.resources.keep("managers", key, f"{package}@{spec}", tool.source)


def _link_native_program(modules: Path, package: str) -> None:
    """What the install scripts of Bun and of pnpm 12 do, since the fetch step runs none."""
    if package.startswith("@oven/"):
        (modules / ".bin").mkdir(exist_ok=True)
        for command in ("bun", "bunx"):
            (modules / ".bin" / command).unlink(missing_ok=True)
            (modules / ".bin" / command).symlink_to(f"../{package}/bin/bun")
    for program in modules.glob("@pnpm/exe.linux-*/pnpm"):
        if not program.parent.name.endswith("musl"):
            program.replace(modules / "pnpm/pnpm")


def _version_in(folder: Path, package: str) -> str:
    facts = json.loads(untrusted.content(folder, f"node_modules/{package}/package.json") or "{}")
    return str(as_dict(facts).get("version", ""))
