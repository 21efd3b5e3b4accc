"""Which projects `depgap batch` is asked for, and on what terms: from its arguments and its list files."""

import argparse
import copy
import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from depgap.static.model.errors import InputError
from depgap.tracer.batch.git import remote_of
from depgap.tracer.batch.list_file import ListedProject, read_list
from depgap.tracer.batch.search import named_folders, telling_name
from depgap.tracer.batch.targets import AuditOptions, Target, label_pattern
from depgap.tracer.cli.options import add_policy_options, count, policy_of, seconds
from depgap.tracer.cli.output import progress
from depgap.tracer.cli.report import label
from depgap.tracer.cli.room_options import add_room_options, request_of
from depgap.tracer.report.lines import printable


def add_target_options(parser: argparse.ArgumentParser) -> None:
    which = parser.add_argument_group("projects")
    which.add_argument(
        "--list", type=Path, action="append", default=[], metavar="FILE", help="projects in TOML, or one a line"
    )
    which.add_argument("--depth", type=count, metavar="N", help="every folder N below a PATH is a project")
    which.add_argument("--path-labels", metavar="PATTERN", help="labels from the path, such as agent/_/task")
    which.add_argument(
        "--label", type=label, action="append", default=[], metavar="LABEL=VALUE", help="label every project"
    )


def add_project_settings(parser: argparse.ArgumentParser) -> None:
    """What a list file may also set for one project."""
    group = parser.add_argument_group("each project")
    group.add_argument("--manifest", metavar="FILE", help="judge this manifest in each project, and no other")
    add_policy_options(group)
    group.add_argument(
        "--project-timeout",
        type=seconds,
        default=AuditOptions().seconds,
        metavar="SECONDS",
        help="for one whole audit (default: %(default)g)",
    )
    add_room_options(parser)


def targets_of(options: argparse.Namespace) -> list[Target]:
    pattern = label_pattern(options.path_labels) if options.path_labels else None
    targets, unmatched = [], 0
    for entry in _entries(options):
        match = pattern and pattern.match(entry.name)
        unmatched += not match
        labels = {**(match.groupdict() if match else {}), **dict(options.label), **entry.labels}
        targets.append(Target(printable(entry.name), entry.source, _terms(entry, options), labels, entry.named))
    if not targets:
        raise InputError("no project to audit", "Give a folder with a manifest or source in it, a git URL or --list.")
    _require_distinct(targets)
    name = targets[0].name
    if pattern and unmatched == len(targets):
        raise InputError(f"--path-labels fits no project's name, such as {name}", "It is matched from the left.")
    if pattern and unmatched:
        progress(f"--path-labels does not fit {unmatched} of the names; those get no labels from it")
    return targets


def _require_distinct(targets: list[Target]) -> None:
    seen = set()
    for target in targets:
        source = target.source
        place = Path(os.path.realpath(source)) if isinstance(source, Path) else (source.name, source.folder)
        if (key := target.name if target.named else place) in seen:
            raise InputError(f"{target.name} is given twice", "Give each a `name` of its own in a list file.")
        seen.add(key)


def _entries(options: argparse.Namespace) -> Iterator[ListedProject]:
    folders = []
    for text in dict.fromkeys(options.paths):
        if not os.path.exists(text) and (remote := remote_of(text)):
            yield ListedProject(remote.name, remote)
        elif os.path.isdir(text):
            folders.append(Path(text))
        elif os.path.exists(text):
            # Not taken for a list: a glob may catch a project's own file, and a list can open the network.
            raise InputError(f"{text} is a file", "Give a project's folder, or a list of projects with --list.")
        else:
            raise InputError(f"no such folder: {text}", "Check the path.")
    for name, folder in named_folders(folders, options.depth):
        yield ListedProject(name if options.path_labels else telling_name(name, folder), folder)
    for file in options.list:
        yield from read_list(file)


def _terms(entry: ListedProject, options: argparse.Namespace) -> AuditOptions:
    if entry.settings:
        options = _SettingsParser(entry.name).over(options, entry)
    request = None if options.static else request_of(options)
    return AuditOptions(request, policy_of(options), options.room, options.manifest, options.project_timeout)


class _SettingsParser(argparse.ArgumentParser):
    """Reads a list file's settings as the flags that they are named after, so that both obey the same rules."""

    def __init__(self, project: str) -> None:
        super().__init__(project, add_help=False, allow_abbrev=False)
        add_project_settings(self)

    def over(self, options: argparse.Namespace, entry: ListedProject) -> argparse.Namespace:
        own, usual = copy.copy(options), vars(self.parse_args([]))
        for key, value in entry.settings.items():
            name = key.replace("-", "_")
            if name not in usual:
                self.error(f"unknown setting `{key}`")
            values = value if isinstance(value, list) else [value]
            if name == "command":
                own.command = self._words(value)
            elif isinstance(usual[name], bool) != isinstance(value, bool):
                self.error(f"`{key}` {'cannot' if isinstance(value, bool) else 'must'} be true or false")
            elif isinstance(value, bool) or (value == [] and name == "allow"):
                setattr(own, name, value)
            else:
                flags = [f"--{name.replace('_', '-')}={one}" for one in values]
                setattr(own, name, getattr(self.parse_args(flags), name))
        return own

    def _words(self, command: object) -> tuple[str, ...]:
        if not isinstance(command, str | list):
            self.error("`command` must be text or a list of words")
        try:
            return tuple(shlex.split(command) if isinstance(command, str) else map(str, command))
        except ValueError as error:
            self.error(f"`command`: {error}")

    def error(self, message: str) -> NoReturn:
        remedy = "A setting is named after its flag, such as timeout = 120 or network = true."
        raise InputError(f"in the list, for {self.prog}: {message}", remedy)
