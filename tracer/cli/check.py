"""`depgap check`"""

import argparse
import gc
from pathlib import Path

from depgap.tracer.audit.static_audit import check
from depgap.tracer.cli.options import add_project_options
from depgap.tracer.cli.output import outputs_of
from depgap.tracer.cli.verdict import add_verdict_options, audit_and_report

_SHOW_GUARDS = ("json", "cyclonedx")  # finding every guard means parsing every file


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "depgap check [options] [PATH]"
    add_project_options(parser)
    parser.add_argument("--env", type=Path, metavar="PATH", help="read package metadata from this Python environment")
    add_verdict_options(parser)
    parser.epilog = """\
examples:
  depgap check
  depgap check services/api --strict
  depgap check --gate 3 --format json --output depgap.json
  depgap check --also sarif=depgap.sarif --also junit=depgap.xml
  depgap check --since origin/main   only what this branch brought fails
  depgap check --write-baseline      from now on, only new findings fail
  depgap check --stdlib-only
"""


def execute(options: argparse.Namespace) -> int:
    gc.disable()  # the process ends after one pass, which makes many records and no cycles
    all_guards = any(output.format in _SHOW_GUARDS for output in outputs_of(options))
    return audit_and_report(
        options, lambda path, manifest, policy: check(path, policy, manifest, options.env, all_guards)
    )
