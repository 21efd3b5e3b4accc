"""Positions in a text."""

from typing import NamedTuple


class Span(NamedTuple):
    """Offsets in characters, as in a slice."""

    start: int
    end: int
