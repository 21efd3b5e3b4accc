"""The walks that dependency graphs and include graphs share."""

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
    """For each node, its own bits and those of all that it leads to, without a walk from each.

    Kosaraju's algorithm gives the strongly connected components, each after those that it leads to.
    """
    edges = {node: list(successors(node)) for node in marks}
    predecessors: dict[_Node, list[_Node]] = {node: [] for node in marks}
    for node, targets in edges.items():
        for target in targets:
            predecessors[target].append(node)
    found: dict[_Node, int] = {}
    for start in reversed(_postorder(predecessors)):
        if start not in found:
            component = reachable([start], lambda node: (target for target in edges[node] if target not in found))
            bits = 0
            for node in component:
                bits |= marks[node]
                for target in edges[node]:
                    bits |= found.get(target, 0)
            found.update(dict.fromkeys(component, bits))
    return found


def _postorder(edges: Mapping[_Node, Iterable[_Node]]) -> list[_Node]:
    order: list[_Node] = []
    seen: set[_Node] = set()
    pending = [(node, False) for node in edges]
    while pending:
        node, is_finished = pending.pop()
        if is_finished:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            pending.append((node, True))
            pending += [(target, False) for target in edges[node] if target not in seen]
    return order
