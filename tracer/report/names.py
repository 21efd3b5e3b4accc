"""What a person would call a folder or a project: by its repository, since many have a `backend`."""

import posixpath
import re
from pathlib import Path

from depgap.static.git_index import repository_of
from depgap.static.model.project import Project
from depgap.static.text import text_or_nothing

# Folders that say what a part is for, or where a build machine put a checkout, and not whose it is.
_GENERIC = frozenset(
    {"src", "source", "lib", "code", "app", "backend", "frontend", "server", "client", "web"}
    | {"project", "repo", "work", "workspace", "checkout", "s"}
)
_ORIGIN = re.compile(r'\[remote "origin"\][^\[]*?\burl *= *\S*[/:]([\w.-]+?)(?:\.git)?/?\s*$', re.MULTILINE)


def project_name(project: Project) -> str:
    root = project.tree.root
    return posixpath.normpath(f"{folder_name(root)}/{project.script or project.path}")


def folder_name(folder: Path) -> str:
    """`folder` is resolved."""
    top = repository_of(folder)
    if top is None:
        return f"{folder.parent.name}/{folder.name}".lstrip("/") if is_generic(folder.name) else folder.name or "/"
    origin = _ORIGIN.search(text_or_nothing(top, ".git/config")) if is_generic(top.name) else None
    return Path(origin[1] if origin else top.name, folder.relative_to(top)).as_posix()


def is_generic(name: str) -> bool:
    return name.lower() in _GENERIC
