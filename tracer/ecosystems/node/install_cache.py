"""Reuse of a locked pnpm, Yarn or Bun install between audits.

The package manager is first run without scripts on the manifests, the lock and its own settings alone, and checks each
download against the lock. What it leaves is kept under a key that holds all of those files. So a project can change
nothing that an audit with other inputs uses. Each audit works on a copy of its own.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable
from pathlib import Path

from depgap.static import paths
from depgap.static.formats.untyped import as_dict
from depgap.static.node.installed import installed_copies
from depgap.static.node.locks import Lock, parse_lock
from depgap.static.node.managers import PNPM_WORKSPACE
from depgap.static.node.manifest import is_from_registry
from depgap.static.node.scripts import INSTALL_SCRIPTS
from depgap.static.node.stale_lock import lock_findings
from depgap.static.text import decode
from depgap.tracer.cache import DAY
from depgap.tracer.ecosystems.job import Job, Plan
from depgap.tracer.ecosystems.node.install_plan import NodeInstallPlan
from depgap.tracer.ecosystems.node.registry import host_registry
from depgap.tracer.rooms.step import Mount, RoomError
from depgap.tracer.trace import untrusted

_SETTINGS = (".npmrc", PNPM_WORKSPACE, ".yarnrc", ".yarnrc.yml", "bunfig.toml")
# With these, a package manager runs the project's code or reads more of its files, even when scripts are off.
_RUNS_CODE = re.compile(rb"plugins|(?i:pnpmfile)|configDependencies|scanner|offline-mirror|node-?[oO]ptions")
_NOT_FROM_A_REGISTRY = re.compile(
    rb"(?<![\w-])(file|portal|exec|github|git|git\+\w+):[^\s]|codeload\.|#commit=|type: git|\.git#"
)
_MAX_AGE_SECONDS = 7 * DAY
_TREES, _STORES = "node-trees", "node-stores"


def restore(job: Job, plan: NodeInstallPlan, cache: Path, download: Callable[[Path], Plan[bool]]) -> Plan[bool]:
    """Whether the copy is now installed. If not, `cache` has the downloads where they could be had.

    `download` installs a folder without scripts, and fills `cache`.
    """
    if not (lock := plan.own_lock) or not (files := inputs(job.copy, plan)):
        return False
    key, resources = _key(plan, files), job.resources
    tree = resources.kept(_TREES, key, _MAX_AGE_SECONDS) if _may_be_whole(plan) else None
    store = None if tree else resources.kept(_STORES, key, _MAX_AGE_SECONDS)
    if not (tree or store):
        job.progress(f"downloading what {plan.manager}'s lock file names")
        folder = resources.scratch("locked")
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        if not (yield from download(folder)):
            return False
        if not _was_followed(lock, files[lock.path], untrusted.content(folder, lock.path)):
            return False
        label = f"{plan.manager} packages of {plan.root.name or plan.root.path}"
        if _may_be_whole(plan) and not _has_install_scripts(folder, plan):
            for path in files:
                (folder / path).unlink(missing_ok=True)
            tree = resources.keep(_TREES, key, label, folder)
        else:
            store = resources.keep(_STORES, key, label, cache)
    source = tree or store
    assert source
    mounts = (Mount(source, "/from"), Mount(job.copy if tree else cache, "/to", writable=True))
    copied = yield from job.step("fetch", ("cp", "-a", "--reflink=auto", "/from/.", "/to"), "loopback", mounts=mounts)
    if not copied.result.succeeded:
        raise RoomError(f"could not copy the packages out of the cache (log: {copied.log})", "check its free space")
    return bool(tree)


def inputs(copy: Path, plan: NodeInstallPlan) -> dict[str, bytes] | None:
    """The files that decide the install, by their paths. None when they alone do not."""
    lock, workspace, root = plan.own_lock, plan.layout.workspace, plan.folder_of(plan.root)
    if plan.manager == "npm" or not lock or not plan.has_claims:
        return None
    specs = (claim.spec for manifest in plan.manifests for claim in manifest.claims)
    if not all(is_from_registry(spec) or spec.startswith(("workspace:", "catalog:")) for spec in specs):
        return None
    if any(finding for manifest in plan.manifests for finding in lock_findings(lock, manifest, workspace)):
        return None
    beneath = paths.beneath(plan.layout.project.tree.files, root)
    settings = [paths.join(root, name) for name in _SETTINGS]
    named = (lock.path, *settings, *(path for path in beneath if path.endswith(".patch")))
    files = {path: content for path in named if (content := untrusted.content(copy, path)) is not None}
    runs_code = any(_RUNS_CODE.search(files.get(path, b"")) for path in settings)
    if runs_code or any("pnpmfile" in path for path in beneath) or "configDependencies" in plan.root.text:
        return None
    if lock.path not in files or _NOT_FROM_A_REGISTRY.search(files[lock.path]):
        return None
    for manifest in (one for one in plan.manifests if one.text):
        dropped = ("scripts", "dependenciesMeta", "packageManager", "devEngines", "engines")
        data = {key: value for key, value in manifest.data.items() if key not in dropped}
        files[paths.join(plan.folder_of(manifest), "package.json")] = json.dumps(data, indent=2).encode() + b"\n"
    return files


def _was_followed(lock: Lock, before: bytes, after: bytes | None) -> bool:
    """A lock that gains a version did not decide them all, and the next audit must resolve afresh."""
    if after == before:
        return True
    rewritten = parse_lock(lock.path, decode(after or b""))
    return bool(rewritten.copies) and rewritten.copies <= lock.copies


def _key(plan: NodeInstallPlan, files: dict[str, bytes]) -> str:
    digests = {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
    tools = (plan.install_command(), plan.manager_release, plan.toolchain, os.uname().machine)
    registry = host_registry()
    trust = hashlib.sha256(registry.certificates.encode()).hexdigest()
    return json.dumps([plan.manager, tools, plan.cwd, registry.public, trust, digests], sort_keys=True)


def _may_be_whole(plan: NodeInstallPlan) -> bool:
    """Whether the package manager has nothing more to do in the copy: no script, no pruning, no member's command."""
    has_commands = any(member.commands for member in plan.layout.workspace.members)
    is_native = any(file.endswith("binding.gyp") for file in plan.layout.project.tree.files)
    return not (plan.with_dev or has_commands or is_native)


def _has_install_scripts(folder: Path, plan: NodeInstallPlan) -> bool:
    for _, place, facts in installed_copies(folder, [plan.folder_of(manifest) for manifest in plan.manifests]):
        if as_dict(facts.get("scripts")).keys() & INSTALL_SCRIPTS or (folder / place / "binding.gyp").exists():
            return True
    return False
