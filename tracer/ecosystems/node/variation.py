"""Installing something other than the manifest as it stands: its peers too, or as --as-of and --lowest ask."""

import json
import re
from collections.abc import Set
from dataclasses import replace

from depgap.static.node.locks import LOCK_FILES
from depgap.static.node.manifest import Manifest
from depgap.tracer.ecosystems.job import Job
from depgap.tracer.ecosystems.node.install_plan import NodeInstallPlan

_LOWER_BOUND = re.compile(r"(npm:.+@)?\s*(?:\^|~|>=)\s*v?(\d+)(?:\.(\d+))?(?:\.(\d+(?:-[\w.-]+)?))?")
_NOT_FOR_NPM = ("workspace:", "catalog:", "link:", "portal:", "patch:")


def can_vary(plan: NodeInstallPlan) -> bool:
    manifests = (plan.root, *plan.layout.workspace.members)
    is_pnpm_workspace = plan.layout.workspace.members and "workspaces" not in plan.root.data
    return not is_pnpm_workspace and not any(c.spec.startswith(_NOT_FOR_NPM) for one in manifests for c in one.claims)


def varied(job: Job, plan: NodeInstallPlan, unreleased: Set[str]) -> NodeInstallPlan:
    """A lock would give the same versions whatever was asked. `unreleased` have a lower bound that is no release."""
    for name in LOCK_FILES:
        (job.copy / plan.folder_of(plan.root) / name).unlink(missing_ok=True)
    if job.request.lowest:
        plan = _with_sections(plan, _lowered(plan.layout.manifest, unreleased))
    before = (f"--before={job.request.as_of.isoformat()}",) if job.request.as_of else ()
    layout = replace(plan.layout, lock=None)
    return replace(plan, layout=layout, npm_options=(*plan.npm_options, *before), is_varied=True)


def as_users_get_it(plan: NodeInstallPlan) -> NodeInstallPlan:
    """A library's user has its peers and dependencies. A production install leaves out those that it develops with."""
    manifest = plan.layout.manifest
    for_runtime, for_development = manifest.strings("dependencies"), manifest.strings("devDependencies")
    peers = {
        name: for_development.pop(name, spec)
        for name, spec in manifest.strings("peerDependencies").items()
        if not manifest.is_optional_peer(name) and name not in for_runtime
    }
    twice = for_runtime.keys() & for_development.keys() if plan.layout.is_installed_by_others else set()
    only_for_development = {name: spec for name, spec in for_development.items() if name not in twice}
    sections = {"dependencies": for_runtime | peers, "devDependencies": only_for_development}
    return _with_sections(plan, sections) if peers or twice else plan


def _with_sections(plan: NodeInstallPlan, sections: dict[str, dict[str, str]]) -> NodeInstallPlan:
    layout, old = plan.layout, plan.layout.manifest
    data = old.data | sections
    new = Manifest(old.path, json.dumps(data, indent=2), data)
    members = tuple(new if member is old else member for member in layout.workspace.members)
    workspace = replace(layout.workspace, root=new if plan.root is old else plan.root, members=members)
    return replace(plan, layout=replace(layout, manifest=new, workspace=workspace), is_rewritten=True)


def lower_bound(spec: str) -> str:
    match = _LOWER_BOUND.match(spec)
    return f"{match[1] or ''}{match[2]}.{match[3] or 0}.{match[4] or 0}" if match else spec


def _lowered(manifest: Manifest, unreleased: Set[str]) -> dict[str, dict[str, str]]:
    return {
        key: {name: spec if name in unreleased else lower_bound(spec) for name, spec in manifest.strings(key).items()}
        for key in ("dependencies", "optionalDependencies")
    }
