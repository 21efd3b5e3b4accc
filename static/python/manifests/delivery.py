"""How a project reaches its users: as a published package, or as a deployment."""

import re
from collections.abc import Sequence
from dataclasses import replace

from depgap.static import paths
from depgap.static.command_files import may_be_deployed
from depgap.static.model.project import Project
from depgap.static.python import stdlib
from depgap.static.python.declared import Declarations, Deployment
from depgap.static.python.manifests.file_names import METADATA_FILES
from depgap.static.python.manifests.manifest import PythonManifest
from depgap.static.python.manifests.neighbours import Neighbours
from depgap.static.text import text_or_nothing

_UPLOADS = r"pypi-publish|twine upload|\b(?:uv|poetry|hatch|flit|pdm) publish"


def find_deployment(project: Project, manifests: Sequence[PythonManifest], neighbours: Neighbours) -> Deployment | None:
    if not _may_be_deployed(project):
        return None
    from depgap.static.python.manifests.install_commands import read_deployment, with_contents

    deployment = read_deployment(project)
    return deployment and with_contents(deployment, manifests, neighbours)


def as_shipped(declared: Declarations, project: Project) -> Declarations:
    """An application runs on its image's Python, and with the extras that its image asks for."""
    declared = replace(declared, is_published=declared.buildable and is_published(project))
    if declared.is_published or not _may_be_deployed(project):
        return declared
    from depgap.static.python.manifests.install_commands import python_of_image

    if image := python_of_image(project):
        allowed = stdlib.supported_versions(declared.requires_python or ">=2.7", None)
        if stdlib.supported_versions(None, image[0])[0] in allowed:
            declared = replace(declared, python_version=image[0])
    if (deployment := declared.deployment) is None:
        return replace(declared, is_deployed_application=image is not None)
    groups = {claim.group or "" for claim in declared.claims if claim.scope == "extra"}
    extras = sorted(group for group in groups if group in deployment.extras or "*" in deployment.extras)
    return replace(declared, deployment=replace(deployment, extras=extras), is_deployed_application=True)


def _may_be_deployed(project: Project) -> bool:
    if project.chosen or project.script or not project.shipped or not project.manifests:
        return False
    return may_be_deployed(project.tree)


def is_published(project: Project) -> bool:
    files = (path for path in project.manifests if paths.name_of(path) in METADATA_FILES)
    text = "".join(text_or_nothing(project.tree.root, path) for path in files)
    if "Private ::" in text:
        return False
    if re.search(r"(?:Development Status|Programming Language|Topic) ::", text):
        return True
    from depgap.static.workflows import any_workflow_matches

    return any_workflow_matches(project.tree, _UPLOADS)
