"""What a program stopped for want of: by the trace first, then by the crash, and by its own words last.

Every program looks in vain for much that it can do without, so a failed look-up counts only when it is tied to the
ending. The ties hold in any human language. Patterns in English output are the last resort, and are labelled so.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from depgap.static.model.records import Location
from depgap.tracer.ecosystems.job import COPY
from depgap.tracer.ecosystems.plugin import Program, Symptoms
from depgap.tracer.run.source_ties import SourceTies
from depgap.tracer.trace import output_patterns, untrusted
from depgap.tracer.trace.hook_log import FailedLookup
from depgap.tracer.trace.launch import Launch
from depgap.tracer.trace.observation import Entry, Need, NeedKind

_HELP_FLAGS = {"--help", "-h", "help"}
_HOST_IN_TEXT = re.compile(
    r"host='([\w.-]+)', port=(\d+)|\"([\w.-]+)\".{0,30}port (\d+)|([\w.-]*[a-z\d]):(\d{2,5})\b|https?://([\w.-]+)()"
)
# What loaders, runtimes and libraries look for by themselves.
_ROUTINE_FILE = re.compile(
    r"^/(usr|lib\w*|s?bin|proc|sys|dev|run|opt/(venv|depgap|toolchain)|trace)/|^/etc/(ld\.so|ssl|localtime|passwd)"
    r"|\.(pyc?|so|node|[cm]?[jt]sx?|class|jar|pth|map)$|/(package\.json|pyvenv\.cfg|node_modules|META-INF/.*)$"
)
_CRASH_SHOWS: dict[str, NeedKind] = {
    **dict.fromkeys(("FileNotFoundError", "FileNotFoundException", "NoSuchFileException"), "file"),
    **dict.fromkeys(("EOFError", "ExitPromptError"), "terminal"),
}
SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL")
_MOST_SUSPECTS = 50


def find_needs(program: Program, entry: Entry, launch: Launch, symptoms: Symptoms) -> list[Need]:
    """The likeliest first. Empty when the program did its work, or failed by its own fault."""
    if certain := [need for need in symptoms.needs if need.kind in ("unavailable", "display")]:
        return certain
    if symptoms.crash and symptoms.crash.is_fault:
        return []
    ending = _Ending(program, launch, symptoms)
    needs = [*ending.services(only_if_named=True), *ending.unavailable(), *ending.terminal()]
    if launch.result.ending == "time":
        # Clients of brokers and databases retry without a word.
        return needs or (ending.services() if launch.unreached else [])
    if not launch.failed and _HELP_FLAGS.intersection(entry.argv):
        return needs
    needs += symptoms.needs
    if not needs and not symptoms.crash and output_patterns.shows_usage(launch.lines):
        return [Need("arguments", shown_by="output")]
    needs += [*ending.variables(), *ending.folders()]
    # A download that fails quietly leads to any kind of crash later on.
    needs = needs or ending.said("variable", output_patterns.KEY) or (ending.services() if launch.failed else [])
    needs += ending.files()
    return needs or ending.last_resort()


@dataclass
class _Ending:
    program: Program
    launch: Launch
    symptoms: Symptoms

    def services(self, only_if_named: bool = False) -> list[Need]:
        launch, words = self.launch, self.symptoms.words
        has_tried = bool(launch.unreached or launch.syscalls.looked_up_names)
        was_refused = bool(launch.hook.unreached) or (has_tried and not self.program.job.request.network)
        said = [*words, *output_patterns.complaints(launch.lines[-15:])] if was_refused else words
        line = (
            output_patterns.first(output_patterns.NETWORK, said)
            or (was_refused and output_patterns.first(output_patterns.ABOUT_NETWORK, said))
            or ""
        )
        if not line and was_refused:
            line = next(filter(None, (self._quoting(f"{host}:{port}") for host, port in launch.unreached[:20])), "")
        if not line and (only_if_named or not was_refused):
            return []
        endpoints = [endpoint for endpoint in launch.unreached if endpoint[0] in line]
        # A browser tries addresses of its own, and its error names the page.
        if endpoints := endpoints or ([] if "net::ERR_" in line else launch.unreached):
            return [Need("service", host, port=port) for host, port in endpoints[:_MOST_SUSPECTS]]
        if match := _HOST_IN_TEXT.search(line):
            host, port = (group for group in match.groups() if group is not None)
            return [Need("service", host, "output", port=int(port[:5] or 0))]
        return [Need("service", "", "output" if line else "trace", quote=line)]

    def unavailable(self) -> list[Need]:
        if line := output_patterns.first(output_patterns.OTHER_RELEASE, self.symptoms.words):
            return [Need("unavailable", f"it does not support the room's Debian: {line}", "output")]
        return self.said("display", output_patterns.DEVICE)

    def terminal(self) -> list[Need]:
        """A filter that reads nothing and ends has done its work. A program whose question went unanswered has not."""
        launch, crash = self.launch, self.symptoms.crash
        if launch.transcript:  # it had its input
            return []
        has_read = bool(launch.hook.stdin) or launch.syscalls.read_stdin
        line = output_patterns.first(output_patterns.STDIN, self.symptoms.words) or ""
        has_asked = "prompt" in launch.hook.stdin or (
            has_read and bool(output_patterns.PROMPT.search(launch.result.output[-400:]))
        )
        queries = filter(None, map(self._place, launch.hook.terminal_queries))
        was_refused = any((crash and crash.location == place) or self._is_tied(place) for place in queries)
        if has_asked or was_refused or (has_read and launch.failed and (line or not crash)):
            return [Need("terminal", quote=line)]
        return (
            self.said("terminal", output_patterns.STDIN) if not crash or crash.kind != "NoSuchElementException" else []
        )

    def variables(self) -> Iterator[Need]:
        for name, place in self._unset.items():
            if self._quoting(name, complaints_only=True) or self._is_tied(place):
                yield Need("variable", name, location=place)

    def folders(self) -> Iterator[Need]:
        for path in list(self.launch.syscalls.refused_writes)[-_MOST_SUSPECTS:]:
            is_outside = not path.startswith(f"{COPY}/") and path not in self.launch.syscalls.written
            if is_outside and self._quoting(posixpath.basename(path), complaints_only=True):
                yield Need("folder", path)

    def files(self) -> Iterator[Need]:
        for path, place in self._absent.items():
            name = posixpath.basename(path)
            is_quoted = self._quoting(name) if "." in name else self._quoting(name, as_path=True)
            is_credential = self.symptoms.crash and SECRET_NAME.match(name.upper())
            if is_quoted or is_credential or self._is_tied(place or self._ties.place_of_literal(name)):
                yield Need("file", path.removeprefix(f"{COPY}/"), location=place)

    def last_resort(self) -> list[Need]:
        crash = self.symptoms.crash
        if crash and (kind := _CRASH_SHOWS.get(crash.kind)):
            return [Need(kind, "", "crash", crash.location, crash.headline)]
        if needs := self.said("file", output_patterns.FILE):
            return needs
        if not crash and output_patterns.first(output_patterns.ARGUMENTS, self.symptoms.words):
            return [Need("arguments", shown_by="output")]
        if line := output_patterns.first(output_patterns.PRIVILEGE, self.symptoms.words):
            return [Need("unavailable", f"it wants privileges that the room withholds: {line}", "output")]
        return []

    def said(self, kind: NeedKind, pattern: re.Pattern[str]) -> list[Need]:
        """What the output's words suggest, unless the trace of a crash rules it out."""
        crash, tracers = self.symptoms.crash, self.launch.tracers
        if crash and kind == "variable" and self.program.logs_lookups and "hook" in tracers:
            # A library may take its settings from all variables at once, which leaves no failed look-up.
            if not crash.in_dependency and not any(self._unset.values()):
                return []
        elif crash and kind == "file" and len(tracers) == 2 and not self._absent:
            return []
        line = output_patterns.first(pattern, self.symptoms.words)
        return [Need(kind, "", "output", quote=line)] if line else []

    @cached_property
    def _ties(self) -> SourceTies:
        return SourceTies(self.program.job.project)

    @cached_property
    def _unset(self) -> dict[str, Location | None]:
        """The variables that it read in vain, with the place where the project's own code did."""
        if not self.program.logs_lookups:
            return dict(self._ties.variables()) if self.launch.failed or self.symptoms.words else {}
        unset: dict[str, Location | None] = {}
        for lookup in self.launch.hook.unset_variables:
            if lookup.asker == lookup.file and (place := self._place(lookup)):
                unset[lookup.name] = place
            elif "_" in lookup.name or SECRET_NAME.search(lookup.name):
                unset.setdefault(lookup.name, None)
        return unset

    @cached_property
    def _absent(self) -> dict[str, Location | None]:
        """The files that it looked for, and that it did not make later on."""
        places = {lookup.name: self._place(lookup) for lookup in self.launch.hook.absent_files}
        found = [path for path in {**self.launch.syscalls.absent, **places} if not _ROUTINE_FILE.search(path)]
        return {path: places.get(path) for path in found[-_MOST_SUSPECTS:] if not self._was_made(path)}

    def _was_made(self, path: str) -> bool:
        copy, relative = self.program.job.copy, path.removeprefix(f"{COPY}/")
        is_there = relative != path and untrusted.is_plain(copy, relative) and posixpath.lexists(copy / relative)
        return is_there or path in self.launch.syscalls.written

    def _place(self, lookup: FailedLookup) -> Location | None:
        return self.program.locate(lookup.file, lookup.line)

    @cached_property
    def _closing(self) -> Sequence[str]:
        """The lines in which it may name what it lacks. After exit 0, only its complaints and its last line."""
        launch = self.launch
        if launch.failed:
            return self.symptoms.words
        last = launch.lines[-1:] if len(launch.lines) <= output_patterns.SHORT_OUTPUT else []
        return [*self.symptoms.words, *(line for line in last if not output_patterns.NON_FATAL.search(line))]

    def _quoting(self, name: str, complaints_only: bool = False, as_path: bool = False) -> str | None:
        """The closing line that names it. A program that ends well may print a variable's name for other reasons."""
        before, after = (r"""['"/]""", r"""/?(?:['":]|$)""") if as_path else (r"(?<![\w-])", r"(?![\w-])")
        lines = self.symptoms.words if complaints_only else self._closing
        return output_patterns.first(re.compile(before + re.escape(name) + after), lines) if len(name) > 1 else None

    def _is_tied(self, place: Location | None) -> bool:
        """Whether the source shows that the ending follows from the look-up at this place."""
        if place is None:
            return False
        if crash := self.symptoms.crash:
            return self._ties.leads_to_crash(place, crash)
        closing = self.launch.lines[-4:] if self.launch.failed else self._closing
        return self._ties.leads_to_message(place, closing)
