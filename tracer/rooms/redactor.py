"""Masks an audit's secrets in text, and in a step's output on its way to the log."""

import os
import re
from collections.abc import Iterable, Mapping

from depgap.static.logins import MASK

_SHORTEST = 4  # masking a shorter one would also mask the words by which a failure is told
_LONGEST_WORD = 8
_LONGEST_HELD_LINE = 64 * 1024
_COLOUR_OR_MOVEMENT = rb"\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\(B|\x1b[=>]"  # terminfo resets colours with the second
_CONTROL = rb"[\x05\x07\x08\x0e\x0f\x1b]|\xc2[\x80-\x9f]"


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

    def for_log(self, data: bytes) -> bytes:
        """Masked, and with nothing that would control the terminal of somebody who prints the log."""
        data = re.sub(_COLOUR_OR_MOVEMENT, b"", data)
        return self.mask(re.sub(_CONTROL, lambda found: b"\\x%02x" % found[0][-1], data))

    def split(self, data: bytes) -> tuple[bytes, bytes]:
        """What can be written to the log now, and the rest, which may end in the first half of a secret."""
        end = data.rfind(b"\n") + 1
        if len(data) - end <= _LONGEST_HELD_LINE:
            return self.for_log(data[:end]), data[end:]
        data, held = self.for_log(data), max(map(len, self._masks), default=1)
        return data[:-held], data[-held:]


def _pattern_of(secret: bytes) -> bytes:
    """A password such as `test` is no reason to mask the end of `pytest`."""
    is_word = len(secret) <= _LONGEST_WORD and (secret.isalpha() or secret.isdigit())
    return rb"\b%b\b" % secret if is_word else re.escape(secret)
