"""Programs that the project runs with its own interpreter, and the one that runs the project as its plug-in."""

import re
from collections.abc import Iterator

from depgap.static.model.records import Location
from depgap.static.python.context import PythonContext
from depgap.static.python.manifests.entry_points import host_of, is_add_on_for
from depgap.static.python.names import table
from depgap.static.python.scanner.lexer import skip_to
from depgap.static.text import text_or_nothing

# Each starts with a literal, which the engine finds many times faster than a choice of words.
_RUNS = (
    re.compile(r"""sys\.executable,\s*["']-m["'],\s*["']([\w.]+)["']"""),
    re.compile(r"""run_module\(\s*["']([\w.]+)["'],\s*run_name"""),
)


def modules_run(context: PythonContext) -> Iterator[tuple[str, str, Location]]:
    """Each package that shipped code starts as `python -m` does, with its module and the place."""
    for file, source in context.sources.own.items():
        for found in (one for pattern in _RUNS if file in context.shipped for one in pattern.finditer(source.text)):
            if skip_to(source.text, 0, found.start()) == found.start():  # not in a comment or a string
                _, answer = next(context.resolver.answers(found[1], (), file, source))
                if answer.package and not answer.guessed:
                    yield answer.package, found[1], Location.in_text(file, source.text, found.start())


def plug_in_hosts(context: PythonContext) -> Iterator[tuple[str, Location]]:
    """For a project that is nothing but a plug-in, its host and the entry point that says so."""
    for group in dict.fromkeys(group for group, _ in context.declared.plugins):
        host = host_of(group)
        # The host may have a part of its own for plug-ins, as Hatch has hatchling.
        has_part = any(claim.name.startswith(host) and claim.scope == "runtime" for claim in context.declared.claims)
        if is_add_on_for(context.declared.name, host) and table.is_well_known(host) and not has_part:
            for path in context.project.manifests:
                text = text_or_nothing(context.project.tree.root, path)
                if found := re.search(rf"""{re.escape(group)}["']?\s*[]=:]""", text):
                    yield host, Location.in_text(path, text, found.start())
