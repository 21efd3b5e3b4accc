"""Where reports and progress go."""

import argparse
import os
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from depgap.static.errors import InputError
from depgap.tracer.join.audit import Audit
from depgap.tracer.reports.formats import FORMATS, render
from depgap.tracer.reports.lines import Line, coloured, plain, printable

if TYPE_CHECKING:
    from depgap.tracer.reports.placed import Placed


class Output(NamedTuple):
    format: str
    file: Path | None  # None stands for stdout


def add_output_options(
    parser: argparse.ArgumentParser, formats: Sequence[str] = ("text", "json")
) -> "argparse._ArgumentGroup":
    group = parser.add_argument_group("output")
    group.add_argument("--format", choices=formats, default="text", help="the report's format (default: text)")
    group.add_argument("--output", type=output_path, metavar="FILE", help="write the report here, not to stdout")
    group.add_argument("-v", "--verbose", action="store_true", help="list every finding and every place")
    return group


def add_report_options(parser: argparse.ArgumentParser) -> None:
    formats = ("text", "json", *FORMATS)
    add_also_option(add_output_options(parser, formats), formats)


def add_also_option(group: "argparse._ArgumentGroup", formats: Sequence[str]) -> None:
    def further(text: str) -> Output:
        name, _, file = text.partition("=")
        if name not in formats or not file:
            raise argparse.ArgumentTypeError(f"{text!r} is not FORMAT=FILE with one of {', '.join(formats)}")
        return Output(name, None if file == "-" else output_path(file))

    group.add_argument(
        "--also",
        type=further,
        action="append",
        default=[],
        metavar="FORMAT=FILE",
        help="write this report too; may be repeated, and - is stdout",
    )


def outputs_of(options: argparse.Namespace) -> list[Output]:
    """Call it before the audit, which may take minutes."""
    outputs = [Output(options.format, options.output), *options.also]
    files = [output.file.resolve() for output in outputs if output.file]
    if twice := [file for file in files if files.count(file) > 1]:
        raise InputError(f"two reports would be written to {twice[0]}", "give each a file of its own")
    return outputs


def write_outputs(
    outputs: Sequence[Output],
    own: Mapping[str, Callable[[Path | None], None]],
    projects: "Callable[[], Sequence[Placed]]",
) -> None:
    """`own` writes the command's own formats. Files come first, since the reader of stdout may go away."""
    projects = cache(projects)
    for name, file in sorted(outputs, key=lambda output: output.file is None):
        if name in own:
            own[name](file)
        else:
            write_text(render(name, projects()), file)


def write_report(audits: Sequence[Audit], options: argparse.Namespace) -> None:
    def as_text(file: Path | None) -> None:
        from depgap.tracer.reports.text import report_lines

        write_lines(report_lines(audits, options.verbose, shlex.join(["depgap", *options.argv])), file)

    def as_json(file: Path | None) -> None:
        from depgap.tracer.reports.document import render_json

        write_text(render_json(audits), file)

    def projects() -> "list[Placed]":
        from depgap.tracer.reports.placed import place

        return place(audits)

    write_outputs(outputs_of(options), {"text": as_text, "json": as_json}, projects)


def write_lines(lines: Iterable[Line], output: Path | None = None) -> None:
    in_colour = output is None and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    write_text(coloured(lines) if in_colour else plain(lines), output)


def write_text(text: str, output: Path | None = None) -> None:
    if output is None:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()
        return
    try:
        output.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}", "give another path") from error


def progress(message: str) -> None:
    print(f"depgap: {printable(message)}", file=sys.stderr, flush=True)


def output_path(text: str) -> Path:
    """Refused before the audit, which may take minutes."""
    path = Path(text)
    if path.is_dir() or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a file in an existing folder")
    return path
