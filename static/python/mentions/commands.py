"""Finds the packages that command lines run."""

import re
from collections.abc import Sequence

from depgap.static.command_files import is_script
from depgap.static.formats.json_file import parse_jsonc
from depgap.static.knowledge.tables import Names
from depgap.static.model.records import Location
from depgap.static.python.mentions.index import MentionIndex

_KEY = re.compile(r"""^(?:-\s+)?["']?([\w.-]+)["']?\s*(?::(?:\s+|$)|=\s*)""")
_COMMAND_KEY = re.compile(
    r"run|(?:after|before)_\w+|.*(?:commands?|cmds?|scripts?|entrypoint|entry|shell|exec\w*)(?:_p\w+)?|args", re.I
)
_INSTALLS = re.compile(
    r"\b(?:pip[\dx.]*|uv|poetry|pdm|pipenv|conda|mamba|apt|apt-get|apk|brew|npm)\b.*\b(?:install|add)\b"
)
# A number, an option, an assignment or a variable before the program.
_NOT_A_PROGRAM = re.compile(r"\d+\w?|-.*|\w+=.*|\$.*|\{.*|!")
_LAUNCHERS = Names("python/commands", "launchers")
_NOT_RUNNING = Names("python/commands", "runs-nothing")
_NAMES_A_PLUGIN = Names("python/commands", "module-options")


def runs_things(file_name: str) -> bool:
    is_taskfile = re.fullmatch(r"taskfile\..*ya?ml", file_name.lower()) is not None
    return is_script(file_name) or is_taskfile or file_name in ("package.json", "tox.ini")


def search_script(index: MentionIndex, path: str, text: str, *, any_key: bool) -> None:
    """Every line is taken for a command. Unless `any_key`, the value of a key counts only if the key says so."""
    text = re.sub(r"\\\n((?:.*\\\n)*.*)", lambda found: " " + _joined(found[1]), text)
    skipped_below = None
    commands_below = None  # the indent of the key whose block holds commands
    for number, line in enumerate(text.split("\n"), 1):
        bare = re.sub(r"(?:^|\s)#.*", "", line).strip()
        indent = len(line) - len(line.lstrip())
        if not bare or (skipped_below is not None and indent >= skipped_below and not _KEY.match(bare)):
            continue
        key = _KEY.match(bare)
        skipped_below = None
        if key and (commands_below is None or indent <= commands_below):
            commands_below = indent if _COMMAND_KEY.fullmatch(key[1]) else None
        if key and not any_key and not _COMMAND_KEY.fullmatch(key[1]):
            skipped_below = indent if not bare[key.end() :] else None  # a list of something else, such as `deps`
        elif (any_key or commands_below is not None) and index.may_be_in(bare):
            search_command(index, bare[key.end() :] if key else bare, Location(path, number))
            if key and any_key:
                search_command(index, bare, Location(path, number))


def search_editor_tasks(index: MentionIndex, path: str, text: str) -> None:
    """VS Code's tasks.json and launch.json, where a command and its arguments stand apart."""
    values = [parse_jsonc(text)]
    for value in values:  # the list grows
        if isinstance(value, list):
            values += value
        elif isinstance(value, dict):
            values += value.values()
            start = ["python", "-m", value["module"]] if "module" in value else [value.get("command", "")]
            parts = (*start, *(value["args"] if isinstance(value.get("args"), list) else ()))
            words = [str(part.get("value", "") if isinstance(part, dict) else part) for part in parts]
            at = Location.in_text(path, text, max(text.find(f'"{start[-1]}"'), 0))
            search_command(index, " ".join(words), at)


def search_command(index: MentionIndex, line: str, at: Location) -> None:
    for segment in re.split(r"&&|[;|`]|\$\((?!\w+\))", line):
        if not _INSTALLS.search(segment):
            search_words(index, re.findall(r"""[^\s"',\[\]]+""", segment), at)


def search_words(index: MentionIndex, words: Sequence[str], at: Location) -> None:
    program = None
    for before, word in zip(("", *words), words, strict=False):
        name = word.lstrip("@(").rpartition("/")[2].removesuffix(".exe")
        option, _, value = word.partition("=")
        if before == "-m" or (word.startswith("-m") and len(word) > 2):
            index.note(index.by_module(word.removeprefix("-m")), "command", at)
        elif before in _NAMES_A_PLUGIN or option in _NAMES_A_PLUGIN:
            index.note(index.by_module((value or word).partition(":")[0]), "setting", at)
        elif program is None:
            if name in _NOT_RUNNING:
                return
            index.note(index.by_command(name) or index.by_command(name.lstrip("-")), "command", at)
            # The table lacks many commands, and a package often begins them with its name: `newrelic-admin`.
            index.note(index.by_command(re.split("[-_]", name)[0]), "string", at)
            if not (name in _LAUNCHERS or _NOT_A_PROGRAM.fullmatch(name) or _NOT_A_PROGRAM.fullmatch(word)):
                program = name
        elif before == program and (packages := index.by_command(f"{program}-{word}")):  # `jupyter lab`
            index.note(packages, "command", at)
        elif before in ("import", "--"):
            index.note(index.by_module(word) or index.by_command(word), "command", at)
        else:  # the program may be a wrapper that runs its argument
            index.note(index.by_command(word) or index.by_word(value or word), "string", at)


def _joined(continuation: str) -> str:
    """Continued lines as one, followed by as many empty lines as keep the numbering."""
    return continuation.replace("\\\n", " ") + "\n" * (continuation.count("\n") + 1)
