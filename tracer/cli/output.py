"""Where reports and progress go."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from depgap.static.model.errors import InputError
from depgap.tracer.cli.files import write_file
from depgap.tracer.report.formats import render
from depgap.tracer.report.lines import Line, coloured, plain, printable

if TYPE_CHECKING:
    from depgap.tracer.report.placed import Placed

_SUFFIXES = {
    ".cdx.json": "cyclonedx",
    ".json": "json",
    ".sarif": "sarif",
    ".xml": "junit",
    ".md": "markdown",
    ".csv": "csv",
    ".html": "html",
}


Renderers = Mapping[str, Callable[[], str | Iterable[Line]]]  # by format


class Output(NamedTuple):
    format: str
    file: Path | None  # None stands for stdout


def add_output_options(group: "argparse._ArgumentGroup", formats: Sequence[str], several: bool = True) -> None:
    def further(text: str) -> Output:
        name, _, file = text.partition("=")
        if name not in formats or not file:
            raise argparse.ArgumentTypeError(f"{text!r} is not FORMAT=FILE with one of {', '.join(formats)}")
        return Output(name, None if file == "-" else output_path(file))

    group.set_defaults(formats=formats, also=[])
    group.add_argument("--format", choices=formats, help="default: by the suffix of --output, or text")
    group.add_argument("--output", type=output_path, metavar="FILE", help="write the report here, not to stdout")
    if several:
        told = "write this report too; may be repeated, and - is stdout"
        group.add_argument("--also", type=further, action="append", metavar="FORMAT=FILE", help=told)


def outputs_of(options: argparse.Namespace, store: Path | None = None) -> list[Output]:
    """Call it before the audit, which may take minutes."""
    by_suffix = (name for suffix, name in _SUFFIXES.items() if str(options.output).endswith(suffix))
    first = options.format or next(by_suffix, "text")
    if first not in options.formats:
        remedy = f"give another suffix, or --format with one of {', '.join(options.formats)}"
        raise InputError(f"{options.output} asks for {first}, which this command does not write", remedy)
    outputs = [Output(first, options.output), *options.also]
    files = [output.file.resolve() for output in outputs if output.file]
    if twice := [file for file in files if files.count(file) > 1]:
        raise InputError(f"two reports would be written to {twice[0]}", "give each a file of its own")
    if store and store.resolve() in files:
        raise InputError(f"a report would overwrite the store {store}", "give it another path")
    return outputs


def write_outputs(
    outputs: Sequence[Output],
    own: Renderers,
    projects: "Callable[[], Sequence[Placed]]" = list,
) -> None:
    """`own` renders the command's own formats. Files come first, since the reader of stdout may go away."""
    projects = cache(projects)
    for name, file in sorted(outputs, key=lambda output: output.file is None):
        report = own[name]() if name in own else render(name, projects())
        write(report, file)


def write(report: str | Iterable[Line], output: Path | None = None) -> None:
    """Lines are coloured on a terminal. Text is written as it is."""
    in_colour = output is None and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    text = report if isinstance(report, str) else coloured(report) if in_colour else plain(report)
    content = text.encode(errors="surrogateescape")  # a patch holds the bytes of its file, whatever they are
    if output is None:
        sys.stdout.buffer.write(content)
        sys.stdout.flush()
        return
    try:
        write_file(output, content)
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
