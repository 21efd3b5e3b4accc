"""Finds where a project installs a package by itself, outside its manifests."""

import re
from collections.abc import Iterator
from functools import cached_property

from depgap.static import paths
from depgap.static.intent import guides_say, name_pattern, without_affixes
from depgap.static.memo import per_instance
from depgap.static.python.context import PythonContext
from depgap.static.set_up_scripts import set_up_commands
from depgap.static.text import MEGABYTE, text_or_nothing

_INSTALL = r"\b(?:pip3?|conda|mamba|apt|apt-get)\b.* install\b(.*)"
_OTHER_LISTS = ("cog.yaml", "flake.nix", "shell.nix", "default.nix", "replit.nix", "buildozer.spec")
# pip as a process, and the image builders of Modal and the like.
_INSTALLING_CALL = (
    r"""(?:system|run|call|check_output|Popen)\(\s*\[?[^\n]{0,80}?\bpip3?["', ]+install\b|\.(?:uv_)?pip_install\("""
)


class NamedInstalls:
    def __init__(self, context: PythonContext) -> None:
        self._context, self._project = context, context.project

    def doubt(self, package: str, module: str, file: str) -> str:
        """For a package that the file needs and no run-time claim installs."""
        if self._context.declared.is_published:  # its users get the metadata alone
            return ""
        names = "|".join(map(name_pattern, sorted({package, without_affixes(package).strip("-") or package, module})))
        named = re.compile(rf"(?i)(?<![\w-])(?:py(?:thon)?3?-)?(?:{names})(?![\w-])")
        if any(map(named.search, self._in_cells(file))):
            return "the notebook installs it"
        for path, text in self._installs:
            if named.search(text):
                return f"{path} installs it"
        is_from_git = guides_say(self._project, rf"git\+\S*/(?:{names})(?:\.git)?(?![\w-])")
        return "the docs say to install it from its repository" if is_from_git else ""

    @per_instance
    def _in_cells(self, file: str) -> list[str]:
        """The install commands of a notebook, or of a cell that was saved as a script."""
        if not (source := self._context.sources.own.get(file)):
            return []
        commands = [command for command, _ in source.commands]
        if not commands and " install" in source.text:
            from depgap.static.python.scanner.notebook import cell_commands

            commands = cell_commands(source.text)
        return [command for command in commands if "install" in command]

    @cached_property
    def _installs(self) -> list[tuple[str, str]]:
        """Each file, with the part of it that names packages."""
        return [*self._in_scripts(), *self._in_source()]

    def _in_scripts(self) -> Iterator[tuple[str, str]]:
        project = self._project
        deployment = self._context.declared.deployment
        lists = [path for path in project.files if paths.name_of(path) in _OTHER_LISTS]
        for path in (*lists, *(deployment.other_lists if deployment else ())):
            yield path, re.sub(r"#.*", "", text_or_nothing(project.tree.root, path, MEGABYTE))
        for path, line in set_up_commands(project):
            yield from ((path, names) for names in re.findall(_INSTALL, line))

    def _in_source(self) -> Iterator[tuple[str, str]]:
        """A list of names may lie anywhere in such a file, so all of its short strings count."""
        for path, source in self._context.sources.own.items():
            if "install" in source.text and path in self._context.shipped and re.search(_INSTALLING_CALL, source.text):
                yield path, " ".join(re.findall(r"""["']([^"'\n]{1,200})["']""", source.text))
