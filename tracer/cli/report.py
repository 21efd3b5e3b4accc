"""`depgap report`"""

import argparse
import re
from pathlib import Path

from depgap.tracer.batch.formats import data, page, sections, tables
from depgap.tracer.batch.overlap import Roles
from depgap.tracer.batch.store import Store, open_store
from depgap.tracer.batch.summary import ReportQuery, exit_code, placed_projects, summarise
from depgap.tracer.batch.targets import LABEL_NAME
from depgap.tracer.cli.options import add_ecosystem_option, count, ecosystems_of
from depgap.tracer.cli.output import Renderers, add_output_options, outputs_of, write_outputs
from depgap.tracer.report.formats import FORMATS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "depgap report [options] --store FILE"
    parser.add_argument("--store", type=Path, required=True, metavar="FILE", help="what `depgap batch` wrote")
    which = parser.add_argument_group("which results")
    which.add_argument("--run", type=count, metavar="N", help="default: the latest")
    which.add_argument("--since", type=count, metavar="N", help="show the changes since this run, not the last")
    which.add_argument("--all-runs", action="store_true", help="pool the figures of every run so far")
    which.add_argument(
        "--where", type=label, action="append", default=[], metavar="LABEL=VALUE", help="only projects with this label"
    )
    add_ecosystem_option(which)
    study = add_report_options(parser, fail_on="never")
    for role in Roles():
        told = f"the label that names the {role} in a study (default: {role})"
        study.add_argument(f"--{role}-label", default=role, metavar="LABEL", help=told)
    parser.epilog = """\
examples:
  depgap report --store nightly.db                       what changed, and what to do
  depgap report --store study.db --by agent,ecosystem    reliability and metrics for each pair
  depgap report --store study.db --output study.html     one page with charts
"""


def add_report_options(parser: argparse.ArgumentParser, fail_on: str) -> "argparse._ArgumentGroup":
    group = parser.add_argument_group("report")
    group.add_argument("--study", action="store_true", help="add reliability, metrics and overlap")
    group.add_argument("--by", action="append", default=[], metavar="LABEL[,LABEL]", help="the same, for each group")
    group.add_argument(
        "--fail-on",
        choices=("any", "new", "never"),
        default=fail_on,
        help=f"which problems give exit 1 (default: {fail_on})",
    )
    add_output_options(group, ("text", "json", "csv", "html", *FORMATS))
    group.add_argument("-v", "--verbose", action="store_true", help="list every project and every change")
    return group


def label(text: str) -> tuple[str, str]:
    match = re.fullmatch(f"({LABEL_NAME})=(.+)", text)
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a label such as trial=2")
    return match[1], match[2]


def groupings_of(options: argparse.Namespace) -> list[list[str]]:
    return [names.split(",") for names in options.by]


def execute(options: argparse.Namespace) -> int:
    roles = Roles(options.task_label, options.agent_label, options.trial_label)
    query = ReportQuery(
        options.run,
        options.since,
        options.all_runs,
        groupings_of(options),
        dict(options.where),
        roles,
        ecosystems_of(options),
    )
    with open_store(options.store) as store:
        return write_summary(store, query, options)


def write_summary(store: Store, query: ReportQuery, options: argparse.Namespace) -> int:
    outputs, summary = outputs_of(options, options.store), summarise(store, query)
    study = options.study or bool(query.by) or query.all_runs
    own: Renderers = {
        "text": lambda: tables.terminal_lines(sections.all_tables(summary, options.verbose, study)),
        "markdown": lambda: tables.markdown(sections.all_tables(summary, options.verbose, study)),
        "json": lambda: data.render_json(summary),
        "csv": lambda: data.render_csv(summary),
        "html": lambda: page.render_page(summary),
    }
    write_outputs(outputs, own, lambda: placed_projects(store, summary))
    return exit_code(summary, options.fail_on)
