"""Python that lies in a file of another kind, or that a program comes by as it runs, may use a package."""

import re
from collections.abc import Iterator, Mapping

from depgap.static.knowledge.tables import Names, Patterns
from depgap.static.model.records import Package
from depgap.static.python.context import PythonContext
from depgap.static.text import MEGABYTE, text_or_nothing

INTEGRATED = Names("python/loaders", "integrated")
_RUNS_OTHER_CODE = Patterns("python/loaders", "runs-other-code")
_MAY_EMBED_PYTHON = r"\.(?:qmd|Rmd|R|jl|org|sql|vim|j2|jinja2?|mako|tm?pl|html|cc?|cpp|rs|go|java|cs|js|ts|php|rb|lua)$"
_EMBEDDED_IMPORT = r"""(?:import|ImportModule|from)(?: +|\(["'])(\w+(?:, *\w+)*)"""
_MOST_READ = 300


def used_by_embedded_code(
    context: PythonContext, unused: set[str], packages: Mapping[str, Package]
) -> Iterator[tuple[str, str]]:
    """Each package with the reason."""
    project = context.project
    offered = {name for name in unused if name in INTEGRATED}
    if offered and (runner := _running_other_code(context)):
        yield from ((name, f"{runner} runs other code, which may import it") for name in offered)
    by_module = {module: name for name in unused & packages.keys() for module in packages[name].modules or ()}
    files = [path for path in project.files if re.search(_MAY_EMBED_PYTHON, path)] if by_module else []
    for path in files[:_MOST_READ]:
        text = text_or_nothing(project.tree.root, path, MEGABYTE)
        if path.endswith((".js", ".ts", ".java")) and "python" not in text:  # it has imports of its own
            continue
        imported = re.findall(r"\w+", " ".join(re.findall(_EMBEDDED_IMPORT, text)))
        for module in by_module.keys() & imported:
            yield by_module[module], f"Python code in {path} may import it"


def _running_other_code(context: PythonContext) -> str | None:
    for path, source in context.sources.own.items():
        if path in context.shipped and any(re.search(row.pattern, source.text) for row in _RUNS_OTHER_CODE):
            return path
    return None
