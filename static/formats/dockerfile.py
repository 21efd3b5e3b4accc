"""A Dockerfile, read as Docker reads it. What Docker would refuse is read as far as it goes."""

import json
import posixpath
import re
from bisect import bisect_right
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from depgap.static.formats.shell_script import ShellCommand, commands_in, unwrapped
from depgap.static.formats.shell_words import expand, quoted_words

_ESCAPE_DIRECTIVE = re.compile(r"(?i)(?:[ \t]*#[ \t]*(?:syntax|check)[ \t]*=.*\n)*[ \t]*#[ \t]*escape[ \t]*=[ \t]*`")
_HEAD = re.compile(r"\s*(\S*)\s*(?:--\S+\s+)*")  # the keyword and its flags
_HEREDOC = re.compile(r"\d*<<(-?)([^<]+)")
_MOST_STEPS = 500


class Instruction(NamedTuple):
    keyword: str  # in upper case
    text: str  # what follows its flags, with continued lines joined, and then its heredocs on lines of their own
    starts: tuple[tuple[int, int], ...]  # the offset in `text` and the number of each of its lines
    flags: tuple[str, ...] = ()

    def line_at(self, offset: int = 0) -> int:
        return self.starts[bisect_right(self.starts, offset, key=lambda start: start[0]) - 1][1]

    def argv(self, shell: tuple[str, ...]) -> tuple[str, ...]:
        """The exec form as it is, with no variable filled in. Any other text is given to the shell."""
        with suppress(ValueError, RecursionError):
            words = json.loads(self.text)
            if isinstance(words, list) and all(isinstance(word, str) for word in words):
                return tuple(words)
        return (*shell, self.text)


class Copied(NamedTuple):
    stage: str  # that it comes from; empty for the build's context
    source: str
    target: str  # absolute, and with a closing slash where it is known to be a folder


class RunStep(NamedTuple):
    instruction: Instruction
    variables: Mapping[str, str]
    workdir: str

    def commands(self) -> Iterator[ShellCommand]:
        instruction = self.instruction
        words = instruction.argv(())
        if words == (instruction.text,):
            yield from commands_in(instruction.text, self.variables, self.workdir, instruction.line_at)
        elif words:
            lines = (instruction.line_at(max(instruction.text.find(f'"{word}"'), 0)) for word in words)
            yield from unwrapped(ShellCommand(words, tuple(lines), self.variables, self.workdir))

    @property
    def mounts(self) -> list[Copied]:
        """What `--mount=type=bind` lends it."""
        found = []
        for flag in self.instruction.flags:
            fields = dict(re.findall(r"(\w+)=([^,]*)", flag.removeprefix("--mount=")))
            if flag.startswith("--mount=") and fields.get("type", "bind") == "bind":
                target = posixpath.join(self.workdir, fields.get("target") or fields.get("dst") or ".")
                found.append(
                    Copied(fields.get("from", "").lower(), fields.get("source") or fields.get("src") or ".", target)
                )
        return found


class BuildStage(NamedTuple):
    """A stage as it stands at its end, with what it inherits from an earlier one."""

    image: str  # the outside image that it goes back to
    environment: dict[str, str]
    arguments: dict[str, str]
    name: str = ""
    workdir: str = "/"
    shell: tuple[str, ...] = ("/bin/sh", "-c")
    entrypoint: tuple[str, ...] = ()
    cmd: tuple[str, ...] = ()
    command_line: int = 0  # of the last CMD or ENTRYPOINT
    copies: tuple[Copied, ...] = ()
    steps: tuple[RunStep, ...] = ()
    line: int = 0  # of the FROM that names `image`

    @property
    def argv(self) -> tuple[str, ...]:
        """What a container of it runs."""
        return (*self.entrypoint, *self.cmd)

    @property
    def runs(self) -> list[str]:
        return [step.instruction.text for step in self.steps]


def instructions_in(text: str) -> Iterator[Instruction]:
    escape, lines = _escape_of(text), enumerate(text.split("\n"), 1)
    # Docker drops comments and blank lines even inside a continued instruction.
    code = ((number, line) for number, line in lines if line.strip() and not line.lstrip().startswith("#"))
    for number, line in code:
        pieces = [(number, line.rstrip())]
        while pieces[-1][1].endswith(escape):
            number, line = pieces.pop()
            following = next(code, (number, ""))
            pieces += [(number, line[:-1]), (following[0], following[1].rstrip())]
        joined = "".join(piece for _, piece in pieces)
        head = _HEAD.match(joined)
        assert head, "the pattern matches the empty string"
        keyword = head[1].upper()
        for word in quoted_words(joined) if "<<" in joined and keyword in ("RUN", "COPY", "ADD", "ONBUILD") else ():
            if heredoc := _HEREDOC.fullmatch(word):
                pieces += _heredoc(lines, heredoc[2].strip("\"'"), "\t" * len(heredoc[1]))
        starts, offset = [], -head.end()
        for number, piece in pieces:
            starts.append((offset, number))
            offset += len(piece)
        whole = "".join(piece for _, piece in pieces)
        yield Instruction(keyword, whole[head.end() :], tuple(starts), tuple(head[0].split()[1:]))


def stages_in(text: str) -> list[BuildStage]:
    """A plain build makes the last one. The variables that an outside image sets, such as PATH, are not known."""
    escape = _escape_of(text)
    stages = [BuildStage("", {}, {})]  # holds the arguments that come before the first FROM
    by_name: dict[str, BuildStage] = {}
    has_own_cmd = False
    for instruction in instructions_in(text):
        stage, words = stages[-1], quoted_words(instruction.text, escape)
        variables = ChainMap(stage.environment, stage.arguments)
        match instruction.keyword:
            case "FROM" if words:
                by_name[stage.name] = stage
                image = expand(words[0], stages[0].arguments, escape)
                base = by_name.get(image.lower()) or BuildStage(image, {}, {}, line=instruction.line_at())
                name = words[2].lower() if len(words) > 2 else ""
                stage = base._replace(environment=dict(base.environment), arguments=dict(base.arguments), name=name)
                stages.append(stage)
                has_own_cmd = False
            case "ARG":
                for name, has_default, default in (word.partition("=") for word in words):
                    if has_default:
                        stage.arguments[name] = expand(default, variables, escape)
                    elif name in stages[0].arguments:
                        stage.arguments[name] = stages[0].arguments[name]
            case "ENV" if words:
                # The older form, `ENV NAME some value`, sets one variable.
                pairs = words if "=" in words[0] else [f"{words[0]}={instruction.text[len(words[0]) :].strip()}"]
                values = (expand(pair, variables, escape).partition("=") for pair in pairs)
                stage.environment.update({name: value for name, _, value in values})
            case "WORKDIR":
                folder = posixpath.join(stage.workdir, expand(instruction.text, variables, escape))
                stage = stage._replace(workdir=posixpath.normpath(folder))
            case "COPY" | "ADD" if len(words) > 1 and len(stage.copies) < _MOST_STEPS:
                named = instruction.argv(()) if instruction.text.startswith("[") else words
                *sources, target = [expand(word, variables, escape) for word in named[:_MOST_STEPS]] or [""]
                origin = "".join(flag[7:].lower() for flag in instruction.flags if flag.startswith("--from="))
                slash = "/" if len(sources) > 1 or target.endswith(("/", "/.")) or target == "." else ""
                target = posixpath.normpath(posixpath.join(stage.workdir, target)).rstrip("/") + slash or "/"
                stage = stage._replace(copies=(*stage.copies, *(Copied(origin, one, target) for one in sources)))
            case "RUN" if len(stage.steps) < _MOST_STEPS:
                stage = stage._replace(steps=(*stage.steps, RunStep(instruction, dict(variables), stage.workdir)))
            case "SHELL":
                stage = stage._replace(shell=instruction.argv(()))
            case "CMD":
                stage = stage._replace(cmd=instruction.argv(stage.shell), command_line=instruction.line_at())
                has_own_cmd = True
            case "ENTRYPOINT":
                stage = stage._replace(entrypoint=instruction.argv(stage.shell), command_line=instruction.line_at())
                stage = stage if has_own_cmd else stage._replace(cmd=())  # it cancels an inherited CMD
        stages[-1] = stage
    return stages[1:] or [stage for stage in stages if stage.steps]


def _escape_of(text: str) -> str:
    return "`" if _ESCAPE_DIRECTIVE.match(text) else "\\"


def _heredoc(lines: Iterator[tuple[int, str]], terminator: str, margin: str) -> Iterator[tuple[int, str]]:
    for number, line in lines:
        yield number, "\n" + line.lstrip(margin)
        if line.lstrip(margin).rstrip() == terminator:
            return
