"""Restates records for another root folder."""

import posixpath
import re
from collections.abc import Callable, Collection
from dataclasses import fields, is_dataclass, replace
from functools import cache
from typing import Any, TypeVar

from depgap.static import paths
from depgap.static.model.findings import Finding
from depgap.static.model.project import Project, Tree
from depgap.static.model.records import Location

_Record = TypeVar("_Record")
Move = Callable[[str], str]


def seen_from(folder: str) -> Move:
    """Turns a path of the tree into one that is relative to that folder of it."""
    return cache(lambda path: posixpath.relpath(paths.join("/", path), paths.join("/", folder)))


def relocated(record: _Record, move: Move, tree: Tree, named: Collection[str] = ()) -> _Record:
    """The record with the paths of its locations and projects moved, and the projects in `tree`.

    The `named` paths are moved in the words of its findings too.
    """
    in_words = re.compile(rf"(?<![\w./-])(?:{'|'.join(map(re.escape, named))})(?![\w/-])")

    def visit(value: Any) -> Any:
        if isinstance(value, Location):
            return Location(move(value.path), value.line)
        if isinstance(value, Tree):
            return tree
        if type(value) is tuple:
            return tuple(map(visit, value))
        if not is_dataclass(value) or isinstance(value, type):
            return value
        changes = {field.name: visit(getattr(value, field.name)) for field in fields(value) if field.init}
        if isinstance(value, Project):
            changes |= {
                "path": move(value.path),
                "script": value.script and move(value.script),
                "manifests": tuple(map(move, value.manifests)),
                "files": tuple(sorted(map(move, value.files))),
            }
        if isinstance(value, Finding) and named:
            changes |= {key: in_words.sub(lambda path: move(path[0]), changes[key]) for key in ("message", "hint")}
        return replace(value, **changes)

    moved: _Record = visit(record)
    return moved
