"""Signs that the code gets its packages from something other than the manifest that it is held to."""

import re
from collections.abc import Iterable
from functools import cached_property

from depgap.static import paths
from depgap.static.command_files import files_above, holds_commands
from depgap.static.knowledge.tables import Names
from depgap.static.memo import per_instance, per_tree
from depgap.static.model.project import Project, Tree
from depgap.static.python.context import PythonContext
from depgap.static.python.hosts import has_lambda_handler
from depgap.static.python.manifests.file_names import home_folder
from depgap.static.python.reach import MANY_MODULES
from depgap.static.text import MEGABYTE, text_or_nothing

_OTHER_FORMATS = re.compile(
    r"(?:debian/control|PKGBUILD|(?:manifest|info)\.json|meta\.yaml|addon\.xml|\.nix|\.spec|conda[\w.-]*\.(?:txt|lock|yml))$"
)
_INSTALLS_A_LIST = re.compile(r"(?s)FROM python:.* -r (?:\S*/)?requirements\.txt")
_FRAMEWORKS = Names("python/apps", "frameworks")
_MANY = 3
_MOST_READ = 200


def has_list_at_home(project: Project) -> bool:
    """False where it has no manifest, or only one that lies in a folder beside its code."""
    return any(home_folder(path) == project.path for path in project.manifests)


def as_part(context: PythonContext) -> str:
    """The doubt about a plug-in's or a tool's list, which may only add to the list above it. Empty for other lists."""
    above = [] if context.shipped.has_program else _lists_above(context)
    return f"this code has no program, and may run with {above[0]}" if above else ""


def _lists_above(context: PythonContext) -> list[str]:
    project, declared = context.project, context.declared
    if declared.name or declared.deployment or project.script or not project.manifests:
        return []
    above = _lists_in(project, paths.upwards(project.path)[1:])
    return [] if above and _is_a_service(context) else above


def _is_a_service(context: PythonContext) -> bool:
    """Whether it runs by itself, with its own list. Only a large tree is likely to have plug-ins that are scripts."""
    if context.shipped.has_program and any(claim.name in _FRAMEWORKS for claim in context.declared.claims):
        return True
    has_script = any("__main__" in source.text for source in context.sources.own.values())
    is_small = has_script and sum(file.endswith(".py") for file in context.project.tree.files) <= MANY_MODULES
    return is_small or has_lambda_handler(context)


def _lists_in(project: Project, folders: Iterable[str]) -> list[str]:
    return [path for folder in folders for path in project.neighbours.get(folder, ()) if path not in project.manifests]


class OtherInstalls:
    def __init__(self, context: PythonContext, absent: set[str]) -> None:
        """`absent` are the packages that shipped code is sure to need and that nothing installs."""
        self._context, self._project, self._absent = context, context.project, absent

    def doubt(self, package: str, file: str) -> str:
        image, tree = self._own_image(paths.parent(file)), self._project.tree
        if image and (package in _words(tree, image) or not _INSTALLS_A_LIST.search(text_or_nothing(tree.root, image))):
            return f"{image} is nearer to this code, and may install it"
        for path in self._real_list:
            if package in _words(self._project.tree, path):
                return f"{path} names it with most of the others, and may be how they are installed"
        for path in self._borrowed_lists:
            if package in _words(self._project.tree, path):
                return f"{path} has it, and this code may run with that list"
        return as_part(self._context)

    @per_instance
    def _own_image(self, folder: str) -> str | None:
        """A Dockerfile between the project's folder and the code, which is not the one that was read."""
        project, deployment = self._project, self._context.declared.deployment
        below = (one for one in paths.upwards(folder) if one != project.path and paths.is_within(one, project.path))
        files = (paths.join(one, "Dockerfile") for one in below)
        read = deployment.at.path if deployment else None
        return next((file for file in files if file != read and paths.holds(project.tree.files, file)), None)

    @cached_property
    def _borrowed_lists(self) -> list[str]:
        context, project = self._context, self._project
        if project.script:  # one that asks for a package of the tree gets that package's list
            return _lists_in(project, paths.ancestors(project.script) if context.resolver.shadows else ())
        if has_list_at_home(project) or context.shipped.has_program:
            return _lists_above(context)
        return _lists_in(project, sorted(project.neighbours))

    @property
    def _is_a_part(self) -> bool:
        """Whether its own list is empty, or it is a subpackage of the code above."""
        context = self._context
        has_claims = any(claim.scope == "runtime" for claim in context.declared.claims)
        return not has_claims or context.local.is_package(self._project.path)

    @cached_property
    def _real_list(self) -> list[str]:
        """Where many packages are absent and one file names most of them, the manifest was likely the wrong one."""
        project, declared = self._project, self._context.declared
        if len(self._absent) < _MANY or declared.is_published:
            return []
        files = [path for path in project.files if holds_commands(path) or _OTHER_FORMATS.search(path)]
        files += files_above(project)
        for folder in paths.upwards(project.path)[1:] if self._is_a_part else ():
            files += (paths.join(folder, name) for name in ("requirements.txt", "pyproject.toml"))
        enough = max(_MANY, len(self._absent) // 2 + 1)
        others = (path for path in files[:_MOST_READ] if path not in project.manifests)
        return [path for path in others if len(self._absent & _words(project.tree, path)) >= enough]


@per_tree
def _words(tree: Tree, file: str) -> set[str]:
    """As the names of packages, also without a prefix such as `python3-`. Comments and messages install nothing."""
    text = re.sub(
        r"(?m)(?:^|\s)#.*|\b(?:echo|printf|import) [^&|;\n]*", "", text_or_nothing(tree.root, file, MEGABYTE)
    ).lower()
    words = set(re.findall(r"[a-z\d-]+", re.sub(r"[_.]", "-", text)))
    return words | {re.sub(r"^py(?:thon)?3?-", "", word) for word in words}
