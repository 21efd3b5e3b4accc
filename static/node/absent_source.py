"""Signs that some of a project's own source is not here, so that nothing shows what it would have imported."""

import re

from depgap.static import paths
from depgap.static.node.layout import Layout
from depgap.static.node.source.scan import Scan, Site
from depgap.static.node.sources import COMPONENTS, SCRIPTS, Sources

# What a build or a generator makes says nothing new, and data imports nothing.
_NOT_SOURCE = re.compile(
    r"(^|/)(dist|build|out|node_modules|\.\w[^/]*|_*gen(erated)?_*|\+types|\$types)(/|$)|\.(gen|generated)\b|[?!]"
    r"|\.(json5?|node|wasm|s?css|less|html|md|txt|csv|xml|ya?ml|toml|g(raph)?ql|sql)$"
    r"|\.(svg|png|jpe?g|gif|webp|avif|ico|woff2?|[ot]tf|eot|mp[34]|wav|ogg|webm|pdf|glb)$"
)
_MOST_DOUBTFUL = 50


def absent_source(layout: Layout) -> str | None:
    """Why an unused package may be in use after all."""
    if layout.shipped.lacks_its_source:
        return "the source that would import it is not here"
    sources = Sources.of(layout.project.tree)
    unresolved = [
        (file, site)
        for file in layout.shipped.files
        if file.endswith((*SCRIPTS, *COMPONENTS)) and file in layout.shipped and file not in layout.shipped.borrowed
        for site in sources[file].sites
        if site.specifier.startswith(("./", "../")) and site.form == "import" and site.guard == "none"
        if not _NOT_SOURCE.search(site.specifier) and not layout.local.resolve(site.specifier, file)
        if not layout.local.source_of(paths.join(paths.parent(file), site.specifier))
    ]
    for file, site in unresolved[:_MOST_DOUBTFUL]:
        if _is_plain_import(sources[file], site):
            return f"{file}:{site.line} imports {site.specifier}, which is not here and may use it"
    return None


def _is_plain_import(scan: Scan, site: Site) -> bool:
    """The scan does not ask whether a path stands in a comment or a `try`, since a path names no package."""
    from depgap.static.node.source.guards import confirmed

    quoted = rb"""\b(?:from|import|require)[\s(]{0,9}(['"`])%b\1(?!\s*\+)""" % re.escape(site.specifier.encode())
    found = confirmed(scan, [(match.start(), site) for match in re.finditer(quoted, scan.code)][:_MOST_DOUBTFUL])
    return any(one.guard == "none" for one in found)
