"""The unused packages that settings, templates and task files name, found by their text alone."""

import re
from collections.abc import Iterator
from dataclasses import replace

from depgap.static import paths
from depgap.static.command_files import commands_above, holds_commands
from depgap.static.model.records import Location, Mention, MentionKind
from depgap.static.node.calls import PRELOAD_FLAGS
from depgap.static.node.command_lines import CommandLines
from depgap.static.node.configuration import is_about_packages
from depgap.static.node.layout import Layout
from depgap.static.node.locks import LOCK_FILES
from depgap.static.node.sources import COMPONENTS, STYLES, SUFFIXES
from depgap.static.node.specifiers import package_of
from depgap.static.shipping import is_foreign
from depgap.static.text import MEGABYTE, text_or_nothing

_OTHER_TEXT = (".json", ".jsonc", ".json5", ".yml", ".yaml", ".toml", ".ini", ".env.example", ".conf", ".gradle")
_OTHER_CODE = (".prisma", ".marko", ".riot", ".gjs", ".gts", ".svx", ".res", ".cljs", ".sol")
_TEMPLATES = (".html", ".ejs", ".pug", ".hbs", ".njk", ".erb", ".php", ".jinja", ".j2", ".twig", ".py", ".rb")
_MARKUP = (*_TEMPLATES, *COMPONENTS, *STYLES, ".liquid", ".handlebars", ".mustache", ".mdx")
# What stands before a program in a task runner's line: `$(NPX) x`, `{{.BIN}}/x` or `$RUN x`.
_VARIABLE_RUNNER = re.compile(r"(^|[;&|])[\s@+-]*(\$[({][^(){}]*[)}]|\$\w+|\{\{[^{}]*\}\})[/ ]")
_BEFORE_A_COMMAND = re.compile(r"""^\s*(- )?("?\w+"? ?[:=]|RUN|CMD|ENTRYPOINT)?\s*[@+-]*|[\[\]"',]""")
_QUOTED_COMMAND = re.compile(r"""[(\[:] ?['"]([^'"]+ [^'"]+)['"]""")  # in a task that is written as code
_PRELOAD = re.compile(rf"""(?<![\w-])(?:{"|".join(PRELOAD_FLAGS)})[ =,'"]+([\w@][\w@/.-]*)""")
_EXTENSION = re.compile(
    r"(?:@[^/]+/(?:[\w-]+-)?|[\w-]+-)(?:plugin|preset|adapter|driver|connector|transport|theme|engine|reporter)-(.+)"
    r"|([\w-]+)-loader"
)
_LISTS_PACKAGES = re.compile(r'ependencies":\s*\{')


class TextSearch:
    def __init__(self, layout: Layout, lines: CommandLines, unused: set[str]) -> None:
        self._layout, self._project, self._lines, self._unused = layout, layout.project, lines, unused

    def short_names(self) -> Iterator[Mention]:
        """A host takes a plug-in's name without the usual prefix, from any code or settings."""
        plugins = (
            _EXTENSION.fullmatch(name)
            for name in sorted(self._unused.intersection(self._layout.manifest.strings("dependencies")))
        )
        short_names = {found[0]: found[1] or found[2] for found in plugins if found}
        for file in self._project.files if short_names else ():
            if file.endswith((*SUFFIXES, *_OTHER_TEXT)) and paths.name_of(file) not in LOCK_FILES:
                text = text_or_nothing(self._project.tree.root, file, MEGABYTE)
                for name, short in [pair for pair in short_names.items() if pair[1] in text]:
                    if found := re.search(rf"""(?m)(['"`!]|[:-] ){re.escape(short)}(['"`!?]|:?$)""", text):
                        del short_names[name]
                        yield Mention(name, "string", Location.in_text(file, text, found.start()))

    def in_other_files(self) -> Iterator[Mention]:
        for file in (*self._project.files, *commands_above(self._project)):
            name = paths.name_of(file)
            runs_commands = holds_commands(file)
            if not (runs_commands or file.endswith((*_OTHER_TEXT, *_OTHER_CODE, *_MARKUP))) or not self._unused:
                continue
            if name in LOCK_FILES or name.startswith("pnpm-") or is_about_packages(name):
                continue
            if is_foreign(file, self._project.path) and not file.endswith(_MARKUP):
                continue
            text = text_or_nothing(self._project.tree.root, file, MEGABYTE)
            if _LISTS_PACKAGES.search(text):  # a manifest, or a copy of one
                continue
            words = self._lines.commands if runs_commands else self._unused
            if present := [word for word in words if word in text]:
                for mention in self._in_text(file, text, present, runs_commands):
                    # What lies outside the audited folder can raise a doubt, and proves no use.
                    yield replace(mention, kind="string") if file.startswith("../") else mention

    def _in_text(self, file: str, text: str, words: list[str], runs_commands: bool) -> Iterator[Mention]:
        choice = "|".join(map(re.escape, words))
        pattern = re.compile(rf"""(node_modules/|['"(]~)({choice})(?![\w.-])|(?:['"]|[:=-] )({choice})(?:['"/]|$)""")
        # In a workflow or a compose file, a bare name is a service, an image or a step.
        takes_names = not file.endswith(_MARKUP) and (not runs_commands or file.endswith((".json", ".toml")))
        for number, line in enumerate(text.split("\n"), 1):
            if line.lstrip().startswith("#") or not any(word in line for word in words):
                continue
            place = Location(file, number)
            if runs_commands:
                command = _VARIABLE_RUNNER.sub(r"\1 npx ", _BEFORE_A_COMMAND.sub(" ", line[:2000]))
                for one in (command, *_QUOTED_COMMAND.findall(line[:2000])):
                    yield from self._lines.mentions(one, place, with_arguments=False)
                for preloaded in _PRELOAD.findall(line) if "node" in line.lower() else ():
                    yield Mention(package_of(preloaded) or "", "command", place)
            # A server may offer node_modules under any path.
            served = re.findall(rf"""['"](?:[\w{{}}.-]*/(?!/))*?({choice})/[\w./-]+\.(?:css|m?js)\b""", line[:2000])
            if file.endswith(_TEMPLATES):  # whose plain scripts Electron or a compiler may run
                served += re.findall(rf"""(?:require\(|from |import )['"]({choice})['"/]""", line[:2000])
            yield from (Mention(name, "string", place) for name in served)
            for match in pattern.finditer(line):
                kind: MentionKind = "setting" if match[1] else "string"
                if match[1] or takes_names or (file.endswith(STYLES) and match[0].endswith("/")):
                    yield Mention(match[2] or match[3], kind, place)
