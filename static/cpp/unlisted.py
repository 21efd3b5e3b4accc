"""Libraries that CMake requires and that the list of Conan or vcpkg lacks, so that a clean machine has none."""

from collections.abc import Iterator

from depgap.static import paths
from depgap.static.cpp import debian_names
from depgap.static.cpp.declared import MANAGERS, CppDeclarations, squeezed
from depgap.static.cpp.providers import OFTEN_BROUGHT, PORTS_BRING, installed_with
from depgap.static.graph import reachable
from depgap.static.model.records import Implied


def unlisted_libraries(declared: CppDeclarations, listing: str) -> Iterator[Implied]:
    """Only those that the manager is known to have. OpenGL, X11 and their like come with the system."""
    manager = declared.manager or ""
    supplied = [one for one in declared.dependencies if one.want.kind in (*MANAGERS, "fetch", "submodule", "debian")]
    roots = (package for one in supplied for package in one.debian)
    present = reachable(roots, lambda package: (*PORTS_BRING.get(package, ()), *installed_with(package)))
    unknown = [one.claim.name for one in supplied if not one.debian and one.claim.scope == "runtime"]
    text = declared.build.texts.get(listing, "")
    for dependency in declared.dependencies:
        want, package = dependency.want, next(iter(dependency.debian), "")
        if want.kind != "find_package" or not (want.required and want.reach.active) or dependency.claim.name != package:
            continue
        name = debian_names.managed_name(package, manager)
        if (
            name is None
            or package in present
            or any(squeezed(one.claim.name).startswith(squeezed(name)) for one in supplied)
        ):
            continue
        carriers = [one for one in unknown if package in OFTEN_BROUGHT or squeezed(name) in squeezed(one)]
        doubt = f"{carriers[0]} may bring it" if carriers else ""
        if not want.certain:
            doubt = "only a build can decide whether CMake gets there"
        if listing.endswith(".py") and any(word in text for word in (name, "conan_data", "python_requires")):
            doubt = "the recipe may compute it"
        reason = f"find_package({want.name}) requires it, and {paths.name_of(listing)} does not list it"
        yield Implied((name,), want.location, reason, shipped=dependency.claim.scope == "runtime", doubt=doubt)
