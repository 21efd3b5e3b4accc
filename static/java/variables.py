"""Replaces references to a build's properties."""

import re
from collections.abc import Callable

_DEEPEST = 10
_LONGEST = 1000  # properties that double one another must not fill the memory


def expand(text: str, reference: re.Pattern[str], look_up: Callable[[str], str | None]) -> str:
    """A reference that has no value stays as it is. The pattern's last group that matches is the name."""
    for _ in range(_DEEPEST):
        if "$" not in text or len(text) > _LONGEST:
            break
        text = reference.sub(lambda found: (look_up(found[found.lastindex or 0]) or found[0])[:_LONGEST], text)
    return text[:_LONGEST]
