"""Where each tool's settings are: its own files, its section of package.json, and its flags in the scripts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from depgap.static import paths
from depgap.static.knowledge.tables import Lookup, Names
from depgap.static.memo import per_tree
from depgap.static.model.project import Tree
from depgap.static.node import tools
from depgap.static.node.calls import PRELOAD_FLAGS, Call, calls_in
from depgap.static.node.manifest import Manifest
from depgap.static.node.setting_values import SettingValue, values_in_file, values_in_flags, values_in_json
from depgap.static.node.sources import SCRIPTS
from depgap.static.shipping import kinds_above
from depgap.static.text import MEGABYTE, text_or_nothing

_DATA = r"(?:jsonc?|json5|ya?ml|toml|[cm]?[jt]s|coffee|opts)"
_TASK_FILES = Names("node/settings", "task-files")
_BY_PREFIX = Names("node/settings", "files-by-prefix")
_ANYWHERE = Names("node/settings", "files-anywhere")
_BY_PLAIN_NAME = Names("node/settings", "plain-files")
_BY_FOLDER = Lookup("node/settings", "folders")
_ALIASES = Lookup("node/settings", "aliases")
_ABOUT_PACKAGES = Names("node/settings", "about-packages")
_MANIFEST_FIELDS = Names("node/settings", "manifest-fields")
_STARTS_OTHERS = Names("node/commands", "starts-others")
_SHARED_SETTINGS = Lookup("node/settings", "shared-settings")
_NAMES_ITS_SETTINGS = ("config", "opts")


@dataclass(frozen=True, slots=True)
class Configuration:
    tool: str
    path: str
    values: tuple[SettingValue, ...]


@cache
def _by_shape() -> re.Pattern[str]:
    """Each choice captures the tool's name."""
    return re.compile(
        rf"\.([\w-]+?)rc(?:\.[\w.-]*{_DATA})?|\.?([\w-]+)[.-](?:[\w.-]+\.)?conf(?:ig)?(?:[.-][\w.-]+)?\.{_DATA}"
        rf"|({'|'.join(_TASK_FILES)})file(?:\.[\w.-]+)?\.{_DATA}|([tj]sconfig)(?:[.-][\w.-]+)?\.json"
        rf"|\.?({'|'.join(_BY_PREFIX)})\.[\w.-]*{_DATA}|\.?([\w-]+)\.{_DATA}",
        re.IGNORECASE,
    )


def _tool_of(file: str, project_folder: str) -> str | None:
    folder = paths.parent(file)
    name = paths.name_of(file)
    if paths.name_of(folder) in _BY_FOLDER and not name.startswith("."):
        return _BY_FOLDER[paths.name_of(folder)][0] if file.endswith((*SCRIPTS, ".json")) else None
    is_at_top = folder == project_folder or paths.name_of(folder) == ".config"
    if not (is_at_top or name.startswith(".") or name.partition(".")[0] in _ANYWHERE or "conf" in name):
        return None
    if not (match := _by_shape().fullmatch(name)) or not match.lastindex:
        return None
    tool = match[match.lastindex].lower()
    if match.lastindex == 6:
        return tool if tool in _BY_PLAIN_NAME and is_at_top else None
    # Further down, a name such as db.config.js is the program's own code.
    if match.lastindex == 2 and not (is_at_top or tool in tools.PROVIDERS):
        return None
    return _usual_name(tool)


def _usual_name(tool: str) -> str:
    return _ALIASES.get(tool, (tool,))[0]


def find_tool_files(manifest: Manifest, files: Sequence[str]) -> dict[str, str]:
    """The files that hold a tool's settings, each with that tool."""
    found = {file: tool for file in files if (tool := _tool_of(file, manifest.folder))}
    for call, _ in _tools_called(manifest):
        spelled_out = ["--config" if word == "-c" else word for word in call.arguments]
        for value in values_in_flags(spelled_out, 0):
            if value.keys[0] in _NAMES_ITS_SETTINGS and paths.holds(
                files, file := paths.join(manifest.folder, value.text)
            ):
                found[file] = _usual_name(call.program)
    if shared := _SHARED_SETTINGS.get("-".join(re.findall(r"\w+", paths.name_of(manifest.name))[:2])):
        for file in files:
            if file.endswith(SCRIPTS) and not kinds_above(file, manifest.folder):
                found.setdefault(file, shared[0])
    return found


def read_configurations(tree: Tree, manifest: Manifest, tool_files: dict[str, str]) -> list[Configuration]:
    found = [
        Configuration(tool, file, _values_in(tree, file))
        for file, tool in tool_files.items()
        if not is_about_packages(tool)
    ]
    sections = {
        key: list[SettingValue]() for key in manifest.data if not (key in _MANIFEST_FIELDS or is_about_packages(key))
    }
    for value in values_in_json(manifest.text) if sections else ():
        if value.keys and value.keys[0] in sections:
            sections[value.keys[0]].append(value._replace(keys=value.keys[1:]))
    found += [Configuration(_usual_name(key), manifest.path, tuple(own)) for key, own in sections.items()]
    for call, line in _tools_called(manifest):
        if not is_about_packages(call.program):
            # Preloaded modules are left out, because `NodeImports.add_scripts` records them.
            flags = (
                value for value in values_in_flags(call.arguments, line) if f"--{value.keys[0]}" not in PRELOAD_FLAGS
            )
            found.append(Configuration(call.program, manifest.path, tuple(flags)))
    return found


@per_tree
def _values_in(tree: Tree, file: str) -> tuple[SettingValue, ...]:
    """A workspace's root and its members each read the other's settings."""
    return tuple(values_in_file(file, text_or_nothing(tree.root, file, MEGABYTE)))


def _tools_called(manifest: Manifest) -> Iterator[tuple[Call, int]]:
    for name, line in manifest.scripts.items():
        for call in calls_in(line) if " -" in line else ():
            if call.program in tools.PROVIDERS and call.program not in _STARTS_OTHERS:
                yield call, manifest.locate("scripts", name).line


def is_about_packages(name: str) -> bool:
    return name.lstrip(".").partition(".")[0] in _ABOUT_PACKAGES
