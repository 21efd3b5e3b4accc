"""What the room adds to the project as it was given."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

MADE_UP = "made up"
FROM_CALLER = "given"
_MOST_NAMES = 3


class Variable(NamedTuple):
    value: str
    source: str  # FROM_CALLER, MADE_UP, or the project's file that has it


@dataclass(frozen=True, slots=True)
class Provisions:
    variables: Mapping[str, Variable] = field(default_factory=dict, repr=False)
    files: Mapping[str, str] = field(default_factory=dict)  # the example to copy, by its target in the tree
    folders: tuple[str, ...] = ()  # empty and writable, by their paths in the room
    terminal: bool = False

    @property
    def environment(self) -> dict[str, str]:
        return {name: variable.value for name, variable in self.variables.items()}

    @property
    def made_up(self) -> dict[str, str]:
        return {name: variable.value for name, variable in self.variables.items() if variable.source == MADE_UP}

    @property
    def is_guessed(self) -> bool:
        """Whether any of it may differ from what the program really gets, as an example's placeholder does."""
        return bool(self.files) or any(variable.source != FROM_CALLER for variable in self.variables.values())

    def describe(self) -> Iterator[str]:
        """Names and sources, never values."""
        for source, count in Counter(variable.source for variable in self.variables.values()).items():
            names = [name for name, variable in self.variables.items() if variable.source == source]
            what = ", ".join(names) if count <= _MOST_NAMES else f"{count} settings"
            yield f"{what} ({source})" if source in (MADE_UP, FROM_CALLER) else f"{what} from {source}"
        yield from (f"{target} from {example}" for target, example in self.files.items())
        yield from (f"the folder {folder}" for folder in self.folders)
        yield from ["a terminal with made-up answers"] * self.terminal
