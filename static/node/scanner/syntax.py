"""Syntax trees. The TSX grammar reads JavaScript and JSX too."""

from collections.abc import Iterator
from functools import cache, lru_cache

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

_MOST_ANCESTORS = 60  # each step up costs a walk down from the root


@cache
def _parser(grammar: str) -> Parser:
    languages = {"typescript": tree_sitter_typescript.language_typescript, "tsx": tree_sitter_typescript.language_tsx}
    return Parser(Language(languages[grammar]()))


@lru_cache(maxsize=8)
def parse(code: bytes, grammar: str) -> Node:
    return _parser(grammar).parse(code).root_node


def token_at(root: Node, offset: int) -> Node:
    return root.descendant_for_byte_range(offset, offset + 1) or root


def lineage(node: Node) -> Iterator[tuple[Node, Node]]:
    """Each ancestor with its child on the way, nearest first."""
    for _ in range(_MOST_ANCESTORS):
        if (parent := node.parent) is None:
            return
        yield parent, node
        node = parent


def text_of(node: Node | None) -> bytes:
    return (node.text if node else None) or b""
