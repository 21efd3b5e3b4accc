"""Why a package with no sign of use is a warning and no error: depgap cannot vouch that nothing loads it."""

import json
import re
from collections.abc import Iterator, Sequence, Set
from itertools import islice

from depgap.static import paths
from depgap.static.knowledge.tables import Names
from depgap.static.node import tools
from depgap.static.node.catalog import NodeCatalog
from depgap.static.node.layout import Layout
from depgap.static.node.manifest import SECTIONS
from depgap.static.node.other_code import first_imports
from depgap.static.node.sources import SCRIPTS
from depgap.static.node.specifiers import BUILT_INS, package_of
from depgap.static.node.well_known import (
    PLAIN_LIBRARIES,
    family_of,
    is_named_as_a_tool,
    is_of_a_loose_family,
    is_safe_to_add,
    is_well_known,
)
from depgap.static.text import MEGABYTE, text_or_nothing

_TOOLS = Names("node/packages", "tools")
_NO_SETTINGS = (*SECTIONS, "name", "keywords", "description")
_LARGE = 12  # packages in use
_RUNNER = re.compile(
    r"""(?:\b(?:npx|bunx|pnpx|dlx|exec) (?:-\S+ )*|\brequire\(.|\b(?:from |JsModule\()['"]|node_modules/\.bin/)\Z"""
)
_PRELOAD = re.compile(r"(?<![\w-])(?:-r|--require|--import)[= ]((?:@[\w.-]+/)?[\w.-]+)")
_ASSET = re.compile(r"/(?:(?:dist|build|lib|css|scss|less|fonts)\b|[\w./-]+\.(?:s?css|sass|less|[cm]?js|wasm)\b)")
_IN_ADDRESS = re.compile(r"//\S*\Z")
_MOST_MATCHES = 200  # of one name in one file
_LOADS_NOTHING = re.compile(
    r"(?i)lock|package\.json|shrinkwrap|licen[cs]e|notice|changelog|(^|/)\.(local|github)/"
    r"|\.(md|rst|txt|log|map|snap|csv|po|svg|png|jpe?g|gif|webp|ico|woff2?|[ot]tf|eot|mp[34]|pdf|zip|jar)$"
)


def find_unproven(layout: Layout, catalog: NodeCatalog, unused: Set[str], used: Set[str]) -> Iterator[tuple[str, str]]:
    """An error needs a known plain library, or else a known toolchain and nothing in use that may need the package."""
    if not (unused := unused - BUILT_INS):
        return
    named = dict(_named_in_any_file(layout, unused))
    imported = first_imports(layout.project.tree, layout.project.tree.files, unused) if layout.is_a_part else {}
    sections = json.dumps([value for key, value in layout.manifest.data.items() if key not in _NO_SETTINGS])
    runner = next((tool for tool in layout.shipped.tool_files.values() if tool in ("gulp", "grunt")), None)
    # A library cannot choose what its users get, other than with an exact version.
    specs = layout.manifest.strings("dependencies")
    pins = {name for name in catalog.closure(used) if not layout.is_library or specs.get(name, "")[:1].isdigit()}
    unknown = sorted(host for host in used if not catalog.knows_peers(host))
    copies = {paths.name_of(file).removesuffix(".min.js"): file for file in layout.project.files if ".min.js" in file}
    members = {member.name for member in layout.workspace.members}
    parts = dict(_imported_parts(layout, used))
    for name in sorted(unused):
        if not layout.shipped.files:
            yield name, "there is no source beside the manifest, so it may list packages for another's use"
        elif name in imported:
            yield name, f"this folder is part of a larger project, and may hold it for {imported[name]}"
        elif name in named or f'"{name}"' in sections:
            yield name, f"{named.get(name, 'another section of the manifest')} names it"
        elif name in copies:
            yield name, f"{copies[name]} may be copied from it"
        elif name in members:
            yield (
                name,
                "it is a member of this workspace, and may be listed for the order of builds or be loaded by name",
            )
        elif runner:
            yield name, f"a task of {runner} may copy or load it"
        elif part := parts.get(re.sub(r"^@|/.*", "", name)):
            yield name, f"{part} is imported, and may be a part that needs it"
        elif name in PLAIN_LIBRARIES:
            continue
        elif name in pins:
            yield name, "a package in use installs it too, so it may be there to choose the version or to have it found"
        elif reason := _by_a_tool(layout, catalog, name) or _as_a_peer(layout, name, unknown):
            yield name, reason


def _imported_parts(layout: Layout, used: Set[str]) -> Iterator[tuple[str, str]]:
    """The words in imported paths. A library names a part for what it needs, as in `langchain/llms/openai`."""
    scans = (layout.sources[file] for file in layout.shipped.files)
    specifiers = {site.specifier for scan in scans for site in (*scan.certain, *scan.candidates)}
    for specifier in sorted(specifiers):
        if (name := package_of(specifier)) in used:
            yield from ((word, specifier) for word in specifier.removeprefix(f"{name}").split("/"))


def _by_a_tool(layout: Layout, catalog: NodeCatalog, name: str) -> str:
    if layout.unknown_tool:
        return f"depgap does not know all that {layout.unknown_tool} loads"
    if is_named_as_a_tool(name) or name in _TOOLS:
        return "a tool may find such a package by itself"
    if catalog.get(name).commands or tools.PROVIDERS.keys_with(name):
        return "it has a command, which people or a host may run"
    return ""


def _as_a_peer(layout: Layout, name: str, unknown: Sequence[str]) -> str:
    """Why a package in use may need it declared. `unknown` are those whose peers nothing gives."""
    specs = layout.manifest.strings("dependencies")
    kin = [host for host in unknown if family_of(host) == family_of(name) != host]
    if kin and not is_of_a_loose_family(name):
        return f"no lock file shows whether {kin[0]} has it as a peer"
    is_locked = layout.lock and layout.lock.packages  # by an npm or a Yarn that recorded no peers
    if len(specs.keys() & unknown) >= _LARGE and (is_locked or not is_safe_to_add(name)):
        return "no lock file shows whether a package in use has it as a peer"
    return ""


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
        is_script = file.endswith(SCRIPTS)
        if not wanted or (is_script and ".config." not in file) or _LOADS_NOTHING.search(file):
            continue
        text = text_or_nothing(tree.root, file, MEGABYTE)
        for name in [name for name in wanted if name in text]:
            if name not in _PRELOAD.findall(text) and (is_script or not _is_named(name, text)):
                continue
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
