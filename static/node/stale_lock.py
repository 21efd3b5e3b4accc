"""Where a lock file disagrees with the manifest, so that a frozen install refuses or installs something else."""

from collections.abc import Iterator

from depgap.static import paths
from depgap.static.formats.untyped import as_dict
from depgap.static.model.findings import STALE_LOCK, UNREADABLE, Finding
from depgap.static.model.records import Claim, Location
from depgap.static.node.locks import Lock
from depgap.static.node.manifest import Manifest
from depgap.static.node.versions import satisfies
from depgap.static.node.workspace import Workspace


def lock_findings(lock: Lock, manifest: Manifest, workspace: Workspace) -> Iterator[Finding]:
    hint = f"run `{lock.manager} install` and commit {lock.path}"
    if lock.fault:
        yield Finding(UNREADABLE, "warning", f"not read: {lock.fault}", None, (Location(lock.path),), hint)
        return
    if lock.manager == "bun" and not lock.specs:  # the binary format
        return
    folder = "." if manifest is workspace.root else paths.relative(manifest.folder, workspace.root.folder)
    linked = {member.name for member in (workspace.root, *workspace.members)}
    # The last section wins when a name stands in several. Peers and links are not always recorded.
    claims = {claim.name: claim for claim in manifest.claims if claim.group != "peerDependencies"}
    for claim in claims.values():
        if claim.name not in linked and (message := _disagreement(lock, folder, claim, manifest, workspace.root)):
            yield Finding(STALE_LOCK, "warning", message, claim.name, (claim.location,), hint)
    for name in sorted(lock.specs.get(folder, {}).keys() - manifest.names):
        message = f"{lock.path} still lists it, and the manifest does not"
        yield Finding(STALE_LOCK, "warning", message, name, (Location(lock.path),), hint)


def _disagreement(lock: Lock, folder: str, claim: Claim, manifest: Manifest, root: Manifest) -> str | None:
    absent = f"declared, and not in {lock.path}"
    recorded = lock.specs.get(folder, {}).get(claim.name)
    if lock.manager == "npm":
        places = (paths.join(above, "node_modules", claim.name) for above in (folder, *paths.ancestors(folder)))
        version = next((lock.versions[place] for place in places if place in lock.versions), None)
        if version is None:
            return None if claim.group == "optionalDependencies" else absent
        if recorded == claim.spec or satisfies(version, claim.spec) is not False:
            return None
        return f"the manifest asks for {claim.spec}, and {lock.path} has {version}"

    specs = {other.spec for other in manifest.claims if other.name == claim.name}
    if claim.source or claim.spec.startswith("catalog:") or _may_be_overridden(claim.name, root):
        return None
    if lock.manager in ("pnpm", "bun"):
        if recorded is None:
            return absent
        if recorded in specs or any(claim.name in key for key in lock.overrides):
            return None
        return f"the manifest asks for {claim.spec}, and {lock.path} was written for {recorded}"
    if any(f"{claim.name}@{protocol}{spec}" in lock.descriptors for spec in specs for protocol in ("", "npm:")):
        return None
    return f"{lock.path} has no entry for {claim.spec}" if claim.name in lock.packages else absent


def _may_be_overridden(name: str, root: Manifest) -> bool:
    return any(name in key for key in as_dict(root.data.get("resolutions")))
