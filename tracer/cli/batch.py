"""`depgap batch`"""

import argparse
import os
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from importlib.metadata import version
from pathlib import Path

from depgap.static.model.errors import InputError
from depgap.tracer.batch.pool import Finished, audit_locally
from depgap.tracer.batch.store import BatchRun, Store, open_store
from depgap.tracer.batch.summary import ReportQuery, require_labels
from depgap.tracer.batch.targets import Target
from depgap.tracer.cli import report
from depgap.tracer.cli.batch_targets import add_project_settings, add_target_options, targets_of
from depgap.tracer.cli.options import count
from depgap.tracer.cli.output import outputs_of, progress


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "depgap batch [options] [PATH | URL]... --store FILE [-- COMMAND...]"
    parser.add_argument("paths", nargs="*", metavar="PATH | URL", help="a project, a tree of them, or URL[#REVISION]")
    parser.add_argument("--store", type=Path, required=True, metavar="FILE", help="the SQLite store, made if absent")
    add_target_options(parser)
    work = parser.add_argument_group("work")
    work.add_argument("--static", action="store_true", help="only check; install and run nothing")
    work.add_argument("-j", "--jobs", type=count, metavar="N", help="audits at a time (default: the cores, at most 8)")
    work.add_argument("--resume", action="store_true", help="continue the latest run, if it did not finish")
    work.add_argument("--scheduler", metavar="ADDRESS", help="audit on this Dask scheduler's workers")
    add_project_settings(parser)
    report.add_report_options(parser, fail_on="any")
    parser.epilog = """\
examples:
  depgap batch generated/ --store study.db --path-labels agent/_/task --by agent
  depgap batch --list repos.toml --store nightly.db --fail-on new
  depgap batch services/* --store nightly.db --resume
"""


def execute(options: argparse.Namespace) -> int:
    outputs_of(options, options.store)
    targets, groupings = targets_of(options), report.groupings_of(options)
    require_labels([target.labels for target in targets], [name for names in groupings for name in names])
    with ExitStack() as stack:
        if options.scheduler:
            from depgap.tracer.batch import cluster

            client = stack.enter_context(cluster.connected(options.scheduler))
        elif not options.static:
            _require_rooms(targets)
        store = stack.enter_context(open_store(options.store, write=True))
        targets = store.identify(targets)
        if options.resume and (run := store.unfinished_run(targets)):
            rest = store.resume(run, targets)
            progress(f"resuming run {run.id}: {len(targets) - len(rest)} done, {len(rest)} to go")
        else:
            run, rest = store.begin(targets, version("depgap"), options.static), targets
            progress(f"run {run.id}: {len(rest)} to audit")
        rest = store.longest_first(run, rest)
        if options.scheduler:
            finished = cluster.audit_on_cluster(client, rest, options.jobs, progress)
        else:
            jobs = options.jobs or min(os.cpu_count() or 1, 8)
            finished = audit_locally(rest, jobs, _show_progress if options.verbose else lambda *_: None)
        _store_results(store, run, stack.enter_context(closing(finished)), len(targets) - len(rest), len(targets))
        if not store.rows(run):
            raise InputError("no project is of the ecosystems asked for", "change or leave out --ecosystem")
        return report.write_summary(store, ReportQuery(run.id, by=groupings), options)


def _store_results(store: Store, run: BatchRun, finished: Finished, done_before: int, total: int) -> None:
    began, done = time.monotonic(), done_before
    try:
        for target, results in finished:
            store.add(run, target.name, results)
            done += 1
            outcomes = ", ".join(dict.fromkeys(result.row.outcome for result in results if result.counted))
            minutes = round((time.monotonic() - began) / (done - done_before) * (total - done) / 60)
            left = f" (about {minutes} min left)" if minutes else ""
            progress(
                f"[{done:>{len(str(total))}}/{total}] {target.name}: {outcomes or 'left out by --ecosystem'}{left}"
            )
    except KeyboardInterrupt:
        progress(f"{done} of {total} are stored; the same command with --resume does the rest")
        raise


def _show_progress(target: Target, message: str) -> None:
    progress(f"{target.name}: {message}")


def _require_rooms(targets: Sequence[Target]) -> None:
    """Fails before the batch starts where there is no room, rather than once for every project."""
    from depgap.tracer.cache import Cache
    from depgap.tracer.rooms.choose import open_room

    for name in {target.terms.room for target in targets}:
        open_room(name, Cache.default(), progress)
