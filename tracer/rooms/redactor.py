"""Masks an audit's secrets in text, and in a step's output on its way to the log."""

import os
import re
from collections.abc import Iterable, Mapping

from depgap.static.logins import MASK

_SHORTEST = 4  # masking a shorter one would also mask the words by which a failure is told
_LONGEST_WORD = 8
_LONGEST_HELD_LINE = 64 * 1024


class Redactor:
    def __init__(self, secrets: Iterable[str] = (), phrases: Mapping[str, str] | None = None) -> None:
        """`phrases` are texts that hold a secret, each with what is shown in its place."""
        masks = dict.fromkeys(secrets, MASK) | dict(phrases or {})
        self._masks = {
            os.fsencode(line): os.fsencode(mask)
            for text, mask in masks.items()
            for line in text.splitlines()  # output is masked line by line
            if len(line) >= _SHORTEST
        }
        patterns = [_pattern_of(secret) for secret in sorted(self._masks, key=len, reverse=True)]
        self._pattern = re.compile(b"|".join(patterns)) if patterns else None

    def mask(self, data: bytes) -> bytes:
        return self._pattern.sub(lambda found: self._masks[found[0]], data) if self._pattern else data

    def text(self, text: str) -> str:
        return os.fsdecode(self.mask(os.fsencode(text)))

    def split(self, data: bytes) -> tuple[bytes, bytes]:
        """What can be written now, masked, and the rest, which may end in the first half of a secret."""
        if not self._pattern:
            return data, b""
        end = data.rfind(b"\n") + 1
        if len(data) - end <= _LONGEST_HELD_LINE:
            return self.mask(data[:end]), data[end:]
        data, longest = self.mask(data), max(map(len, self._masks))
        return data[:-longest], data[-longest:]


def _pattern_of(secret: bytes) -> bytes:
    """A password such as `test` is no reason to mask the end of `pytest`."""
    is_word = len(secret) <= _LONGEST_WORD and (secret.isalpha() or secret.isdigit())
    return rb"\b%b\b" % secret if is_word else re.escape(secret)
