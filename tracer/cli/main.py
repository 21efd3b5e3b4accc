"""The `depgap` command, and the one place that turns an exception into a line and an exit code."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NoReturn

from depgap.static.model.errors import DepgapError, InputError
from depgap.tracer.report.lines import printable
from depgap.tracer.rooms import interrupts

# Each has a module of its own with `configure` and `execute`; only the one that is called gets imported.
COMMANDS = {
    "check": "compare the manifest with the source; runs nothing and needs no network",
    "run": "check, then install only the manifest in a clean room and trace the entry point",
    "fix": "print a manifest patch, with what a fresh room showed of it",
    "why": "show who declares, imports, requires and loads one package",
    "batch": "audit many projects into a store: folders, trees, git URLs or a list",
    "report": "show what changed in a store and what to do, or a study's figures",
    "diff": "compare two audits or two git revisions of a project",
    "doctor": "show what works on this machine and how to fix the rest",
    "cache": "show the cache's size, or prune it",
    "mcp": "serve check, run and fix to a coding agent over stdio",
    "completion": "print a tab-completion script for bash, zsh or fish",
}
INCOMPLETE, INTERRUPTED = 3, 130

_EXAMPLES = """\
examples:
  depgap check                      is the manifest here right?
  depgap run path/to/project        how far does it get on a machine that has nothing else?
  depgap run -- python app.py -v    the same, with a command of your own
  depgap fix --write                fix the manifest, once a fresh room has tried the patch
  depgap why urllib3                who needs this package?

exit codes:
  0 nothing wrong   1 a fault in the project   2 bad usage or input   3 incomplete   130 interrupted
"""


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"depgap {version('depgap')}")
        parser.exit()


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))  # it quotes arguments, which a glob may have taken from a project


def main(argv: Sequence[str] | None = None) -> int:
    """Without `argv` it is the process's own command, and takes charge of the signals."""
    return _exit_code(_as_process if argv is None else lambda: _dispatch(list(argv)))


def _as_process() -> int:
    was_interrupted = interrupts.catch()
    try:
        return _dispatch(sys.argv[1:])
    except Exception:
        if was_interrupted():
            raise KeyboardInterrupt from None
        raise
    finally:
        interrupts.ignore()


def _exit_code(command: Callable[[], int]) -> int:
    try:
        return command()
    except DepgapError as error:
        _complain(error.message, error.remedy)
        return error.exit_code
    except KeyboardInterrupt:
        _complain("interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has gone; without this the interpreter complains again as it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return INCOMPLETE
    except Exception as error:
        if os.environ.get("DEPGAP_DEBUG"):
            raise
        if isinstance(error, OSError):
            _complain(str(error))
        else:
            _complain(f"internal error: {error!r}", "set DEPGAP_DEBUG=1 for the details, and please report it")
        return INCOMPLETE


def _dispatch(argv: list[str]) -> int:
    split = argv.index("--") if "--" in argv else len(argv)
    own, command = argv[:split], argv[split + 1 :]
    parser = _Parser(
        prog="depgap",
        description="Finds the packages that a project needs and does not declare, or declares and does not use.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    parsers = {
        name: subparsers.add_parser(name, help=summary, description=summary, formatter_class=parser.formatter_class)
        for name, summary in COMMANDS.items()
    }
    if not argv:
        parser.exit(InputError.exit_code, parser.format_help())
    if not own or own[0] not in COMMANDS:
        parser.parse_args(own)
        parser.error("the command comes first")

    module, chosen = import_module(f"depgap.tracer.cli.{own[0]}"), parsers[own[0]]
    module.configure(chosen)
    options = chosen.parse_intermixed_args(own[1:])
    if command and not hasattr(options, "command"):
        chosen.error("this command takes nothing after --")
    options.command, options.argv = tuple(command), argv
    return int(module.execute(options))


def _complain(message: str, remedy: str = "") -> None:
    print(f"depgap: {printable(message)}", file=sys.stderr)
    if remedy:
        print(f"  hint: {printable(remedy)}", file=sys.stderr)
