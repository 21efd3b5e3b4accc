"""The project's Python files, as the search for an entry point sees them."""

import ast
import posixpath
import re
from functools import cached_property

from depgap.static.model.errors import InputError
from depgap.static.model.project import Analysis
from depgap.static.model.records import Import
from depgap.static.python.scanner.scan import scan_file
from depgap.static.python_syntax import try_parse
from depgap.tracer.ecosystems.python.attributes import attributes_read

_MAIN_GUARD = re.compile(r"""^if\s*\(?\s*(__name__\s*==\s*['"]__main__['"]|['"]__main__['"]\s*==\s*__name__)""", re.M)
_RELATIVE_IMPORT = re.compile(r"^\s*from\s+\.", re.MULTILINE)


class ProjectFiles:
    """Paths are relative to the project's own folder."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.project = analysis.project
        self.files = {posixpath.relpath(file, self.project.path) for file in self.project.files}
        self.shipped = [
            posixpath.relpath(file, self.project.path) for file in analysis.shipped_files if file.endswith(".py")
        ]
        self._texts: dict[str, str] = {}

    def in_tree(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.project.path, path))

    def text(self, path: str) -> str:
        if path not in self._texts:
            try:
                self._texts[path] = scan_file(self.project.tree.root / self.in_tree(path)).text
            except InputError:
                self._texts[path] = ""
        return self._texts[path]

    def members_imported(self, site: Import) -> list[str]:
        """The names after `from MODULE import`."""
        if (tree := self._tree_of(site)) is None:
            return []
        statements = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and not node.level)
        at_site = (node for node in statements if (node.lineno, node.module) == (site.location.line, site.module))
        return [alias.name for node in at_site for alias in node.names if alias.name != "*"]

    def attributes_read(self, site: Import) -> list[str]:
        """The names after the module's own, where the file has `import MODULE`."""
        tree = self._tree_of(site)
        return attributes_read(tree, site.module, site.location.line) if tree else []

    def _tree_of(self, site: Import) -> ast.Module | None:
        return try_parse(self.text(posixpath.relpath(site.location.path, self.project.path)))

    def has_main_guard(self, path: str) -> bool:
        return bool(_MAIN_GUARD.search(self.text(path)))

    def as_module(self, path: str) -> tuple[str, str]:
        """The folder that must be on the import path, and the dotted name from there."""
        parts = path.removesuffix(".py").split("/")
        first = len(parts) - 1
        # A folder without __init__.py is a package too when the file imports through it.
        for depth in range(len(parts) - 1):
            is_package = "/".join((*parts[: depth + 1], "__init__.py")) in self.files
            if is_package or parts[depth] in self._imported_by.get(path, ()):
                first = depth
                break
        else:
            if first and _RELATIVE_IMPORT.search(self.text(path)):
                first -= 1
        if first == 0 and parts[0] == "src" and len(parts) > 2 and "src" not in self.imported_names:
            first = 1
        return "/".join(parts[:first]) or ".", ".".join(parts[first:]).removesuffix(".__init__")

    def needs_its_package(self, path: str) -> bool:
        top = self.as_module(path)[1].partition(".")
        return bool(top[1]) and (
            top[0] in self._imported_by.get(path, ()) or bool(_RELATIVE_IMPORT.search(self.text(path)))
        )

    def file_of(self, module: str) -> str | None:
        stem = module.replace(".", "/")
        endings = (f"/{stem}.py", f"/{stem}/__main__.py", f"/{stem}/__init__.py")
        matches = [file for file in self.files if f"/{file}".endswith(endings)]
        return min(matches, key=lambda file: (file.count("/"), "__init__" in file, file), default=None)

    @cached_property
    def imported_names(self) -> set[str]:
        """The local top-level names that shipped code imports."""
        importers = (*self.shipped, *(path for path in self._imported_by if path.endswith(".ipynb")))
        return {name for path in importers for name in self._imported_by.get(path, ())}

    @cached_property
    def _imported_by(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for site in self.analysis.imports:
            if site.origin == "local":
                path = posixpath.relpath(site.location.path, self.project.path)
                found.setdefault(path, set()).add(site.module.partition(".")[0])
        return found
