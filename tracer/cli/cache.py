"""`depgap cache`"""

import argparse
import time
from collections.abc import Iterator, Sequence

from depgap.static.grouping import grouped
from depgap.tracer.cache import Cache
from depgap.tracer.cache.pruning import CacheItem, Tally, size_of
from depgap.tracer.cli.options import size
from depgap.tracer.cli.output import write
from depgap.tracer.compare.audit import CLEAN
from depgap.tracer.report.lines import Line
from depgap.tracer.rooms import cache_gc
from depgap.tracer.rooms.cache_gc import shown


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("show", "prune", "clear"), default="show", help="default: show")
    parser.add_argument("--max-size", type=size, metavar="SIZE", help="the limit for this call")
    parser.add_argument("-v", "--verbose", action="store_true", help="list every image and toolchain")
    parser.epilog = f"""\
prune removes what is half-built or superseded and then, above the limit, what was used longest ago.
clear removes everything. Neither touches what a running audit is using.

Audits prune the cache by themselves. DEPGAP_CACHE_LIMIT sets the limit (default: {cache_gc.DEFAULT_LIMIT}),
and DEPGAP_CACHE_DIR the folder.
"""


def execute(options: argparse.Namespace) -> int:
    cache, most = Cache.default(), options.max_size or cache_gc.limit()
    items = cache_gc.survey(cache)
    notes: list[Line] = []
    if options.action != "show":
        before, aim = size_of(items), most if options.action == "prune" else 0
        items = cache_gc.prune(cache, items, aim)
        busy = "; the rest is in use, or the logs of the last day" if aim else "; the rest is in use"
        notes = [((f"freed {shown(before - size_of(items))}{busy if size_of(items) > aim else ''}", "bold"),)]
    heading = ((str(cache.root), "bold"), (f"  {shown(size_of(items))} of {shown(most)}", ""))
    write([*notes, heading, *_rows(items, options.verbose)])
    return CLEAN


def _rows(items: Sequence[CacheItem], verbose: bool) -> Iterator[Line]:
    groups = grouped(items, lambda item: f"shared/{item.label}" if item.kind == "shared" else item.kind)
    tally, width = Tally(), max(map(len, groups), default=0)
    for name, members in sorted(groups.items()):
        sizes = [tally.add(item) for item in members]
        count = "" if members[0].kind == "shared" else len(members)
        yield ((f"  {name:<{width}} {count:>4} {shown(sum(sizes)):>11}", ""), (f"  {_used(members[0])}", "dim"))
        if verbose and members[0].kind not in ("shared", "logs"):
            for item, own in zip(members, sizes, strict=True):
                yield ((f"  {'':<{width + 5}} {shown(own):>11}  {_used(item)}  {item.label}", "dim"),)


def _used(item: CacheItem) -> str:
    return time.strftime("used %Y-%m-%d %H:%M", time.localtime(item.last_use))
