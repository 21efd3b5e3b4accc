"""Which subprojects a Gradle build has, what they are called, and what else may configure them."""

import re

from depgap.static import paths
from depgap.static.grouping import grouped
from depgap.static.java.descriptor import SUFFIXES
from depgap.static.java.source import without_comments
from depgap.static.memo import per_tree
from depgap.static.model.project import Tree
from depgap.static.text import text_or_nothing

_SETTINGS = ("settings.gradle.kts", "settings.gradle")
_PLACED = re.compile(r"""roject\(["']:?([\w:.-]+)["']\)[?!]*\.(name|projectDir) ?=[^\n"']{0,80}["']([^\n"']+)["']""")
_ROOT_NAME = re.compile(r"""rootProject\.name ?= ?["']([\w.-]+)["']""")
_RENAMES_EACH = re.compile(r"\b(?!rootProject)(\w{1,40})\.name ?=([^\n;]{0,120}\b\1\.name[^\n;]{0,80})")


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


@per_tree
def scripts_by_name(tree: Tree) -> dict[str, list[str]]:
    return grouped((file for file in tree.files if file.endswith((".gradle", ".gradle.kts"))), paths.name_of)


def project_name(path: str) -> str:
    """From a folder or a path such as `:libs:core`. Gradle gives a project no coordinates until it is published."""
    return f"project:{re.split('[:/]', path)[-1] or 'root'}"


def name_of_folder(tree: Tree, root: str, folder: str) -> str:
    """A subproject is named after its folder, unless the settings rename it or place it there."""
    inside = paths.relative(folder, paths.parent(root))
    if inside == ".":
        return project_name("")
    named, pattern = _renamings(tree, root)
    return project_name(named.get(inside) or (inside if "/" in inside else pattern.replace("*", inside)))


@per_tree
def _renamings(tree: Tree, root: str) -> tuple[dict[str, str], str]:
    """The names by folder, and a pattern such as `shop-*` for the root's other children."""
    text = without_comments(text_or_nothing(tree.root, root)) if root.endswith(_SETTINGS) else ""
    named = {}
    for path, field, value in _PLACED.findall(text):
        if field == "name":
            named[path.replace(":", "/")] = value
        else:
            named[paths.join(re.sub(r"^\$[{}\w.]+/", "", value))] = path
    pattern = "*"
    if each := _RENAMES_EACH.search(text):
        root_name = found[1] if (found := _ROOT_NAME.search(text)) else "?"
        pattern = each[2].replace("rootProject.name", root_name).replace(f"{each[1]}.name", "*")
        pattern = re.sub(r"""[\s"'+${}]""", "", pattern)
    return named, pattern if re.fullmatch(r"[\w-]*\*[\w-]*", pattern) else "*"


@per_tree
def has_named_scripts(tree: Tree, root: str) -> bool:
    """Whether subprojects have scripts that are not called build.gradle, and so are not found."""
    return root.endswith(_SETTINGS) and "buildFileName" in without_comments(text_or_nothing(tree.root, root))


@per_tree
def unevaluated_logic(tree: Tree, root: str) -> dict[str, str]:
    """The text of the settings and of the classes that the build compiles for itself, by file."""
    folders = (paths.join(paths.parent(root), name) for name in ("buildSrc", "build-logic"))
    classes = [file for one in folders for file in paths.beneath(tree.files, one) if file.endswith(SUFFIXES)]
    files = [*classes, root] if root.endswith(_SETTINGS) else classes
    return {file: without_comments(text_or_nothing(tree.root, file)) for file in files}


def accessed_project(tree: Tree, root: str, accessor: str) -> str:
    """`projects.shopCore` stands for shop-core, shop_core or shopCore, whichever the settings include."""
    word = accessor.rpartition(".")[2]
    return project_name(_spellings(tree, root).get(word.lower()) or re.sub(r"([A-Z])", r"-\1", word).lower())


@per_tree
def _spellings(tree: Tree, root: str) -> dict[str, str]:
    included = re.findall(r"""["':]([\w-]+)(?=["':])""", text_or_nothing(tree.root, root))
    return {re.sub(r"[-_]", "", name).lower(): name for name in included}
