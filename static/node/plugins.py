"""The packages that a tool's configuration asks for, with each tool's short names spelled out."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from depgap.static.knowledge.selections import Selections
from depgap.static.knowledge.tables import Lookup, Names, Records, Strings
from depgap.static.node.configuration import Configuration
from depgap.static.node.setting_values import ON, SettingValue
from depgap.static.node.specifiers import is_built_in, package_of


class ToolSettings(NamedTuple):
    modules: Strings = ()  # the settings whose values are modules; `setting=prefix` allows a short name
    keys: Strings = ()  # those that may be a map from module to options
    objects: Strings = ()  # those that may be an object with a `name`
    maps: Strings = ()  # those that are a map whose values are modules
    also: Strings = ()  # other tools that read the same file
    embeds: Strings = ()  # `section=tool`, for a section that holds another tool's settings
    markers: Strings = ()  # `marker=prefix`, for a value such as `plugin:react/recommended`
    repeats_in: Strings = ()  # the two keys beneath which the same settings may stand again
    imports_in: Strings = ()  # a file with this in its name imports its plug-ins, and its strings only refer to them
    own_scope: str = ""  # its packages there leave the tool's name out of the prefix
    suffix: str = ""  # of packages that may be named without it
    holds_options_of: Strings = ()  # the tools whose plug-ins its settings may name anywhere
    only_refers_in: str = ""  # a package that is named beneath this key is not loaded for that
    section_is_module: bool = False  # its section of package.json may be just the name of shared settings
    top_level_only: bool = False  # deeper settings of the same names are the options of something else
    in_options: bool = False  # the settings count beneath `rules` and `options` too
    scoped_as_written: bool = False  # a scoped name is tried without the prefix first
    subpath_as_written: bool = False  # a name with a subpath gets no prefix
    names_a_member: bool = False  # a value is `package:member`


_TOOLS = Records("node/settings", "tools", ToolSettings)
_VALUE_PATTERNS = Lookup("node/settings", "value-patterns")
_BUILT_INTO_THE_TOOL = Names("node/settings", "built-in-values")
_BY_SETTING = Selections("node/selects", "setting")
_PLUG_IN_NAME = re.compile(
    r"(?:(@[^/]+)/)?(?:[\w-]+?-)?(?:plugin|config|preset|environment|import-resolver|formatter|runner|reporter)(?:-(.+))?"
    r"|(?:(?:karma|grunt|gulp|jest|hexo|remark|rehype|postcss)-)?([\w.-]+?)(?:-loader|-reporter|-launcher)?"
)


def settings_of(tool: str) -> ToolSettings:
    return _TOOLS.get(tool, ToolSettings())


def asked_for(configuration: Configuration) -> Iterator[tuple[SettingValue, list[str]]]:
    """Each value that names a module, with the packages that it may mean, the likeliest first."""
    tool, own = configuration.tool, settings_of(configuration.tool)
    names_modules = own.modules and not any(part in configuration.path for part in own.imports_in)
    for value in configuration.values:
        for setting in dict.fromkeys(".".join(value.keys[-depth:]) for depth in (1, 2) if not value.is_key):
            if needed := _BY_SETTING.packages(f"{setting}={value.text}", (tool, *own.also)):
                yield value, needed
        if not names_modules or value.text in (ON, "false"):
            continue
        owner, setting = _owner_and_setting(tool, value)
        prefixes = _pairs(_TOOLS[owner].modules)
        if setting in prefixes and value.text not in _BUILT_INTO_THE_TOOL:
            meanings = _meanings(owner, prefixes[setting], value.text)
            if meanings and all(re.search(pattern, meanings[0]) for pattern in _VALUE_PATTERNS.get(setting, ())):
                yield value, meanings
        elif (
            own.section_is_module
            and not value.keys
            and not value.is_key
            and configuration.path.endswith("package.json")
        ):
            yield from ((value, [name]) for name in [package_of(value.text)] if name)


@cache
def _pairs(assignments: Strings) -> dict[str, str]:
    return dict(assignment.partition("=")[::2] for assignment in assignments)


def _owner_and_setting(tool: str, value: SettingValue) -> tuple[str, str]:
    for section, inner in _pairs(_TOOLS[tool].embeds).items():
        if section in value.keys:
            tool, value = inner, value._replace(keys=value.keys[value.keys.index(section) + 1 :])
    return tool, _setting(tool, value) or ""


def _setting(tool: str, value: SettingValue) -> str | None:
    names, own = value.names, _TOOLS[tool]
    if names[:2] == own.repeats_in:
        names = names[2:]
    if not names or ({"()", "options", "rules", "settings"}.intersection(names) and not own.in_options):
        return None
    if value.is_key:
        return names[-1] if value.keys[-1] in own.keys else None
    # In ["name", options], only the first item is a name.
    if value.keys[-1] == "[+]" and value.keys[-2].startswith("["):
        return None
    outer = names[-2] if len(names) > 1 else None
    if outer in own.maps or (outer in own.objects and names[-1] == "name"):
        return outer
    is_nested = own.top_level_only and len(names) > 1 and names[0] not in ("env", "overrides")
    return None if is_nested else names[-1]


def _meanings(tool: str, prefix: str, text: str) -> list[str]:
    own = _TOOLS[tool]
    marker = text[: text.find(":") + 1]
    if marked := _pairs(own.markers).get(marker):
        prefix, text = marked, text.removeprefix(marker).rpartition("/")[0]
    elif text.startswith("module:"):
        prefix, text = "", text.removeprefix("module:")
    elif own.names_a_member:
        text = text.partition(":")[0]
    if prefix and re.fullmatch(r"@[\w.-]+", text):
        return [f"{text}/{prefix}"]
    if is_built_in(text) or not (name := package_of(text.partition("!")[0])):
        return []
    scope, _, short = name.rpartition("/")
    if scope and scope == own.own_scope:
        prefix = prefix.removeprefix(f"{tool}-")
    if (
        not prefix
        or (prefix in short and name != prefix)
        or (own.subpath_as_written and text != name)
        or ("config" in short and scope)
    ):
        return [name]
    spelled = f"{scope}/{prefix}-{short}" if scope else f"{prefix}-{short}"
    return [name, spelled] if scope and own.scoped_as_written else [spelled, name]


def short_name(package: str) -> str | None:
    """What a configuration may call a plug-in, such as `react` for eslint-plugin-react."""
    match = _PLUG_IN_NAME.fullmatch(package)
    short = match and (match[2] or match[1] or match[3])
    return short if short != package else None
