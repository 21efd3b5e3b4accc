"""Unknown names that are one slip of the keyboard away from a well-known package's."""

import re
from collections.abc import Callable, Iterable, Iterator

from depgap.static.model.findings import LOOK_ALIKE, Finding, WrongName
from depgap.static.model.records import Claim

_SHORTEST = 5  # nearly every shorter name is close to some other
_LONGEST = 80
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


def find_look_alikes(unknown: Iterable[Claim], is_well_known: Callable[[str], bool]) -> Iterator[Finding]:
    for name, claim in {claim.name: claim for claim in unknown if not claim.source}.items():
        if _SHORTEST <= len(name) <= _LONGEST and (right := next(filter(is_well_known, slips(name)), None)):
            message = f"not a name that depgap knows, and one slip away from {right}"
            hint = f"check whether {right} is meant, since anyone can register {name}"
            yield Finding(LOOK_ALIKE, "warning", message, name, (claim.location,), hint, detail=WrongName(name, right))


def slips(name: str) -> Iterator[str]:
    """What may have been meant, likeliest first.

    A digit or a short word tells relatives apart, as in `vue2-chart` and `client-ses`, so those stay as they are.
    """
    words = [word.span() for word in re.finditer(r"[a-z]{5,}", name)]
    inside = [at for start, end in words for at in range(start, end)]
    yield from (
        name[:at] + name[at + 1] + name[at] + name[at + 2 :]
        for at in inside
        if at + 1 in inside and name[at] != name[at + 1]
    )
    yield from (
        name[:at] + name[at + 1 :]
        for at in range(1, len(name))
        if name[at] == "-" or (at in inside and at - 1 in inside)
    )
    yield from (f"{name[:at]}-{name[at:]}" for at in inside if at - 1 in inside)
    # Another first letter mostly makes another word, as with `preact` and `react`.
    for at in (at for start, end in words for at in range(start + 1, end + 1)):
        yield from (name[:at] + letter + name[at:] for letter in _LETTERS)
        yield from (name[:at] + letter + name[at + 1 :] for letter in _LETTERS if at in inside and letter != name[at])
