"""Which imports lead to the project's own files: paths, tsconfig's `paths` and `baseUrl`, and bundlers' aliases."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from depgap.static import paths
from depgap.static.extra_files import leaves_tree, real_path
from depgap.static.formats.untyped import as_dict
from depgap.static.knowledge.tables import Names, Records
from depgap.static.memo import per_instance, per_tree
from depgap.static.model.project import Project, Tree
from depgap.static.node.configuration import Configuration
from depgap.static.node.manifest import Manifest, read_json5, strings_in
from depgap.static.node.sources import COMPONENTS, SCRIPTS, STYLES
from depgap.static.node.specifiers import package_of
from depgap.static.node.well_known import is_well_known
from depgap.static.text import MEGABYTE, text_or_nothing

_ENDINGS = (*SCRIPTS, ".d.ts", ".json", *COMPONENTS, ".coffee", *STYLES)
_TRIES = ("", *_ENDINGS, *(f"/index{ending}" for ending in _ENDINGS))
_COMPILED = re.compile(r"(\.d)?\.[cm]?[jt]sx?$")
_TSCONFIG = re.compile(r"[tj]sconfig([.-][\w.-]+)?\.json")
_OUTPUT_FOLDERS = re.compile(r"(?:(?:dist|build|out|lib|es|esm|cjs|output|compiled|types)/)+")
_ALIAS_SETTINGS = Names("node/settings", "alias-settings")
# As in `alias.set("x", y).set(...)`, `alias["x"] = y`, `alias.x = y` and `alias = {x: y}`.
_ALIAS_STATEMENT = re.compile(
    r"""\balias(?:es)?((?:\s*\.set\((?:[^()]|\([^()]{0,200}\)){0,200}\))+"""
    r"""|(?:\[[^\]]{1,80}\]|\.\w+) *=| *= *\{[^{}]{0,4000})"""
)
_ALIAS_NAME = re.compile(r"""(?:\.set\(\s*|^\[)['"]([^'"]+)|^\.(\w+) *=|[{,]\s*['"]?([\w@/$~.-]+)['"]?:""")
_GENERATED = re.compile(r"(^|/)_*generated_*(/|$)")
_DEEPEST_EXTENDS = 8


class ClientGenerator(NamedTuple):
    output: str  # a pattern that finds the folder in a schema


_GENERATORS = Records("node/paths", "generated-clients", ClientGenerator)


@dataclass(slots=True)
class Compiler:
    """The options of the tsconfig files in one folder, with those that they extend."""

    aliases: list[tuple[str, list[str]]] = field(default_factory=list)
    bases: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)


class LocalFiles:
    def __init__(self, project: Project, manifest: Manifest, configurations: Sequence[Configuration]) -> None:
        self._project, self._tree = project, project.tree
        self._manifest, self._configurations = manifest, configurations
        self._compilers = self._tree.remembered("tsconfig options", dict[str, Compiler])

    @per_instance
    def file_at(self, path: str) -> str | None:
        """The file that an import of this path would load. TypeScript's imports name the compiled file."""
        path = real_path(self._tree, path) if self._tree.folder_links else path
        for stem in dict.fromkeys((path, _COMPILED.sub("", path))):
            # Most paths that are tried begin no file's path, which one search shows.
            nearby = paths.starting_with(self._tree.files, stem) if stem != "." else self._tree.files
            for ending in _TRIES if nearby else ():
                if paths.holds(nearby, file := (stem + ending).removeprefix("./")):
                    return file
        return None

    def source_of(self, output: str) -> str | None:
        """The source of a file that the build will make, such as src/cli.ts for dist/cli.js."""
        folder = self._project.path
        options = self.compiler(folder).options
        inside = paths.relative(output, folder)
        tails = [_OUTPUT_FOLDERS.sub("", inside, count=1)] if _OUTPUT_FOLDERS.match(inside) else []
        if isinstance(out := options.get("outDir"), str) and paths.is_within(inside, paths.join(out)):
            tails.insert(0, paths.relative(inside, paths.join(out)))
        roots = (*strings_in(options.get("rootDir")), "src", "source", ".", "lib", "server")
        return next(filter(None, (self.file_at(paths.join(folder, r, tail)) for tail in tails for r in roots)), None)

    def resolve(self, specifier: str, file: str) -> str | None:
        return self._resolve(specifier, paths.parent(file))

    @per_instance
    def _resolve(self, specifier: str, folder: str) -> str | None:
        return next(filter(None, map(self.file_at, self._places(specifier.partition("?")[0], folder))), None)

    def is_path(self, specifier: str, file: str) -> bool:
        """Whether it surely names a file: it is relative, or starts with an alias that tsconfig gives the source."""
        if specifier.startswith(("@/", "~/")):
            return any(pattern == f"{specifier[:2]}*" for pattern, _ in self.compiler(paths.parent(file)).aliases)
        return specifier.startswith(("./", "../"))

    def leaves_tree(self, specifier: str, file: str) -> bool:
        """Whether a path or an alias leads out of the audited folder."""
        is_path = specifier.startswith(".") or self.is_alias(specifier, file)
        return is_path and any(leaves_tree(self._tree, place) for place in self._places(specifier, paths.parent(file)))

    def _places(self, specifier: str, folder: str) -> Iterator[str]:
        own = self._project.path
        if specifier.startswith("."):
            yield paths.join(folder, specifier)
            return
        if specifier.startswith("#"):
            yield from (paths.join(own, target) for target in self.subpath_targets(specifier))
        compiler = self.compiler(folder)
        for pattern, targets in compiler.aliases:
            if (star := paths.wildcard_part(pattern, specifier)) is not None:
                yield from (paths.join(target.replace("*", star)) for target in targets)
        yield from (paths.join(base, specifier) for base in compiler.bases)
        if specifier.startswith(("@/", "~/", "/")):
            yield from (paths.join(own, root, specifier.partition("/")[2]) for root in ("src", "."))

    def subpath_targets(self, specifier: str) -> Iterator[str]:
        """What package.json's `imports` maps it to: paths or packages."""
        for pattern, targets in as_dict(self._manifest.data.get("imports")).items():
            if (star := paths.wildcard_part(pattern, specifier)) is not None:
                yield from (target.replace("*", star) for target in strings_in(targets))

    def package_targets(self, specifier: str, file: str) -> list[str]:
        """Where tsconfig's `paths` sends it into node_modules under another name."""
        return [
            target.replace("*", star).rpartition("node_modules/")[2]
            for pattern, targets in self.compiler(paths.parent(file)).aliases
            if not pattern.startswith("*") and (star := paths.wildcard_part(pattern, specifier)) is not None
            for target in targets[:1]
            if "node_modules/" in target and "@types/" not in target
        ]

    def is_alias(self, specifier: str, file: str) -> bool:
        """Whether a setting redirects it, even to a file that is not there until the build."""
        for pattern, targets in self.compiler(paths.parent(file)).aliases:
            is_specific = not pattern.startswith("*") and not any("node_modules" in target for target in targets)
            if is_specific and paths.wildcard_part(pattern, specifier) is not None:
                return True
        return any(f"{specifier}/".startswith(f"{alias}/") for alias in self._bundler_aliases)

    def is_built_later(self, specifier: str, file: str) -> bool:
        """Whether `baseUrl` leads it to a place of the project's own where a generator has yet to write."""
        first = specifier.partition("/")[0]
        for base in self.compiler(paths.parent(file)).bases if not specifier.startswith(".") else ():
            place, folder = paths.join(base, specifier), paths.join(base, first)
            if any(paths.is_within(place, output) for output in self._client_folders):
                return True
            if first in self._manifest.names or is_well_known(package_of(specifier) or ""):
                continue
            is_ignored = any(paths.is_within(place, ignored) for ignored in self._ignored if ignored != base)
            if is_ignored or _GENERATED.search(specifier) or paths.beneath(self._tree.files, folder):
                return True
        return False

    @cached_property
    def _client_folders(self) -> list[str]:
        return [
            paths.join(paths.parent(schema), output)
            for suffix, generator in _GENERATORS.items()
            for schema in self._project.files
            if schema.endswith(suffix)
            for output in re.findall(generator.output, text_or_nothing(self._tree.root, schema, MEGABYTE))
        ]

    @cached_property
    def _ignored(self) -> list[str]:
        """The plain paths in the project's .gitignore."""
        folder = self._project.path
        lines = text_or_nothing(self._tree.root, paths.join(folder, ".gitignore")).split("\n")
        plain = (line.strip().rstrip("*").strip("/") for line in lines)
        return [paths.join(folder, line) for line in plain if re.fullmatch(r"\w[\w./-]*", line)]

    def has_top_level(self, specifier: str) -> bool:
        """Whether it would be found by a resolver that also searches the project's source folders."""
        roots = (".", "src", "app", "lib", "source")
        return any(self.file_at(paths.join(self._project.path, root, specifier.lstrip("@"))) for root in roots)

    def is_beside(self, specifier: str, file: str) -> bool:
        """Whether it names a file in the importer's folder or one above, where runtimes other than Node look first."""
        for folder in paths.ancestors(file):
            path = paths.join(folder, specifier)
            found = self.file_at(path) if paths.is_within(folder, self._project.path) else None
            # `config/express.js` is no reason to take `require("express")` for the project's own.
            if found and found != file and (found == path or not is_well_known(package_of(specifier) or "")):
                return True
        return False

    def has_stylesheet(self, specifier: str) -> bool:
        return _style_stem(specifier) in self._style_stems

    @cached_property
    def _style_stems(self) -> set[str]:
        styles = [file for file in self._project.files if file.endswith(STYLES)]
        return {*map(_style_stem, styles), *(paths.name_of(paths.parent(f)) for f in styles if "index." in f)}

    @cached_property
    def _bundler_aliases(self) -> set[str]:
        names = {
            re.sub(r"^\^|/?\(?\.[*+].*|/?\*?\$?$|\\", "", value.text)
            for configuration in self._configurations
            for value in configuration.values
            for setting in [(configuration.tool, *value.names)[-1]]
            if (setting in _ALIAS_SETTINGS if value.is_key else setting == "find")
        }
        for path in {configuration.path for configuration in self._configurations}:
            text = text_or_nothing(self._tree.root, path, MEGABYTE) if path.endswith(SCRIPTS) else ""
            for statement in _ALIAS_STATEMENT.findall(text):
                names.update(name.rstrip("$") for found in _ALIAS_NAME.findall(statement) for name in found)
        return (names | as_dict(self._manifest.data.get("browser")).keys()) - {""}

    def compiler(self, folder: str) -> Compiler:
        if folder not in self._compilers:
            if files := _tsconfigs(self._tree).get(folder):
                self._compilers[folder] = compiler = Compiler()
                for file in files:
                    self._add(compiler, file, set())
            else:
                self._compilers[folder] = Compiler() if folder == "." else self.compiler(paths.parent(folder))
        return self._compilers[folder]

    def _add(self, compiler: Compiler, file: str, visited: set[str]) -> None:
        if file in visited or len(visited) > _DEEPEST_EXTENDS:
            return
        visited.add(file)
        folder, data = paths.parent(file), read_json5(self._tree, file, MEGABYTE)
        options = as_dict(data.get("compilerOptions"))
        compiler.options = options | compiler.options
        bases = [paths.join(folder, base) for base in strings_in(options.get("baseUrl"))]
        compiler.bases += bases
        for parent in strings_in(data.get("extends")):
            if parent.startswith(".") and (found := self.file_at(paths.join(folder, parent))):
                self._add(compiler, found, visited)
        base = (*bases, *compiler.bases, folder)[0]
        for pattern, targets in as_dict(options.get("paths")).items():
            compiler.aliases.append((pattern, [paths.join(base, target) for target in strings_in(targets)]))


def _style_stem(path: str) -> str:
    return paths.name_of(path).lstrip("_").partition(".")[0]


@per_tree
def _tsconfigs(tree: Tree) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for file in sorted((file for file in tree.files if "sconfig" in file), key=len):
        if _TSCONFIG.fullmatch(paths.name_of(file)):
            found.setdefault(paths.parent(file), []).append(file)
    return found
