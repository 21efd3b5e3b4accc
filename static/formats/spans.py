"""Positions in a text."""

from typing import NamedTuple


class Span(NamedTuple):
    """Offsets in characters, as in a slice."""

    start: int
    end: int


class PlacedText(NamedTuple):
    """A value as its format reads it, and where it is written."""

    line: int
    span: Span
    text: str
