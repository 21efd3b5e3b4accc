"""Which Node a project gets. conda-forge has few of each major version's releases, so it gets the newest of one."""

import re

from depgap.static.node.descriptor import RUNTIME
from depgap.static.node.versions import satisfies

# The default first, then the other long-term releases.
_MAJORS = (int(RUNTIME.default), 24, 20, 26, 18, 16, 14, 12, 25, 17, 15, 13)
DEFAULT, OLDEST = _MAJORS[0], min(_MAJORS)


def major_for(asked: str | None) -> int | None:
    """None when it asks for a version that rooms do not have."""
    if not asked or satisfies("0.0.0", asked) is None:
        return DEFAULT
    if fitting := [major for major in _MAJORS if satisfies(f"{major}.999.0", asked)]:
        return fitting[0]
    named = re.search(r"\d+", asked)
    major = int(named[0][:4]) if named else DEFAULT
    if major in (19, 21, 23):  # conda-forge skipped these, and each became the next long-term release
        return major + 1
    return major if major >= OLDEST else None
