"""Imports that no declared package is known to provide, and that may lack nothing all the same."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from depgap.static.intent import is_named_for, without_affixes
from depgap.static.knowledge.tables import Names
from depgap.static.model.records import Claim, Import
from depgap.static.python import stdlib
from depgap.static.python.context import PythonContext
from depgap.static.python.manifests.requirement import normalise
from depgap.static.python.names import table
from depgap.static.python.providers import below_namespace, resembles, stem_of

_OWN_NAMES = Names("python/names/modules", "junk")
_MANY_OLD_MODULES = 3  # fewer may be what a port has missed


def with_doubts(
    context: PythonContext, imports: Sequence[Import], suspects: Mapping[str, str], old: Collection[str]
) -> Iterator[Import]:
    """`suspects` are the likely providers by module, and `old` the names of Python 2's modules."""
    for site in imports:
        if site.module in suspects:
            site = replace(site, doubt=f"{suspects[site.module]} may provide it")
        elif site.package in old and len(old) >= _MANY_OLD_MODULES:
            site = replace(site, doubt="the project is written for Python 2")
        elif site.origin == "missing" and site.shipped and (file := _own_namesake(context, site)):
            site = replace(site, doubt=f"the project's own {file} has what is imported")
        yield site


def likely_providers(imports: Sequence[Import], unused: Sequence[Claim]) -> Iterator[tuple[str, str]]:
    """Undeclared modules, each with an unimported package of a similar name.

    A fork keeps the module under a longer name, and the table may have another release's modules.
    """
    joined = [(claim, claim.name.replace("-", "")) for claim in reversed(unused)]
    for module, package in {site.module: site.package or "" for site in imports if site.origin == "missing"}.items():
        if not unused or table.is_well_known(package):
            continue
        first = normalise(below_namespace(module)).partition("-")[0]
        is_telling = len(first) > 3 and not table.is_well_known(first) and not table.is_namespace(first)
        core = without_affixes(stem_of(module))
        # Any likeness needs one of these two, and they are far cheaper to test on a long list.
        for claim in (claim for claim, name in joined if core in name or first in name):
            is_like = resembles(claim.name, module) or is_named_for(claim.name, [stem_of(module)])
            if is_like or (is_telling and first == claim.name.partition("-")[0]):
                yield module, claim.name
                break


def from_python_2(imports: Sequence[Import]) -> Iterator[tuple[str, str]]:
    for site in imports:
        if site.origin == "missing" and site.package and stdlib.is_python_2_only(top := site.module.partition(".")[0]):
            yield site.package, f"{top} is a module of Python 2, so port this import to Python 3"


def absent_own_modules(imports: Sequence[Import]) -> Iterator[tuple[str, str]]:
    for site in imports:
        if site.guessed and site.package and (top := site.module.partition(".")[0]) in _OWN_NAMES:
            yield site.package, f"{top} is a usual name for a project's own module, so add its files and no package"


def _own_namesake(context: PythonContext, site: Import) -> str | None:
    """A module of that name which defines every imported name, and is no wrapper around the package."""
    top, sources = site.module.partition(".")[0], context.sources.own
    if not context.local.has_any(top) or site.location.path not in sources:
        return None
    raws = (raw for raw in sources[site.location.path].imports if raw.line == site.location.line)
    names = [name for raw in raws for name in raw.names]
    for file in context.local.files_anywhere(site.module, ()) if names else ():
        source = sources.get(file)
        if source and file in context.shipped and not any(raw.module == site.module for raw in source.imports):
            defined = re.findall(r"(?m)^(?:class |def |async def )?(\w+) *[(:=]", source.text)
            if set(defined).issuperset(names):
                return file
    return None
