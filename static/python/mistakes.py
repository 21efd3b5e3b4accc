"""Claims and imports that look right and are not: a namesake, a misspelling, a removed module, a bad pair."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from depgap.static import paths
from depgap.static.grouping import grouped
from depgap.static.knowledge.look_alikes import find_look_alikes
from depgap.static.knowledge.tables import Rows
from depgap.static.knowledge.version_pairs import VersionPair, find_incompatible, first_use
from depgap.static.model.findings import REMOVED_MODULE, SHARED_FILES, WRONG_PACKAGE, Finding, RemovedModule, WrongName
from depgap.static.model.project import Analysis
from depgap.static.model.records import Location
from depgap.static.python import stdlib
from depgap.static.python.context import PythonContext
from depgap.static.python.names import table
from depgap.static.python.providers import project_of


class Namesake(NamedTuple):
    reason: str
    name: str
    module: str
    right: str
    use: str = ""  # a pattern that only code for the right package fits


_NAMESAKES = Rows("python/mistakes", "wrong-packages", Namesake)
_PAIRS = Rows("python/mistakes", "version-pairs", VersionPair)


def with_mistakes(context: PythonContext, analysis: Analysis) -> Analysis:
    if context.deployed:
        analysis = context.deployed.added_to(analysis)
    return replace(analysis, findings=(*analysis.findings, *_mistakes(context, analysis)))


def _mistakes(context: PythonContext, analysis: Analysis) -> Iterator[Finding]:
    # conda's packages have names of their own.
    from_index = [
        claim
        for claim in analysis.claims
        if not claim.source
        and claim.name not in context.declared.opaque
        and claim.name not in analysis.project.settings.modules
        if not claim.location.path.endswith((".yml", ".yaml", "pixi.toml"))
        or claim in context.declared.requirement_lines
    ]
    obscure = [claim for claim in from_index if not table.is_well_known(claim.name)]
    wrong = set()
    for claim in (claim for claim in obscure if claim.scope in ("runtime", "extra") and claim.name not in wrong):
        for row in _NAMESAKES if f"'{claim.name}'" in _NAMESAKES.text else ():
            if row.name == claim.name and (place := first_use(analysis, row.module, row.use)):
                wrong.add(claim.name)
                yield _wrong_package(row, (claim.location, place), analysis)
    unknown = (claim for claim in obscure if claim.name not in wrong and table.lookup(claim.name) is None)
    yield from find_look_alikes(unknown, table.is_well_known)
    yield from _removed_modules(context, analysis)
    yield from find_incompatible(analysis, _PAIRS)
    if not context.facts.installed:  # a run compares the installed files
        yield from _two_builds(analysis)


def _two_builds(analysis: Analysis) -> Iterator[Finding]:
    always = {claim.name: claim for claim in analysis.claims if claim.scope == "runtime" and not claim.marker}
    for kept, *others in grouped(sorted(always), project_of).values():
        for other in others:
            first, second = (table.lookup(name) for name in (kept, other))
            shared = set(first.modules or ()).intersection(second.modules or ()) if first and second else set()
            # One build may be a layer over the other, as mlflow is over mlflow-skinny.
            is_layer = any(need.name in (kept, other) for one in (first, second) if one for need in one.requires or ())
            if not is_layer and (used := [module for module in sorted(shared) if first_use(analysis, module, "")]):
                message = f"{kept} and {other} both write {used[0]}, so whichever is installed last wins"
                places = (always[other].location, always[kept].location)
                yield Finding(SHARED_FILES, "warning", message, other, places, f"keep one of {kept} and {other}")


def _wrong_package(row: Namesake, places: tuple[Location, ...], analysis: Analysis) -> Finding:
    has_both = any(claim.name == row.right and claim.scope == "runtime" for claim in analysis.claims)
    message = f"the code is written for {row.right}, and {row.name} is another package"
    if has_both and row.use:
        message += f" that also writes {row.module}, so whichever is installed last wins"
    hint = f"remove {row.name}" if has_both else f"declare {row.right} in place of {row.name}"
    return Finding(WRONG_PACKAGE, "error", message, row.name, places, hint, detail=WrongName(row.name, row.right))


def _removed_modules(context: PythonContext, analysis: Analysis) -> Iterator[Finding]:
    """Goes by every Python that the project allows, even in a run, which uses only one of them."""
    declared = context.declared
    pinned = context.pinned_version
    versions = stdlib.supported_versions(declared.requires_python, pinned)
    tops = {site.module.partition(".")[0] for site in analysis.imports if site.origin == "stdlib"}
    gone = [top for top in sorted(tops) if top not in stdlib.modules_of(versions[-1]) and top in stdlib.REMOVED_MODULES]
    if not gone:
        return
    supplied = context.catalog.closure(claim for claim in analysis.claims if claim.scope in ("runtime", "extra"))
    for top in gone:
        since, backport = stdlib.REMOVED_MODULES[top]
        if backport in supplied or any(top in (package.modules or ()) for package in supplied.values()):
            continue
        if places := tuple(_plain_imports(context, top, tuple(v for v in versions if top not in stdlib.modules_of(v)))):
            is_stated = pinned or declared.requires_python
            allows = f"allows {pinned or declared.requires_python}" if is_stated else "names no version"
            message = f"Python {since} removed {top}, and the project {allows}"
            hint = f'declare `{backport}; python_version >= "{since}"`' if backport else f"do without {top}"
            hint += f", or require a Python before {since}"
            detail = RemovedModule(top, since, backport)
            yield Finding(
                REMOVED_MODULE, "error" if is_stated else "warning", message, top, places, hint, detail=detail
            )


def _plain_imports(context: PythonContext, top: str, versions: tuple[stdlib.Version, ...]) -> Iterator[Location]:
    for file, source in context.sources.own.items():
        for raw in source.imports if file in context.shipped else ():
            if raw.module.partition(".")[0] == top and source.guard(raw, versions) == "none":
                is_own = context.local.surely(top, paths.parent(file), shared=False)
                # One in a handler stands in for a newer module, where that is absent.
                if not is_own and not source.tried_first(raw) and context.shipped.reaches(file, source, raw):
                    yield Location(file, raw.line)
