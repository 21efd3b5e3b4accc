"""`depgap why`"""

import argparse
import json

from depgap.static.errors import InputError
from depgap.tracer.checking import check
from depgap.tracer.cli import run
from depgap.tracer.cli.options import add_project_options, policy_of
from depgap.tracer.cli.output import add_output_options, write_lines, write_text
from depgap.tracer.reports.why import explain, packages_named, why_lines


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a package, or the name that it is imported by")
    add_project_options(parser)
    parser.add_argument("--run", action="store_true", help="run the project in a clean room to see who loads it")
    run.add_room_options(parser)
    add_output_options(parser)
    parser.epilog = """\
examples:
  depgap why pyyaml
  depgap why urllib3 services/api --run
"""


def execute(options: argparse.Namespace) -> int:
    if options.run or options.command:
        audits = run.run_audits(options)
    else:
        audits = check(options.path, policy_of(options), options.manifest, all_guards=True)
    found = [(package, audit) for audit in audits for package in packages_named(options.name, audit)]
    if not found:
        raise InputError(
            f"nothing here declares, imports or is known to require a package named {options.name}",
            "check the spelling" + ("" if options.run else "; --run also sees what is really installed"),
        )
    if options.format == "json":
        answers = [
            {"package": name, "path": audit.reading.project.path, **explain(name, audit)} for name, audit in found
        ]
        write_text(json.dumps(answers, indent=2) + "\n", options.output)
    else:
        write_lines((line for package, audit in found for line in why_lines(package, audit)), options.output)
    return 0
