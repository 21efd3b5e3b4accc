"""The folder from which a Maven or Gradle module is built."""

from depgap.static import paths
from depgap.static.java.gradle_settings import root_manifest
from depgap.static.java.poms import Poms
from depgap.static.model.errors import InputError
from depgap.static.model.project import Project


def root_of(project: Project) -> str:
    manifest = project.manifests[0]
    if not manifest.endswith((".xml", ".pom")):
        return paths.parent(root_manifest(project.tree, manifest))
    poms = Poms.of(project.tree)
    try:
        pom = poms.load(manifest)
        related = [poms.reactor(pom), *poms.lineage(pom)]
    except InputError:  # the project's own reader reports it
        return project.path
    return min((paths.parent(one.path) for one in related), key=lambda folder: len(paths.upwards(folder)))
