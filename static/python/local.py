"""Tells which imports the project's own files answer."""

import re
from functools import cached_property
from itertools import accumulate

from depgap.static import paths
from depgap.static.grouping import grouped
from depgap.static.memo import per_instance
from depgap.static.model.project import Project
from depgap.static.python.declared import Declarations
from depgap.static.python.manifests.requirement import normalise
from depgap.static.python.names import table

# A module, a stub, an extension or its source, or the template that a build or a developer makes the module from.
_MODULE_FILE = re.compile(
    r"(\w+)(?:\.py[iwxc]?|(?:\.[\w-]+)?\.(?:so|pyd)|\.pyx?[.-](?:in|tmpl|template|example|sample|dist|default)"
    r"|[._-](?:example|sample|template)\.py)"
)
_EXTENSION_SOURCE = re.compile(r"(_\w+?|\w+(?=module\.))(?:module)?\.(?:c|cc|cpp|rs)|(\w+)\.(?:i|pyf)")
_MANY_COPIES = 5
_LIBRARY_FOLDER = re.compile(r"(?:\w+_)?libs?|deps|packages|ext|externals?")
_GENERATED = re.compile(r"\w+_pb2(?:_grpc)?|_+version_*|local_settings|settings_local")
_IN_STUBS = re.compile(r"(?:^|/)\w*(?:stubs|typings|typeshed)/.*\.pyi$")


class _Index:
    """The importable paths of a tree, without their suffixes."""

    def __init__(self, files: tuple[str, ...]) -> None:
        self.modules: dict[str, str] = {}  # modules and regular packages, with the file that holds each
        self.packages: set[str] = set()
        self.folders: set[str] = set()  # any folder with a module beneath it
        for file in files:
            folder, _, name = file.rpartition("/")
            if found := _MODULE_FILE.fullmatch(name):
                stem = folder if found[1] == "__init__" else f"{folder}/{found[1]}" if folder else found[1]
                if name.endswith(".py") or stem not in self.modules:
                    self.modules[stem] = file
                if found[1] == "__init__":
                    self.packages.add(folder or ".")
                if folder not in self.folders:
                    self.folders.update(paths.ancestors(file))


class LocalModules:
    def __init__(self, project: Project, declared: Declarations) -> None:
        self._project = project
        self._layout, self._is_published = declared.layout, declared.is_published
        self._is_buildable = declared.buildable
        self._own_name = (declared.name or "").replace("-", "_")
        self._roots = (project.path, *declared.layout.roots)
        self._index = project.tree.remembered("python modules", lambda: _Index(project.tree.files))

    def is_package(self, folder: str) -> bool:
        return folder in self._index.packages

    def is_packaged(self, top: str) -> bool:
        return any(paths.name_of(folder) == top for folder in self._layout.contents)

    @per_instance
    def holds_copies(self, folder: str) -> bool:
        """Whether it is mostly well-known packages, as a folder filled by `pip install --target` is."""
        names = [paths.name_of(package) for package in self._packages_in.get(folder, ())]
        # Deeper in a package, `ext/django` is more likely its support for Django.
        is_inner = self.is_package(folder) and paths.parent(folder) != self._project.path
        if len(names) < _MANY_COPIES or is_inner or folder == self._project.path:
            return False
        known = sum(map(table.is_well_known, map(normalise, names)))
        if _LIBRARY_FOLDER.fullmatch(paths.name_of(folder)):
            return known >= 2
        return known >= _MANY_COPIES and 2 * known > len(names) and not self.is_package(folder)

    def may_be_in_namespace(self, file: str) -> bool:
        """Whether what answers an import is only a name in the metadata, or lies in a folder of uncertain standing."""
        if file in self._project.manifests:
            return True
        # Only a build puts `src` on the path for certain. An application may import `src.NAME`.
        roots = self._roots if self._is_buildable else (self._project.path,)
        folder = paths.parent(file.removesuffix("/__init__.py"))
        return folder not in roots and (file.endswith("/__init__.py") or folder in self._roots)

    def has_any(self, name: str) -> bool:
        """Whether a module or a folder of that name lies anywhere in the tree."""
        return name in self._by_name

    def is_only_stubbed(self, name: str) -> bool:
        """Whether the tree has it only in a folder of type stubs, which describe other people's packages."""
        files = [self._index.modules.get(stem, f"{stem}/.pyi") for stem in self._by_name.get(name, ())]
        return bool(files) and all(map(_IN_STUBS.search, files))

    def surely(self, module: str, folder: str, *, shared: bool) -> str | None:
        """The file that answers an import made in `folder` ahead of any installed package.

        Under a `shared` namespace, only the project's own members are local.
        """
        top = module.partition(".")[0]
        for root in self._sure_roots(folder):
            if file := self._index.modules.get(_beneath(root, module if shared else top)):
                return file
            if file := self._member(root, module):
                return file
        if any(f"{module}.".startswith(f"{own}.") and not table.is_namespace(own) for own in self._layout.modules):
            return self._project.manifests[0]
        return None

    def nearby(self, module: str, file: str, *, well_known: bool, edits_path: bool) -> bool:
        """Whether the project can answer an import that no declared package does.

        That takes a script's own folder, a working directory or a path edit, none of which the files can prove.
        So the name of a well-known package needs better evidence than any other.
        """
        top, folder = module.partition(".")[0], paths.parent(file)
        index = self._index
        for root in (*paths.upwards(folder), *self._roots):
            stem = _beneath(root, top)
            if index.modules.get(stem, file) != file and (
                not well_known or not self._is_in_package(root) or edits_path
            ):
                return True
            if stem in index.folders and not well_known and stem not in self._project.neighbours:
                return True
            if stem not in index.packages and self._member(root, module):
                return True
        elsewhere = [stem for stem in self._by_name.get(top, ()) if index.modules.get(stem) != file]
        # An application puts its folders on the path in many ways, and a namesake rarely has the same member too.
        member = module.split(".")[1:2] if not self._is_published else []
        if member and any(f"{stem}/{member[0]}" in index.modules and self._is_ours(stem) for stem in elsewhere):
            return True
        if any(self.holds_copies(paths.parent(stem)) and self._is_ours(stem) for stem in elsewhere):
            return True
        if edits_path and any(stem in index.modules or not well_known for stem in elsewhere):
            return True
        if well_known:
            return False
        tree, roots = self._project.tree, (folder, *self._roots)
        own_folder = folder if paths.name_of(file) == f"{top}.py" else None  # a file does not answer its own import
        return (
            any(not self.is_package(paths.parent(stem)) and self._is_ours(stem) for stem in elsewhere)
            or top.lower() == self._own_name
            or _GENERATED.fullmatch(top) is not None
            or top in self._extensions
            # Files that git ignores, and links to folders, are not in the tree.
            or any(paths.is_file_as_spelled(tree.root / root, f"{top}.py") for root in roots if root != own_folder)
            or any(_beneath(root, top) in tree.folder_links for root in roots)
        )

    def files_behind(self, module: str, names: tuple[str, ...], folder: str) -> list[str]:
        """The files that a local import executes."""
        dotted = module.lstrip(".")
        if level := len(module) - len(dotted):
            roots = paths.upwards(folder)[level - 1 : level]
        else:
            roots = (*self._sure_roots(folder), *paths.upwards(folder))
        return next(filter(None, (self._files_beneath(root, dotted, names) for root in roots)), [])

    def files_anywhere(self, module: str, names: tuple[str, ...]) -> list[str]:
        """The files that an import executes once any folder of the tree is on the path."""
        roots = sorted(map(paths.parent, self._by_name.get(module.partition(".")[0], ())))
        return [file for root in roots for file in self._files_beneath(root, module, names)]

    def holds(self, stem: str) -> bool:
        """Whether that path, without a suffix, is a module or a folder of modules."""
        return stem in self._index.modules or stem in self._index.folders

    def _files_beneath(self, root: str, dotted: str, names: tuple[str, ...]) -> list[str]:
        stems = [*accumulate(dotted.split("."), "{}/{}".format)] if dotted else []
        stems += [f"{stems[-1]}/{name}" for name in names] if dotted else names
        modules = self._index.modules
        prefix = "" if root == "." else root + "/"
        return [modules[prefix + stem] for stem in stems if prefix + stem in modules]

    @per_instance
    def _sure_roots(self, folder: str) -> tuple[str, ...]:
        """The folders that are certainly on the import path of a file in this folder."""
        outermost = folder
        while outermost != "." and self.is_package(outermost):
            outermost = paths.parent(outermost)
        # The folder above a file's package is on the path too, unless it is only a level of a namespace.
        if outermost == folder or self._is_in_package(outermost):
            return self._roots
        return (*self._roots, outermost)

    def _is_in_package(self, folder: str) -> bool:
        if folder in self._roots:
            return False
        inside = (above for above in paths.upwards(folder) if above not in self._roots and above != ".")
        return any(self.is_package(above) or above in self._layout.contents for above in inside)

    def _member(self, root: str, module: str) -> str | None:
        """A folder without __init__.py loses to an installed package, so it counts only for what it really holds."""
        stem, *parts = module.split(".")
        stem = _beneath(root, stem)
        for part in parts:
            stem = f"{stem}/{part}"
            if stem in self._index.modules:
                return self._index.modules[stem]
        return None

    def _is_ours(self, path: str) -> bool:
        owner = paths.nearest_above(path, self._project.neighbours) or "."
        return paths.is_within(self._project.path, owner) and path not in self._project.neighbours

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return grouped({*self._index.modules, *self._index.folders}, paths.name_of)

    @cached_property
    def _packages_in(self) -> dict[str, list[str]]:
        return grouped(self._index.packages, paths.parent)

    @cached_property
    def _extensions(self) -> set[str]:
        matches = (_EXTENSION_SOURCE.fullmatch(paths.name_of(file)) for file in self._project.files)
        return {name for found in matches if found for name in (found[1] or found[2], f"_{found[2]}")}


def _beneath(root: str, module: str) -> str:
    path = module.replace(".", "/")
    return path if root == "." else f"{root}/{path}"
