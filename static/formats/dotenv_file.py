"""A `.env` file. A value may refer to an earlier one, and never to a variable of this machine."""

import io

from depgap.static.formats.shell_words import fill_in


def variables_in(text: str, literal: bool = False) -> dict[str, str]:
    from dotenv.parser import parse_stream

    variables: dict[str, str] = {}
    for binding in parse_stream(io.StringIO(text)):
        if binding.key and not binding.error:
            value = binding.value or ""
            variables[binding.key] = fill_in(value, variables) if "${" in value and not literal else value
    return variables
