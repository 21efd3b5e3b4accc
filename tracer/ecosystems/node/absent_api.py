"""Whether an error shows that an installed package lacks what the source asks of it, and which package that is."""

import re
from pathlib import Path

from depgap.static.model.records import Package
from depgap.static.node.specifiers import package_of
from depgap.tracer.ecosystems.job import COPY
from depgap.tracer.ecosystems.node.owners import NodeOwners
from depgap.tracer.ecosystems.node.symptoms import Thrown
from depgap.tracer.trace import untrusted
from depgap.tracer.trace.observation import PROJECT

_CANNOT_LOAD = re.compile(
    r"Cannot find module '(?P<module>[^']+)'|requested module '(?P<source>[^']+)' (?:does not provide|is a CommonJS)"
    r"|Package subpath '\.(?P<subpath>[^']*)' is not defined by \S+ in \S*/node_modules/(?P<exporter>\S+)/package"
    r"|require\(\) of ES Module \S*/node_modules/(?P<modern>(?:@[^/]+/)?[^/]+)/"
)
# `name` or `name.member`, also as a compiler writes it. Anything longer may be a value that the package returned.
_NOT_CALLABLE = re.compile(
    r"TypeError: (?:\(0 ?, ?)?([\w$]+)(\(\.\.\.\))?(?:\.([\w$]+))?\)? is not a (?:function|constructor)"
)


def lacks_api(thrown: Thrown, owners: NodeOwners, copy: Path) -> bool:
    return owners.has(package_of(_asked_of(thrown, owners, copy)) or "")


def lacking_in(thrown: Thrown, owners: NodeOwners, copy: Path) -> Package | None:
    """A failed load names its package, whoever asked for it. The stack may not reach the project's own line."""
    found = _CANNOT_LOAD.search(thrown.headline)
    specifier = _specifier_in(found) if found and not found["modern"] else _asked_of(thrown, owners, copy)
    name = package_of(specifier.rpartition("/node_modules/")[2])
    return next((package for package in owners.packages if package.name == name and owners.has(name)), None)


def _specifier_in(found: re.Match[str]) -> str:
    return found["module"] or found["source"] or found["modern"] or found["exporter"] + found["subpath"]


def _asked_of(thrown: Thrown, owners: NodeOwners, copy: Path) -> str:
    """The module that the project's own line asked for the name. Empty for any other error."""
    own = next(((file, line) for file, line in thrown.frames if owners.of(file) == PROJECT), None)
    if own is None:
        return ""
    source = (untrusted.content(copy, own[0].removeprefix(f"{COPY}/")) or b"").decode(errors="replace")
    if found := _CANNOT_LOAD.search(thrown.headline):
        specifier = _specifier_in(found)
        return specifier if re.search(f"['\"]{re.escape(specifier)}['\"]", source) else ""
    found = _NOT_CALLABLE.fullmatch(thrown.headline)
    if not found or own != thrown.frames[0] or (found[2] and found[1] != "require"):
        return ""
    line = "".join(source.split("\n")[own[1] - 1 : own[1]])
    if found[3] and f".{found[3]}" not in line:
        return ""
    specifiers = re.findall(r"""require\(['"]([^'"]+)""", line) if found[2] else _bound_to(found[1], source)
    return specifiers[0] if len(specifiers) == 1 else ""


def _bound_to(name: str, source: str) -> list[str]:
    """The modules that the name is imported from, unless it is also a variable or a parameter."""
    word = rf"(?<![\w$.]){re.escape(name)}(?![\w$])"
    pattern = rf"(?:{word}|\{{[^{{}}]{{0,500}}{word}[^{{}}]{{0,500}}\}})"
    loading = r"""(?:\w+\()?(?:require|await import)\(['"]([^'"]+)['"]\)(?!\s*[(.])"""
    imported = re.findall(rf"""\bimport [^;'"]{{0,500}}?{word}[^;'"]{{0,500}}?from ['"]([^'"]+)""", source)
    required = re.findall(rf"{pattern}\s*=\s*{loading}", source)
    assigned = re.findall(rf"{pattern}\s*=(?!=)|[(,]\s*{word}\s*(?:,[\w\s,]{{0,80}})?\)\s*(?:=>|\{{)", source)
    return [*imported, *required] if len(assigned) == len(required) else []
