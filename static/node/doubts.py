"""Why a package that nothing imports may be in use all the same."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from depgap.static import paths
from depgap.static.knowledge.plugins import PluginRow, find_host
from depgap.static.knowledge.tables import Patterns, Rows
from depgap.static.model.records import Guard
from depgap.static.node import tools
from depgap.static.node.catalog import NodeCatalog
from depgap.static.node.imports import NodeImports
from depgap.static.node.layout import Layout
from depgap.static.node.manifest import manifest_or_empty
from depgap.static.node.other_code import OtherNodeCode
from depgap.static.node.reach import ScriptReach
from depgap.static.node.scanner.computed import computed_imports
from depgap.static.node.scanner.sites import Scan, Site
from depgap.static.node.sources import COMPONENTS, SCRIPTS, STYLES, is_generated
from depgap.static.node.specifiers import package_of, subject_of_types
from depgap.static.node.well_known import is_named_as_a_tool, is_of_a_loose_family, is_well_known
from depgap.static.node.workspace import lerna_members
from depgap.static.shipping import kinds_above
from depgap.static.text import text_or_nothing

# Data imports nothing.
_DATA = re.compile(
    r"(^|/)node_modules/|[?!]|\.(json5?|node|wasm|html|md|txt|csv|xml|ya?ml|toml|g(raph)?ql|sql)$"
    r"|\.(svg|png|jpe?g|gif|webp|avif|ico|woff2?|[ot]tf|eot|mp[34]|wav|ogg|webm|pdf|glb)$"
)
_OUTPUTS = Patterns("node/packages", "generated-files")
_RUNS_OTHER_CODE = Patterns("node/packages", "runs-other-code")
_PLUGINS = Rows("node/plugins", "plugins", PluginRow)
_TOOL_FAMILIES = Rows("node/plugins", "tool-families", PluginRow)
_SITE_CODE = (".html", ".php", ".py", ".rb", ".go", ".java", ".cs", ".ex", ".rs")
_GUIDE = re.compile(
    r"(?i)(docs?/|\.github/)?(readme|claude|agents|deploy\w*|install\w*|contributing|develop\w*|hacking|building)\.(md|rst|txt)"
)
_TYPED_COMMAND = re.compile(r"(?:node_modules/\.bin/|\bnpx |\b(?:npm|pnpm|yarn) exec )(.+)")
_FIRST_WORD = re.compile(r"(?m)^ *(?:\$ )?([\w-]+) ")
_REASON_TO_KEEP = re.compile(r"[Pp]eer[ -]?[Dd]ep|[Dd]ependency (?:of|for)|(?:[Rr]equired|[Nn]eeded) by")
_MOST_DOUBTFUL = 50


def find_doubts(
    layout: Layout, other: OtherNodeCode, catalog: NodeCatalog, imports: NodeImports, unused: set[str], used: set[str]
) -> Iterator[tuple[str, str]]:
    """Each of the `unused` packages that could be in use all the same, with the reason."""
    for_runtime = unused.intersection(layout.manifest.strings("dependencies"))
    hoisted = other.imported_by_members(for_runtime)
    beneath = {
        need: name for name in sorted(imports.built_in if for_runtime else ()) for need in catalog.closure([name])
    }
    elsewhere = dict(other.doubts(unused))
    manifest = layout.manifest
    gathers = layout.workspace.root is manifest or (manifest.is_published and manifest.commands)
    members = {member.name for member in layout.workspace.members if gathers}
    carriers = _carriers(catalog, imports, for_runtime, used)
    members.update(member.name for member in lerna_members(layout.project, layout.manifest))
    for_members = dict(_for_members(layout, catalog)) if for_runtime else {}
    with_commands = set(_linked_with_commands(layout))
    typed = dict(_in_guides(layout)) if unused else {}
    about_all = _doubt_about_all(layout, other, imports)
    for name in sorted(unused):
        subject = subject_of_types(name)
        if name in layout.manifest.strings("optionalDependencies"):
            yield name, "an optional dependency, which another package may load where it installs"
        elif place := next((place for stem, place in imports.stems if name.startswith(stem)), None):
            yield name, f"may be the computed name at {place}"
        elif name in hoisted:
            yield name, f"imported at {hoisted[name]}, which does not declare it and may find this copy"
        elif name in elsewhere:
            yield name, elsewhere[name]
        elif name in typed:
            yield name, f"{typed[name]} gives it as a command to run by hand, or as another package's need"
        elif name in for_runtime and name.endswith(("-cli", "/cli")):
            yield name, "a command, which people may run by hand"
        elif name in members:
            yield name, "a member of this workspace, which may be listed to have it installed and linked"
        elif name in carriers:
            yield name, f"it installs {carriers[name]}, which is imported and not declared"
        elif name in for_runtime and name in for_members:
            yield name, for_members[name]
        elif name in with_commands:
            yield name, "a package of this tree, which may be listed to link its commands"
        elif reason := _picked_up(name, used, layout.manifest.name):
            yield name, reason
        elif name in for_runtime and name in beneath:
            yield name, f"required by {beneath[name]}, which the build takes in"
        elif name in for_runtime and (found := find_host(_TOOL_FAMILIES, name, used)):
            yield name, " ".join(found)
        elif name in for_runtime and (host := _host_by_prefix(name, used)):
            yield name, f"named as a plug-in of {host}, which may find it by that prefix"
        elif subject and subject not in layout.manifest.names:
            yield name, "types that the compiler includes without an import"
        elif host := catalog.likely_host(name, used):
            yield name, f"may be a peer of {host}; a lock file or `depgap run` would tell"
        elif about_all:
            yield name, about_all


def _carriers(catalog: NodeCatalog, imports: NodeImports, unused: set[str], used: set[str]) -> dict[str, str]:
    """The unused packages without which an undeclared import would stop working, each with that import."""
    lacking = {site.package for site in imports.found if site.origin == "missing" and site.package and site.shipped}
    lacking -= catalog.closure(used).keys() if lacking and unused else set()
    return {name: min(held) for name in unused if lacking and (held := lacking & catalog.closure([name]).keys())}


def _for_members(layout: Layout, catalog: NodeCatalog) -> Iterator[tuple[str, str]]:
    """What a workspace's root may hold for its members, with the reason."""
    members = layout.workspace.members if layout.workspace.root is layout.manifest else ()
    is_only_a_root = bool(members) and not ScriptReach(layout).knows_entries
    for member in members:
        for declared in member.names:
            yield from ((name, f"{declared} in {member.folder} may load it") for name in catalog.goes_with(declared))
            if is_only_a_root:
                yield declared, f"{member.folder} declares it too, and the root may set the version for all members"


def _in_guides(layout: Layout) -> Iterator[tuple[str, str]]:
    """The words of each command that the guides give, and of each line on what a package needs, with the guide."""
    project = layout.project
    for file in project.files:
        if _GUIDE.fullmatch(paths.relative(file, project.path)):
            text = re.sub(r"\\\r?\n", " ", text_or_nothing(project.tree.root, file))
            for program in _FIRST_WORD.findall("\n".join(text.split("```")[1::2])):
                yield from ((name, file) for name in tools.PROVIDERS.get(program, ()))
            reasons = (line for line in text.split("\n") if _REASON_TO_KEEP.search(line))
            for command in (*_TYPED_COMMAND.findall(text), *(line.replace("`", " ") for line in reasons)):
                yield from ((word, file) for word in re.findall(r"[\w@/.-]+", command.partition("`")[0]))


def _linked_with_commands(layout: Layout) -> Iterator[str]:
    project = layout.project
    for claim in layout.manifest.claims:
        for path in project.neighbours.get(claim.source or "", ()):
            linked = manifest_or_empty(project.tree, path)
            if linked.commands or "bin" in linked.strings("directories"):
                yield claim.name


def _picked_up(name: str, used: set[str], own_name: str) -> str | None:
    own = re.escape(paths.name_of(own_name))
    if own and re.search(rf"(^|[@/]){own}[-/](plugin|theme|addon|extension|adapter|preset|contrib)s?-", name):
        return "named as one of this project's plug-ins, which it may find by that prefix"
    found = find_host(_PLUGINS, name, used)
    return " ".join(found) if found else None


def _host_by_prefix(name: str, used: set[str]) -> str | None:
    """A well-known library is imported, whatever its name starts with."""
    if is_well_known(name) and not is_named_as_a_tool(name):
        return None
    for host in sorted(used):
        stem = re.sub(r"^@([\w-]+)/(core|cli|\1)$|-cli$", r"\1", host)
        if not is_of_a_loose_family(stem) and re.search(rf"(^|[@/]){re.escape(stem)}[-/.]", name):
            return host
    return None


def _doubt_about_all(layout: Layout, other: OtherNodeCode, imports: NodeImports) -> str | None:
    """Source that is absent or cannot be read, or an import whose name is computed."""
    if layout.shipped.lacks_its_source:
        return "the source that would import it is not here"
    if _is_a_list_of_assets(layout, imports):
        return "no script here imports a package or is started, so the packages may be served or copied as they are"
    sources = layout.sources
    files = [file for file in other.loaders if not is_generated(file, sources[file]) or file in layout.shipped]
    if unreadable := next(sources.doubts(file for file in files if not file.endswith(".html")), None):
        return unreadable
    running = [file for file in files if file.endswith((*SCRIPTS, *COMPONENTS)) and _runs(file, layout)]
    resolved = {site.location.path for site in imports.found if site.package and not site.in_source}
    return _absent(layout, files, set(running)) or _computed(layout, running, resolved)


def _is_a_list_of_assets(layout: Layout, imports: NodeImports) -> bool:
    """As when a site in another language takes its scripts and styles from npm."""
    is_imported = any(site.shipped and site.origin == "declared" and site.guard == "none" for site in imports.found)
    if is_imported or layout.workspace.members or layout.shipped.bundlers or ScriptReach(layout).knows_entries:
        return False
    return any(file.endswith(_SITE_CODE) for file in layout.project.tree.files)


def _runs(file: str, layout: Layout) -> bool:
    """Whether it is part of a product, as opposed to a test, a tool or a bundle."""
    if paths.holds(layout.project.files, file):
        return file in layout.shipped and file not in layout.shipped.foreign
    return not kinds_above(file, layout.project.path)


def _absent(layout: Layout, files: Sequence[str], running: set[str]) -> str | None:
    sources, local = layout.sources, layout.local

    def is_unresolved(file: str, specifier: str) -> bool:
        is_own = not package_of(specifier) or local.is_alias(specifier, file)
        return is_own and not local.resolve(specifier, file) and not _DATA.search(specifier)

    unresolved = [(file, site) for file in files for site in sources[file].sites_if(partial(is_unresolved, file))]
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
    from depgap.static.node.scanner.guards import places_of

    return {one.guard for one in places_of(scan, site)}


def _computed(layout: Layout, files: Sequence[str], resolved: set[str]) -> str | None:
    """A run settles a file's only computed import. Among several, the trace may not say which one it reached."""
    for file in files:
        lines = list(computed_imports(layout.sources[file]))
        if len(lines) > 1 or (lines and file not in resolved):
            return f"may be the computed name at {file}:{lines[0]}"
        if any(re.search(row.pattern.encode(), layout.sources[file].code) for row in _RUNS_OTHER_CODE):
            return f"{file} runs other code, which may require it"
    return None
