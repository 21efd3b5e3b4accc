"""The one list of ecosystems. Shared code asks a descriptor, and never tests an ecosystem's name."""

from functools import cache
from importlib import import_module

from depgap.static.model.descriptor import Descriptor

# Each module holds a `DESCRIPTOR`. The first also gets a `--manifest` whose name no ecosystem knows.
ECOSYSTEMS: dict[str, str] = {
    "python": "depgap.static.python.descriptor",
    "node": "depgap.static.node.descriptor",
    "java": "depgap.static.java.descriptor",
    "cpp": "depgap.static.cpp.descriptor",
}


def descriptor_of(ecosystem: str) -> Descriptor:
    return _load(ECOSYSTEMS[ecosystem])


@cache
def _load(module: str) -> Descriptor:
    descriptor: Descriptor = import_module(module).DESCRIPTOR
    return descriptor


def descriptors() -> dict[str, Descriptor]:
    return {ecosystem: descriptor_of(ecosystem) for ecosystem in ECOSYSTEMS}
