"""Reads the caller's list of projects: TOML with settings and labels, or one path or URL a line."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from depgap.static.formats.toml_file import TomlFile
from depgap.static.model.errors import InputError
from depgap.static.text import LOCK_LIMIT, read_text
from depgap.tracer.batch.git import Remote, remote_of
from depgap.tracer.batch.targets import LABEL_NAME

_OWN_KEYS = ("name", "path", "url", "revision", "labels")


@dataclass(frozen=True, slots=True)
class ListedProject:
    name: str
    source: Path | Remote
    labels: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)  # the command's own flags, without their dashes
    named: bool = False


def read_list(file: Path) -> list[ListedProject]:
    text = read_text(Path(), str(file), LOCK_LIMIT)
    if file.suffix != ".toml":
        lines = (line.strip() for line in text.splitlines())
        tables = [{"url" if remote_of(line) else "path": line} for line in lines if line and line[0] != "#"]
        return [_entry(table, file, str(file)) for table in tables]
    data = TomlFile(str(file), text).data
    defaults, projects = data.pop("defaults", {}), data.pop("project", None)
    if data or not isinstance(projects, list) or not all(isinstance(table, dict) for table in (defaults, *projects)):
        raise InputError(f"{file} is not a list of projects", "It holds [[project]] tables, and may hold [defaults].")
    entries = []
    for number, table in enumerate(projects, 1):
        place = f"{file}, project {number}"
        labels = _labels(defaults, place) | _labels(table, place)
        entries.append(replace(_entry(defaults | table, file, place), labels=labels))
    return entries


def _entry(table: Mapping[str, Any], file: Path, place: str) -> ListedProject:
    name, path, url, revision = (_text(table, key, place) for key in _OWN_KEYS[:4])
    settings = {key: value for key, value in table.items() if key not in _OWN_KEYS}
    if isinstance(variables := settings.get("set"), dict):
        settings["set"] = [f"{key}={value}" for key, value in variables.items()]
    for key in {"set-file", "set_file"} & settings.keys():
        files = settings[key] if isinstance(settings[key], list) else [settings[key]]
        settings[key] = [str(file.parent / os.path.expanduser(str(one))) for one in files]
    if not url:
        if not path or revision or remote_of(path):
            raise InputError(f"{place}: give either `path` for a folder, or `url` for a repository and its `revision`")
        folder = Path(os.path.abspath(file.parent / os.path.expanduser(path)))
        return ListedProject(name or os.path.normpath(path), folder, settings=settings, named=bool(name))
    remote = remote_of(f"{url}#{revision}" if revision else url)
    if remote is None:
        raise InputError(f"{place}: `url` is not a git URL", "A folder goes in `path`.")
    inside = os.path.normpath(path)
    shown = remote.name if inside == "." else f"{remote.name}/{inside}"
    return ListedProject(name or shown, replace(remote, folder=inside), settings=settings, named=bool(name))


def _text(table: Mapping[str, Any], key: str, place: str) -> str:
    value = table.get(key, "")
    if not isinstance(value, str) or "\0" in value:
        raise InputError(f"{place}: `{key}` must be text")
    return value


def _labels(table: Mapping[str, Any], place: str) -> dict[str, str]:
    labels = table.get("labels", {})
    if not isinstance(labels, dict) or not all(
        re.fullmatch(LABEL_NAME, name) and not isinstance(value, dict | list) for name, value in labels.items()
    ):
        raise InputError(f"{place}: `labels` must be a table of plain values", 'Write labels = { task = "scraper" }.')
    return {name: str(value) for name, value in labels.items()}
