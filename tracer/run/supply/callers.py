"""The variables that the caller gives. Their values are secrets, so no message quotes one."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from depgap.static.formats.dotenv_file import variables_in
from depgap.static.model.errors import InputError
from depgap.static.text import decode


def callers_variables(given: Mapping[str, str], files: Iterable[str | os.PathLike[str]]) -> tuple[tuple[str, str], ...]:
    """A variable that is given by itself wins over one in a file."""
    variables: dict[str, str] = {}
    for file in files:
        try:
            variables |= variables_in(decode(Path(file).read_bytes()), literal=True)
        except OSError as error:
            raise InputError(f"{file} cannot be read: {error.strerror}", "Check the path of --set-file.") from error
    variables |= given
    for name, value in variables.items():
        if not re.fullmatch(r"[A-Za-z_][\w.-]*", name) or not isinstance(value, str) or "\0" in value:
            raise InputError("a variable cannot be set", "Its name is letters, digits and _, and its value is text.")
    return tuple(variables.items())
