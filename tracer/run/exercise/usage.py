"""What a command takes: from the live parser where a hook has described it, and otherwise from its help text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from depgap.tracer.trace import output_patterns

_MOST_LINES = 500
_MOST_PARAMETERS = 2000
_BOX = re.compile(r"[│╭╮╰╯─]")
_HEADING = re.compile(r"\s*((?:\w+ )?(?:(?:sub)?commands?|actions)|[A-Za-z ]{3,30}(?=:))\b:?\s*$", re.IGNORECASE)
_PROGRAM = re.compile(
    r"(?:\$ )?(?:python[\d.]* (?:-m )?|node |npx |java (?:-jar |-cp \S+ )?|npm (?:run )?)?\S+(?: --(?= ))?"
)
_VALUE = r"<[^<>]*>|\{[^{}]*\}|[A-Z][A-Z_\d]*\b"
_TOKEN = re.compile(
    rf"\[(?P<optional>(?:[^\[\]]|\[[^\[\]]*\])*)\]|\((?P<either>[^()]*)\)"
    rf"|(?P<flag>--?\w[\w-]*)(?:[ =](?P<value>{_VALUE}))?|(?P<word><[^<>]*>|\{{[^{{}}]*\}}|\w[\w./|:-]*)"
)
_OPTION = re.compile(rf"\s*\*?\s*(?:-\w(?:[ =]\S+)?[,|] *)?(--?\w[\w-]*)(?:[ =]({_VALUE}))?(.*)")
_CHOICES = re.compile(r"(?:choices|[Vv]alid values|one of):? ([^\])]+)")
_STANDS_FOR_MORE = re.compile(r"(?i)(sub)?commands?|cmd|action|options?|flags|args|arguments|-.*")
_NO_WORK = ("help", "version", "completion", "--help", "-h", "--version", "--install-completion", "--show-completion")


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    flag: str = ""  # empty for a positional
    kind: str = ""  # the name of its type, where the parser has one
    required: bool = True
    count: int = 1  # of its values; a switch has none
    help: str = ""
    choices: tuple[str, ...] = ()


# One way to call a program. A subcommand's name is a positional with one choice.
Usage = tuple[Parameter, ...]


def literal(word: str) -> Parameter:
    return Parameter(word, choices=(word,))


def does_work(usage: Usage) -> bool:
    return all(one.flag not in _NO_WORK and "".join(one.choices) not in _NO_WORK for one in usage)


def from_parser(events: Iterable[tuple[str, ...]]) -> list[Usage]:
    """Each event is a parameter: USAGE POSITION NAME FLAG KIND required|optional COUNT HELP CHOICE..."""
    usages: dict[str, list[Parameter]] = {}
    for _, event in zip(range(_MOST_PARAMETERS), events, strict=False):
        match event:
            case (usage, _, name, flag, kind, need, count, text, *choices) if re.fullmatch("[0-9]", count):
                parameter = Parameter(name, flag, kind, need == "required", int(count), text, tuple(choices))
                usages.setdefault(usage, []).append(parameter)
    return [tuple(parameters) for parameters in usages.values()]


class HelpText:
    """The layouts of commander, yargs, picocli, docopt and the like, and a bare `Usage: prog <file>`."""

    def __init__(self, lines: Sequence[str], path: Sequence[str] = ()) -> None:
        """`path` holds the subcommands whose help this is."""
        self._path = tuple(path)
        self._lines = [_BOX.sub(" ", line).rstrip() for line in lines[:_MOST_LINES]]
        self._sections: dict[str, list[str]] = {}
        rows = self._sections[""] = []
        for line in filter(None, self._lines):
            if heading := _HEADING.match(line):
                rows = self._sections.setdefault(heading[1].lower().split()[-1].removesuffix("s"), [])
            elif rows and _indent(line) > _indent(rows[0]) + 4 and not re.match(r"\s*(--?\w|<)", line):
                rows[-1] += "  " + line.strip()  # a description that was folded
            else:
                rows.append(line)

    def subcommands(self) -> list[Usage]:
        """As the list of commands shows them, which may be without their parameters."""
        rows = [row for name in ("command", "subcommand", "action") for row in self._sections.get(name, ())]
        calls = [_synopsis(row) for row in rows if _indent(row) and _indent(row) <= _indent(rows[0])]
        # yargs repeats the program's name in each row.
        if self._lines and calls and len({call.partition(" ")[0] for call in calls}) == 1:
            first = calls[0].partition(" ")[0]
            if any(re.match(rf"(?i)(\W*usage:?\s*)?{re.escape(first)}(\s|$)", line) for line in self._lines):
                calls = [self._after_program(call) for call in calls]
        found = (re.match(r"([A-Za-z][\w:.-]*)(?:[|,] ?[\w-]+)*(.*)", call) for call in calls)
        return [(literal(call[1]), *self._parameters(call[2])) for call in found if call]

    def usages(self) -> list[Usage]:
        options = list(self._options())
        found = []
        for synopsis in self._synopses():
            named = list(self._parameters(self._after_program(synopsis)))
            # The list of options may give the long flag where the synopsis gives the short one.
            known = {word for one in named if one.flag for word in (one.flag, one.name)}
            found.append((*named, *(one for one in options if known.isdisjoint((one.flag, one.name)))))
        return found

    def _synopses(self) -> list[str]:
        for number, line in enumerate(self._lines):
            if usage := re.search(r"(?i)\busage\b\s*(:|$)", line):
                first, following = line[usage.end() :].strip(), self._lines[number + 1 :]
                synopses = [first] if first else []
                for more in takewhile(lambda more: _indent(more) and not _HEADING.match(more), following):
                    words = re.sub(r"^[\w ]{1,30}: +", "", more.strip())  # a label, or "or:"
                    if not synopses or words.split()[0] == synopses[0].split()[0]:
                        synopses.append(words)
                    elif len(synopses) == 1 and _indent(more) > len(usage[0]) and "  " not in words:
                        synopses[0] += f" {words}"
                return [_synopsis(one) for one in synopses]
        # yargs begins with the synopsis, under no heading.
        return [_synopsis(self._lines[0])] if output_patterns.shows_usage(self._lines) else []

    def _after_program(self, call: str) -> str:
        rest = _PROGRAM.sub("", call, 1).strip()
        for word in self._path:
            rest = re.sub(rf"^{re.escape(word)}(\|\S+)?(\s+|$)", "", rest)
        return rest

    def _parameters(self, synopsis: str, required: bool = True) -> Iterator[Parameter]:
        for token in _TOKEN.finditer(synopsis):
            if flag := token["flag"]:
                yield self._described(
                    Parameter(_bare(token["value"] or flag), flag, "", required, bool(token["value"]))
                )
            elif inside := token["optional"] or token["either"]:
                first = inside.split(" | ")[0] if inside.startswith("-") else inside.replace(" | ", "|")
                if not _STANDS_FOR_MORE.fullmatch(_bare(first)) or first.startswith("--") or token["either"]:
                    yield from self._parameters(first, required and bool(token["either"]))
            elif word := token["word"]:
                name = _bare(word)
                if re.fullmatch(r"[\w-]+([|,][\w-]+)+", name):
                    yield Parameter(name, choices=tuple(re.split("[|,]", name)))
                else:
                    yield self._described(
                        Parameter(name, kind="word" if word == name.lower() else "", required=required)
                    )

    def _options(self) -> Iterator[Parameter]:
        for row in (row for rows in self._sections.values() for row in rows):
            if (option := _OPTION.match(row)) and "default" not in option[3].lower():
                flag, value, text = option.groups()
                typed = re.search(r"\[(string|number|array|choices)", text)
                required = bool(re.search(r"(?i)[\[(]required[\])]", text))
                name = _bare(value or flag)
                yield _with_help(Parameter(name, flag, "", required, bool(value or typed)), text)

    def _described(self, parameter: Parameter) -> Parameter:
        word = re.escape(parameter.flag or parameter.name)
        rows = (re.match(rf"\s+[<\[]?{word}\b\S*(.*)", row) for rows in self._sections.values() for row in rows)
        return _with_help(parameter, next((row[1] for row in rows if row), ""))


def _with_help(parameter: Parameter, text: str) -> Parameter:
    listed = _CHOICES.search(text)
    choices = re.findall(r"[\w.-]+", listed[1].partition("default")[0]) if listed else ()
    return replace(parameter, kind="int" if "[number]" in text else parameter.kind, help=text, choices=tuple(choices))


def _synopsis(row: str) -> str:
    """Without the description that follows it."""
    return re.split(r"\s{2,}(?![\[<]|-\w)|\t|\s[-#:\u2013]\s|(?<=\w):\s", row.strip())[0]


def _bare(token: str) -> str:
    return token.strip("<>{}-. ")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
