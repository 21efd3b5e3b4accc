"""The Java ecosystem, with the other languages that Maven and Gradle build for the JVM."""

import re
from collections.abc import Mapping, Sequence

from depgap.static import paths
from depgap.static.knowledge.tables import Records
from depgap.static.model.descriptor import Backport, Descriptor, PackageUrl, Toolchain, Words, lazy
from depgap.static.model.project import Tree
from depgap.static.text import text_or_nothing

# Where a folder has several, the first is the build.
MANIFESTS = ("pom.xml", "build.gradle.kts", "build.gradle")
SUFFIXES = (".java", ".kt", ".groovy", ".scala")
# Build output, and the code of the build itself.
_NO_PROJECTS = frozenset({"target", "buildSrc", "build-logic", "META-INF", "archetype-resources"})
# A generator's templates, and the sample builds with which a Maven plug-in is tested.
_DATA = ("/src/main/resources/", "/src/it/")

RUNTIME = Toolchain("openjdk", "17")

_read_module = lazy("depgap.static.java.analysis", "read_module")
_suggested_version = lazy("depgap.static.java.table", "suggested_version")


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


def _package_url(name: str, manifests: Sequence[str]) -> PackageUrl:
    group, _, artifact = name.rpartition(":")
    return PackageUrl("maven", group, artifact)


def _standalone(tree: Tree, folder: str, files: Sequence[str]) -> list[str]:
    """Not Groovy, a copied library, a Cordova plug-in's half, or a JBang script, which names its own dependencies."""
    plain = (file for file in files if not re.search(r"\.groovy$|(?:^|/)(?:android|libs?|externals?)/", file))
    return [file for file in plain if "\n//DEPS " not in "\n" + text_or_nothing(tree.root, file)]


DESCRIPTOR = Descriptor(
    words=Words("Java", stopped="build or the run"),
    suffixes=SUFFIXES,
    find_manifests=find_manifests,
    folder_of=folder_of,
    read=lambda project, facts: _read_module(project),
    # Loose Groovy is a script for Jenkins or Gradle, which bring its class path.
    standalone=_standalone,
    root_files=("pom.xml", "settings.gradle.kts", "settings.gradle"),
    root_of=lazy("depgap.static.java.build_root", "root_of"),
    build_files=(*MANIFESTS, "settings.gradle.kts", "settings.gradle"),
    other_builds=("build.sbt", "build.mill", "build.sc", "build.xml", "ivy.xml"),
    program=r"\b(?:void|fun|def) main *\(",
    normalise=normalise,
    package_url=_package_url,
    # Its tables hold well-known artifacts only.
    vouches_for=lambda name, guessed: not guessed or bool(_suggested_version(name)),
    backports=Records("java/packages", "backports", Backport),
    runner="depgap.tracer.ecosystems.java.plugin",
    toolchain=RUNTIME,
    callers_registries=lazy("depgap.tracer.ecosystems.java.registry", "callers_registries"),
    sample_purl="pkg:maven/a/a@1",
    editor="depgap.static.java.edits.plan",
    options=frozenset({"lowest", "extra", "trace hook"}),
)
