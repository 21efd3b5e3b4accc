"""`depgap run`"""

import argparse
from dataclasses import replace

from depgap.tracer.cli.options import add_project_options
from depgap.tracer.cli.room_options import add_room_options, runner_of
from depgap.tracer.cli.verdict import add_verdict_options, audit_and_report


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "depgap run [options] [PATH] [-- COMMAND...]"
    add_project_options(parser)
    add_room_options(parser)
    add_verdict_options(parser)
    parser.epilog = """\
examples:
  depgap run                                find the entry point and run it
  depgap run -- python app.py data.csv      run this command instead
  depgap run api --room docker --network    in Docker, with an outbound network
"""


def execute(options: argparse.Namespace) -> int:
    return audit_and_report(
        options, lambda path, manifest, policy: replace(runner_of(options), policy=policy).audit_all(path, manifest)
    )
