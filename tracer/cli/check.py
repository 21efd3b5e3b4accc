"""`depgap check`"""

import argparse
from pathlib import Path

from depgap.tracer.checking import check
from depgap.tracer.cli.options import add_project_options, policy_of
from depgap.tracer.cli.output import add_output_options, write_report
from depgap.tracer.join.audit import exit_code_of


def configure(parser: argparse.ArgumentParser) -> None:
    add_project_options(parser)
    parser.add_argument("--env", type=Path, metavar="PATH", help="read package metadata from this Python environment")
    add_output_options(parser)
    parser.epilog = """\
examples:
  depgap check
  depgap check services/api --strict
  depgap check --gate 3 --format json --output depgap.json
"""


def execute(options: argparse.Namespace) -> int:
    audits = check(options.path, policy_of(options), options.manifest, options.env)
    write_report(audits, options)
    return exit_code_of(audits)
