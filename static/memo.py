"""Caches that last as long as one object or one tree, where `functools.cache` would keep them for the process."""

from collections.abc import Callable
from functools import cache, cached_property, partial, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from depgap.static.model.project import Tree

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def per_instance(
    method: Callable[Concatenate[Any, _Arguments], _Result],
) -> "cached_property[Callable[_Arguments, _Result]]":
    return cached_property(lambda self: cache(partial(method, self)))  # type: ignore[arg-type, return-value]


def per_tree(
    function: Callable[Concatenate[Tree, _Arguments], _Result],
) -> Callable[Concatenate[Tree, _Arguments], _Result]:
    @wraps(function)
    def cached(tree: Tree, /, *arguments: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        return tree.remembered((function, *arguments, *named.items()), lambda: function(tree, *arguments, **named))

    return cached
