"""Packages as their own metadata describes them. Foreign code may have written the folders that are read here."""

import json
import os
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from depgap.static import paths
from depgap.static.formats.untyped import as_dict
from depgap.static.model.records import Package, Requirement
from depgap.static.text import text_or_nothing

PEERS = "peers"  # the key in `Package.extras` for the peers that it requires; the optional ones are its backends


def package_from(name: str, facts: dict[str, Any], known_from: Literal["lock", "project", "installed"]) -> Package:
    """`facts` has the shape of a package.json, as the entries of lock files do."""
    about_peers = as_dict(facts.get("peerDependenciesMeta"))
    optional = [peer for peer, about in about_peers.items() if as_dict(about).get("optional") in (True, "true")]
    peers = [peer for peer in as_dict(facts.get("peerDependencies")) if peer not in optional]
    requires = {*as_dict(facts.get("dependencies")), *as_dict(facts.get("optionalDependencies")), *peers}
    commands, version = facts.get("bin", facts.get("hasBin")), facts.get("version")  # pnpm's lock names no command
    return Package(
        name,
        known_from,
        version if isinstance(version, str) else None,
        modules=(name,),
        requires=tuple(map(Requirement, sorted(requires))),
        extras={PEERS: tuple(map(Requirement, peers))} if peers else {},
        backends=(*optional, *as_dict(facts.get("optionalDependencies"))),
        commands=(paths.name_of(name),) if isinstance(commands, str) else tuple(as_dict(commands)),
    )


def installed_copies(root: Path, folders: Sequence[str]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """The name, real folder and metadata of each copy in these folders' node_modules, the nearest first.

    Paths are relative to `root`, and no link is followed out of it.
    """
    top = os.path.realpath(root)
    queue = deque(paths.join(folder, "node_modules") for folder in folders)
    visited = set(queue)
    while queue:
        modules = queue.popleft()
        for name in _entries(top, modules):
            real = _inside(top, f"{modules}/{name}")
            if real is None or not (facts := _metadata(top, real)):
                continue
            yield name, real, facts
            # pnpm keeps what a package requires beside it, and the others beneath it.
            beside = real.rpartition("node_modules/")[0] + "node_modules"
            for nested in (f"{real}/node_modules", *([beside] if ".pnpm/" in real else [])):
                if nested not in visited:
                    visited.add(nested)
                    queue.append(nested)


def _entries(top: str, modules: str) -> Iterator[str]:
    for name in _listing(top, modules):
        if name.startswith("@"):
            yield from (f"{name}/{member}" for member in _listing(top, f"{modules}/{name}"))
        else:
            yield name


def _listing(top: str, folder: str) -> list[str]:
    try:
        names = os.listdir(f"{top}/{folder}") if _inside(top, folder) else []
    except OSError:
        return []
    return sorted(name for name in names if not name.startswith("."))


def _inside(top: str, path: str) -> str | None:
    real = os.path.realpath(f"{top}/{path}")
    return real[len(top) + 1 :].replace(os.sep, "/") if real.startswith(top + os.sep) else None


def _metadata(top: str, folder: str) -> dict[str, Any]:
    path = f"{folder}/package.json"
    if os.path.islink(f"{top}/{path}"):
        return {}
    try:
        return as_dict(json.loads(text_or_nothing(Path(top), path)))
    except (ValueError, RecursionError):
        return {}
