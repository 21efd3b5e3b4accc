"""The dependency graph that a build tool resolved."""

from dataclasses import dataclass, field

_WIDEST_FIRST = ("runtime", "provided", "test")


@dataclass(slots=True)
class Node:
    version: str
    scope: str  # runtime: on the run's class path; provided: only on the compiler's; or test
    files: list[str] = field(default_factory=list)  # as the room sees them
    has_no_jar: bool = False
    for_compiler: bool = False


@dataclass(slots=True)
class Graph:
    nodes: dict[str, Node] = field(default_factory=dict)  # in class-path order
    edges: dict[str, dict[str, None]] = field(default_factory=dict)  # "" is the module itself
    outputs: list[str] = field(default_factory=list)  # the module's own classes, and jars without coordinates
    is_resolved: bool = False

    def add(self, name: str, version: str, scope: str) -> Node:
        """`scope` is one of Maven's."""
        reach = scope if scope in _WIDEST_FIRST else "runtime"
        node = self.nodes.setdefault(name, Node(version, reach))
        node.scope = min(node.scope, reach, key=_WIDEST_FIRST.index)
        node.for_compiler |= scope not in ("runtime", "test")
        return node

    def link(self, parent: str, child: str) -> None:
        self.edges.setdefault(parent, {})[child] = None

    def class_path(self, *scopes: str) -> list[str]:
        return [*self.outputs, *(file for node in self.nodes.values() if node.scope in scopes for file in node.files)]
