"""Where the project names a declared package that it does not import. A search skips those already seen in use."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice

from depgap.static.command_files import names_folder
from depgap.static.knowledge.selections import Selections
from depgap.static.knowledge.tables import Lookup, Names, Patterns
from depgap.static.model.records import Location, Mention
from depgap.static.node.catalog import NodeCatalog
from depgap.static.node.command_lines import CommandLines
from depgap.static.node.configuration import Configuration, find_tool_files, read_configurations
from depgap.static.node.layout import Layout
from depgap.static.node.manifest import BUNDLED, strings_in
from depgap.static.node.other_code import manifests_beneath, own_files, undeclared_imports
from depgap.static.node.plugins import settings_of
from depgap.static.node.sources import COMPONENTS
from depgap.static.node.specifiers import package_of
from depgap.static.node.text_search import TextSearch
from depgap.static.text import text_or_nothing

_LEAVES_ALONE = re.compile(r"(?i)external|exclude|ignore|dedupe|manualChunks")
_PROCESS_LIBRARIES = Names("node/commands", "process-libraries")
_LOADS_A_STRING = Patterns("node/commands", "loads-a-string")
_BLOCK_COMPILERS = Names("node/settings", "block-languages")
_BY_OPTION = Lookup("node/settings", "compiler-options")
# The first argument of a call, with a list that follows it, or a template that is a command.
_STARTS_A_PROCESS = re.compile(
    rb"""(?:\b(?:exec|spawn|run|sh|task|concurrently)\w{0,20}\(\s{0,20}(?=['"`\[])|(?:\$|execa)(?:\([^()]{0,200}\))?(?=`))"""
    rb"""(`[^`]{1,300}|[^()]{1,300})"""
)
_PREFIX = re.compile(rb"""(?:['"`]|/\^)([\w@][\w/.-]{2,80}[-/])(?:['"`*]|\$\{|[/(.\[])""")
_SEARCHES = re.compile(rb"ependencies|node_modules|(?i:plug-?in)")
_BLOCK_LANGUAGE = re.compile(r"""<(?:style|template|script)\b[^<>]{0,200}\blang=['"](\w+)""")
_MOST_MATCHES = 200  # of one name in one file; finding each one's token walks its siblings
_BY_SETTINGS_FILE = Selections("node/selects", "settings-file")
_BY_SUFFIX = Selections("node/selects", "suffix")


class MentionSearch:
    def __init__(self, layout: Layout, catalog: NodeCatalog, unused: set[str]) -> None:
        self._layout, self._project = layout, layout.project
        self._sources = layout.sources
        self._unused = set(unused)  # it shrinks, for the parts of the search too
        self._lines = CommandLines(layout, catalog, self._unused)

    def mentions(self) -> list[Mention]:
        found: dict[tuple[str, bool], Mention] = {}
        texts = TextSearch(self._layout, self._lines, self._unused)
        searches = (
            self._compilers,
            self._scripts,
            self._configurations,
            self._nested,
            self._code,
            texts.in_other_files,
        )
        for search in (*searches, self._settings_of_the_root, self._prefixes, texts.short_names):
            for mention in search() if self._unused else ():
                if mention.package in self._unused:
                    found.setdefault((mention.package, mention.kind == "string"), mention)
                    if mention.kind != "string":
                        self._unused.remove(mention.package)
        return list(found.values())

    def _compilers(self) -> Iterator[Mention]:
        in_blocks: list[Mention] = []
        for file in self._layout.shipped.files:
            if file.endswith(COMPONENTS) and not self._unused.isdisjoint(_BLOCK_COMPILERS):
                for language in _BLOCK_LANGUAGE.findall(text_or_nothing(self._project.tree.root, file)):
                    in_blocks += [
                        Mention(name, "compile", Location(file)) for name in _BY_SUFFIX.packages(f".{language}")
                    ]
                    yield Mention(language, "compile", Location(file))
        yield from (*_compiled_with(self._project.files), *in_blocks)
        here = Location(self._layout.manifest.path)
        options = self._layout.local.compiler(self._project.path).options
        for option, names in _BY_OPTION.items() if options else ():  # perhaps in a tsconfig that this one extends
            yield from (Mention(name, "compile", here) for name in names if option == "*" or options.get(option))
        for key in (*BUNDLED, "imports", "browser"):
            for target in strings_in(self._layout.manifest.data.get(key)):
                yield Mention(package_of(target) or "", "setting", self._layout.manifest.locate(key))

    def _scripts(self) -> Iterator[Mention]:
        manifest = self._layout.manifest
        for name, line in manifest.scripts.items():
            yield from self._lines.mentions(line, manifest.locate("scripts", name))
        for above in self._layout.workspace.above:
            for name, line in above.scripts.items():
                if names_folder(line, manifest.folder) or (manifest.name and manifest.name in line):
                    found = self._lines.mentions(line, above.locate("scripts", name), with_arguments=False)
                    yield from (mention for mention in found if mention.package not in above.names)

    def _configurations(self) -> Iterator[Mention]:
        return self._in_configurations(self._layout.configurations)

    def _in_configurations(self, configurations: Sequence[Configuration]) -> Iterator[Mention]:
        for configuration in configurations:
            tool = configuration.tool
            own = (*_BY_SETTINGS_FILE.packages(tool), *self._lines.commands.get(tool, ()))
            yield from (Mention(name, "setting", Location(configuration.path)) for name in own)
            yield from self._in_configuration(configuration)

    def _in_configuration(self, configuration: Configuration) -> Iterator[Mention]:
        family = configuration.tool.partition("-")[0]
        own = settings_of(family)
        short_names = [pair for tool in (family, *own.holds_options_of) for pair in self._lines.short_names(tool)]
        if own.suffix:
            short_names += [(name.removesuffix(own.suffix), name) for name in self._unused if name.endswith(own.suffix)]
        for value in configuration.values:
            place, text = Location(configuration.path, value.line), value.text
            if names := [name for short, name in short_names if short in re.split(r"[:/!?]", text.lower())]:
                yield from (Mention(name, "plugin", place) for name in names)
            name = package_of(text.removeprefix("<rootDir>").rpartition("node_modules/")[2].partition(":")[0])
            is_weak = any(map(_LEAVES_ALONE.search, value.keys)) or own.only_refers_in in filter(None, value.keys)
            if name in self._unused and name:
                yield Mention(name, "string" if is_weak else "plugin", place)
            elif not value.is_key and not is_weak and len(text) < 500:
                yield from self._lines.mentions(text, place, with_arguments=False)

    def _nested(self) -> Iterator[Mention]:
        """Projects beneath this one find its packages too."""
        nested = manifests_beneath(self._project)
        for manifest in nested:
            for name, line in manifest.scripts.items():
                found = self._lines.mentions(line, manifest.locate("scripts", name))
                yield from (mention for mention in found if mention.package not in manifest.names)
        for manifest in nested:
            imported = undeclared_imports(self._project, manifest, self._unused)
            yield from (Mention(name, "compile", place) for name, place in imported.items())
        for manifest in nested:
            if self._unused - manifest.names:
                files = own_files(self._project, manifest)
                settings = read_configurations(self._project.tree, manifest, find_tool_files(manifest, files))
                found = chain(_compiled_with(files), self._in_configurations(settings))
                yield from (mention for mention in found if mention.package not in manifest.names)

    def _settings_of_the_root(self) -> Iterator[Mention]:
        """A workspace's shared settings name plug-ins that a member declares, and that hoisting lets them find."""
        root, tree = self._layout.workspace.root, self._project.tree
        if root is self._layout.manifest:
            return

        def read() -> list[Configuration]:
            return read_configurations(tree, root, find_tool_files(root, own_files(self._project, root)))

        for mention in self._in_configurations(tree.remembered(("node settings", root.path), read)):
            if mention.kind == "plugin" and mention.package not in root.names:
                yield replace(mention, kind="string")

    def _code(self) -> Iterator[Mention]:
        wanted = {name: name.encode() for name in sorted(self._unused)}
        libraries = [library.encode() for library in _PROCESS_LIBRARIES]
        for file in self._layout.shipped.files:
            code = self._sources[file].code
            if any(library in code for library in libraries):
                for call in _STARTS_A_PROCESS.finditer(code):
                    place = Location.in_text(file, code, call.start())
                    yield from self._in_call(call[1].decode(errors="replace"), place)
            for name in [name for name, spelled in wanted.items() if spelled in code]:
                if mention := self._string_in(file, name):
                    yield mention
                    if mention.kind != "string" or name not in self._for_runtime:
                        del wanted[name]

    def _in_call(self, arguments: str, place: Location) -> Iterator[Mention]:
        """Its strings are command lines, or the words of one."""
        strings = re.findall(r"""['"`]([^'"`]+)['"`]?""", arguments)
        for line in (*(string for string in strings if " " in string), " ".join(strings)):
            yield from self._lines.mentions(line, place, with_arguments=False)

    def _prefixes(self) -> Iterator[Mention]:
        """Code that looks its plug-ins up holds the start of their names."""
        starts = {name: name.encode() for name in sorted(self._unused & self._for_runtime)}
        firsts = {found[0] for name in starts.values() if (found := re.match(rb"[^/-]+[/-]", name))}
        shipped = self._layout.shipped
        for file in shipped.files:
            code = self._sources[file].code
            if file in shipped and any(first in code for first in firsts) and _SEARCHES.search(code):
                for match in _PREFIX.finditer(code):
                    for name in [name for name, spelled in starts.items() if spelled.startswith(match[1])]:
                        del starts[name]
                        yield Mention(name, "string", Location.in_text(file, code, match.start()))

    @cached_property
    def _for_runtime(self) -> set[str]:
        return {claim.name for claim in self._layout.manifest.claims if claim.scope == "runtime"}

    def _string_in(self, file: str, name: str) -> Mention | None:
        scan = self._sources[file]
        for match in islice(
            re.finditer(re.escape(name.encode()) + rb"""(?:['"`/]|(?<=loader)[?!])""", scan.code), _MOST_MATCHES
        ):
            before = scan.code[max(match.start() - 30, 0) : match.start()]
            is_path = re.search(rb"""node_modules(/|['"], *['"])$""", before) is not None
            is_path = is_path or _LOADS_A_STRING.search(before.decode(errors="replace"))
            # A build may copy from a working folder that it has set to node_modules.
            is_beneath = before.endswith((b"'./", b'"./')) and b"node_modules" in scan.code
            if is_path or is_beneath or before.endswith((b"'", b'"', b"`", b"!")):
                from depgap.static.node.scanner.syntax import parse, token_at

                root = parse(scan.code, scan.grammar)
                kind = token_at(root, match.start()).type
                # In a file that does not parse, a string may be taken for something else.
                if kind == "string_fragment" or (root.has_error and kind != "comment"):
                    place = Location.in_text(file, scan.code, match.start())
                    return Mention(name, "setting" if is_path else "string", place)
        return None


def _compiled_with(files: Sequence[str]) -> list[Mention]:
    return [Mention(name, "compile", Location(file)) for name, file in _BY_SUFFIX.for_files(files)]
