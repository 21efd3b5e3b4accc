"""Why a package with no sign of use is a warning and no error: depgap cannot vouch that nothing loads it."""

import re
from collections.abc import Iterator, Set
from itertools import islice

from depgap.static import paths
from depgap.static.knowledge.tables import Names
from depgap.static.node.catalog import NodeCatalog
from depgap.static.node.layout import Layout
from depgap.static.node.other_code import first_imports
from depgap.static.node.sources import SCRIPTS
from depgap.static.node.specifiers import BUILT_INS
from depgap.static.node.well_known import is_well_known
from depgap.static.text import MEGABYTE, text_or_nothing

_LOOSE_FAMILIES = Names("node/packages", "loose-families")
_EXTENDS = re.compile(r"plugin|addon|extension|adapter|driver|connector|provider|preset|theme|engine|reporter")
_RUNNER = re.compile(r"\b(?:npx|bunx|pnpx|dlx|exec) (?:-\S+ )*\Z")
_ASSET = re.compile(r"/(?:(?:dist|build|lib|css|scss|less|fonts)\b|[\w./-]+\.(?:s?css|sass|less|[cm]?js|wasm)\b)")
_IN_ADDRESS = re.compile(r"//\S*\Z")
_MOST_MATCHES = 200  # of one name in one file
_LOADS_NOTHING = re.compile(
    r"(?i)lock|package\.json|shrinkwrap|licen[cs]e|notice|changelog|(^|/)\.(local|github)/"
    r"|\.(md|rst|txt|log|map|snap|csv|po|svg|png|jpe?g|gif|webp|ico|woff2?|[ot]tf|eot|mp[34]|pdf|zip|jar)$"
)


def find_unproven(layout: Layout, catalog: NodeCatalog, unused: Set[str], used: Set[str]) -> Iterator[tuple[str, str]]:
    """A well-known library is used by importing it. A little-known package may be a plug-in, an asset or a tool."""
    little_known = {name for name in unused if not is_well_known(name) and name not in BUILT_INS}
    for_runtime = unused & layout.manifest.strings("dependencies").keys()
    named = dict(_named_in_any_file(layout, for_runtime - BUILT_INS))
    imported = (
        first_imports(layout.project.tree, layout.project.tree.files, unused) if unused and layout.is_a_part else {}
    )
    for name in sorted(unused):
        family = _family(name)
        kin = [] if family in _LOOSE_FAMILIES else sorted(host for host in used if _family(host) == family)
        if not layout.shipped.files:
            yield name, "there is no source beside the manifest, so it may list packages for another's use"
        elif name in imported:
            yield name, f"this folder is part of a larger project, and may hold it for {imported[name]}"
        elif name in named:
            yield name, f"{named[name]} names it"
        elif name in little_known and kin and _EXTENDS.search(name):
            yield name, f"it is little known, and {kin[0]} may find it by its name"
        elif host := next((host for host in kin if host != family and not catalog.knows_peers(host)), None):
            yield name, f"no lock file shows whether {host} has it as a peer"


def _family(name: str) -> str:
    return re.split(r"[-/.]", name.lstrip("@"))[0]


def _named_in_any_file(layout: Layout, names: Set[str]) -> Iterator[tuple[str, str]]:
    """Beneath the project, or around it where no other project owns the file, as with a site's templates."""
    project = layout.project
    if not (wanted := sorted(names)):
        return
    tree = project.tree
    unowned = tree.remembered(
        "files of no node project",
        lambda: [file for file in tree.files if paths.nearest_above(file, project.neighbours) is None],
    )
    for file in (*paths.beneath(tree.files, project.path), *unowned):
        if not wanted or file.endswith(SCRIPTS) or _LOADS_NOTHING.search(file):
            continue
        text = text_or_nothing(tree.root, file, MEGABYTE)
        for name in [name for name in wanted if name in text and _is_named(name, text)]:
            wanted.remove(name)
            yield name, file


def _is_named(name: str, text: str) -> bool:
    """People also talk about a well-known package, so only a path into it, or a call of it, counts."""
    word = rf"{re.escape(name)}(?![\w-])(?<![\w@-].{{{len(name)}}})"
    if not is_well_known(name):
        return re.search(word, text) is not None
    for found in islice(re.finditer(word, text), _MOST_MATCHES):
        before, after = text[max(found.start() - 200, 0) : found.start()], text[found.end() : found.end() + 200]
        if _RUNNER.search(before) or (_ASSET.match(after) and not _IN_ADDRESS.search(before)):
            return True
    return False
