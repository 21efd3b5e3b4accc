"""The JVM's own log of the classes that it loads, and the runtime layer that follows from it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from pathlib import Path

from depgap.static.model.project import Analysis
from depgap.tracer.ecosystems.java.build_environment import TOOLS
from depgap.tracer.ecosystems.job import TRACE
from depgap.tracer.rooms.step import TOOLCHAIN
from depgap.tracer.trace import untrusted
from depgap.tracer.trace.observation import PROJECT, Load

_PREFIX = "classes-"
_MOST_LOGS = 200
_LOAD = re.compile(r"(?:\[Loaded )?([\w.]+)(?:[$/]\S*)? (?:source:|from) (\S*(?:file|nested):.*)")


def options(release: int) -> tuple[str, ...]:
    """One log for each JVM, written line by line, so that it survives a kill."""
    log = f"{TRACE}/{_PREFIX}%p"
    if release > 8:
        return (f"-Xlog:class+load:file={log}:none:filecount=0",)
    quiet = ("-XX:+UnlockDiagnosticVMOptions", "-XX:-DisplayVMOutput", "-XX:+LogVMOutput")
    return (*quiet, f"-XX:LogFile={log}", "-XX:+TraceClassLoading")


def read_logs(trace: Path) -> Iterator[str]:
    for name in untrusted.names(trace, _MOST_LOGS):
        if name.startswith(_PREFIX):
            yield from untrusted.lines(trace, name)


def loaded_artifacts(lines: Iterable[str], classes: Mapping[str, Set[str]], files: Mapping[str, str]) -> set[str]:
    """By the jar that the log names. A class from a fat jar or a copy goes to the first artifact that has it."""
    loaded: set[str] = set()
    unplaced: set[str] = set()
    for line in lines:
        if (load := _LOAD.match(line)) and TOOLCHAIN not in load[2] and TOOLS not in load[2]:
            if owner := files.get(load[2].rstrip("]").rpartition(":")[2].rstrip("/")):
                loaded.add(owner)
            elif ".jar" in load[2] or ".war" in load[2]:
                unplaced.add(load[1])
    for name, held in classes.items():
        if unplaced & held:
            loaded.add(name)
            unplaced -= held
    return loaded


def runtime_layer(loaded: Set[str], analysis: Analysis) -> tuple[Load, ...]:
    """The log does not say who asked. The source and the graph do, as far as anything can."""
    imported = {site.package for site in analysis.imports if site.shipped}
    askers: dict[str, list[str]] = {name: [PROJECT] if name in imported else [] for name in sorted(loaded)}
    for name in sorted(loaded & analysis.packages.keys()):
        for need in analysis.packages[name].requires or ():
            askers.get(need.name, []).append(name)
    return tuple(Load(name, ("import",), tuple(asked_by)) for name, asked_by in askers.items())
