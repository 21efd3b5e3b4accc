"""What other than an npm install may answer for an imported name: a page, a host, or the project's own resolver."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from depgap.static import paths
from depgap.static.formats.untyped import as_dict
from depgap.static.grouping import grouped
from depgap.static.knowledge.tables import Lookup, Names, Patterns, Rows, Strings, matches
from depgap.static.lambda_layers import doubt_from_layers
from depgap.static.memo import per_instance
from depgap.static.model.project import Project
from depgap.static.node import tools
from depgap.static.node.install_commands import read_install
from depgap.static.node.layout import Layout
from depgap.static.node.managers import MANAGERS
from depgap.static.node.manifest import BUNDLED, Manifest, manifest_or_empty, read_json5, strings_in
from depgap.static.node.reach import Loading, ScriptReach
from depgap.static.node.scripts import OWN_INSTALL_SCRIPTS
from depgap.static.node.sources import SCRIPTS, is_generated
from depgap.static.node.specifiers import POLYFILLS, package_of
from depgap.static.node.well_known import is_well_known
from depgap.static.node.workspace import hides_undeclared
from depgap.static.set_up_scripts import set_up_commands
from depgap.static.text import MEGABYTE, text_or_nothing


class HostRow(NamedTuple):
    reason: str  # it appears in the finding
    names: Strings  # globs
    pattern: str  # in the project's code; it shows that the host runs that code


_HOSTS = Rows("node/entries", "hosts", HostRow)
_OTHER_LISTS = Lookup("node/entries", "other-package-lists")
_ALIASES = Names("node/entries", "aliases")
_RESOLVERS = Patterns("node/entries", "resolvers")
_MAPS_NAMES = re.compile(rb"(?i)external|alias|globals|\bshim|\bpaths\b")
_BUILD_FILE = re.compile(r"(?i)build|webpack|rollup|vite|gulp|grunt|bundle|require|conf")
_MAPPED = re.compile(
    rb"""(?:[{,]|(?m:^))[ \t]*['"]?([\w@][\w@/.-]*)\$?['"]?\s*:\s*(?:['"`][^\d^~]|[\w.]*(?:resolve|join)\()"""
)
_EXTENSION = re.compile(r"plugin|addon|extension|adapter|preset|loader|middleware")
_PREPARING = {"build", "preinstall", "install", "postinstall", "prepare"}  # they may link the project's own folders
_RUN_AS_WRITTEN = (".js", ".cjs", ".mjs", ".ts")
_VIRTUAL = re.compile(r"virtual|generated|auto-")
_INSTALL = re.compile(r"\b(?:npm|pnpm|yarn) [^&|;'\"`\n]*")
_INSTALLING_CALL = re.compile(rb"""\bexec(?:Sync)?\(\s*['"`]((?:npm|pnpm|yarn) [^'"`\n]*)""")
_LAMBDA_HANDLER = r"(?:exports\.|export const )\w*[hH]andler *[=:]|function handler\(_?event"
_DEFINED = re.compile(rb"""\bdefine\(\s*['"]([^'"\n]+)['"]\s*,""")


class OtherSuppliers:
    def __init__(self, layout: Layout, reach: ScriptReach) -> None:
        self._layout, self._project, self._reach = layout, layout.project, reach

    def of(self, specifier: str, name: str, file: str) -> str:
        """What may supply it, as a phrase for the finding. Empty when only the manifest can."""
        layout = self._layout
        if (layout.is_library and self._extends(name)) or self._is_loaded_by(name):
            return f"this package extends {name}, which its users have; list it as a peer"
        if name in layout.manifest.strings("engines") and name not in MANAGERS:
            return "`engines` names it as the program that loads this package"
        if name in layout.manifest.names:
            return ""
        if is_generated(file, layout.sources[file]):
            return "the file is a bundle, which may hold its own copy"
        if any(name in strings_in(layout.manifest.data.get(key)) for key in BUNDLED):
            return "the package carries its own copy"
        is_root = layout.workspace.root is layout.manifest and not layout.is_library
        if is_root and name in self._members and not hides_undeclared(self._project.tree, layout.workspace):
            return "it is a member of this workspace, which the install links"
        if layout.is_a_part and (other := self._from_the_whole(name, file)):
            return f"this folder is part of a larger project, where {other} may supply it"
        if other := self._strayed_from(name):
            return f"this code has no manifest or program, and may belong with {other}"
        if listed := self._listed_elsewhere.get(name) or self._in_images.get(name) or self._set_up.get(name):
            return f"{listed} supplies it"
        if f"main.require('{specifier}')".encode() in layout.sources[file].code.replace(b'"', b"'"):
            return "`require.main` takes it from the program that loads this code"
        if self._shows(_LAMBDA_HANDLER) and (layers := doubt_from_layers(self._project.tree)):
            return layers
        if self._listed_elsewhere and name not in self._members and not self._reach.is_loaded_at_once(file):
            return f"a package in {min(self._listed_elsewhere.values())} may bring it in"
        if (mapping := self._mapped.get(name)) and not (layout.is_library and is_well_known(name)):
            return f"{mapping} maps the name to something else"
        start, is_path, _ = specifier.partition("/node_modules/")
        if is_path and start.strip("./"):
            return f"the path leads to the packages of {start}"
        if folder := self._own_modules(name, file):
            return f"{folder} holds it"
        if twin := self._twin(specifier, name, file):
            return f"it may mean the project's own {twin}"
        if self._is_unknown(name) and self._may_be_mapped(specifier, name, file):
            return "no well-known package has that name, and it may be one that the project maps to its own code"
        return next((row.reason for row in _HOSTS if matches(name, row.names) and self._shows(row.pattern)), "")

    def _extends(self, name: str) -> bool:
        """As eslint-plugin-x and @knex/x do."""
        own = self._layout.manifest.name
        start = "(^|[@/-])" if _EXTENSION.search(own) else "(^|[@/])"
        return bool(re.search(rf"{start}{re.escape(name)}($|[/-])", own))

    def _is_loaded_by(self, name: str) -> bool:
        """Whether that member of the workspace depends on this one, so that declaring it would make a cycle."""
        return name in self._members and self._layout.manifest.name in self._members[name].names

    def _from_the_whole(self, name: str, file: str) -> str | None:
        """The manifest that may supply it to a part: one that declares it, or the one whose build this folder needs."""
        layout, tree = self._layout, self._project.tree
        # Node looks only in the folders above, and a bundle may be loaded from anywhere.
        beside = self._project.neighbours.values() if layout.shipped.bundlers else ()
        others = (manifest_or_empty(tree, listed[0]) for listed in beside)
        if declaring := next((one for one in (*layout.workspace.above, *others) if name in one.names), None):
            return declaring.path
        has_own_lock = layout.lock and layout.workspace.root is layout.manifest
        has_own_build = has_own_lock or layout.manifest.scripts.keys() & _PREPARING
        is_plain = self._reach.is_loaded_at_once(file) and file.endswith(_RUN_AS_WRITTEN) and is_well_known(name)
        is_alone = (has_own_build or is_plain) and self._reach.knows_entries and not self._borrows_its_build
        return None if is_alone else layout.workspace.above[0].path

    def _strayed_from(self, name: str) -> str | None:
        if self._project.manifests or self._reach.knows_entries or self._shows(r"\.listen\("):
            return None
        others = (manifest_or_empty(self._project.tree, listed[0]) for listed in self._project.neighbours.values())
        return next((one.path for one in others if name in one.names), None)

    @cached_property
    def _borrows_its_build(self) -> bool:
        """Whether its bundler's settings come from outside its folder."""
        layout = self._layout
        settings = (file for file, tool in layout.shipped.tool_files.items() if tool in layout.shipped.bundlers)
        taken = (layout.local.resolve(site.specifier, file) for file in settings for site in layout.sources[file].sites)
        return any(file and not paths.is_within(file, self._project.path) for file in taken)

    @cached_property
    def _listed_elsewhere(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for list_name, keys in _OTHER_LISTS.items():
            for file in paths.named(self._project.tree.files, paths.upwards(self._project.path), [list_name]):
                data = read_json5(self._project.tree, file, MEGABYTE)
                found |= {name.rstrip("/"): file for key in keys for name in as_dict(data.get(key))}
        return found if self._project.manifests else found | self._in_images

    @cached_property
    def _in_images(self) -> dict[str, str]:
        return dict(_installed_by_images(self._project))

    @cached_property
    def _set_up(self) -> dict[str, str]:
        """What an application installs by name as it is set up, and what the packed half of a desktop one lists."""
        layout = self._layout
        found: dict[str, str] = {}
        if layout.is_library:  # its users get the manifest alone
            return found
        scripts = (*OWN_INSTALL_SCRIPTS, "prestart", "start", "prebuild", "build")
        lines = [(layout.manifest.path, layout.manifest.scripts.get(name, "")) for name in scripts]
        lines += set_up_commands(self._project)
        for file, code in self._codes.items():
            lines += [(file, line.decode(errors="replace")) for line in _INSTALLING_CALL.findall(code)]
        for file, line in lines:
            for install in filter(None, (read_install(command.split()) for command in _INSTALL.findall(line))):
                found |= dict.fromkeys(() if install.is_global else install.packages, file)
        for folder in ("app", "release/app") if "electron" in layout.manifest.names else ():
            for path in self._project.neighbours.get(paths.join(self._project.path, folder), ()):
                found |= dict.fromkeys(manifest_or_empty(self._project.tree, path).strings("dependencies"), path)
        return found

    @cached_property
    def _mapped(self) -> dict[str, str]:
        """The keys of a build's aliases and externals, and the names that AMD modules give themselves."""
        found: dict[str, str] = {}
        for file, code in self._codes.items():
            is_settings = _BUILD_FILE.search(paths.relative(file, self._project.path)) or b"require.config" in code
            if (is_settings or b"requirejs" in code) and _MAPS_NAMES.search(code) and not self._is_the_programs(file):
                found |= dict.fromkeys((name.decode() for name in _MAPPED.findall(code)), file)
            if b"define(" in code:
                found |= dict.fromkeys((name.decode(errors="replace") for name in _DEFINED.findall(code)), file)
        return found

    def _is_the_programs(self, file: str) -> bool:
        """Whether it holds the program's own settings, which map no names unless they are an AMD loader's."""
        is_for_a_loader = re.search(rb"requirejs|require\.config", self._codes[file])
        return not is_for_a_loader and self._reach.is_loaded_at_once(file)

    def _own_modules(self, name: str, file: str) -> str | None:
        """A node_modules beneath the manifest's folder is one that no install writes."""
        project = self._project
        inner = (folder for folder in paths.ancestors(file) if not paths.is_within(project.path, folder))
        folders = (f"{folder}/node_modules" for folder in inner)
        return next((one for one in folders if os.path.lexists(project.tree.root / one / name)), None)

    def _twin(self, specifier: str, name: str, file: str) -> str | None:
        """A file that a search of the project's folders would find. A wrapper of the package is no such file."""
        from_the_top = paths.join(self._project.path, specifier)
        if specifier != name and paths.holds(self._project.files, from_the_top) and not self._is_left_to_node(file):
            return from_the_top
        if is_well_known(name) and not self._has_resolver:
            return None
        path = _without_suffix(specifier).lstrip("@")
        for twin in self._by_name.get(paths.name_of(path), ()):
            fits = f"/{_without_suffix(twin)}".endswith(f"/{path}")
            is_inside = "/index." in twin and paths.is_within(file, paths.parent(twin))
            is_wrapper = twin == file or (is_inside and not self._has_resolver)
            if (
                fits
                and not is_wrapper
                and all(site.specifier != specifier for site in self._layout.sources[twin].sites)
            ):
                return twin
        return None

    def _is_unknown(self, name: str) -> bool:
        lock = self._layout.lock
        return not (
            name in POLYFILLS or is_well_known(name) or (lock and name in lock.packages) or name in self._members
        )

    def _may_be_mapped(self, specifier: str, name: str, file: str) -> bool:
        """Whether a folder or a string in other code has the name, or more than Node's own search may apply to it."""
        first, shipped = specifier.partition("/")[0], self._layout.shipped
        if not name.islower():  # npm has refused capitals for years, and a page's globals have them
            return True
        hosts = (*self._layout.workspace.above, *([self._layout.manifest] if self._layout.is_library else ()))
        if any(name.startswith((f"{one.name}-", f"{paths.name_of(one.name)}-")) for one in hosts if one.name):
            return True  # as a host names the modules that it gives its plug-ins
        is_left_to_node = not first.startswith("@") and self._is_left_to_node(file)
        if not is_left_to_node and any(f"/{first.lstrip('@')}/" in f"/{one}" for one in self._project.files):
            return True
        named = re.compile(rf"""['":](?:{re.escape(name)}|{re.escape(first)})[/*$]*['"]""".encode())
        for one in shipped.tool_files if is_left_to_node else self._codes:
            if one != file and named.search(self._codes.get(one, b"")) and not self._imports(one, name):
                return True
        if first.startswith("@"):
            return first in _ALIASES
        is_as_written = self._layout.is_library and self._layout.only_exports and self._reach.in_production(file)
        is_bundled = shipped.bundlers & tools.BUNDLERS and shipped.is_built_in(file) and not is_as_written
        # An alias is a short word, and the names of packages mostly have hyphens.
        if self._has_resolver or (is_bundled and ("-" not in first or _VIRTUAL.search(first))):
            return True
        may_be_a_folder = first.isidentifier() and not is_left_to_node
        return may_be_a_folder and (specifier != name or not self._reach.in_production(file))

    def _imports(self, file: str, name: str) -> bool:
        return any(package_of(site.specifier) == name for site in self._layout.sources[file].sites)

    def _is_left_to_node(self, file: str) -> bool:
        """Whether `node FILE` starts the program and comes to the file, with no tool or hook between."""
        layout = self._layout
        calls = [call for script in layout.scripts if script.starts for call in script.calls]
        is_bare = bool(calls) and all(call.program == "node" and len(call.arguments) == 1 for call in calls)
        has_tools = layout.shipped.bundlers or layout.manifest.scripts.keys() & _PREPARING or self._has_resolver
        return is_bare and not has_tools and self._reach.in_production(file) is Loading.ALWAYS

    @cached_property
    def _members(self) -> dict[str, Manifest]:
        return {member.name: member for member in self._layout.workspace.members}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        files = (file for file in self._layout.shipped.files if not self._layout.shipped.is_test(file))
        return grouped(files, lambda file: paths.name_of(_without_suffix(file)))

    @cached_property
    def _has_resolver(self) -> bool:
        """Whether it changes how names are found."""
        project = self._project
        settings = (one.path for one in self._layout.configurations if not one.path.endswith(SCRIPTS))
        others = {*settings, self._layout.manifest.path, paths.join(project.path, "Dockerfile")}
        texts = [text_or_nothing(project.tree.root, file, MEGABYTE) for file in others]
        return any(map(_RESOLVERS.search, texts)) or any(self._shows(row.pattern) for row in _RESOLVERS)

    @per_instance
    def _shows(self, pattern: str) -> bool:
        compiled = re.compile(pattern.encode())
        return any(map(compiled.search, self._codes.values()))

    @cached_property
    def _codes(self) -> dict[str, bytes]:
        shipped = self._layout.shipped
        return {file: self._layout.sources[file].code for file in shipped.files if not shipped.is_test(file)}


def _installed_by_images(project: Project) -> Iterator[tuple[str, str]]:
    """Each package that a Dockerfile installs by name. For code with no manifest, that is the only list."""
    from depgap.static.docker_image import dockerfiles, read_image

    for file in dockerfiles(project):
        image = read_image(project.tree, file)
        finds_global = "NODE_PATH" in text_or_nothing(project.tree.root, file, MEGABYTE)
        for command, _ in image.commands(image.used_stages):
            if (install := read_install(command.words)) and (finds_global or not install.is_global):
                yield from ((name, file) for name in install.packages)


def _without_suffix(path: str) -> str:
    return re.sub(r"(/index)?\.([cm]?[jt]sx?|vue|svelte|coffee|s?css|less)$", "", path)
