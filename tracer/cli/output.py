"""Where reports and progress go."""

import argparse
import os
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from depgap.static.errors import InputError
from depgap.tracer.join.audit import Audit
from depgap.tracer.reports.lines import Line, coloured, plain, printable


def add_output_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    group.add_argument("--format", choices=("text", "json"), default="text", help="the report's format (default: text)")
    group.add_argument("--output", type=_output_path, metavar="FILE", help="write the report here, not to stdout")
    group.add_argument("-v", "--verbose", action="store_true", help="list every finding and every place")


def write_report(audits: Sequence[Audit], options: argparse.Namespace) -> None:
    if options.format == "json":
        from depgap.tracer.reports.document import render_json

        write_text(render_json(audits), options.output)
    else:
        from depgap.tracer.reports.text import report_lines

        write_lines(report_lines(audits, options.verbose, shlex.join(["depgap", *options.argv])), options.output)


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
        raise InputError(f"cannot write {output}: {error.strerror}", "give --output another path") from error


def progress(message: str) -> None:
    print(f"depgap: {printable(message)}", file=sys.stderr, flush=True)


def _output_path(text: str) -> Path:
    """Refused before the audit, which may take minutes."""
    path = Path(text)
    if path.is_dir() or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a file in an existing folder")
    return path
