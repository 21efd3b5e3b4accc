"""What all the ways to a module have in common, going back through the project's own imports."""

import re
from collections.abc import Callable

from depgap.static import paths
from depgap.static.memo import per_instance
from depgap.static.python.always_loaded import CoreModules
from depgap.static.python.context import PythonContext
from depgap.static.python.import_graph import Edge

_FOR_DEVELOPERS = r"management/commands/|\b(?:factories|fakes|fixtures|mocks|seeds?)\.py$"
_LOADED_FOLDERS = ("pages", "cogs", "api")  # by Streamlit, a Discord bot and a serverless host
_MOST_IMPORTS = 60  # a module with more ways to it is no side part, and judging each way means parsing a file


class WaysIn:
    def __init__(self, context: PythonContext, core: CoreModules) -> None:
        self._context, self._core, self._graph = context, core, core.graph

    def is_on_demand(self, file: str) -> bool:
        return self._is_behind(file, _is_lazy, _never)

    def is_chosen(self, file: str) -> bool:
        return self._is_behind(file, _is_a_choice, _never)

    def is_for_scripts(self, file: str) -> bool:
        return self._is_behind(file, _never, self._is_script)

    def is_on_demand_or_for_scripts(self, file: str) -> bool:
        return self._is_behind(file, _is_lazy, self._is_script)

    def is_run_directly(self, file: str) -> bool:
        return self._core.is_program(file) or (not self._graph.importers(file) and self._is_script(file))

    @per_instance
    def _is_behind(self, file: str, is_gate: Callable[[Edge], bool], may_start: Callable[[str], bool]) -> bool:
        """Whether every way to the file passes such an import, or starts from such a file.

        Any other file that nothing imports may be loaded by its name.
        """
        pending, seen, is_reached, imports = [file], {file}, False, 0
        while pending:
            path = pending.pop()
            if self._core.is_started(path) or not ((edges := self._graph.importers(path)) or may_start(path)):
                return False
            unseen = [edge for edge in edges if edge.file not in seen]
            if (imports := imports + len(unseen)) > _MOST_IMPORTS:
                return False
            above = {edge.file for edge in unseen if not is_gate(edge)}
            is_reached = is_reached or not edges or any(edge.file not in above for edge in unseen)
            pending += sorted(above)
            seen |= above
        return is_reached

    def _is_script(self, file: str) -> bool:
        """For a file that nothing imports: whether people run it, rather than a framework loading it."""
        context, folder = self._context, paths.parent(file)
        if re.search(_FOR_DEVELOPERS, file) or "__main__" in context.sources.own[file].text:
            return True
        return not context.local.is_package(folder) and paths.name_of(folder) not in _LOADED_FOLDERS


def _never(_: object) -> bool:
    return False


def _is_lazy(edge: Edge) -> bool:
    return not edge.source.is_top_level(edge.raw)


def _is_a_choice(edge: Edge) -> bool:
    """Whether a module picks it as it loads, or is ready for it to fail.

    A handler around a function's work is no such thing, and nor is one that imports the module by another path.
    """
    source, raw = edge.source, edge.raw
    blocks = source.blocks_around(raw)
    if not blocks or "except" in blocks or blocks[-1] == "def" or source.is_under_type_checking(raw):
        return False
    if "def" in blocks:
        return "ImportError" in source.text and source.guard(raw) in ("fallback", "branch", "debug")
    if "try" in blocks:
        return source.guard(raw) in ("fallback", "branch", "debug")
    return not source.under_main(raw) and "__package__" not in source.text and source.guard(raw) != "typing"
