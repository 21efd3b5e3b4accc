"""`depgap batch`"""

import argparse
import copy
import os
import shlex
import signal
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

from depgap.static.errors import InputError
from depgap.tracer.cli import report
from depgap.tracer.cli.options import add_policy_options, count, policy_of, seconds
from depgap.tracer.cli.output import progress
from depgap.tracer.cli.run import add_room_options, request_of
from depgap.tracer.fleet.git import remote_of
from depgap.tracer.fleet.list_file import Entry, read_list
from depgap.tracer.fleet.pool import Finished, audit_here
from depgap.tracer.fleet.search import named_folders
from depgap.tracer.fleet.store import Run, Store, open_store
from depgap.tracer.fleet.summary import Question, require_labels
from depgap.tracer.fleet.targets import Target, Terms, label_pattern
from depgap.tracer.reports.lines import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "depgap batch [options] [PATH | URL]... --store FILE [-- COMMAND...]"
    parser.add_argument("paths", nargs="*", metavar="PATH | URL", help="a project, a tree of them, or URL[#REVISION]")
    parser.add_argument("--store", type=Path, required=True, metavar="FILE", help="the SQLite store, made if absent")
    which = parser.add_argument_group("projects")
    which.add_argument("--list", type=Path, action="append", default=[], metavar="FILE", help="TOML, or one a line")
    which.add_argument("--depth", type=count, metavar="N", help="every folder N below a PATH is a project")
    which.add_argument("--path-labels", metavar="PATTERN", help="labels from the path, such as agent/_/task")
    which.add_argument("--label", type=report.label, action="append", default=[], metavar="LABEL=VALUE", help="for all")
    work = parser.add_argument_group("work")
    work.add_argument("--static", action="store_true", help="only check; install and run nothing")
    work.add_argument("-j", "--jobs", type=count, metavar="N", help="audits at a time (default: the cores, at most 8)")
    work.add_argument("--resume", action="store_true", help="do only what the latest run has not finished")
    work.add_argument("--scheduler", metavar="ADDRESS", help="audit on this Dask scheduler's workers")
    _add_project_settings(parser)
    report.add_report_options(parser, fail_on="any")
    parser.epilog = """\
examples:
  depgap batch generated/ --store study.db --path-labels agent/_/task --by agent
  depgap batch --list repos.toml --store nightly.db --fail-on new
  depgap batch services/* --store nightly.db --resume
"""


def _add_project_settings(parser: argparse.ArgumentParser) -> None:
    """What a list file may also set for one project."""
    group = parser.add_argument_group("each project")
    group.add_argument("--manifest", metavar="FILE", help="judge this manifest in each project, and no other")
    add_policy_options(group)
    group.add_argument(
        "--project-timeout",
        type=seconds,
        default=Terms().seconds,
        metavar="SECONDS",
        help="for one whole audit (default: %(default)g)",
    )
    add_room_options(parser)


def execute(options: argparse.Namespace) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    report.chosen_outputs(options)
    targets, groupings = targets_of(options), report.groupings_of(options)
    require_labels([target.labels for target in targets], [name for names in groupings for name in names])
    with ExitStack() as stack:
        if options.scheduler:
            from depgap.tracer.fleet import cluster

            client = stack.enter_context(cluster.connected(options.scheduler))
        elif not options.static:
            _require_rooms(targets)
        store = stack.enter_context(open_store(options.store, write=True))
        if options.resume and store.runs():
            run = store.run()
            rest = store.resume(run, targets)
            progress(f"resuming run {run.id}: {len(targets) - len(rest)} done, {len(rest)} to go")
        else:
            run, rest = store.begin(targets, version("depgap"), options.static), targets
            progress(f"run {run.id}: {len(rest)} to audit")
        if options.scheduler:
            finished = cluster.audit_there(client, rest, options.jobs, progress)
        else:
            jobs = options.jobs or min(os.cpu_count() or 1, 8)
            finished = audit_here(rest, jobs, _tell if options.verbose else lambda *_: None)
        _keep(store, run, stack.enter_context(closing(finished)), len(targets) - len(rest), len(targets))
        return report.write_summary(store, Question(run.id, by=groupings), options)


def _keep(store: Store, run: Run, finished: Finished, done_before: int, total: int) -> None:
    began, done = time.monotonic(), done_before
    try:
        for target, results in finished:
            store.add(run, target.name, results)
            done += 1
            outcomes = ", ".join(dict.fromkeys(result.row.outcome for result in results if result.counted))
            minutes = round((time.monotonic() - began) / (done - done_before) * (total - done) / 60)
            left = f" (about {minutes} min left)" if minutes else ""
            progress(f"[{done:>{len(str(total))}}/{total}] {target.name}: {outcomes}{left}")
    except KeyboardInterrupt:
        progress(f"{done} of {total} are stored; the same command with --resume does the rest")
        raise


def _tell(target: Target, message: str) -> None:
    progress(f"{target.name}: {message}")


def _require_rooms(targets: Sequence[Target]) -> None:
    """One message now is better than the same one in every row."""
    from depgap.tracer.cache import Cache
    from depgap.tracer.rooms.choose import open_room

    for name in {target.terms.room for target in targets}:
        open_room(name, Cache.default(), progress)


def targets_of(options: argparse.Namespace) -> list[Target]:
    pattern = label_pattern(options.path_labels) if options.path_labels else None
    targets, unmatched = [], 0
    for entry in _entries(options):
        match = pattern and pattern.match(entry.name)
        unmatched += not match
        labels = {**(match.groupdict() if match else {}), **dict(options.label), **entry.labels}
        targets.append(Target(printable(entry.name), entry.source, _terms(entry, options), labels))
    if not targets:
        raise InputError("no project to audit", "Give a folder with a manifest or source in it, a git URL or --list.")
    name, times = Counter(target.name for target in targets).most_common(1)[0]
    if times > 1:
        raise InputError(f"{times} projects are named {name}", "Give each a `name` of its own in a list file.")
    if pattern and unmatched == len(targets):
        raise InputError(f"--path-labels fits no project's name, such as {name}", "It is matched from the left.")
    if pattern and unmatched:
        progress(f"--path-labels does not fit {unmatched} of the names; those get no labels from it")
    return targets


def _entries(options: argparse.Namespace) -> Iterator[Entry]:
    folders = []
    for text in dict.fromkeys(options.paths):
        if not os.path.exists(text) and (remote := remote_of(text)):
            yield Entry(remote.name, remote)
        elif os.path.isdir(text):
            folders.append(Path(text))
        elif os.path.exists(text):
            # Not taken for a list: a glob may catch a project's own file, and a list can open the network.
            raise InputError(f"{text} is a file", "Give a project's folder, or a list of projects with --list.")
        else:
            raise InputError(f"no such folder: {text}", "Check the path.")
    yield from (Entry(name, folder) for name, folder in named_folders(folders, options.depth))
    for file in options.list:
        yield from read_list(file)


def _terms(entry: Entry, options: argparse.Namespace) -> Terms:
    if entry.settings:
        options = _SettingsParser(entry.name).over(options, entry)
    request = None if options.static else request_of(options)
    return Terms(request, policy_of(options), options.room, options.manifest, options.project_timeout)


class _SettingsParser(argparse.ArgumentParser):
    """Reads a list file's settings as the flags that they are named after, so that both obey the same rules."""

    def __init__(self, project: str) -> None:
        super().__init__(project, add_help=False, allow_abbrev=False)
        _add_project_settings(self)

    def over(self, options: argparse.Namespace, entry: Entry) -> argparse.Namespace:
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
