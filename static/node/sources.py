"""A tree's source files, each read and scanned once however many projects ask."""

import re

from depgap.static import paths
from depgap.static.memo import per_tree
from depgap.static.model.project import Tree
from depgap.static.node.scanner.scan import scan_script
from depgap.static.node.scanner.sites import Scan
from depgap.static.source_cache import SourceCache

TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")
SCRIPTS = (".js", ".mjs", ".cjs", ".jsx", *TYPESCRIPT)
COMPONENTS = (".vue", ".svelte", ".astro")
STYLES = (".css", ".scss", ".sass", ".less", ".styl", ".stylus", ".pcss", ".postcss", ".sss")
SUFFIXES = (*SCRIPTS, *COMPONENTS, *STYLES, ".html", ".mdx", ".coffee", ".graphql", ".gql")

_BUNDLED = re.compile(rb"function(?: require\(|(?<=\[function) ?\(require, ?module, ?exports\))")
_NODE_SHEBANG = re.compile(r"#!.*\b(node|tsx|ts-node|bun|zx)\b")


def is_source(tree: Tree, file: str) -> bool:
    if file.endswith(SUFFIXES):
        return not file.endswith((".min.css", ".pnp.cjs", ".pnp.loader.mjs"))
    if "." in paths.name_of(file) or paths.name_of(paths.parent(file)) not in ("bin", "scripts"):
        return False
    try:
        with (tree.root / file).open(errors="replace") as opened:
            return bool(_NODE_SHEBANG.match(opened.readline(200)))
    except OSError:
        return False


@per_tree
def node_sources(tree: Tree) -> SourceCache[Scan]:
    return SourceCache(tree, lambda file, text: scan_file(file, text.encode()))


def scan_file(file: str, text: bytes) -> Scan:
    if text.startswith(b"G") and b"\0" in text[:1000]:  # an MPEG stream, whose suffix is .ts too
        return Scan()
    if file.endswith(SCRIPTS) or not file.endswith(SUFFIXES):
        return scan_script(text, "typescript" if file.endswith((".ts", ".mts", ".cts")) else "tsx")
    from depgap.static.node.scanner import embedded  # its patterns are slow to compile

    if file.endswith((*COMPONENTS, ".html")):
        return embedded.scan_component(text, is_page=file.endswith(".html"))
    if file.endswith(STYLES):
        return embedded.scan_stylesheet(text)
    if file.endswith(".mdx"):
        return embedded.scan_mdx(text)
    if file.endswith((".graphql", ".gql")):
        return embedded.scan_graphql(text)
    return embedded.scan_coffee(text)


def is_generated(file: str, scan: Scan) -> bool:
    """Minified or bundled, so that what it requires may be inside it."""
    code = scan.code
    if file.endswith((".min.js", ".bundle.js", "-min.js", ".min.mjs")):
        return True
    if len(code) > 20_000:
        return code.count(b"\n") * 400 < len(code) or bool(_BUNDLED.search(code))
    return b"[function(require,module,exports)" in code  # Browserify's wrapper of each module
