"""What a build in a room adds to the files."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from depgap.static.model.records import Claim, Package


@dataclass(frozen=True, slots=True)
class JavaBuildFacts:
    packages: Mapping[str, Package]  # in class-path order, test libraries included
    classes: Mapping[str, Set[str]]  # by artifact: its classes and their packages, where its jar was there to read
    release: int
    inherited: tuple[Claim, ...] = ()  # declared by something that the files do not show
    compiled: bool = True
    compiled_against: Set[str] = frozenset()
    doubts: Mapping[str, str] = field(default_factory=dict)
