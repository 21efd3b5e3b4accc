"""What is wrong with an install that succeeded: an extra that brought nothing, and files that two packages wrote."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from depgap.static.model.findings import SHARED_FILES, UNKNOWN_EXTRA, WRONG_PACKAGE, Finding, WrongExtra, WrongName
from depgap.static.model.project import Analysis
from depgap.static.python.environment import offered_extras, overwritten_files
from depgap.static.python.names import table
from depgap.static.python.providers import project_of
from depgap.static.wording import some
from depgap.tracer.ecosystems.python.environment import Environment


def install_faults(analysis: Analysis, installed: Environment) -> list[Finding]:
    return [*_unknown_extras(analysis, installed), *_shared_files(analysis, installed)]


def _unknown_extras(analysis: Analysis, installed: Environment) -> Iterator[Finding]:
    """An error only where something that was meant is absent. Many an extra was dropped when it became the default."""
    claims = [claim for claim in analysis.claims if claim.scope == "runtime" and claim.extras]
    offered = offered_extras(installed.venv.folder) if claims else {}
    packages = {package.name: package for package in installed.packages}
    asked = {(claim.name, extra): claim for claim in claims if claim.name in packages for extra in claim.extras}
    for (name, extra), claim in asked.items():
        if extra in offered.get(name, [extra]):
            continue
        near = [one for one in offered[name] if len(extra) > 2 and one.startswith(extra)]
        right = next(iter(get_close_matches(extra, offered[name], 1, 0.8) or near), None)
        meant = [need.name for need in packages[name].extras.get(right or "", ())]
        meant += [extra] if not right and table.is_well_known(extra) else []
        absent = [one for one in meant if one not in packages]
        message = f"{name} {packages[name].version} has no extra named {extra}"
        message += f", so {', '.join(absent[:3])} was not installed" if absent else ""
        hint = (
            f"write {name}[{right}]"
            if right
            else f"remove the extra; {name} has: {', '.join(offered[name][:12]) or 'none'}"
        )
        detail = WrongExtra(name, extra, right)
        yield Finding(
            UNKNOWN_EXTRA, "error" if absent else "warning", message, name, (claim.location,), hint, detail=detail
        )


def _shared_files(analysis: Analysis, installed: Environment) -> Iterator[Finding]:
    """Of the modules that shipped code imports. Two builds of one project can stand in for each other."""
    imported = {
        site.module.partition(".")[0]: site for site in reversed(analysis.imports) if site.shipped and site.package
    }
    places = {claim.name: claim.location for claim in analysis.claims if claim.scope == "runtime"}
    reported = {finding.package for finding in analysis.findings if finding.rule == WRONG_PACKAGE}
    for names, files in overwritten_files(installed.venv.folder).items():
        # Each member of a namespace may bring an __init__.py for it.
        files = [file for file in files if not table.is_namespace(file.removesuffix("/__init__.py").replace("/", "."))]
        tops = [top for file in files if (top := re.split(r"[/.]", file)[0]) in imported]
        if not tops or reported.intersection(names):
            continue
        ranked = table.providers(tops[0])
        kept, other = sorted(names, key=lambda name: (name not in places, (*ranked, name).index(name)))
        is_harmful = project_of(kept) != project_of(other)
        message = f"{kept} and {other} both write {some(files, 1)}, so whichever is installed last wins"
        hint = f"keep one of {kept} and {other}"
        at = (*(places[name] for name in (other, kept) if name in places), imported[tops[0]].location)
        detail = WrongName(other, kept) if other in places and not table.is_well_known(other) else None
        yield Finding(SHARED_FILES, "error" if is_harmful else "warning", message, other, at, hint, detail=detail)
