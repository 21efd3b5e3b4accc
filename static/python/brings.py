"""Tells what a declared package brings in on purpose from what it brings in by chance."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from depgap.static.knowledge.tables import Lookup, Names, matches
from depgap.static.model.records import Claim, Package, Requirement
from depgap.static.python import stdlib
from depgap.static.python.names import table

_FRAMEWORK_API = Lookup("python/brings", "framework-api")
_OPTIONAL = Lookup("python/brings", "optional")
_PLUGIN_FOLDERS = Names("python/brings", "plugin-folders")
_BUNDLES = Names("python/brings", "bundles")
_ON_PURPOSE = Lookup("python/brings", "bundled-on-purpose")
_DEVELOPMENT_TOOLS = Names("python/names/uses", "development")
_PLATFORMS = (
    {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix"},
    {"sys_platform": "darwin", "platform_system": "Darwin", "os_name": "posix"},
    {"sys_platform": "win32", "platform_system": "Windows", "os_name": "nt"},
)


def framework_api(undeclared: Iterable[str], claims: Sequence[Claim]) -> dict[str, str]:
    """Those of the packages that a declared framework documents as its own API, each with that framework."""
    found: dict[str, str] = {}
    for name in undeclared:
        frameworks = _FRAMEWORK_API.keys_with(name)
        for claim in claims if frameworks else ():
            if claim.scope == "runtime" and claim.name != name and matches(claim.name, frameworks):
                found.setdefault(name, claim.name)
    return found


def corrected(package: Package) -> Package:
    """A record of the name table, without what it only seems to require or provide."""
    if optional := _OPTIONAL.get(package.name):
        requires = tuple(need for need in package.requires or () if need.name not in optional)
        package = replace(package, requires=requires, backends=(*package.backends, *optional))
    if package.modules and len(package.modules) > 1:
        own = (module for module in package.modules if module == package.name or module not in _PLUGIN_FOLDERS)
        package = replace(package, modules=tuple(own))
    return package


def with_incidental_members(package: Package) -> Package:
    """Marks what its extras bring in only for the package's own sake, as `uvicorn[standard]` does PyYAML."""
    bundles = [extra for extra in package.extras if extra in _BUNDLES]
    if not bundles or package.modules == () or package.known_from == "project":
        return package
    meant = _ON_PURPOSE.get(package.name, ())

    def marked(need: Requirement) -> Requirement:
        return replace(need, incidental=need.name not in meant and not need.name.startswith(package.name))

    changed = {extra: tuple(map(marked, package.extras[extra])) for extra in bundles}
    return replace(package, extras={**package.extras, **changed})


def optional_backends(requirements: Sequence[Claim]) -> set[str]:
    """What a package's extras offer its users. An extra such as `all` often repeats its development tools."""
    for_development = {claim.name for claim in requirements if claim.scope == "dev"}
    optional = [claim for claim in requirements if claim.scope == "extra"]
    mixed = {claim.group for claim in optional if claim.name in _DEVELOPMENT_TOOLS}
    return {
        claim.name
        for claim in optional
        if claim.group == claim.name
        or not (claim.name in _DEVELOPMENT_TOOLS or (claim.name in for_development and claim.group in mixed))
    }


def where_markers_apply(
    installed: Sequence[Package], claims: Sequence[Claim], running: stdlib.Version, allowed: Sequence[stdlib.Version]
) -> list[Package]:
    """The installed packages without the requirements that have no bearing on this project."""
    present = {package.name for package in installed}
    claimed = {claim.name: claim for claim in claims}

    def applies(package: Package, name: str) -> bool:
        known = table.lookup(package.name)
        if known and any(need.name == name for need in known.requires or ()):
            return True
        if name not in claimed:
            return name in present
        marker = package.markers[name]
        # A pin may have been frozen on another machine, and a marker says that it is meant for one.
        is_for_elsewhere = claimed[name].exact or claimed[name].marker
        return _holds(marker, allowed, _PLATFORMS) if is_for_elsewhere else _holds(marker, [running], _PLATFORMS[:1])

    def pruned(package: Package) -> Package:
        idle = {name for name in package.markers if not applies(package, name)}
        return replace(package, requires=tuple(need for need in package.requires or () if need.name not in idle))

    return [pruned(package) if package.markers else package for package in installed]


def _holds(marker: str, versions: Sequence[stdlib.Version], platforms: Sequence[dict[str, str]]) -> bool:
    from packaging.markers import Marker

    pythons = [{"python_version": f"{a}.{b}", "python_full_version": f"{a}.{b}.0"} for a, b in versions]
    try:
        parsed = Marker(marker)
        return any(parsed.evaluate(platform | python) for platform in platforms for python in pythons)
    except (ValueError, KeyError):
        return True
