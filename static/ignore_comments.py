"""Reads ignore comments: the word `depgap:`, then `ignore`, then optionally codes and packages in brackets."""

import re
from collections.abc import Iterator

from depgap.static.model.project import Ignore
from depgap.static.model.records import Location
from depgap.static.settings import Normalise, looks_like_code

MARK = "depgap:"
_COMMENT = re.compile(r"(?:#|//|/\*|<!--)\s*depgap:\s*ignore(?![\w-])(?:\s*\[([^\]]*)\])?")


def ignores_in(path: str, text: str, normalise: Normalise) -> Iterator[Ignore]:
    """A comment covers its own line, or the next one when it stands alone."""
    if MARK not in text:
        return
    for number, line in enumerate(text.split("\n"), 1):
        if not (comment := _COMMENT.search(line)):
            continue
        words = (comment[1] or "").replace(",", " ").split()
        codes: list[str | None] = [word.upper() for word in words if looks_like_code(word)]
        packages: list[str | None] = [normalise(word) for word in words if not looks_like_code(word)]
        covered = number if line[: comment.start()].strip() else number + 1
        for code in codes or [None]:
            for package in packages or [None]:
                yield Ignore(Location(path, number), package, code, path, covered)
