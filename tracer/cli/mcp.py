"""`depgap mcp`"""

import argparse
from importlib.util import find_spec
from pathlib import Path

from depgap.static.model.errors import InputError
from depgap.tracer.cli.mcp_server.task import ServerOptions
from depgap.tracer.cli.options import add_policy_options, policy_of
from depgap.tracer.cli.room_options import add_room_options, request_of
from depgap.tracer.rooms import interrupts


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "depgap mcp [options] [PATH]"
    parser.add_argument(
        "path",
        nargs="?",
        type=Path,
        default=Path(),
        metavar="PATH",
        help="the only folder that the tools can reach (default: .)",
    )
    add_policy_options(parser.add_argument_group("verdict"))
    add_room_options(parser)
    parser.epilog = """\
An agent's client starts this command and speaks to it over stdin and stdout.
The options hold for every call, and no argument of a tool can change them.

examples:
  depgap mcp
  depgap mcp /home/me/shop --stdlib-only --timeout 20
"""


def execute(options: argparse.Namespace) -> int:
    if options.command:
        raise InputError("`depgap mcp` takes nothing after --", "the run and fix tools take a command")
    if not options.path.is_dir():
        raise InputError(f"{options.path} is not a folder", "give the folder that the agent works in")
    if find_spec("mcp") is None:
        raise InputError(
            "`depgap mcp` needs the mcp extra, and Python 3.11 or later",
            "in depgap's source folder: pip install '.[mcp]'",
        )
    from depgap.tracer.cli.mcp_server.server import build_server

    interrupts.release()  # the event loop has its own way to stop
    build_server(ServerOptions(options.path.resolve(), policy_of(options), request_of(options), options.room)).run(
        "stdio"
    )
    return 0
