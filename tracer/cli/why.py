"""`depgap why`"""

import argparse

from depgap.static.model.errors import InputError
from depgap.tracer.audit.static_audit import check
from depgap.tracer.cli.options import add_project_options, policy_of
from depgap.tracer.cli.output import add_output_options, outputs_of, write
from depgap.tracer.cli.room_options import add_room_options, runner_of
from depgap.tracer.report.lines import json_text
from depgap.tracer.report.why import explain, packages_named, why_lines


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "depgap why [options] NAME [PATH] [-- COMMAND...]"
    parser.add_argument("name", metavar="NAME", help="a package, or the name that it is imported by")
    add_project_options(parser)
    parser.add_argument("--run", action="store_true", help="run the project in a clean room to see who loads it")
    add_room_options(parser)
    group = parser.add_argument_group("output")
    add_output_options(group, ("text", "json"), several=False)
    group.add_argument("-v", "--verbose", action="store_true", help="list every place")
    parser.epilog = """\
examples:
  depgap why pyyaml
  depgap why urllib3 services/api --run
"""


def execute(options: argparse.Namespace) -> int:
    [output] = outputs_of(options)
    if options.run or options.command:
        audits = runner_of(options).audit_all(options.path, options.manifest)
    else:
        audits = check(options.path, policy_of(options), options.manifest, all_guards=True)
    found = [(package, audit) for audit in audits for package in packages_named(options.name, audit)]
    if not found:
        raise InputError(
            f"nothing here declares, imports or is known to require a package named {options.name}",
            "check the spelling" + ("" if options.run else "; --run also sees what is really installed"),
        )
    answers = [{"package": name, "path": audit.analysis.project.path, **explain(name, audit)} for name, audit in found]
    lines = (line for package, audit in found for line in why_lines(package, audit, options.verbose))
    write(json_text(answers) if output.format == "json" else lines, options.output)
    return 0
