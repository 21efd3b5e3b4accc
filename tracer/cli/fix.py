"""`depgap fix`"""

import argparse
import json
import sys

from depgap.tracer.cli import run
from depgap.tracer.cli.options import add_project_options
from depgap.tracer.cli.output import add_output_options, progress, write_lines, write_text
from depgap.tracer.fixer import plan_fix
from depgap.tracer.join.audit import CLEAN, INCOMPLETE, exit_code_of
from depgap.tracer.repair.patch import diff_lines, write_changes
from depgap.tracer.reports.document import SCHEMA
from depgap.tracer.reports.fix import fix_document, styled_diff, summary


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "depgap fix [options] [PATH] [-- COMMAND...]"
    add_project_options(parser)
    parser.add_argument("--write", action="store_true", help="apply the patch")
    parser.add_argument("--lock", action="store_true", help="also write the verified versions to a lock file")
    run.add_room_options(parser)
    add_output_options(parser)
    parser.epilog = """\
The exit code is that of the project as it is left on disk.

examples:
  depgap fix                      show the patch
  depgap fix --write --lock       apply it, and lock the versions that worked
  depgap fix --output fix.patch   save it for `git apply`
"""


def execute(options: argparse.Namespace) -> int:
    patch = plan_fix(run.runner_of(options), options.path, options.manifest, options.lock)
    diff = "".join(line for change in patch.files for line in diff_lines(change))
    if options.write:
        write_changes(patch.root, patch.files)

    if options.format == "json":
        projects = [fix_document(fix) for fix in patch.fixes]
        report = {"schema": SCHEMA, "projects": projects, "diff": diff, "written": options.write and bool(diff)}
        write_text(json.dumps(report, indent=2) + "\n", options.output)
    elif options.output is None and sys.stdout.isatty():
        write_lines(styled_diff(diff))
    else:
        write_text(diff, options.output)
    for line in (line for fix in patch.fixes for line in summary(fix)):
        progress(line)
    if diff:
        names = ", ".join(change.path for change in patch.files)
        progress(f"wrote {names}" if options.write else "`depgap fix --write` applies this patch")

    code = exit_code_of((fix.after if options.write else fix.before).audit for fix in patch.fixes)
    return INCOMPLETE if code == CLEAN and any(fix.unverified for fix in patch.fixes) else code
