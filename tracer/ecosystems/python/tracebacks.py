"""Reading Python tracebacks out of a program's output."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from depgap.static.python.names import table

# Exception groups, and frameworks that draw boxes, put a margin in front.
_MARGIN = re.compile(r"^\s*[|+] ?(?=[ A-Z])")
_HEADER = re.compile(r"Traceback \(most recent call last\)")
_FRAME = re.compile(r'\s+File "(.+?)", line (\d{1,9})|│ (/\S+):(\d{1,9}) in ')
_EXCEPTION = re.compile(r"([A-Za-z_][\w.]*(?:<locals>[\w.]*)?)(?::\s?(.*))?$")
_FROM = re.compile(r"\s+from (\w[\w.]*) import ")
_CHAINED = ("The above exception was the direct cause", "During handling of the above exception")
_MOST_MESSAGE_LINES = 150


@dataclass(slots=True)
class Raised:
    kind: str = ""
    message: list[str] = field(default_factory=list)
    frames: list[tuple[str, int]] = field(default_factory=list)
    source: list[str] = field(default_factory=list)  # the code shown for the innermost frame
    is_cause: bool = False  # of the next one, by `raise ... from`

    @property
    def lines(self) -> list[str]:
        first, *rest = self.message or [""]
        return [f"{self.kind}: {first}".removesuffix(": "), *rest]


def naming_module(message: str, module: str) -> str:
    """As later versions word it. Python 3.6 does not say from which module it cannot import a name."""
    if not re.fullmatch(r"cannot import name '\w+'", message):
        return message
    return f"{message} from '{module}' ({'unknown location' if table.is_namespace(module) else 'a module'})"


def last_chain(lines: Sequence[str]) -> list[Raised]:
    """The last exception that was printed, after those that led to it."""
    chain: list[Raised] = []
    current: Raised | None = None
    linked = False
    for line in (_MARGIN.sub("", line) for line in lines):
        frame = _FRAME.match(line)
        if line.startswith(_CHAINED):
            linked, current = True, None
            if chain:
                chain[-1].is_cause = line.startswith(_CHAINED[0])
            continue
        # A syntax error in the main script has a frame and no header.
        if _HEADER.search(line) or (frame and (current is None or current.kind)):
            current = Raised()
            if not linked:
                chain.clear()
            chain.append(current)
            linked = False
        if current is None:
            continue
        if frame:
            current.frames.append((frame[1] or frame[3], int(frame[2] or frame[4])))
            current.source = []
        elif current.kind:
            if len(current.message) < _MOST_MESSAGE_LINES:
                current.message.append(line)
        elif exception := _EXCEPTION.match(line):
            current.kind, current.message = exception[1].rpartition(".")[2], [exception[2] or ""]
            if statement := _FROM.match("".join(current.source)):
                current.message = [naming_module(current.message[0], statement[1])]
        else:
            current.source.append(line)
    return [raised for raised in chain if raised.kind]
