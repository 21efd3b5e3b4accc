"""The fetch step: npm unpacks packages from the caller's own registry. It sees only what this module writes for it."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from depgap.static import paths
from depgap.static.formats.untyped import as_dict
from depgap.static.logins import url_secrets
from depgap.static.node.manifest import SECTIONS, Manifest, is_from_registry, strings_in
from depgap.static.node.specifiers import package_of
from depgap.static.text import LOCK_LIMIT, text_or_nothing
from depgap.tracer.cache import integrity
from depgap.tracer.ecosystems.job import PROBES, Job, Logged, Plan
from depgap.tracer.ecosystems.node.install_plan import NodeInstallPlan
from depgap.tracer.ecosystems.node.registry import host_registry, parse_npmrc
from depgap.tracer.ecosystems.node.toolchain import DEFAULT
from depgap.tracer.rooms.redactor import Redactor
from depgap.tracer.rooms.step import SYSTEM_PATH, TOOLCHAIN, Mount
from depgap.tracer.trace import untrusted

CONFIG = "/opt/depgap/npm"
CACHE = "/opt/depgap/cache"
NPM_ENVIRONMENT = {
    "NPM_CONFIG_USERCONFIG": f"{CONFIG}/npmrc",
    "npm_config_audit": "false",
    "npm_config_fund": "false",
    "npm_config_update_notifier": "false",
    "npm_config_engine_strict": "false",  # a stand-in for the project's Node would be refused
    "NO_COLOR": "1",
}

_TARGET = "/opt/depgap/target"
_QUICK_RETRIES = ("--fetch-retry-mintimeout=1000", "--fetch-retry-maxtimeout=5000")
_STEP_ASIDE = "DEPGAP_STEP_ASIDE"
_TREE_KEY = ".depgap-tree"  # written by fetch.sh
_CACHE_ERROR = re.compile(r"_cacache|code (EINTEGRITY|EBADSIZE|ENOENT|Z_\w+|TAR_\w+|FETCH_ERROR)")
_OLDEST_GUARDED = 16  # an older Node has an npm before 8, for which fetch_guard.cjs would step aside
_KEPT_FIELDS = (*SECTIONS, "name", "version", "bin", "peerDependenciesMeta", "overrides", "bundleDependencies")
_PASSED_SETTINGS = ("legacy-peer-deps", "strict-peer-deps", "force")
_IDLE_SETTINGS = re.compile(
    r"save(-.*)?|audit(-level)?|fund|progress|loglevel|engine-strict|update-notifier|message|sign-git-tag|access"
    r"|git-tag-version|tag-version-prefix|lockfile-version|package-lock|provenance|shamefully-hoist|auto-install-peers"
)
_RECORDS = ("package-lock.json", "npm-shrinkwrap.json", "node_modules/.package-lock.json")
_PLACE_IN_LOCK = re.compile(r"(?:[\w@][\w@.+-]*(?:/|$))*")


def search_path(folders: Iterable[str]) -> str:
    return ":".join([*(f"{folder}/node_modules/.bin" for folder in folders), f"{TOOLCHAIN}/bin", SYSTEM_PATH])


def ready_made(plan: NodeInstallPlan) -> dict[str, Any] | None:
    """The files for the fast path, by their path from the workspace's root. None when the build step must install."""
    if plan.manager != "npm" or plan.node_major < _OLDEST_GUARDED:
        return None
    settings = parse_npmrc(plan.root_file(".npmrc"))
    if any(key not in _PASSED_SETTINGS and not _IDLE_SETTINGS.fullmatch(key) for key in settings):
        return None
    members = {paths.relative(member.folder, plan.root.folder): member for member in plan.layout.workspace.members}
    manifests = {".": plan.root, **members}
    if not all(map(_is_all_from_registry, manifests.values())) or not all(map(_PLACE_IN_LOCK.fullmatch, members)):
        return None
    files: dict[str, Any] = {
        paths.join(folder, "package.json"): {key: manifest.data[key] for key in _KEPT_FIELDS if key in manifest.data}
        for folder, manifest in manifests.items()
    }
    if members:
        files["package.json"]["workspaces"] = list(members)
    if (lock := plan.layout.lock) and lock.manager == "npm" and settings.get("package-lock") != "false":
        text = "" if lock.fault else text_or_nothing(plan.layout.project.tree.root, lock.path, LOCK_LIMIT)
        if not text or (plain := _without_addresses(json.loads(text), set(members))) is None:
            return None
        files[paths.name_of(lock.path)] = plain
    return files


def _is_all_from_registry(manifest: Manifest) -> bool:
    specs = [*(claim.spec for claim in manifest.claims), *strings_in(manifest.data.get("overrides"), depth=100)]
    return all(map(is_from_registry, specs)) and all(package_of(name) == name for name in manifest.names)


def _without_addresses(lock: Any, members: set[str]) -> dict[str, Any] | None:
    """The lock file, left to name only versions and checksums. It could send npm to any URL, or into the cache."""
    entries = as_dict(as_dict(lock).get("packages"))
    for place, entry in entries.items():
        if not isinstance(entry, dict) or not _PLACE_IN_LOCK.fullmatch(place):
            return None
        if entry.get("link"):
            if str(entry.get("resolved")) not in members:
                return None
            continue
        address = str(entry.pop("resolved", ""))
        specs = [*(spec for key in SECTIONS for spec in strings_in(entry.get(key))), str(entry.get("version", ""))]
        if (address and not ("/-/" in address and entry.get("integrity"))) or not all(map(is_from_registry, specs)):
            return None
        if "node_modules/" not in place and place not in ("", *members):
            return None
    return {"lockfileVersion": 3, "packages": entries} if entries else None


def fetch(job: Job, plan: NodeInstallPlan, files: dict[str, Any], tools: Sequence[Mount]) -> Plan[Logged | None]:
    """Installs into the copy, without scripts. None when only the build step can do it."""
    target = job.resources.scratch("fetch")
    for name, content in files.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_text(json.dumps(content))
    settings = parse_npmrc(plan.root_file(".npmrc"))
    passed = [f"--{key}={settings[key] != 'false'}".lower() for key in _PASSED_SETTINGS if key in settings]
    done = yield from _npm(job, plan, target, (*plan.install_command(), *passed), tools)

    is_locked = any(not name.endswith("package.json") for name in files)
    output = done.result.output
    if _STEP_ASIDE in output or (is_locked and re.search(r"code (E404|ETARGET|EINTEGRITY)", output)):
        return None
    if done.result.succeeded:
        folders = {paths.parent(name) for name in files}
        made = [*(paths.join(folder, "node_modules") for folder in folders), "package-lock.json", "npm-shrinkwrap.json"]
        for name in made:
            if untrusted.is_plain(target, name) and (target / name).exists():
                (target / name).replace(job.copy / plan.folder_of(plan.root) / name)
    return done


def fetch_tool(job: Job, plan: NodeInstallPlan, package: str, seen_at: str) -> Plan[Mount | Logged]:
    """A package of depgap's own choosing, kept apart from the project's. Returns the failed step if there is one."""
    target = job.resources.scratch("tool")
    (target / "package.json").write_text("{}")
    done = yield from _npm(job, plan, target, ("npm", "install", package), ())
    if _STEP_ASIDE in done.result.output and plan.node != str(DEFAULT):  # the default Node has a tested npm
        return (yield from fetch_tool(job, replace(plan, node=str(DEFAULT)), package, seen_at))
    return Mount(target, seen_at) if done.result.succeeded else done


def _npm(job: Job, plan: NodeInstallPlan, target: Path, argv: Sequence[str], tools: Sequence[Mount]) -> Plan[Logged]:
    """Raises DamagedCache once a damaged part of the shared cache is removed."""
    shared = job.resources.shared("npm")
    done = yield from _npm_with_cache(job, plan, target, argv, tools, shared)
    key = next(untrusted.lines(target, _TREE_KEY), "").strip()
    tree = shared / "trees" / key
    if key and tree.is_dir() and not integrity.is_intact(tree, lambda _: integrity.evict_shared(shared, tree)):
        raise integrity.DamagedCache
    # npm checks its downloads, but does not always recover. An empty cache shows whose fault it is.
    if not done.result.succeeded and _CACHE_ERROR.search(done.result.output):
        again = yield from _npm_with_cache(job, plan, target, argv, tools, job.resources.scratch("cache"))
        if again.result.succeeded or not _CACHE_ERROR.search(again.result.output):
            integrity.evict_shared(shared, shared / "_cacache")
            raise integrity.DamagedCache
    return done


def _npm_with_cache(
    job: Job, plan: NodeInstallPlan, target: Path, argv: Sequence[str], tools: Sequence[Mount], cache: Path
) -> Plan[Logged]:
    registry, config = host_registry(), job.resources.scratch("config")
    replace(registry, certificates="").write(config, CONFIG, with_credentials=True)
    node_options, trust = [f"--require {PROBES}/node/fetch_guard.cjs"], {}
    if registry.certificates:  # the same trust as npm's `cafile`, which npm would parse again for every connection
        (config / "ca.pem").write_text(registry.certificates)
        node_options.append("--use-openssl-ca")
        trust = {"SSL_CERT_FILE": f"{CONFIG}/ca.pem", "SSL_CERT_DIR": CONFIG, "NODE_EXTRA_CA_CERTS": ""}
    step = job.step(
        "fetch",
        ("sh", f"{PROBES}/node/fetch.sh", *argv, "--ignore-scripts", "--logs-max=0", *_QUICK_RETRIES),
        "host",
        cwd=_TARGET,
        mounts=(
            Mount(target, _TARGET, writable=True),
            Mount(cache, CACHE, writable=True),
            Mount(config, CONFIG),
            job.probes,
            *tools,
        ),
        environment={
            **NPM_ENVIRONMENT,
            "PATH": search_path(mount.target for mount in tools),
            "npm_config_cache": CACHE,
            "NODE_COMPILE_CACHE": f"{CACHE}/bytecode",
            "NODE_OPTIONS": " ".join(node_options),
            **trust,
            "DEPGAP_TREE_KEY": " ".join((*plan.toolchain, plan.manager_release, *registry.hosts)),
            "DEPGAP_REGISTRY_HOSTS": " ".join(registry.hosts),
        },
        toolchain=plan.toolchain,
    )
    try:
        done = yield from step
    finally:
        (config / "npmrc").unlink(missing_ok=True)
    # npm records each archive's URL, with any token in it, in files that builds and runs see.
    if tokens := [secret for url in registry.urls for secret in url_secrets(url)]:
        for name in _RECORDS:
            if content := untrusted.content(target, name):
                (target / name).write_bytes(Redactor(tokens).mask(content))
    return done
