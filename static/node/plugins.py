"""The packages that a tool's configuration asks for, with each tool's short names spelled out."""

import re
from collections.abc import Iterator

from depgap.static.node.configuration import Configuration
from depgap.static.node.setting_values import ON, SettingValue
from depgap.static.node.specifiers import is_built_in, package_of
from depgap.static.node.tools import rows

# The settings whose values are modules that the tool loads. `setting=prefix` allows a short name.
_SETTINGS = {
    tool: dict(setting.partition("=")[::2] for setting in settings)
    for tool, settings in rows("""
        eslint: extends=eslint-config plugins=eslint-plugin parser; babel: presets=babel-preset plugins=babel-plugin
        jest: preset testEnvironment=jest-environment setupFiles setupFilesAfterEnv snapshotSerializers transform \
            reporters resolver runtime testResultsProcessor watchPlugins=jest-watch
        postcss: plugins; prettier: plugins plugin; stylelint: extends plugins customSyntax; nyc: require extends
        commitlint: extends=commitlint-config plugins=commitlint-plugin parserPreset formatter
        tsconfig: extends types jsxImportSource name; webpack: loader use loaders; mocha: require reporter
        vitest: reporter reporters; vite: reporters; gatsby: plugins resolve; nuxt: modules buildModules
        storybook: addons framework builder; release: plugins extends; serverless: plugins; ava: require
        angular: builder; tslint: extends; changeset: changelog; release-it: plugins; typedoc: plugin
        karma: frameworks=karma; remark: plugins=remark
    """).items()
}
# A tool, a setting and its value, and the packages of which that needs one.
_IMPLIED = rows("""
    vitest environment jsdom: jsdom; vitest environment happy-dom: happy-dom; vitest ui true: @vitest/ui
    vitest environment edge-runtime: @edge-runtime/vm; vitest typecheck.checker vue-tsc: vue-tsc
    vitest coverage.provider v8: @vitest/coverage-v8; vitest coverage.provider c8: @vitest/coverage-c8
    vitest coverage.provider istanbul: @vitest/coverage-istanbul
    vitest coverage true: @vitest/coverage-v8 @vitest/coverage-istanbul @vitest/coverage-c8 c8
    vitest coverage.enabled true: @vitest/coverage-v8 @vitest/coverage-istanbul @vitest/coverage-c8 c8
    storybook builder webpack5: @storybook/builder-webpack5; storybook builder vite: @storybook/builder-vite
    storybook core.builder webpack5: @storybook/manager-webpack5
    tsconfig importHelpers true: tslib; swc externalHelpers true: @swc/helpers
""")
_SHARES_SETTINGS_WITH = {"vite": "vitest"}
_NAMES_AS_KEYS = {("postcss", "plugins"), ("release-it", "plugins")}
_NAMED_IN_AN_OBJECT = {("storybook", "framework"), ("storybook", "builder")}  # as in `framework: {name: "..."}`
# These settings take the tool's own words too, so only a value of this shape is a package.
_SHAPES = {
    **dict.fromkeys(("loader", "use", "loaders"), re.compile("loader$")),
    **dict.fromkeys(("reporter", "reporters"), re.compile("reporter|jest-|mocha")),
    "builder": re.compile("[@-]"),
}
_NAMES_AS_VALUES_OF_A_MAP = {("jest", "transform")}
_BUILT_INTO_THE_TOOL = re.compile(
    r"eslint:|espree$|@changesets/cli|node$|node-single-context$|@semantic-release/(commit-analyzer|release-notes-generator|npm|github)$"
)
_PLUG_IN_NAME = re.compile(
    r"(?:(@[^/]+)/)?(?:[\w-]+?-)?(?:plugin|config|preset|environment|import-resolver|formatter|runner|reporter)(?:-(.+))?"
    r"|(?:(?:karma|grunt|gulp|jest|hexo|remark|rehype|postcss)-)?([\w.-]+?)(?:-loader|-reporter|-launcher)?"
)


def asked_for(configuration: Configuration) -> Iterator[tuple[SettingValue, list[str]]]:
    """Each value that names a module, with the packages that it may mean, the likeliest first."""
    tool = configuration.tool
    # ESLint's flat configuration imports its plug-ins, and its strings name what it has imported.
    settings = {} if "eslint.config." in configuration.path else _SETTINGS.get(tool, {})
    for value in configuration.values:
        yield from ((value, list(needed)) for needed in _implied(tool, value))
        if not settings or value.text in (ON, "false"):
            continue
        owner, setting = _owner_and_setting(tool, value)
        if setting in _SETTINGS[owner] and not _BUILT_INTO_THE_TOOL.match(value.text):
            meanings = _meanings(owner, _SETTINGS[owner][setting], value.text)
            if meanings and (setting not in _SHAPES or _SHAPES[setting].search(meanings[0])):
                yield value, meanings
        elif tool == "prettier" and not value.keys and not value.is_key and configuration.path.endswith("package.json"):
            yield from ((value, [name]) for name in [package_of(value.text)] if name)


def _implied(tool: str, value: SettingValue) -> Iterator[tuple[str, ...]]:
    for setting in dict.fromkeys(".".join(value.keys[-depth:]) for depth in (1, 2) if not value.is_key):
        if needed := _IMPLIED.get(f"{_SHARES_SETTINGS_WITH.get(tool, tool)} {setting} {value.text}"):
            yield needed


def _owner_and_setting(tool: str, value: SettingValue) -> tuple[str, str]:
    """ESLint's settings may hold Babel's."""
    if tool == "eslint" and "babelOptions" in value.keys:
        tool, value = "babel", value._replace(keys=value.keys[value.keys.index("babelOptions") + 1 :])
    return tool, _setting(tool, value) or ""


def _setting(tool: str, value: SettingValue) -> str | None:
    names = value.names
    if tool == "prettier" and names[:2] == ("overrides", "options"):
        names = names[2:]
    if not names or ({"()", "options", "rules", "settings"}.intersection(names) and tool != "webpack"):
        return None
    if value.is_key:
        return names[-1] if (tool, value.keys[-1]) in _NAMES_AS_KEYS else None
    # In ["name", options], only the first item is a name.
    if value.keys[-1] == "[+]" and value.keys[-2].startswith("["):
        return None
    outer = (tool, names[-2] if len(names) > 1 else "")
    if outer in _NAMES_AS_VALUES_OF_A_MAP or (outer in _NAMED_IN_AN_OBJECT and names[-1] == "name"):
        return names[-2]
    # Deeper down, these tools' settings hold the options of something else.
    is_nested = tool in ("babel", "eslint") and len(names) > 1 and names[0] not in ("env", "overrides")
    return None if is_nested else names[-1]


def _meanings(tool: str, prefix: str, text: str) -> list[str]:
    if tool == "eslint" and text.startswith("plugin:"):
        prefix, text = "eslint-plugin", text.removeprefix("plugin:").rpartition("/")[0]
    elif text.startswith("module:"):
        prefix, text = "", text.removeprefix("module:")
    elif tool == "angular":
        text = text.partition(":")[0]
    if prefix and re.fullmatch(r"@[\w.-]+", text):
        return [f"{text}/{prefix}"]
    if is_built_in(text) or not (name := package_of(text.partition("!")[0])):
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
    return [name, spelled] if scope and tool in ("jest", "karma") else [spelled, name]


def short_name(package: str) -> str | None:
    """What a configuration may call a plug-in, such as `react` for eslint-plugin-react."""
    match = _PLUG_IN_NAME.fullmatch(package)
    short = match and (match[2] or match[1] or match[3])
    return short if short != package else None
