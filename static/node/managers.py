"""Which package manager a project uses."""

import re
from typing import Literal, get_args

from depgap.static import paths
from depgap.static.formats.untyped import as_dict
from depgap.static.model.project import Tree
from depgap.static.node.manifest import Manifest
from depgap.static.node.versions import dev_engines

Manager = Literal["npm", "pnpm", "yarn", "bun"]
MANAGERS: tuple[Manager, ...] = get_args(Manager)

PNPM_WORKSPACE = "pnpm-workspace.yaml"
BUN_TYPES = frozenset({"@types/bun", "bun-types"})
_SETTINGS: dict[str, Manager] = {".yarnrc.yml": "yarn", PNPM_WORKSPACE: "pnpm", "bunfig.toml": "bun"}


def named_managers(root: Manifest) -> list[Manager]:
    """Those that the manifest insists on. devEngines may leave a choice."""
    pinned = root.string("packageManager").partition("@")[0]
    names = [pinned] if pinned in MANAGERS else dev_engines(root, "packageManager")
    return [manager for name in names for manager in MANAGERS if manager == name]


def likely_managers(tree: Tree, root: Manifest) -> list[Manager]:
    """Those that its settings and scripts are written for, the likeliest first."""
    found = [tool for name, tool in _SETTINGS.items() if paths.holds(tree.files, paths.join(root.folder, name))]
    has_catalogs = not {"catalog", "catalogs"}.isdisjoint({*root.data, *as_dict(root.data.get("workspaces"))})
    if has_catalogs or any(re.match(r"bunx? ", root.scripts.get(name, "")) for name in ("start", "dev", "build")):
        found.append("bun")
    for key in ("volta", "engines"):
        # `"npm": "please use pnpm"` names no release, and a library may list Bun beside Node as a place where it runs.
        stated = {name for name, spec in as_dict(root.data.get(key)).items() if re.match(r"\W*v?\d", str(spec))}
        found += [tool for tool in MANAGERS if tool in stated and not (tool == "bun" and "node" in stated)]
    return [*found, "bun"] if BUN_TYPES & root.names else found
