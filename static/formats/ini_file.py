"""An INI file, such as setup.cfg, as configparser reads it, with the position of each line of a value."""

import configparser
from itertools import accumulate
from typing import NamedTuple

from depgap.static import paths
from depgap.static.errors import InputError
from depgap.static.formats.spans import Span
from depgap.static.records import Location


class IniLine(NamedTuple):
    number: int
    span: Span
    text: str  # empty for a key's own line, when the value starts beneath it


def parse_ini(path: str, text: str) -> dict[str, dict[str, list[IniLine]]]:
    """The lines of each value, by section and key."""
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    parser = configparser.ConfigParser(interpolation=None)
    try:
        # configparser keeps no positions, so each line carries its index as a last word.
        parser.read_file((f"{line} {index}" if line.strip() else "" for index, line in enumerate(lines)), path)
    except configparser.Error as error:
        at = Location(path, getattr(error, "lineno", None) or next(iter(getattr(error, "errors", ())), (0,))[0])
        cause = error.message.partition("\n")[0].rpartition("]: ")[2]
        raise InputError(f"{at}: not a valid {paths.name_of(path)}: {cause}", "Mend that line.") from error

    def placed(line: str) -> IniLine:
        content, _, index = line.rpartition(" ")
        content, end = content.strip(), starts[int(index)] + len(lines[int(index)].rstrip())
        return IniLine(int(index) + 1, Span(end - len(content), end), content)

    return {
        section: {key: [placed(line) for line in value.split("\n") if line] for key, value in parser.items(section)}
        for section in parser.sections()
    }
