"""From a help text to the words that get past the parser."""

import pytest

from depgap.tracer.run.exercise.commands import calls
from depgap.tracer.run.exercise.usage import HelpText

FILE = "/inputs/standin/standin"

COMMANDER = """\
Usage: shelf export|ex [options] <format> [title]
Arguments:
  format            what to write (choices: "epub", "mobi")
Options:
  -o, --out <file>  where to write it
  -j, --jobs <n>    workers (default: 2)
  -h, --help        display help for command
"""
YARGS = """\
shelf.js export <url>
Positionals:
  url  where the book is                                  [string] [required]
Options:
      --help    Show help                                           [boolean]
  -p, --pages   how many pages to take from the front of the book, counting the
                cover                                     [number] [required]
"""
PICOCLI = """\
Usage: shelf export [-hV] -t=<title> [-c=<copies>]
                    <csvFile>...
      <csvFile>...   the lists
  -t, --title=<title>
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (COMMANDER, ["epub standin", "mobi standin"]),
        (YARGS, ["http://standin.invalid/ --pages 2"]),
        (PICOCLI, [f"-t standin {FILE}.csv"]),
        ("Usage: ./shrink <image> <output.png> [WIDTH]", [f"{FILE}.png /inputs/standin.png"]),
        ("Usage:\n  Hide: node a.js hide <text>\n  Show: node a.js show", ["hide standin", "show"]),
        ("Usage: a <uri> <peer>\n  uri  SQLite or other\n  peer  its host", ["sqlite:////inputs/standin.db localhost"]),
        ("usage: java -jar a.jar {pack,unpack} DIR", ["pack /inputs/standin", "unpack /inputs/standin"]),
        (
            "Usage:\n  python a.py lock FILE  - Lock it\n  python a.py help\n  python a.py list",
            [f"lock {FILE}.txt", "list"],
        ),
    ],
)
def test_a_synopsis_gives_each_choice_with_its_required_words(text, expected):
    usages = HelpText(text.splitlines(), ["export"]).usages()
    assert [" ".join(call[0]) for usage in usages for call in calls(usage, is_root=False)] == expected


def test_options_without_a_default_are_added_when_the_first_try_is_refused():
    [usage] = HelpText(COMMANDER.splitlines(), ["export"]).usages()
    assert next(calls(usage, is_root=False))[1] == ["epub", "standin", "--out", "/inputs/standin.txt"]


@pytest.mark.parametrize(
    "text",
    [
        "Usage: shelf [options] [command]\nCommands:\n  add|a <title>  Add a\n                 long\n  list",
        "shelf.js <command>\nCommands:\n  shelf.js add <title>  Add a book\n  shelf.js list         List them",
        "Usage: shelf [-h] [COMMAND]\nCommands:\n  add, a  Add a book\n  list    List them",
        "Available commands:\n  add - Add a book\n  list - List them",
    ],
)
def test_the_list_of_commands_is_read_in_each_layout(text):
    assert [usage[0].name for usage in HelpText(text.splitlines()).subcommands()] == ["add", "list"]
