"""The one list of ecosystems. Shared code asks a descriptor, and never tests an ecosystem's name."""

from functools import cache
from importlib import import_module

from depgap.static.model.descriptor import Descriptor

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
