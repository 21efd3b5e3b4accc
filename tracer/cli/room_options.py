"""The options of every command that can run a project."""

import argparse
from typing import TYPE_CHECKING

from depgap.static.model.errors import InputError
from depgap.tracer.cli.options import count, day, policy_of, seconds, size
from depgap.tracer.cli.output import progress
from depgap.tracer.ecosystems.job import Request
from depgap.tracer.rooms.step import GIB, Limits
from depgap.tracer.run.supply.callers import callers_variables

if TYPE_CHECKING:
    from depgap.tracer.audit.full_audit import Runner


def add_room_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(command=())
    usual = Request()
    room = parser.add_argument_group("room")
    room.add_argument(
        "--room", choices=("bubblewrap", "docker"), help="default: bubblewrap where it works, or else docker"
    )
    room.add_argument("--network", action="store_true", help="let the run reach other hosts")
    room.add_argument(
        "--allow-host",
        action="append",
        default=[],
        type=_host,
        metavar="HOST",
        help="let builds, and a run with --network, reach this private name, address or range",
    )
    room.add_argument(
        "--trace", choices=("hook", "strace", "both"), default="both", help="what watches the run (default: both)"
    )
    room.add_argument("--installer", choices=("uv", "pip"), help="pip skips uv (default: uv, then pip if it fails)")
    room.add_argument("--extra", action="append", default=[], metavar="NAME", help="install this extra too")
    room.add_argument("--group", action="append", default=[], metavar="NAME", help="install this dev group too")

    inputs = parser.add_argument_group("what the program is given")
    inputs.add_argument("--as-given", action="store_true", help="one attempt, with nothing supplied and no exercise")
    inputs.add_argument("--exercise", action="store_true", help="make input up even with --network")
    inputs.add_argument(
        "--set", type=_variable, action="append", default=[], metavar="NAME=VALUE", help="a variable, kept secret"
    )
    inputs.add_argument("--set-file", action="append", default=[], metavar="FILE", help="variables from a .env file")
    inputs.add_argument("--set-in-build", action="store_true", help="give those to the project's build script too")

    versions = parser.add_argument_group("versions and further passes")
    versions.add_argument("--as-of", type=day, metavar="DATE", help="resolve as the registry stood on YYYY-MM-DD")
    versions.add_argument("--lowest", action="store_true", help="take the lower bounds that the manifest states")
    versions.add_argument("--repair", action="store_true", help="add what is lacking in a copy, until it runs")
    versions.add_argument("--test", action="store_true", help="trace the test suite too, as evidence of use")

    limits = parser.add_argument_group("limits")
    for flag, kind, metavar, default, shown in (
        ("--timeout", seconds, "SECONDS", usual.limits.seconds, "of the run step (default: {:g})"),
        ("--install-timeout", seconds, "SECONDS", usual.install_seconds, "of each fetch or build (default: {:g})"),
        ("--max-processes", count, "N", usual.limits.processes, "threads included (default: {})"),
    ):
        limits.add_argument(flag, type=kind, metavar=metavar, default=default, help=shown.format(default))
    for flag, most in (
        ("--max-memory", usual.limits.memory_bytes),
        ("--max-disk", usual.limits.disk_bytes),
        ("--max-output", usual.limits.output_bytes),
    ):
        shown = f"{most // GIB}G" if most >= GIB else f"{most >> 20}M"
        limits.add_argument(flag, type=size, metavar="SIZE", default=most, help=f"default: {shown}")


def runner_of(options: argparse.Namespace) -> "Runner":
    from depgap.tracer.audit.full_audit import Runner
    from depgap.tracer.cache import Cache

    return Runner(request_of(options), policy_of(options), options.room, Cache.default(), progress)


def request_of(options: argparse.Namespace) -> Request:
    return Request(
        options.command,
        Limits(options.timeout, options.max_memory, options.max_processes, options.max_disk, options.max_output),
        options.install_timeout,
        options.network,
        options.installer,
        ("hook", "strace") if options.trace == "both" else (options.trace,),
        tuple(options.extra),
        tuple(options.group),
        options.as_of,
        options.lowest,
        options.repair,
        options.test,
        allowed_hosts=tuple(options.allow_host),
        as_given=options.as_given,
        exercise=options.exercise,
        variables=callers_variables(dict(options.set), options.set_file),
        variables_in_build=options.set_in_build,
    )


def _variable(text: str) -> tuple[str, str]:
    name, has_value, value = text.partition("=")
    if not has_value:  # the message leaves the text out, since it may be the secret
        raise argparse.ArgumentTypeError("write NAME=VALUE")
    return name, value


def _host(text: str) -> str:
    from depgap.tracer.rooms.fence import checked_host

    try:
        return checked_host(text)
    except InputError as error:
        raise argparse.ArgumentTypeError(f"{error.message}; {error.remedy}") from None
