"""`depgap fix`"""

import argparse
import sys

from depgap.tracer.cli.options import add_project_options, count, seconds
from depgap.tracer.cli.output import add_output_options, outputs_of, progress, write
from depgap.tracer.cli.room_options import add_room_options, runner_of
from depgap.tracer.fix.folder import fix_folder
from depgap.tracer.repair.search import Budget
from depgap.tracer.report.document import SCHEMA, project_document
from depgap.tracer.report.fix import diff_without_commands, fix_document, out_of_reach, styled_diff, summary
from depgap.tracer.report.lines import json_text


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "depgap fix [options] [PATH] [-- COMMAND...]"
    add_project_options(parser)
    parser.add_argument("--write", action="store_true", help="apply the patch")
    parser.add_argument("--lock", action="store_true", help="also write the installed versions to a lock file")
    budget, usual = parser.add_argument_group("the search's budget, for each project"), Budget()
    budget.add_argument("--max-attempts", type=count, metavar="N", default=usual.attempts, help="default: %(default)s")
    budget.add_argument(
        "--search-timeout", type=seconds, metavar="SECONDS", default=usual.seconds, help="default: %(default)s"
    )
    add_room_options(parser)
    add_output_options(parser.add_argument_group("output"), ("text", "json"), several=False)
    parser.epilog = """\
The exit code is that of the project as it is left on disk. What a gate or a baseline tolerates is fixed too.
A removal is only suggested until a run that does more than start has passed without the package.

examples:
  depgap fix                      show the patch
  depgap fix --write --lock       apply it, and lock the versions that worked
  depgap fix --output fix.patch   save it for `git apply`
"""


def execute(options: argparse.Namespace) -> int:
    [output] = outputs_of(options)
    runner, budget = runner_of(options), Budget(options.max_attempts, options.search_timeout)
    patch = fix_folder(runner, options.path, options.manifest, lock=options.lock, write=options.write, budget=budget)
    diff = patch.diff

    if output.format == "json":
        projects = [fix_document(fix) for fix in patch.fixes] + [project_document(one) for one in patch.unrun]
        report = {"schema": SCHEMA, "projects": projects, "diff": diff, "written": options.write and bool(diff)}
        write(json_text(report), options.output)
    elif options.output is None and sys.stdout.isatty():
        write(styled_diff(diff))
    else:
        write(diff_without_commands(patch.files), options.output)
    for line in (line for fix in patch.fixes for line in summary(fix)):
        progress(line)
    for line in out_of_reach(patch.unrun, patch.fixes):
        progress(line)
    if diff:
        names = ", ".join(change.path for change in patch.files)
        if patch.root in options.path.resolve().parents and options.path.is_dir():
            progress(f"the patch's paths start at {patch.root}, which this project is built from")
        progress(f"wrote {names}" if options.write else "`depgap fix --write` applies this patch")
    return patch.exit_code
