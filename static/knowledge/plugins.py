"""Packages that a host may load with no import and no setting, as by a prefix or an entry point."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from depgap.static.knowledge.tables import Strings, matches


class PluginRow(NamedTuple):
    reason: str  # it appears in the finding
    names: Strings  # globs
    hosts: Strings = ()  # globs; none for a package that starts by itself


def find_host(rows: Iterable[PluginRow], name: str, in_use: Collection[str]) -> tuple[str, str] | None:
    """A package in use that may load this one, and how. The first is empty where no host is needed."""
    for row in rows:
        if matches(name, row.names):
            hosts = [host for host in in_use if matches(host, row.hosts)]
            if hosts or not row.hosts:
                return min(hosts, default=""), row.reason
    return None
