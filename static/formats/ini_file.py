"""An INI file, such as setup.cfg, as configparser reads it, with the position of each line of a value."""

import configparser
from itertools import accumulate

from depgap.static import paths
from depgap.static.formats.spans import PlacedText, Span
from depgap.static.model.errors import InputError
from depgap.static.model.records import Location


def parse_ini(path: str, text: str) -> dict[str, dict[str, list[PlacedText]]]:
    """The lines of each value, by section and key. The first is empty when the value starts beneath its key."""
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    parser = configparser.ConfigParser(interpolation=None)
    try:
        # configparser keeps no positions, so each line carries its index as a last word.
        parser.read_file((f"{line} {index}" if line.strip() else "" for index, line in enumerate(lines)), path)
    except configparser.Error as error:
        at = Location(path, getattr(error, "lineno", None) or next(iter(getattr(error, "errors", ())), (0,))[0])
        cause = error.message.partition("\n")[0].rpartition("]: ")[2]
        raise InputError(f"{at}: not a valid {paths.name_of(path)}: {cause}", "Fix that line.") from error

    def placed(line: str) -> PlacedText:
        content, _, index = line.rpartition(" ")
        content, end = content.strip(), starts[int(index)] + len(lines[int(index)].rstrip())
        return PlacedText(int(index) + 1, Span(end - len(content), end), content)

    return {
        section: {key: [placed(line) for line in value.split("\n") if line] for key, value in parser.items(section)}
        for section in parser.sections()
    }
