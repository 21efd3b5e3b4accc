"""The Node ecosystem: JavaScript and TypeScript."""

import re
from collections.abc import Mapping, Sequence

from depgap.static import paths
from depgap.static.knowledge.tables import Records
from depgap.static.model.descriptor import Backport, Descriptor, PackageUrl, Toolchain, Words, lazy
from depgap.static.model.project import Tree
from depgap.static.text import text_or_nothing

MANIFEST = "package.json"
_INSTALLED_COPIES = ("bower_components", "jspm_packages", ".yarn", ".next", ".nuxt", ".output", ".pnpm-store")
_PROJECT_KEYS = ('"name"', 'ependencies"', '"scripts"', '"workspaces"')
# What is served to browsers as it is.
BROWSER_FOLDERS = frozenset({"static", "assets", "public", "www", "wwwroot", "htdocs", "media", "resources", "webapp"})
_MOST_PAGES = 50
_NEED_A_BUILD = (".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte", ".astro")
# A server, or an import of a package, which no browser can follow without an import map.
_NEEDS_NODE = (
    r"""(?m)^(?:const|let|var) [^=\n]+= *require\(['"][@\w]|\b(?:app|server)\.listen\("""
    r"""|^(?:import\b[^'"\n]*|\} from )['"][@\w][^:'"\n]*['"]"""
)

RUNTIME = Toolchain("nodejs", "22")

_is_safe_to_add = lazy("depgap.static.node.well_known", "is_safe_to_add")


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


def _standalone(tree: Tree, folder: str, files: Sequence[str]) -> list[str]:
    """Not what a browser loads as it is, and not the configuration of a tool."""
    pages = [file for file in paths.beneath(tree.files, folder) if file.endswith((".html", ".php"))]
    has_import_map = any("importmap" in text_or_nothing(tree.root, page) for page in pages[:_MOST_PAGES])

    def is_for_browsers(file: str) -> bool:
        if not BROWSER_FOLDERS.isdisjoint(file.split("/")) or file.endswith(".min.js"):
            return True
        if file.endswith(_NEED_A_BUILD) or not (pages or "js" in file.split("/")):
            return False
        # A library that is copied in beside a page asks for its peers only inside a wrapper.
        return has_import_map or not re.search(_NEEDS_NODE, text_or_nothing(tree.root, file))

    return [file for file in files if not re.search(r"\.(config|conf|d)\.\w+$", file) and not is_for_browsers(file)]


def _package_url(name: str, manifests: Sequence[str]) -> PackageUrl:
    scope, _, name = name.rpartition("/")
    return PackageUrl("npm", scope, name)


DESCRIPTOR = Descriptor(
    words=Words("JavaScript", runtime="Node"),
    suffixes=(".js", ".mjs", ".cjs", *_NEED_A_BUILD),
    find_manifests=find_manifests,
    folder_of=folder_of,
    read=lazy("depgap.static.node.analysis", "read_project"),
    standalone=_standalone,
    root_files=(MANIFEST, "pnpm-workspace.yaml"),
    root_of=lazy("depgap.static.node.workspace", "root_of"),
    build_files=(MANIFEST, "tsconfig.json", "jsconfig.json"),
    other_builds=("deno.json", "deno.jsonc", "bower.json"),
    program=r"""\b(?:app|server)\.listen\(|from ['"](?:react|preact|vue|svelte|solid-js|next|@angular)[/'"]""",
    package_url=_package_url,
    vouches_for=lambda name, guessed: _is_safe_to_add(name),
    backports=Records("node/packages", "backports", Backport),
    nests_versions=True,
    runner="depgap.tracer.ecosystems.node.plugin",
    toolchain=RUNTIME,
    callers_registries=lazy("depgap.tracer.ecosystems.node.registry", "callers_registries"),
    sample_purl="pkg:npm/a@1",
    editor="depgap.static.node.edits.plan",
    empty_manifest=(MANIFEST, b'{\n  "private": true\n}\n'),
    options=frozenset({"as-of", "lowest", "test", "group", "trace hook", "trace strace", "lock"}),
)
