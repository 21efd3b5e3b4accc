"""The walks that dependency graphs and include graphs share."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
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


def gathered(marks: Mapping[_Node, int], successors: Callable[[_Node], Iterable[_Node]]) -> dict[_Node, int]:
    """For each node, its own bits and those of all that it leads to, without a walk from each."""
    predecessors: dict[_Node, list[_Node]] = {}
    for node in marks:
        for successor in successors(node):
            predecessors.setdefault(successor, []).append(node)
    found = dict(marks)
    queue = deque(node for node, bits in marks.items() if bits)
    waiting = set(queue)
    while queue:
        waiting.remove(node := queue.popleft())
        for before in predecessors.get(node, ()):
            if found[node] & ~found[before]:
                found[before] |= found[node]
                if before not in waiting:
                    waiting.add(before)
                    queue.append(before)
    return found
