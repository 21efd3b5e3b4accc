"""The commands that a container ends up running, behind its wrappers and entrypoint scripts. None of these is run."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from depgap.static import paths
from depgap.static.formats.shell_script import commands_as_written
from depgap.static.formats.shell_words import after_options

_SHELLS = ("sh", "bash", "ash", "dash")
# The words that come before another command, and how many of its own each takes besides options.
_WRAPPERS = {
    **dict.fromkeys(("exec", "env", "nohup", "time", "tini", "dumb-init", "catatonit", "setpriv", "xvfb-run"), 0),
    **dict.fromkeys(("gosu", "su-exec", "uv", "poetry", "pipenv", "pdm", "hatch", "conda", "pixi", "rye"), 1),
}
_TAKES_VALUE = ("-n", "--name", "--env-file", "--extra", "--group", "--python", "--package", "--with", "--project")
_WAITS = re.compile(r"wait[-_.]|wait$|dockerize")
_INERT = re.compile(
    r"echo|printf|set|sleep|wait|trap|exit|return|shift|true|chown|umask|tee|fi|case|esac|while|until|done|[}:]|\[\[?"
)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_DEEPEST = 6
_LONGEST = 64_000  # characters of a script
_MOST_WORDS = 200
_MOST_ENDINGS = 4


@dataclass(frozen=True, slots=True)
class Process:
    argv: tuple[str, ...]  # a word that is empty came from a variable that nothing sets
    workdir: str
    environment: dict[str, str]
    is_prepared: bool = False  # other commands come before it


def final_processes(process: Process, read: Callable[[str, str], str], depth: int = 0) -> Iterator[Process]:
    """`read` gives the text of a script, from its name and the working folder, if the project has it."""
    argv, environment = list(process.argv), dict(process.environment)
    while argv and (_ASSIGNMENT.match(argv[0]) or paths.name_of(argv[0]) in _WRAPPERS):
        first = argv.pop(0)
        if _ASSIGNMENT.match(first):
            environment[first.partition("=")[0]] = first.partition("=")[2]
        else:
            own_words = _WRAPPERS[paths.name_of(first)]
            argv = list(after_options(after_options(argv, _TAKES_VALUE)[own_words:], _TAKES_VALUE))
    if not argv or depth > _DEEPEST:
        return
    process = replace(process, argv=tuple(argv), environment=environment)
    name = paths.name_of(argv[0])
    if name in _SHELLS and (rest := after_options(argv[1:], _TAKES_VALUE)):
        if any(re.fullmatch(r"-\w*c\w*", flag) for flag in argv[1 : -len(rest)]):
            inner = _endings(rest[0], rest[2:], process)
        else:
            inner = [replace(process, argv=rest)]
    elif _WAITS.search(name):  # the command follows a host or two, with or without `--`
        inner = [replace(process, argv=tuple(argv[start:])) for start in range(1, min(len(argv), 8))]
        yield from inner
        inner = [one for one in inner if one.argv[0].endswith((*_SHELLS, *_WRAPPERS))][:1]
    elif (text := read(argv[0], process.workdir)) and (name.endswith(".sh") or re.match(r"#!.*sh\b", text)):
        inner = _endings(text, argv[1:], process)
    elif name.endswith(".sh") or "entrypoint" in name:  # the base image's, which hands over to its arguments
        inner = [replace(process, argv=tuple(argv[1:]), is_prepared=True)]
    else:
        yield process
        return
    for one in inner:
        yield from final_processes(one, read, depth + 1)


def _endings(script: str, arguments: Sequence[str], caller: Process) -> list[Process]:
    """What it hands over to with `exec` in any branch, its last command, and what it leaves in the background."""
    is_prepared = caller.is_prepared
    handed_over: list[Process] = []
    background: list[Process] = []
    last: list[Process] = []
    functions = re.findall(r"(?m)^(\w+) ?\(\)", script)
    for command in commands_as_written(script[:_LONGEST], caller.environment, caller.workdir, arguments=arguments):
        argv = command.words[:_MOST_WORDS]
        if argv[1:] and argv[0] in functions:  # it may run its arguments
            argv = argv[1:]
        if argv[0] == "tee" and command.in_background:
            background += last
        if _INERT.fullmatch(argv[0]) or {"if", "elif", "export"}.intersection(command.lead_ins):
            continue
        wrappers = (word for word in command.lead_ins if word in _WRAPPERS)  # options of theirs may follow
        is_prepared |= command.follows_export
        last = [Process((*wrappers, *argv), command.folder, dict(command.variables), is_prepared)]
        if "exec" in command.lead_ins:
            handed_over += last
        if command.in_background:
            background += last
        is_prepared |= not _WAITS.search(argv[0])
    return [*handed_over, *(one for one in last if one not in handed_over), *background][:_MOST_ENDINGS]
