"""The commands of a short shell script, with its variables filled in and the line of each word."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from depgap.static.formats.shell_words import expand

UNKNOWN = "$"  # stands for a word that only a run can tell

_WORD = r"""(?:\\.|"(?:\\.|[^"\\])*"?|'[^']*'?|\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`|\$\{[^}]*\}|[^\s;&|()<>])+"""
_TOKEN = re.compile(rf"\\\n|#[^\n]*|\d*[<>]+[&-]?[ \t]*{_WORD}|(?P<end>[;&|()\n]+)|(?P<word>{_WORD})", re.DOTALL)
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_LEAD_INS = frozenset({"if", "then", "elif", "else", "do", "!", "{", "sudo", "exec", "time", "env", "export"})
_BLOCKS = {"if": 1, "case": 1, "fi": -1, "esac": -1}


class ShellCommand(NamedTuple):
    words: tuple[str, ...]
    lines: tuple[int, ...]  # of each word
    variables: Mapping[str, str]
    folder: str  # that it runs in
    is_conditional: bool = False
    may_fail: bool = False  # its script has an `||`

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
    """`line_at` gives the line of an offset in the script."""
    variables, depth, follows_a_test = dict(variables), 0, False
    for tokens, end in _simple_commands(script):
        depth += _BLOCKS.get(tokens[0][0], 0)
        own: dict[str, str] = {}
        words: list[tuple[str, int]] = []
        for token in tokens:
            if not words and (assignment := _ASSIGNMENT.fullmatch(token[0])):
                own[assignment[1]] = " ".join(_expanded(assignment[2], variables))
            elif words or token[0] not in _LEAD_INS:
                words += [(word, line_at(token.start())) for word in _expanded(token[0], variables)]
        if not words:
            variables = variables | own
            continue
        texts, lines = zip(*words, strict=True)
        command = ShellCommand(texts, lines, variables | own, folder, depth > 0 or follows_a_test, "||" in script)
        if texts[0] == "cd":
            folder = posixpath.normpath(posixpath.join(folder, texts[-1]))
        else:
            yield from unwrapped(command)
        follows_a_test = "||" in end or ("&&" in end and (follows_a_test or texts[0] in ("[", "[[", "test")))


def unwrapped(command: ShellCommand) -> Iterator[ShellCommand]:
    """The command, or those that it hands to a shell."""
    words = command.words
    if command.program in ("sh", "bash") and len(words) > 2 and re.fullmatch(r"-\w*c", words[-2]):
        inner = commands_in(words[-1], command.variables, command.folder, lambda _: command.lines[-1])
        yield from (one._replace(is_conditional=one.is_conditional or command.is_conditional) for one in inner)
    else:
        yield command


def _simple_commands(script: str) -> Iterator[tuple[list[re.Match[str]], str]]:
    """Each with the operator that ends it. Comments and redirections are left out."""
    tokens = []
    for token in _TOKEN.finditer(script + "\n"):
        if token["word"]:
            tokens.append(token)
        elif token["end"] and tokens:
            yield tokens, token["end"]
            tokens = []


def _expanded(word: str, variables: Mapping[str, str]) -> list[str]:
    if not re.search(r"""["'\\$`]""", word):
        return [word]
    if "$(" in word or "`" in word or any(name not in variables for name in re.findall(r"\$\{?(\w+)\b(?![:+-])", word)):
        return [UNKNOWN]
    value = expand(word.replace("\\\n", ""), variables)
    return [value] if word[0] in "\"'" else value.split()
