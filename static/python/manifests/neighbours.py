"""The other packages of the tree: path dependencies, workspace members and the siblings in a monorepo."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from depgap.static import paths
from depgap.static.model.errors import InputError
from depgap.static.model.project import Project
from depgap.static.model.records import Claim, Package
from depgap.static.python.manifests.file_names import METADATA_FILES
from depgap.static.python.manifests.formats import read_manifest
from depgap.static.python.manifests.manifest import PythonManifest
from depgap.static.python.manifests.requirement import WORKSPACE, is_url, name_from_source, needs_of
from depgap.static.python.manifests.top_level import find_layout
from depgap.static.shipping import non_production_kinds


class Neighbours:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._tree = project.tree

    def named(self, claim: Claim) -> Claim:
        """The claim with the name and the source that only the tree can tell."""
        if claim.source == WORKSPACE:
            return replace(claim, source=self.folders.get(claim.name))
        if claim.name or not claim.source:
            return claim
        package = self.at(claim.source)
        return replace(claim, name=package.name if package else name_from_source(claim.source) or claim.source)

    def at(self, folder: str) -> Package | None:
        """The package whose source is in that folder."""
        if is_url(folder) or os.path.isabs(folder):
            return None
        return self._tree.remembered(("python package", folder), partial(self._read, folder))

    @property
    def folders(self) -> dict[str, str]:
        """Where each package of the tree is, by name. Fixtures and examples yield to shipped projects."""
        return self._tree.remembered("python package folders", self._folders) if self._project.neighbours else {}

    def _folders(self) -> dict[str, str]:
        others = sorted(self._project.neighbours, key=lambda folder: not non_production_kinds(folder))
        return {package.name: folder for folder in others if (package := self.at(folder))}

    def workspace_tools(self) -> frozenset[str]:
        """The development groups of the uv workspace's root, which share an environment with every member."""
        for folder in paths.ancestors(self._project.path):
            if folder in self._project.neighbours:
                root = self._tree.remembered(("python workspace", folder), partial(self._workspace_root, folder))
                if root and paths.matches(self._project.path, tuple(root.members)):
                    return frozenset(claim.name for claim in root.claims if claim.scope == "dev")
        return frozenset()

    def _workspace_root(self, folder: str) -> PythonManifest | None:
        return next((manifest for manifest in self._metadata(folder) if manifest.members), None)

    def _read(self, folder: str) -> Package | None:
        manifests = list(self._metadata(folder))
        name = next((manifest.name for manifest in manifests if manifest.name), None)
        if name is None:
            return None
        claims = [claim for manifest in manifests for claim in manifest.claims if claim.name]
        groups = sorted({claim.group for claim in claims if claim.group and claim.scope in ("extra", "dev")})
        return Package(
            name,
            "project",
            modules=find_layout(self._tree, folder, manifests, name).modules or None,
            requires=needs_of(claim for claim in claims if claim.scope == "runtime"),
            extras={group: needs_of(claim for claim in claims if claim.group == group) for group in groups},
            backends=tuple(sorted({claim.name for claim in claims if claim.scope == "extra"})),
            commands=tuple(script.name for manifest in manifests for script in manifest.scripts),
        )

    def _metadata(self, folder: str) -> Iterator[PythonManifest]:
        for path in (paths.join(folder, name) for name in METADATA_FILES):
            if os.path.isfile(self._tree.root / path):
                with suppress(InputError):  # its own audit reports that
                    yield read_manifest(self._tree.root, path, "runtime", folder)
