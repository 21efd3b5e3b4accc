"""Why any package may be in use: source that is absent or cannot be read, or an import whose name is computed."""

import re
from collections.abc import Sequence

from depgap.static import paths
from depgap.static.knowledge.tables import Patterns
from depgap.static.model.records import Guard
from depgap.static.node.layout import Layout
from depgap.static.node.outside import ExternalCode
from depgap.static.node.source.computed import computed_import
from depgap.static.node.source.sites import Scan, Site
from depgap.static.node.sources import COMPONENTS, SCRIPTS, STYLES, NodeSources, is_generated
from depgap.static.shipping import non_production_kinds

# Data imports nothing.
_DATA = re.compile(
    r"(^|/)node_modules/|[?!]|\.(json5?|node|wasm|html|md|txt|csv|xml|ya?ml|toml|g(raph)?ql|sql)$"
    r"|\.(svg|png|jpe?g|gif|webp|avif|ico|woff2?|[ot]tf|eot|mp[34]|wav|ogg|webm|pdf|glb)$"
)
_OUTPUTS = Patterns("node/packages", "generated-files")
_MOST_DOUBTFUL = 50


def unseen_use(layout: Layout, outside: ExternalCode) -> str | None:
    if layout.shipped.lacks_its_source:
        return "the source that would import it is not here"
    sources = NodeSources.of(layout.project.tree)
    files = [file for file in outside.loaders if not is_generated(file, sources[file]) or file in layout.shipped]
    for file in files:
        if file in sources.faults and not file.endswith(".html"):
            return f"{file} cannot be read, and may use it"
    running = [file for file in files if file.endswith((*SCRIPTS, *COMPONENTS)) and _runs(file, layout)]
    return _absent(layout, files, set(running)) or _computed(sources, running)


def _runs(file: str, layout: Layout) -> bool:
    """Whether it is part of a product, as opposed to a test, a tool or a bundle."""
    if paths.holds(layout.project.files, file):
        return file in layout.shipped and file not in layout.shipped.borrowed
    return not non_production_kinds(paths.parent(paths.relative(file, layout.project.path)))


def _absent(layout: Layout, files: Sequence[str], running: set[str]) -> str | None:
    sources, local = NodeSources.of(layout.project.tree), layout.local
    unresolved = [
        (file, site)
        for file in files
        for site in sources[file].sites
        if not local.resolve(site.specifier, file) and not _DATA.search(site.specifier)
    ]
    leaving = [(file, site) for file, site in unresolved if local.leaves_tree(site.specifier, file)]
    for file, site in leaving[:_MOST_DOUBTFUL]:
        if file.endswith(STYLES) or _guards(sources[file], site):
            return f"{file}:{site.line} imports {site.specifier}, which is outside the audited folder and may use it"
    absent = [
        (file, site)
        for file, site in unresolved
        if file in running and local.is_path(site.specifier, file) and site.form == "import"
        if site.guard == "none" and not _OUTPUTS.search(site.specifier)
        if not local.source_of(paths.join(paths.parent(file), site.specifier))
    ]
    for file, site in absent[:_MOST_DOUBTFUL]:
        if "none" in _guards(sources[file], site):
            return f"{file}:{site.line} imports {site.specifier}, which is not here and may use it"
    return None


def _guards(scan: Scan, site: Site) -> set[Guard]:
    """The guard at each place where this import is code. The scan finds guards only for imports of packages."""
    from depgap.static.node.source.guards import confirmed

    quoted = rb"""\b(?:from|import|require)[\s(]{0,9}(['"`])%b\1(?!\s*\+)""" % re.escape(site.specifier.encode())
    found = confirmed(scan, [(match.start(), site) for match in re.finditer(quoted, scan.code)][:_MOST_DOUBTFUL])
    return {one.guard for one in found}


def _computed(sources: NodeSources, files: Sequence[str]) -> str | None:
    for file in files:
        if line := computed_import(sources[file]):
            return f"may be the computed name at {file}:{line}"
    return None
