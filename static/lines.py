"""Turns positions in a text into line numbers."""

from typing import AnyStr, Generic


class LineCounter(Generic[AnyStr]):
    """Counts from the position last asked for, so a pass through the text reads it once."""

    def __init__(self, text: AnyStr) -> None:
        self._text: AnyStr = text
        self._newline: AnyStr = b"\n" if isinstance(text, bytes) else "\n"
        self._position, self._line = 0, 1

    def at(self, position: int) -> int:
        if position >= self._position:
            self._line += self._text.count(self._newline, self._position, position)
        else:
            self._line -= self._text.count(self._newline, position, self._position)
        self._position = position
        return self._line
