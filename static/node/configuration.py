"""Tools' configuration files, in JSON, YAML or JavaScript, as lists of the strings that they hold."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from depgap.static import paths
from depgap.static.node import tools
from depgap.static.node.manifest import Manifest
from depgap.static.node.sources import SCRIPTS
from depgap.static.project import Project, Tree
from depgap.static.text import MEGABYTE, text_or_nothing

_DATA = r"(?:jsonc?|json5|ya?ml|toml|[cm]?[jt]s|coffee|opts)"
_BY_SHAPE = re.compile(
    rf"\.([\w-]+?)rc(?:\.[\w.-]*{_DATA})?|\.?([\w-]+)[.-](?:[\w.-]+\.)?conf(?:ig)?(?:[.-][\w.-]+)?\.{_DATA}"
    rf"|(gulp|grunt|knex|plop|danger|jake)file(?:\.[\w.-]+)?\.{_DATA}|([tj]sconfig)(?:[.-][\w.-]+)?\.json"
    rf"|\.?(webpack|rollup|jest|vitest|karma|mocha)\.[\w.-]*{_DATA}|\.?([\w-]+)\.{_DATA}",
    re.IGNORECASE,
)
_BY_PLAIN_NAME = tools.words("""
    angular nest-cli nodemon serverless biome turbo lerna typedoc nx project netlify vercel tslint gatsby-node eleventy
    release-it wrangler codegen ormconfig cypress jasmine lefthook oxlintrc dprint api-extractor ember-cli-build
""")
_BY_FOLDER = {".storybook": "storybook", ".changeset": "changeset", ".vitepress": "vitepress", ".vuepress": "vuepress"}
_TOOL_NAMES = {
    "eslintConfig": "eslint",
    "nodemonConfig": "nodemon",
    "jsconfig": "tsconfig",
    "lintstaged": "lint-staged",
}
# They list packages in order to leave them alone.
_ABOUT_PACKAGES = tools.words("knip depcheck renovate ncu npm yarn nvm syncpack cspell depgap dependabot")
_MANIFEST_FIELDS = tools.words("""
    name version description keywords homepage bugs license author contributors maintainers funding files exports main
    module type types typings bin man directories repository scripts dependencies devDependencies peerDependencies
    peerDependenciesMeta optionalDependencies bundleDependencies bundledDependencies dependenciesMeta overrides
    resolutions engines devEngines os cpu private publishConfig workspaces packageManager pnpm volta sideEffects
    typesVersions trustedDependencies allowScripts imports catalog catalogs
""")
_MOST_NODES = 50_000


class Value(NamedTuple):
    keys: tuple[str, ...]  # the way to it; `[]` is a list's first item and `[+]` a later one
    text: str
    line: int
    is_key: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(key for key in self.keys if not key.startswith("["))


@dataclass(frozen=True, slots=True)
class Configuration:
    tool: str
    path: str
    values: tuple[Value, ...]


def tool_of(file: str, project_folder: str) -> str | None:
    folder = paths.parent(file)
    if paths.name_of(folder) in _BY_FOLDER:
        return _BY_FOLDER[paths.name_of(folder)] if file.endswith((*SCRIPTS, ".json")) else None
    name = paths.name_of(file)
    is_at_top = folder == project_folder or paths.name_of(folder) == ".config"
    if not (is_at_top or name.startswith((".", "webpack.", "mocha.")) or "conf" in name):
        return None
    if not (match := _BY_SHAPE.fullmatch(name)) or not match.lastindex:
        return None
    tool = match[match.lastindex].lower()
    if match.lastindex == 6:
        return tool if tool in _BY_PLAIN_NAME and is_at_top else None
    # Further down, a name such as db.config.js is the program's own code.
    if match.lastindex == 2 and not (is_at_top or tool in tools.PROVIDERS):
        return None
    return _TOOL_NAMES.get(tool, tool)


def read_configurations(project: Project, manifest: Manifest, files: dict[str, str]) -> list[Configuration]:
    """`files` gives the tool of each file."""
    found = [
        Configuration(tool, file, tuple(_values(project.tree, file)))
        for file, tool in files.items()
        if not is_about_packages(tool)
    ]
    if sections := [key for key in manifest.data if key not in _MANIFEST_FIELDS and not is_about_packages(key)]:
        values = list(_script_values(f"({manifest.text})"))
        for key in sections:
            own = (value._replace(keys=value.keys[1:]) for value in values if value.keys[:1] == (key,))
            found.append(Configuration(_TOOL_NAMES.get(key, key), manifest.path, tuple(own)))
    return found


def is_about_packages(name: str) -> bool:
    return name.lstrip(".").partition(".")[0] in _ABOUT_PACKAGES


def _values(tree: Tree, file: str) -> Iterator[Value]:
    text = text_or_nothing(tree.root, file, MEGABYTE)
    if file.endswith(SCRIPTS):
        return _script_values(text)
    if file.endswith((".toml", ".opts", ".coffee")):
        lines = enumerate(text.split("\n"), 1)
        return (Value((), word, n) for n, line in lines for word in re.findall(r"[\w@/.-]+", line.partition("#")[0]))
    is_json = ".json" in file or text.lstrip().startswith(("{", "/"))
    return _script_values(f"({text}\n)") if is_json else _yaml_values(text)


def _script_values(text: str) -> Iterator[Value]:
    """JSON, with or without comments, is read as the expression that it is."""
    from depgap.static.node.source.syntax import parse, text_of

    stack = [(parse(text.encode(), "typescript"), tuple[str, ...]())]
    for _ in range(_MOST_NODES):
        if not stack:
            return
        node, keys = stack.pop()
        if node.type in ("string", "template_string"):
            yield Value(keys, text_of(node)[1:-1].decode(errors="replace"), node.start_point[0] + 1)
        elif node.type == "pair":
            key = text_of(node.child_by_field_name("key")).decode(errors="replace").strip("'\"")
            yield Value(keys, key, node.start_point[0] + 1, is_key=True)
            stack += [(value, (*keys[-12:], key)) for value in node.children_by_field_name("value")]
        elif node.type == "array":
            items = [item for item in node.named_children if item.type != "comment"]
            stack += [(item, (*keys[-12:], "[+]" if index else "[]")) for index, item in enumerate(items)][::-1]
        elif node.type != "import_statement":
            # A call's arguments and a comparison's sides are not the setting's value.
            is_computed = node.type in ("arguments", "binary_expression", "subscript_expression") and keys
            stack += [(child, (*keys[-12:], "()") if is_computed else keys) for child in node.named_children[::-1]]


def _yaml_values(text: str) -> Iterator[Value]:
    import yaml

    try:
        stack = [(yaml.compose(text, yaml.SafeLoader), tuple[str, ...]())]
    except (yaml.YAMLError, RecursionError):
        return
    for _ in range(_MOST_NODES):
        if not stack:
            return
        node, keys = stack.pop()
        if isinstance(node, yaml.ScalarNode):
            yield Value(keys, node.value, node.start_mark.line + 1)
        elif isinstance(node, yaml.SequenceNode):
            stack += [(item, (*keys[-12:], "[+]" if index else "[]")) for index, item in enumerate(node.value)]
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if isinstance(key, yaml.ScalarNode):
                    yield Value(keys, key.value, key.start_mark.line + 1, is_key=True)
                    stack.append((value, (*keys[-12:], key.value)))
