"""--as-of and --lowest. A lock would give the same versions whatever was asked, so npm resolves the manifest."""

import json
import re
from collections.abc import Set
from dataclasses import replace

from depgap.static.node.locks import LOCK_FILES
from depgap.static.node.manifest import Manifest
from depgap.tracer.ecosystems.node.wanted import Wanted
from depgap.tracer.ecosystems.seam import Job

_LOWER_BOUND = re.compile(r"(npm:.+@)?\s*(?:\^|~|>=)\s*v?(\d+)(?:\.(\d+))?(?:\.(\d+(?:-[\w.-]+)?))?")
_NOT_FOR_NPM = ("workspace:", "catalog:", "link:", "portal:", "patch:")


def can_vary(wanted: Wanted) -> bool:
    manifests = (wanted.root, *wanted.layout.workspace.members)
    is_pnpm_workspace = wanted.layout.workspace.members and "workspaces" not in wanted.root.data
    return not is_pnpm_workspace and not any(c.spec.startswith(_NOT_FOR_NPM) for one in manifests for c in one.claims)


def varied(job: Job, wanted: Wanted, unreleased: Set[str]) -> Wanted:
    """`unreleased` are the packages whose stated lower bound is no release."""
    for name in LOCK_FILES:
        (job.copy / wanted.folder_of(wanted.root) / name).unlink(missing_ok=True)
    layout, old = wanted.layout, wanted.layout.manifest
    new = _lowered(old, unreleased) if job.request.lowest else old
    members = tuple(new if member is old else member for member in layout.workspace.members)
    workspace = replace(layout.workspace, root=new if wanted.root is old else wanted.root, members=members)
    before = (f"--before={job.request.as_of.isoformat()}",) if job.request.as_of else ()
    layout = replace(layout, manifest=new, workspace=workspace, lock=None)
    return replace(wanted, layout=layout, npm_options=(*wanted.npm_options, *before), is_varied=True)


def lower_bound(spec: str) -> str:
    match = _LOWER_BOUND.match(spec)
    return f"{match[1] or ''}{match[2]}.{match[3] or 0}.{match[4] or 0}" if match else spec


def _lowered(manifest: Manifest, unreleased: Set[str]) -> Manifest:
    data = dict(manifest.data)
    for section in {"dependencies", "optionalDependencies", "peerDependencies"} & data.keys():
        specs = manifest.strings(section).items()
        data[section] = {name: spec if name in unreleased else lower_bound(spec) for name, spec in specs}
    return Manifest(manifest.path, json.dumps(data, indent=2), data)
