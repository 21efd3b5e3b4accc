"""What a build in a room adds to the files."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class NativeBuildFacts:
    """Empty for a plain check."""

    compiled: frozenset[str] = frozenset()  # the project's files that the compiler read
    debian_headers: Mapping[str, str] = field(default_factory=dict)  # the package of each path outside the project
    brought_headers: Mapping[str, str | None] = field(default_factory=dict)  # made or downloaded, with the claim
    used: frozenset[str] = frozenset()  # Debian packages whose symbols were linked, or that the run opened
    overlinked: frozenset[str] = frozenset()  # in DT_NEEDED although no symbol of theirs is used
