"""The static half of the Node ecosystem. Every check imports this module, so the work is imported only in `read`."""

from collections.abc import Mapping

from depgap.static import paths
from depgap.static.project import Project, Reading, Seen, Tree
from depgap.static.text import text_or_nothing

MANIFEST = "package.json"
_INSTALLED_COPIES = ("bower_components", "jspm_packages", ".yarn", ".next", ".nuxt", ".output", ".pnpm-store")
_PROJECT_KEYS = ('"name"', 'ependencies"', '"scripts"', '"workspaces"')


def find_manifests(tree: Tree) -> Mapping[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    manifests = [file for file in tree.files if file.endswith(MANIFEST) and paths.name_of(file) == MANIFEST]
    for file in sorted(manifests, key=len):
        if any(folder in _INSTALLED_COPIES for folder in file.split("/")):
            continue
        is_nested = any(folder in found for folder in paths.ancestors(file))
        if not (is_nested and _is_marker(text_or_nothing(tree.root, file))):
            found[paths.parent(file)] = (file,)
    return found


def _is_marker(text: str) -> bool:
    """Such as `{"type": "module"}`, which only tells Node how to read a folder of the project around it."""
    return bool(text) and not any(key in text for key in _PROJECT_KEYS)


def folder_of(manifest: str) -> str | None:
    name = paths.name_of(manifest)
    is_manifest = name.endswith(".json") and "lock" not in name and ("package" in name or "requirements" in name)
    return paths.parent(manifest) if is_manifest else None


def normalise(name: str) -> str:
    return name


def read(project: Project, seen: Seen) -> Reading:
    from depgap.static.node.reading import read_project

    return read_project(project, seen)
