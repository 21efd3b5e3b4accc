"""The packages that a tool's configuration asks for, with each tool's short names spelled out."""

import re
from collections.abc import Iterator

from depgap.static.node.configuration import Configuration, Value
from depgap.static.node.specifiers import is_built_in, package_of
from depgap.static.node.tools import rows

# The settings whose values are modules that the tool loads. `setting=prefix` allows a short name.
_SETTINGS = {
    tool: dict(setting.partition("=")[::2] for setting in settings)
    for tool, settings in rows("""
        eslint: extends=eslint-config plugins=eslint-plugin parser; babel: presets=babel-preset plugins=babel-plugin
        jest: preset testEnvironment=jest-environment setupFiles setupFilesAfterEnv snapshotSerializers transform
        postcss: plugins; prettier: plugins; stylelint: extends plugins customSyntax; mocha: require; nyc: require
        commitlint: extends=commitlint-config; tsconfig: extends types jsxImportSource name
        webpack: loader use loaders
        vitest: environment; vite: environment; gatsby: plugins resolve; nuxt: modules buildModules
        tslint: extends
        storybook: addons framework; release: plugins extends; serverless: plugins; ava: require; angular: builder
    """).items()
}
_NAMES_AS_KEYS = {("postcss", "plugins")}
_NAMES_AS_VALUES_OF_A_MAP = {("jest", "transform")}
_BUILT_INTO_THE_TOOL = re.compile(
    r"eslint:|espree$|node$|node-single-context$|@semantic-release/(commit-analyzer|release-notes-generator|npm|github)$"
)
_PLUG_IN_NAME = re.compile(
    r"(?:(@[^/]+)/)?(?:[\w-]+?-)?(?:plugin|config|preset|environment|import-resolver|formatter|runner|reporter)(?:-(.+))?"
    r"|(?:(?:karma|grunt|gulp|jest|hexo|remark|rehype|postcss)-)?([\w.-]+?)(?:-loader|-reporter|-launcher)?"
)


def asked_for(configuration: Configuration) -> Iterator[tuple[Value, list[str]]]:
    """Each value that names a module, with the packages that it may mean, the likeliest first."""
    tool = configuration.tool
    # ESLint's flat configuration imports its plug-ins, and its strings name what it has imported.
    settings = {} if "eslint.config." in configuration.path else _SETTINGS.get(tool, {})
    for value in configuration.values if settings else ():
        setting = _setting(tool, value)
        if setting in settings and not _BUILT_INTO_THE_TOOL.match(value.text):
            if meanings := _meanings(tool, settings[setting], value.text):
                yield value, meanings
        elif tool == "prettier" and not value.keys and not value.is_key and configuration.path.endswith("package.json"):
            yield from ((value, [name]) for name in [package_of(value.text)] if name)


def _setting(tool: str, value: Value) -> str | None:
    names = value.names
    if not names or ({"()", "options", "rules", "settings"}.intersection(names) and tool != "webpack"):
        return None
    if value.is_key:
        return names[-1] if (tool, value.keys[-1]) in _NAMES_AS_KEYS else None
    # In ["name", options], only the first item is a name.
    if value.keys[-1] == "[+]" and value.keys[-2].startswith("["):
        return None
    if len(names) > 1 and (tool, names[-2]) in _NAMES_AS_VALUES_OF_A_MAP:
        return names[-2]
    # Deeper down, these tools' settings hold the options of something else.
    is_nested = tool in ("babel", "eslint") and len(names) > 1 and names[0] not in ("env", "overrides")
    return None if is_nested or "babelOptions" in names else names[-1]


def _meanings(tool: str, prefix: str, text: str) -> list[str]:
    if tool == "eslint" and text.startswith("plugin:"):
        prefix, text = "eslint-plugin", text.removeprefix("plugin:").rpartition("/")[0]
    elif text.startswith("module:"):
        prefix, text = "", text.removeprefix("module:")
    elif tool == "angular":
        text = text.partition(":")[0]
    elif tool in ("vitest", "vite"):
        return {"jsdom": ["jsdom"], "happy-dom": ["happy-dom"]}.get(text, [])
    if prefix and re.fullmatch(r"@[\w.-]+", text):
        return [f"{text}/{prefix}"]
    if is_built_in(text) or not (name := package_of(text.partition("!")[0])):
        return []
    if tool == "webpack" and not name.endswith("loader"):
        return []
    scope, _, short = name.rpartition("/")
    if scope == "@babel" and prefix:
        prefix = prefix.removeprefix("babel-")
    if (
        not prefix
        or (prefix in short and name != "eslint-plugin")
        or (tool == "babel" and text != name)
        or ("config" in short and scope)
    ):
        return [name]
    spelled = f"{scope}/{prefix}-{short}" if scope else f"{prefix}-{short}"
    return [name, spelled] if scope and tool == "jest" else [spelled, name]


def short_name(package: str) -> str | None:
    """What a configuration may call a plug-in, such as `react` for eslint-plugin-react."""
    match = _PLUG_IN_NAME.fullmatch(package)
    short = match and (match[2] or match[1] or match[3])
    return short if short != package else None
