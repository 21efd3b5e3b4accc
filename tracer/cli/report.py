"""`depgap report`"""

import argparse
import re
from pathlib import Path

from depgap.static.errors import InputError
from depgap.tracer.cli.options import count
from depgap.tracer.cli.output import write_lines, write_text
from depgap.tracer.fleet.formats import data, sections, tables
from depgap.tracer.fleet.overlap import Roles
from depgap.tracer.fleet.store import Store, open_store
from depgap.tracer.fleet.summary import Question, exit_code, summarise
from depgap.tracer.fleet.targets import LABEL_NAME

FORMATS = {"text": ".txt", "json": ".json", "csv": ".csv", "markdown": ".md", "html": ".html"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--store", type=Path, required=True, metavar="FILE", help="what `depgap batch` wrote")
    which = parser.add_argument_group("which results")
    which.add_argument("--run", type=count, metavar="N", help="default: the latest")
    which.add_argument("--since", type=count, metavar="N", help="show the changes since this run, not the last")
    which.add_argument("--all-runs", action="store_true", help="pool the figures of every run so far")
    which.add_argument("--where", type=label, action="append", default=[], metavar="LABEL=VALUE", help="only these")
    study = add_report_options(parser, fail_on="never")
    for role in Roles():
        study.add_argument(f"--{role}-label", default=role, metavar="LABEL", help=f"for the overlap (default: {role})")
    parser.epilog = """\
examples:
  depgap report --store nightly.db                       what changed, then the counts
  depgap report --store study.db --by agent,ecosystem    reliability and metrics for each pair
  depgap report --store study.db --output study.html     one page with charts
"""


def add_report_options(parser: argparse.ArgumentParser, fail_on: str) -> "argparse._ArgumentGroup":
    group = parser.add_argument_group("report")
    group.add_argument("--by", action="append", default=[], metavar="LABEL[,LABEL]", help="group the figures")
    group.add_argument(
        "--fail-on",
        choices=("any", "new", "never"),
        default=fail_on,
        help=f"which problems give exit 1 (default: {fail_on})",
    )
    add_format_options(group, list(FORMATS))
    group.add_argument("-v", "--verbose", action="store_true", help="list every project and every change")
    return group


def add_format_options(group: "argparse._ArgumentGroup", formats: list[str]) -> None:
    group.add_argument("--format", choices=formats, help="default: by the suffix of --output, or text")
    group.add_argument("--output", type=Path, metavar="FILE", help="write the report here, not to stdout")


def format_of(options: argparse.Namespace) -> str:
    """Refuses an output that cannot be written, before audits that may take hours."""
    output = options.output
    if output and (output.is_dir() or not output.parent.is_dir()):
        raise InputError(f"{output} is not a file in an existing folder", "Give --output another path.")
    if output and options.store and output.resolve() == options.store.resolve():
        raise InputError(f"the report would overwrite the store {output}", "Give --output another path.")
    by_suffix = (name for name, suffix in FORMATS.items() if output and output.suffix == suffix)
    return str(options.format or next(by_suffix, "text"))


def label(text: str) -> tuple[str, str]:
    match = re.fullmatch(f"({LABEL_NAME})=(.+)", text)
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a label such as trial=2")
    return match[1], match[2]


def groupings_of(options: argparse.Namespace) -> list[list[str]]:
    return [names.split(",") for names in options.by]


def execute(options: argparse.Namespace) -> int:
    roles = Roles(options.task_label, options.agent_label, options.trial_label)
    question = Question(options.run, options.since, options.all_runs, groupings_of(options), dict(options.where), roles)
    with open_store(options.store) as store:
        return write_summary(store, question, options)


def write_summary(store: Store, question: Question, options: argparse.Namespace) -> int:
    chosen, summary = format_of(options), summarise(store, question)
    if chosen == "text":
        write_lines(tables.terminal_lines(sections.all_tables(summary, options.verbose)), options.output)
    elif chosen == "markdown":
        write_text(tables.markdown(sections.all_tables(summary, options.verbose)), options.output)
    elif chosen == "html":
        from depgap.tracer.fleet.formats.page import render_page

        write_text(render_page(summary, store.packed), options.output)
    else:
        write_text(data.render_json(summary) if chosen == "json" else data.render_csv(summary), options.output)
    return exit_code(summary, options.fail_on)
