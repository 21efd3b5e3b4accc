"""Answers a program's prompts on a pseudo-terminal."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from depgap.tracer.ecosystems.plugin import Program, Run
from depgap.tracer.rooms.step import Console
from depgap.tracer.run.exercise import samples
from depgap.tracer.run.exercise.values import WORD
from depgap.tracer.run.supply.provisions import Provisions
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.launch import Transcript

MOST_ANSWERS = 40
WORK_SECONDS = 15  # after an answer; a program that is still busy then is stopped
ENVIRONMENT = {"TERM": "xterm", "NO_COLOR": "1", "PAGER": "cat"}

_ENTER, _DOWN, _END_OF_INPUT = "\r", "\x1b[B", "\x04"
_ASKS_FOR_CURSOR, _CURSOR_IS = b"\x1b[6n", b"\x1b[1;1R"
_PROMPT_SECONDS, _SILENT_SECONDS = 0.1, 1  # of idleness, after which it is taken to wait for input
_MOST_SILENCES = 5
# For a prompt that comes straight back: it refused the answer, or it is a loop that reads commands.
_SECOND_TRIES = ("1", WORD, "y", "help", "quit", "exit")

_MENU_ROW = re.compile(r"(?:^|\s\s)\W{0,4}?(\d{1,2}|[A-Za-z])(?:[.):\]]| [-=:])\s+(\S.*?)(?=\s\s|$)")
_LISTED = re.compile(r"[(\[]([\w-]+(?:\s?[/|,]\s?[\w-]+)+)[)\]]")
_RANGE = re.compile(r"\b(\d)\s?(?:-|to|and)\s?(\d{1,3})\b")
_DEFAULT = re.compile(r"(?i)\[[^\]]+\]\W*$|^\W{0,2}\?.*\(\S+\)\W*$|default|press enter|any key|optional")
_POINTER = re.compile(r"^\W{0,4}[\u276f»●]\s*\S|(?i:arrow keys|arrow-keys)")
_LEAVES = re.compile(r"(?i)\b(exit|quit|back|log ?out|cancel|q|n|no)\b")


def with_terminal(program: Program, run: Run, given: Provisions) -> Provisions:
    is_wanted = run.entry.purpose == "run" and any(need.kind == "terminal" for need in run.verdict.needs)
    return replace(given, terminal=True) if is_wanted and program.job.request.may_make_up else given


@dataclass
class Answers:
    """A dialogue. Each question gets its options in turn, and the one that leaves last."""

    transcript: Transcript
    _asked: Counter[object] = field(default_factory=Counter)
    _menus: dict[str, list[tuple[str, str]]] = field(default_factory=dict)  # by prompt, since few are printed twice

    def __call__(self, console: Console) -> bool:
        previous, repeats = None, 0
        for count in range(MOST_ANSWERS):
            screen = self._next_screen(console, WORK_SECONDS if count else float("inf"))
            if screen is None:
                self.transcript.was_cut_off = bool(count) and not console.is_over
                return bool(count)
            prompt = screen[-1].strip() if screen else ""
            keys = self._option(screen, prompt)
            repeats = repeats + 1 if keys is None and prompt == previous else 0
            if repeats > (len(_SECOND_TRIES) if prompt else _MOST_SILENCES):
                break
            if keys is None:
                keys = _SECOND_TRIES[repeats - 1] if repeats and prompt else _free_answer(prompt)
                self.transcript.answers.add(keys)
            previous = prompt
            console.type(f"{keys}{_ENTER}".encode())
        self.transcript.was_cut_off = True
        console.type(_END_OF_INPUT.encode())
        # A loop that ignores the end of input prints its prompt without end.
        console.wait(WORK_SECONDS / 3, lambda: console.idle_seconds >= _SILENT_SECONDS or len(console.unread) > 8192)
        return True

    def _next_screen(self, console: Console, seconds: float) -> list[str] | None:
        """What it prints until it waits for input. None if it does not come to that."""
        deadline = time.monotonic() + seconds
        screen: list[str] | None = None
        while screen is None and console.wait(deadline - time.monotonic(), lambda: _waits(console)):
            if _ASKS_FOR_CURSOR in console.unread:
                console.unread[:] = console.unread.replace(_ASKS_FOR_CURSOR, b"")
                console.type(_CURSOR_IS)
            else:
                screen = _lines(console)
        if any(map(output_patterns.COMPLAINT.search, screen or ())):
            self.transcript.errors["\n".join((screen or [])[:-1])] = ""
        console.unread.clear()
        return screen

    def _option(self, screen: Sequence[str], prompt: str) -> str | None:
        """The next of the options that the question offers, while there is one."""
        options: list[tuple[str, str]]  # the keys to press, and the label
        rows = [(row[1], row[2]) for line in screen[-30:] for row in _MENU_ROW.finditer(line)]
        if listed := _LISTED.search(prompt):
            options = [(word.lower(), word) for word in re.findall(r"[\w-]+", listed[1])]
        elif pointed := [number for number, line in enumerate(screen) if _POINTER.search(line)]:
            labels = [line for line in screen[pointed[-1] :] if not re.search("(?i)arrow|navigate|move up", line)]
            tick = " " * any("space" in line.lower() for line in screen)
            options = [(_DOWN * number + tick, label) for number, label in enumerate(labels)]
        elif len(rows) > 1:
            options = self._menus[prompt] = rows
        elif span := _RANGE.search(prompt):
            options = [(str(number), "") for number in range(int(span[1]), int(span[2]) + 1)][:10]
        else:
            options = []
        if not listed and not rows:
            options = self._menus.get(prompt, options)
        # Numbered rows may be results, which differ from one time to the next, so the keys alone tell menus apart.
        question = (prompt, *(keys for keys, _ in options))
        self._asked[question] += 1
        options.sort(key=lambda option: bool(_LEAVES.search(option[1])))
        if not options or self._asked[question] > len(options) + 2:
            return None
        return options[min(self._asked[question], len(options)) - 1][0]


def _free_answer(prompt: str) -> str:
    """A digit passes for a number, a name and a menu's key alike."""
    if _DEFAULT.search(prompt):
        return ""
    return samples.text_for(prompt[-200:]) or "1"


def _waits(console: Console) -> bool:
    if console.idle_seconds < _PROMPT_SECONDS:
        return False
    lines = _lines(console)
    is_unfinished = not console.unread.endswith(b"\n")
    asks = bool(lines) and (is_unfinished or lines[-1].endswith((":", "?")))
    return asks or _ASKS_FOR_CURSOR in console.unread or console.idle_seconds >= _SILENT_SECONDS


def _lines(console: Console) -> list[str]:
    return output_patterns.output_lines(console.unread[-16384:].decode(errors="replace"))
