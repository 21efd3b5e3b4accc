"""The commands of a short shell script, with its variables filled in and the line of each word."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from depgap.static.formats.shell_words import expand

UNKNOWN = "$"  # stands for a word that only a run can tell

_SUBSTITUTION = r"\$\((?:[^()]|\([^()]*\))*\)|`(?:\\.|[^`\\])*`"
_WORD = rf"""(?:\\.|"(?:\\.|[^"\\])*"?|'[^']*'?|{_SUBSTITUTION}|\$\{{[^}}]*\}}|[^\s;&|()<>])+"""
_TOKEN = re.compile(rf"\\\n|#[^\n]*|(?:&|\d*)[<>]+[&-]?[ \t]*{_WORD}|(?P<end>[;&|()\n]+)|(?P<word>{_WORD})", re.DOTALL)
_QUOTED = re.compile(r""""(?P<double>(?:\\.|[^"\\])*)"?|'(?P<single>[^']*)'?|\\(?:\n|(?P<escaped>.))""", re.DOTALL)
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_HEREDOC = re.compile(r"""<<-?[ \t]*["'\\]?(\w+)["']?""")
_LEAD_INS = frozenset({"if", "then", "elif", "else", "do", "!", "{", "sudo", "exec", "time", "env", "export"})
_BLOCKS = {"if": 1, "case": 1, "fi": -1, "esac": -1}


class ShellCommand(NamedTuple):
    words: tuple[str, ...]
    lines: tuple[int, ...]  # of each word
    variables: Mapping[str, str]
    folder: str  # that it runs in
    is_conditional: bool = False
    may_fail: bool = False  # its script has an `||`
    lead_ins: tuple[str, ...] = ()  # the words before it, such as `if` and `exec`
    in_background: bool = False
    follows_export: bool = False

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0])

    def option(self, *names: str) -> list[str]:
        """The values that are given as `--name value` or `--name=value`."""
        joined = (word.partition("=") for word in self.words if "=" in word)
        apart = (value for name, value in zip(self.words, self.words[1:], strict=False) if name in names)
        return [*(value for name, _, value in joined if name in names), *apart]


def commands_in(
    script: str, variables: Mapping[str, str], folder: str, line_at: Callable[[int], int]
) -> Iterator[ShellCommand]:
    """With those that it hands to another shell. `line_at` gives the line of an offset in the script."""
    for command in commands_as_written(script, variables, folder, line_at):
        yield from unwrapped(command)


def commands_as_written(
    script: str,
    variables: Mapping[str, str],
    folder: str,
    line_at: Callable[[int], int] = lambda _: 0,
    arguments: Sequence[str] | None = None,
) -> Iterator[ShellCommand]:
    """Given its `arguments`, the script has no variables but these, so any other is empty instead of unknown."""
    variables = {**variables, **{str(number): word for number, word in enumerate(arguments or (), 1)}}
    depth, follows_a_test, follows_export, may_fail = 0, False, False, "||" in script
    outer_folders: list[str] = []  # of the open subshells
    for tokens, end in _simple_commands(script):
        depth += _BLOCKS.get(tokens[0][0], 0) if tokens else 0
        own: dict[str, str] = {}
        lead_ins: list[str] = []
        words: list[tuple[str, int]] = []
        for token in tokens:
            if not words and (assignment := _ASSIGNMENT.fullmatch(token[0])):
                own[assignment[1]] = " ".join(_expanded(assignment[2], variables, arguments))
            elif not words and token[0] in _LEAD_INS:
                lead_ins.append(token[0])
            else:
                words += [(word, line_at(token.start())) for word in _expanded(token[0], variables, arguments)]
        follows_export |= "export" in lead_ins
        if words:
            texts, lines = zip(*words, strict=True)
            if texts[0] == "cd":
                folder = posixpath.normpath(posixpath.join(folder, texts[-1]))
            else:
                is_conditional, in_background = depth > 0 or follows_a_test, end.strip("()\n") == "&"
                context = (is_conditional, may_fail, tuple(lead_ins), in_background, follows_export)
                yield ShellCommand(texts, lines, variables | own, folder, *context)
            follows_a_test = "||" in end or ("&&" in end and (follows_a_test or texts[0] in ("[", "[[", "test")))
        elif own:
            variables = variables | own
        for operator in end:
            if operator == "(":
                outer_folders.append(folder)
            elif operator == ")" and outer_folders:
                folder = outer_folders.pop()


def split_commands(line: str) -> Iterator[list[str]]:
    """The words of each simple command, without quotes and with variables as written. Substitutions come first."""
    for tokens, _ in _simple_commands(line):
        words = [token[0] for token in tokens]
        for word in words:
            for inner in re.findall(_SUBSTITUTION, word) if "$(" in word and word[0] != "'" else ():
                yield from split_commands(inner.removeprefix("$")[1:-1])
        if words:
            yield [_QUOTED.sub(_unquoted, word) for word in words]


def _unquoted(piece: re.Match[str]) -> str:
    if piece["double"] is not None:
        return re.sub(r'\\(["\\])', r"\1", piece["double"])
    return piece["single"] or piece["escaped"] or ""


def unwrapped(command: ShellCommand) -> Iterator[ShellCommand]:
    """The command, or those that it hands to a shell."""
    words = command.words
    if command.program in ("sh", "bash") and len(words) > 2 and re.fullmatch(r"-\w*c", words[-2]):
        inner = commands_in(words[-1], command.variables, command.folder, lambda _: command.lines[-1])
        yield from (one._replace(is_conditional=one.is_conditional or command.is_conditional) for one in inner)
    else:
        yield command


def _simple_commands(script: str) -> Iterator[tuple[list[re.Match[str]], str]]:
    """Each with the operators that end it, and empty before a leading `(`. Comments and redirections are dropped."""
    script, position, terminator = script + "\n", 0, ""
    tokens: list[re.Match[str]] = []
    while token := _TOKEN.search(script, position):
        position = token.end()
        if token["word"]:
            tokens.append(token)
        elif token["end"]:
            yield tokens, token["end"]
            tokens = []
            if terminator and "\n" in token["end"]:
                last_line = re.compile(rf"(?m)^[ \t]*{terminator}[ \t]*$").search(script, position)
                position, terminator = last_line.end() if last_line else len(script), ""
        elif (heredoc := _HEREDOC.fullmatch(token[0])) and tokens and not tokens[0][0].endswith("sh"):
            terminator = heredoc[1]  # its lines are data, unless a shell reads them
    if tokens:  # an open quote has taken the rest
        yield tokens, ""


def _expanded(word: str, variables: Mapping[str, str], arguments: Sequence[str] | None) -> Sequence[str]:
    if not re.search(r"""["'\\$`]""", word):
        return [word]
    if arguments is None:
        names = re.findall(r"\$\{?(\w+)\b(?![:+-])", word)
        if "$(" in word or "`" in word or any(name not in variables for name in names):
            return [UNKNOWN]
    elif word.strip('"') in ("$@", "${@}", "$*"):
        return arguments
    value = expand(re.sub(rf"\\\n|{_SUBSTITUTION}", "", word), variables)
    if word[0] in "\"'":
        return [value]
    return value.split() or ([] if arguments is None else [""])
