"""`depgap doctor`"""

import argparse
from collections.abc import Iterator, Sequence

from depgap.tracer.cache import Cache
from depgap.tracer.cli.output import progress, write
from depgap.tracer.compare.audit import CLEAN, INCOMPLETE
from depgap.tracer.report.lines import Line
from depgap.tracer.rooms.choose import Probe, diagnose, open_room
from depgap.tracer.rooms.step import RoomError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits 0 when `depgap run` has a room to use, and 3 when it has none."


def execute(options: argparse.Namespace) -> int:
    cache = Cache.default()
    try:
        verdict, code = (f"`depgap run` will use {open_room(None, cache, progress).name}", "bold green"), CLEAN
    except RoomError:
        verdict, code = ("`depgap run` has no room to use; `depgap check` needs none", "bold red"), INCOMPLETE
    write([(verdict,), *_rows(diagnose()), ((f"  cache: {cache.root}", "dim"),)])
    return code


def _rows(probes: Sequence[Probe]) -> Iterator[Line]:
    width = max(len(probe.name) for probe in probes)
    for probe in probes:
        mark = ("  ok  ", "green") if probe.works else ("  no  ", "red" if probe.required else "yellow")
        yield (mark, (f"{probe.name:<{width}}  ", "bold"), (probe.detail, ""))
        if not probe.works and probe.remedy:
            yield ((" " * (width + 8) + "hint: ", "dim"), (probe.remedy, ""))
