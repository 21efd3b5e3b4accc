"""Which subprojects a Gradle build has, and what they are called."""

import re

from depgap.static import paths
from depgap.static.memo import per_tree
from depgap.static.model.project import Tree
from depgap.static.text import text_or_nothing

_SETTINGS = ("settings.gradle.kts", "settings.gradle")


def root_manifest(tree: Tree, manifest: str) -> str:
    """The nearest settings file, unless the build that it describes leaves this folder out."""
    candidates = (paths.join(folder, name) for folder in paths.ancestors(manifest) for name in _SETTINGS)
    settings = next((path for path in candidates if paths.holds(tree.files, path)), None)
    if settings and paths.parent(settings) != paths.parent(manifest):
        text = text_or_nothing(tree.root, settings)
        is_computed = re.search(r"\$|\.each|forEach|\bfor\b", text)
        return settings if is_computed or paths.name_of(paths.parent(manifest)) in text else manifest
    return settings or manifest


@per_tree
def source_holders(tree: Tree, root: str) -> list[str]:
    """The folders beneath a root manifest that are laid out as a subproject."""
    files = paths.beneath(tree.files, paths.parent(root))
    return sorted({file.partition("/src/main/")[0] for file in files if "/src/main/" in file})


def project_name(path: str) -> str:
    """From a folder or a path such as `:libs:core`. Gradle gives a project no coordinates until it is published."""
    return f"project:{re.split('[:/]', path)[-1] or 'root'}"


def accessed_project(tree: Tree, root: str, accessor: str) -> str:
    """`projects.shopCore` stands for shop-core, shop_core or shopCore, whichever the settings include."""
    word = accessor.rpartition(".")[2]
    return project_name(_spellings(tree, root).get(word.lower()) or re.sub(r"([A-Z])", r"-\1", word).lower())


@per_tree
def _spellings(tree: Tree, root: str) -> dict[str, str]:
    included = re.findall(r"""["':]([\w-]+)(?=["':])""", text_or_nothing(tree.root, root))
    return {re.sub(r"[-_]", "", name).lower(): name for name in included}
