"""Signs that the place where the code runs has packages that no list of the project names."""

import re
from functools import cached_property
from typing import NamedTuple

from depgap.static import paths
from depgap.static.command_files import may_be_deployed
from depgap.static.intent import name_pattern
from depgap.static.knowledge.tables import Rows, Strings, matches
from depgap.static.lambda_layers import doubt_from_layers
from depgap.static.memo import per_instance, per_tree
from depgap.static.model.project import Tree
from depgap.static.python.context import PythonContext
from depgap.static.python.scanner.scan import SourceFile
from depgap.static.text import MEGABYTE, text_or_nothing


class HostSign(NamedTuple):
    reason: str
    pattern: str = ""
    file: str = ""
    imports: Strings = ()
    packages: Strings = ()


_HOSTS = Rows("python/hosts", "hosts", HostSign)
# The name, without its tag, of a language, an operating system or a server, with no libraries.
_PLAIN_IMAGE = (
    r"(?<!playwright/)python|pypy|miniconda|mamba|miniforge|\buv\b|pixi|poetry|node|nginx|distroless|scratch|cuda|debian|ubuntu"
    r"|alpine|fedora|centos|rocky|alma|amazonlinux|archlinux|opensuse|\bubi\d|buildpack|wolfi"
)
_SUPPLIED = r"(?i)\b(?:provide[ds]|supplie[ds]|pre-?installed|already (?:installed|included|available)|comes? with)\b"
_NEAR = 6  # lines beneath a comment that it may speak of


def has_lambda_handler(context: PythonContext) -> bool:
    return any(source.has_lambda_handler for source in context.sources.own.values())


class Hosts:
    def __init__(self, context: PythonContext) -> None:
        self._context, self._project = context, context.project

    def doubt(self, package: str, file: str) -> str:
        """For a package that the file needs and no run-time claim installs."""
        for row in _HOSTS:
            if (not row.packages or package in row.packages) and (sign := self._sign(row, paths.parent(file))):
                return f"{row.reason} ({sign})"
        return self.layers or self._image or self._comment(package)

    def _sign(self, row: HostSign, folder: str) -> str | None:
        """The file that shows the host."""
        if row.imports:
            return self._importer(row.imports)
        if not row.file:
            return self._in_source(row.pattern)
        tree = self._project.tree
        files = (paths.join(above, row.file) for above in paths.upwards(folder))
        return next((file for file in files if paths.holds(tree.files, file) and _has(tree, file, row.pattern)), None)

    @per_instance
    def _in_source(self, pattern: str) -> str | None:
        return next((path for path, source in self._shipped.items() if re.search(pattern, source.text)), None)

    @per_instance
    def _importer(self, globs: Strings) -> str | None:
        return next((path for module, path in self._first_importers.items() if matches(module, globs)), None)

    @cached_property
    def _first_importers(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for path, source in self._shipped.items():
            for imported in source.imports:
                found.setdefault(imported.module.partition(".")[0], path)
        return found

    @cached_property
    def _shipped(self) -> dict[str, SourceFile]:
        return {path: source for path, source in self._context.sources.own.items() if path in self._context.shipped}

    @cached_property
    def layers(self) -> str:
        """A layer has packages, and code of its own that may use the function's."""
        return doubt_from_layers(self._project.tree) if has_lambda_handler(self._context) else ""

    @cached_property
    def _image(self) -> str:
        declared, tree = self._context.declared, self._project.tree
        if declared.is_published or not may_be_deployed(tree):
            return ""
        from depgap.static.docker_image import images_of

        deployment = declared.deployment
        image = (deployment and deployment.image) or next(iter(images_of(self._project)), None)
        if image is None or not image.stages:
            return ""
        base = image.final.image
        if not re.search(_PLAIN_IMAGE, re.sub(r"[:@][^/]*$", "", base)):
            return f"{image.file} builds on {base or 'an image that its caller names'}, which may have it"
        is_elsewhere = "git clone" in image.text or paths.holds(tree.files, ".gitmodules")
        if deployment and deployment.installs_absent_list and is_elsewhere:
            return f"{image.file} also installs a list from another repository"
        return ""

    @per_instance
    def _comment(self, package: str) -> str:
        """One that says what supplies it, and either names it or stands above its line in a development list."""
        claims = [claim for claim in self._context.declared.claims if claim.name == package and claim.scope == "dev"]
        for path, number, comment in self._supply_comments:
            is_above = any(one.location.path == path and 0 <= one.location.line - number <= _NEAR for one in claims)
            if is_above or re.search(rf"(?i)(?<![\w-]){name_pattern(package)}(?![\w-])", comment):
                return f"a comment at {path}:{number} says that something else supplies it"
        return ""

    @cached_property
    def _supply_comments(self) -> list[tuple[str, int, str]]:
        """Each with the comment on the line before, where its sentence may have begun."""
        found = []
        for path in self._project.manifests:
            before = ""
            for number, line in enumerate(text_or_nothing(self._project.tree.root, path, MEGABYTE).split("\n"), 1):
                comment = line.partition("#")[2]
                if re.search(_SUPPLIED, comment):
                    found.append((path, number, f"{before} {comment}"))
                before = comment if line.lstrip().startswith("#") else ""
        return found


@per_tree
def _has(tree: Tree, file: str, pattern: str) -> bool:
    return re.search(pattern, text_or_nothing(tree.root, file, MEGABYTE)) is not None
