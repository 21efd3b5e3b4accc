"""The one list of ecosystems. Shared code asks a descriptor, and never tests an ecosystem's name."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module

from depgap.static.model.descriptor import Descriptor
from depgap.static.model.errors import InputError

# A descriptor, or the module that holds one as `DESCRIPTOR`, which keeps each ecosystem from importing the others.
# The first also gets a `--manifest` whose name no ecosystem knows.
ECOSYSTEMS: dict[str, Descriptor | str] = {
    "python": "depgap.static.python.descriptor",
    "node": "depgap.static.node.descriptor",
    "java": "depgap.static.java.descriptor",
    "cpp": "depgap.static.cpp.descriptor",
}


def descriptor_of(ecosystem: str) -> Descriptor:
    entry = ECOSYSTEMS[ecosystem]
    return _load(entry) if isinstance(entry, str) else entry


@cache
def _load(module: str) -> Descriptor:
    descriptor: Descriptor = import_module(module).DESCRIPTOR
    return descriptor


def descriptors() -> dict[str, Descriptor]:
    return {ecosystem: descriptor_of(ecosystem) for ecosystem in ECOSYSTEMS}


def ecosystems_named(names: Iterable[str]) -> tuple[str, ...]:
    """From a caller's words, each an ecosystem's name or its language's."""
    found = set()
    for name in names:
        spellings = {key: (key, descriptor.words.language.lower()) for key, descriptor in descriptors().items()}
        matching = [key for key in spellings if name.lower() in spellings[key]]
        if not matching:
            raise InputError(f"there is no ecosystem named {name!r}", f"give {', '.join(ECOSYSTEMS)}")
        found.update(matching)
    return tuple(sorted(found))
