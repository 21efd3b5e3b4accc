"""The walk that dependency graphs and include graphs share."""

from collections.abc import Callable, Iterable
from typing import TypeVar

_Node = TypeVar("_Node")


def reachable(roots: Iterable[_Node], successors: Callable[[_Node], Iterable[_Node]]) -> dict[_Node, None]:
    """The roots and all that they lead to, as an ordered set with the nearest first. Each node is asked once."""
    found = dict.fromkeys(roots)
    queue = list(found)
    for node in queue:
        for successor in successors(node):
            if successor not in found:
                found[successor] = None
                queue.append(successor)
    return found
