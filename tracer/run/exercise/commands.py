"""Runs each subcommand of a program that wants arguments, with made-up ones."""

import re
import shlex
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from depgap.static.text import text_or_nothing
from depgap.tracer.ecosystems.job import Plan
from depgap.tracer.ecosystems.plugin import Program, Run
from depgap.tracer.run.exercise import samples
from depgap.tracer.run.exercise.parts import fault_of, with_faults
from depgap.tracer.run.exercise.usage import HelpText, Parameter, Usage, does_work, from_parser
from depgap.tracer.trace import untrusted
from depgap.tracer.trace.observation import PASSED, Entry, Exercise, shortened

MOST_COMMANDS = 20
BUDGET_SECONDS = 45  # no command is started after this
COMMAND_SECONDS = 25
IDLE_SECONDS = 2  # on top of twice the time that the program took to start, since a JVM at work may look idle

HELP_FLAGS = ("--help", "-h")
_DEEPEST = 3
# These may remove installed or built files, which a fresh copy does not bring back.
_GOES_LAST = re.compile(r"clean|purge|prune|reset|install|update|upgrade")
# For a program that says nothing about its arguments, as when it only indexes argv.
_GUESSES = (("file", "output"), ("number", "number", "number"))

Attempter = Callable[[Entry, Run], Plan[Run]]


def wants_arguments(run: Run) -> bool:
    return any(need.kind == "arguments" for need in run.verdict.needs)


def has_more_commands(program: Program, run: Run) -> bool:
    """Whether a program that ended well only showed its help, or has subcommands besides what it did."""
    pattern, root = program.declares_subcommands, program.job.project.tree.root
    if run.verdict.outcome != "ok" or run.launch.transcript or run.entry.shallow:
        return False
    texts = (text_or_nothing(root, file) for file in run.entry.files)
    return run.entry.argv[-1] in HELP_FLAGS or bool(pattern and any(map(pattern.search, texts)))


def with_words(entry: Entry, words: Sequence[str]) -> Entry:
    argv, shown = entry.argv, entry.shown
    if argv[-1] in HELP_FLAGS:
        argv, shown = argv[:-1], shown.removesuffix(f" {argv[-1]}")
    return replace(entry, argv=(*argv, *words), shown=f"{shown} {shlex.join(words)}")


@dataclass
class Commands:
    program: Program
    attempt: Attempter
    plain: Run  # without arguments
    helped: Run  # with --help
    _deadline: float = field(default_factory=lambda: time.monotonic() + BUDGET_SECONDS)

    def __post_init__(self) -> None:
        self._latest = self.helped  # it holds what all runs so far have loaded
        self._offered: set[str] = set()
        self._runs: list[Run] = []
        self._total = 0

    def exercise(self, base: Run) -> Plan[Run]:
        """`base` is what stands when no command works."""
        usages = from_parser(untrusted.events(self.helped.launch.trace, "parser"))
        listed = [] if usages else self._root_help().subcommands()
        if not usages and not listed:
            usages = self._root_help().usages()
        yield from self._run_all(usages, listed, ())
        if not self._total and wants_arguments(self.plain):
            yield from self._run_one([[_value(Parameter(name)) for name in names] for names in _GUESSES])

        judged = [(run, fault_of(self.program, run)) for run in self._runs]
        faults = [(fault, run.launch.result.output) for run, fault in judged if fault]
        passed = [run for run in self._runs if run.verdict.outcome in PASSED]
        errors = [run for run, fault in judged if not fault and run.verdict.outcome not in (*PASSED, "timeout")]
        if faults:
            base = with_faults(next(run for run, fault in judged if fault), faults)
        elif passed and (base.entry.shallow or base.verdict.outcome not in PASSED):
            base = passed[0]
        elif errors and base.verdict.outcome not in PASSED:
            cause = f"it wants arguments, and with made-up ones: {errors[0].verdict.cause}"
            base = replace(base, verdict=replace(base.verdict, cause=shortened(cause)))
        exercise = Exercise("commands", self._total, len(self._runs), len(errors)) if self._total else None
        latest = self._latest
        return replace(
            base, analysis=latest.analysis, runtime=latest.runtime, imports=latest.imports, exercise=exercise
        )

    def _root_help(self) -> HelpText:
        """A program that takes `--help` for a file's name shows its usage only when it gets nothing."""
        helped = HelpText(self.helped.launch.lines)
        return helped if helped.subcommands() or helped.usages() else HelpText(self.plain.launch.lines)

    def _run_all(self, usages: Sequence[Usage], listed: Sequence[Usage], path: tuple[str, ...]) -> Plan[None]:
        self._offered.update(word for usage in (*usages, *listed) for one in usage for word in one.choices)
        planned = [call for usage in usages for call in calls(usage, is_root=not path)]
        for call in sorted(planned, key=lambda call: bool(_GOES_LAST.search(" ".join(call[0])))):
            yield from self._run_one([[*path, *words] for words in call])
        for name, *parameters in sorted(
            filter(does_work, listed), key=lambda one: bool(_GOES_LAST.search(one[0].name))
        ):
            below = (*path, name.name)
            text = HelpText((), below)
            if self._has_budget():
                text = HelpText((yield from self._attempt((*below, "--help"))).launch.lines, below)
            # A program with one help text for everything shows the same list again.
            if [one[0] for one in text.subcommands()] == [one[0] for one in listed]:
                text = HelpText((), below)
            nested = text.subcommands() if len(below) < _DEEPEST else []
            yield from self._run_all([] if nested else text.usages()[:1] or [tuple(parameters)], nested, below)

    def _run_one(self, candidates: Sequence[Sequence[str]]) -> Plan[None]:
        """The first of the candidates that gets past the parser, or a later one if only that makes the program work."""
        self._total += 1
        reached: list[Run] = []
        for words in candidates:
            if self._has_budget():
                run = yield from self._attempt(words)
                if wants_arguments(run):
                    continue
                if run.verdict.outcome in (*PASSED, "timeout") or fault_of(self.program, run):
                    reached = [run]
                    break
                reached = reached or [run]
                if any(earlier.verdict.passed for earlier in self._runs):
                    break
        self._runs += reached

    def _has_budget(self) -> bool:
        return self._total <= MOST_COMMANDS and time.monotonic() < self._deadline

    def _attempt(self, words: Sequence[str]) -> Plan[Run]:
        entry = with_words(self.plain.entry, words)
        reason = f"{entry.reason}, with made-up arguments"
        made_up = tuple(word for word in words if word not in self._offered)
        entry = replace(entry, reason=reason, shallow=False, inputs=samples.files(), made_up=made_up)
        idle_seconds = IDLE_SECONDS + 2 * self.helped.launch.result.seconds
        entry = replace(entry, seconds=COMMAND_SECONDS, idle_seconds=idle_seconds)
        self._latest = yield from self.attempt(entry, self._latest)
        return self._latest


def calls(usage: Usage, is_root: bool) -> Iterator[list[list[str]]]:
    """For each choice of a positional, the words to try: what is required, and then more."""
    optional = [one for one in usage if not one.required and does_work((one,))]
    with_values = [one for one in usage if one.required or (one in optional and one.count)]
    # Optional positionals are given only where it would otherwise have nothing to work on.
    has_input = any(one.required and not one.flag and not one.choices for one in usage)
    required = [one for one in with_values if one.required or not (one.flag or has_input)]
    if is_root and not required:
        # Nothing is required and yet it wanted something, so each option may be a command of its own.
        for option in optional:
            yield _distinct(_words([option], 0), _words([*with_values, *[option][option.count :]], 0))
        return
    for choice in range(max((len(one.choices) for one in required if not one.flag), default=1) or 1):
        words = _words(required, choice)
        if does_work(tuple(Parameter("", word, choices=(word,)) for word in words)):
            yield _distinct(words, _words(with_values, choice))


def _distinct(first: list[str], second: list[str]) -> list[list[str]]:
    return [first] if first == second else [first, second]


def _words(parameters: Sequence[Parameter], choice: int) -> list[str]:
    words: list[str] = []
    for one in parameters:
        value = one.choices[0 if one.flag else min(choice, len(one.choices) - 1)] if one.choices else _value(one)
        words += [one.flag] * bool(one.flag) + [value] * one.count
    return words


def _value(parameter: Parameter) -> str:
    """A bare word of a synopsis that names no kind of value may be a subcommand, so it is passed as it is."""
    name, is_word = parameter.name, parameter.kind == "word"
    by_flag = f"{parameter.flag} {name}" if len(parameter.flag) > 2 and name not in parameter.flag else name
    return samples.text_for(by_flag, parameter.kind, parameter.help) or (name if is_word else "1")
