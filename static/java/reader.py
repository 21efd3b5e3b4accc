"""The static half of the Java ecosystem. Every check imports this module, so the work is imported on demand."""

from collections.abc import Mapping

from depgap.static import paths
from depgap.static.project import Project, Reading, Seen, Tree

# Where a folder has several, the first is the build.
MANIFESTS = ("pom.xml", "build.gradle.kts", "build.gradle")
# Build output, and the code of the build itself.
_NO_PROJECTS = frozenset({"target", "buildSrc", "build-logic", "META-INF", "archetype-resources"})
# A generator's templates, and the sample builds with which a Maven plug-in is tested.
_DATA = ("/src/main/resources/", "/src/it/")


def find_manifests(tree: Tree) -> Mapping[str, tuple[str, ...]]:
    found = [file for file in tree.files if file.endswith(MANIFESTS) and not any(data in f"/{file}" for data in _DATA)]
    return {
        paths.parent(file): (file,)
        for name in reversed(MANIFESTS)
        for file in found
        if paths.name_of(file) == name and _NO_PROJECTS.isdisjoint(file.split("/"))
    }


def folder_of(manifest: str) -> str | None:
    name = paths.name_of(manifest)
    is_manifest = name.endswith((".gradle", ".gradle.kts", ".pom")) or ("pom" in name and name.endswith(".xml"))
    return paths.parent(manifest) if is_manifest else None


def normalise(name: str) -> str:
    """Coordinates are case-sensitive. A version after them is dropped."""
    return ":".join(name.strip().split(":")[:2])


def read(project: Project, seen: Seen) -> Reading:
    from depgap.static.java.reading import read_module

    return read_module(project)
