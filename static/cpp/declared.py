"""All that a project's manifests declare, under the names that findings use."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from depgap.static import paths
from depgap.static.cpp import debian_names, package_lists
from depgap.static.cpp.cmake.evaluate import read_cmake
from depgap.static.cpp.dependencies import TESTS, Build, BuildDependency, Reach
from depgap.static.cpp.descriptor import CMAKE, MAKEFILES
from depgap.static.cpp.make.evaluate import read_makefiles
from depgap.static.debian.declared import BUILD_TOOLS, is_development, listed_packages
from depgap.static.debian.development import TOOLCHAIN
from depgap.static.knowledge.tables import Names
from depgap.static.model.errors import InputError
from depgap.static.model.project import Project
from depgap.static.model.records import Claim
from depgap.static.text import read_text

MANAGERS = {"conan": "Conan", "vcpkg": "vcpkg"}
_OWN_SOURCE = (*MANAGERS, "fetch", "submodule")
_LIST_READERS = {
    "conanfile.txt": package_lists.conanfile_txt,
    "conanfile.py": package_lists.conanfile_py,
    "vcpkg.json": package_lists.vcpkg_json,
}
TEST_FRAMEWORKS = Names("cpp/packages", "test-frameworks")
_COMPILERS_HEADERS = Names("debian/packages", "compilers-headers")


@dataclass(frozen=True, slots=True)
class Dependency:
    claim: Claim
    want: BuildDependency
    debian: tuple[str, ...]  # the packages that are this library in Debian; empty when it has none

    @property
    def from_debian(self) -> bool:
        """Whether the room takes it from Debian, as opposed to the build bringing it."""
        return self.want.reach.active and self.want.kind not in ("fetch", "submodule")


@dataclass(frozen=True, slots=True)
class CppDeclarations:
    tool: Literal["cmake", "make"] | None
    build: Build
    dependencies: tuple[Dependency, ...]
    manager: str | None  # conan or vcpkg

    @property
    def claims(self) -> tuple[Claim, ...]:
        return tuple(dict.fromkeys(dependency.claim for dependency in self.dependencies))


def declared(
    project: Project, switched_on: Collection[str] = (), learned: Sequence[BuildDependency] = ()
) -> CppDeclarations:
    """`switched_on` names options and features. `learned` is what a build asked for and the files did not show."""
    tool: Literal["cmake", "make"] | None = None
    wants: list[BuildDependency] = []
    build, manager = Build(), None
    for manifest in project.manifests:
        name = paths.name_of(manifest)
        try:
            if name == CMAKE:
                tool, build = "cmake", read_cmake(project, manifest, switched_on)
            elif name in MAKEFILES:
                tool, build = "make", read_makefiles(project, manifest)
            else:  # the lists come after the build file
                manager = "vcpkg" if name == "vcpkg.json" else "conan"
                build.texts[manifest] = read_text(project.tree.root, manifest)
                wants += _LIST_READERS[name](manifest, build.texts[manifest])
        except InputError:
            if project.shipped:
                raise
    wants += [*package_lists.absent_submodules(project), *_listed(project), *build.wants, *learned]
    wants = [_switched(want, switched_on, tool == "cmake") for want in wants]
    return CppDeclarations(tool, build, tuple(_dependencies(project, wants)), manager)


def _switched(want: BuildDependency, switched_on: Collection[str], by_cmake: bool) -> BuildDependency:
    """Activates a dependency whose feature or group is switched on. Reading CMake has done so for its options."""
    is_asked = want.reach.group in switched_on or (want.reach.scope == "dev" and TESTS in switched_on)
    is_ours = want.kind in MANAGERS or not by_cmake
    return replace(want, reach=replace(want.reach, active=True)) if is_asked and is_ours else want


def _listed(project: Project) -> Iterator[BuildDependency]:
    """The listed Debian packages that the build uses. The others are for the run, and are not judged."""
    for listed in listed_packages(project):
        if listed.name in BUILD_TOOLS:
            yield BuildDependency("debian", listed.name, listed.location, Reach(scope="build"))
        elif is_development(listed.name) and listed.name not in _COMPILERS_HEADERS:
            yield BuildDependency("debian", listed.name, listed.location)


def _dependencies(project: Project, wants: Sequence[BuildDependency]) -> Iterator[Dependency]:
    offers = {want: debian_names.offers(want) for want in wants}
    listed = {offer[0] for want in wants if want.kind == "debian" for offer in offers[want]}
    # A find_package of what Conan, vcpkg or a download supplies is the same dependency, and takes its name.
    suppliers = [want for want in wants if want.kind in _OWN_SOURCE]
    suppliers.sort(key=lambda want: want.reach.active)
    supplier_of = {package: want for want in suppliers for offer in offers[want] for package in offer}
    supplier_of |= {squeezed(want.name): want for want in suppliers}
    bundled = {name for file in project.files for name in re.findall(r"(?:^|/)lib([\w+-]+)\.(?:a|so)$", file[-80:])}

    for want in wants:
        offer = next((offer for offer in offers[want] if offer[0] in listed), next(iter(offers[want]), ()))
        if offer == (TOOLCHAIN,) or (want.kind == "library" and want.name in bundled):
            continue
        components = [package for package in debian_names.component_packages(want) if package not in offer]
        supplier = None
        if want.kind not in (*_OWN_SOURCE, "debian"):
            supplier = supplier_of.get(squeezed(want.name)) or next(filter(None, map(supplier_of.get, offer[:1])), None)
        if supplier and (supplier.reach.active or supplier.kind == "submodule" or not want.reach.active):
            is_brought = supplier.kind not in MANAGERS
            if is_brought and want.kind == "library":
                continue  # a target of the downloaded project
            scope = supplier.reach.scope if supplier.reach.scope in ("dev", "extra") else None
            claim = _claim(supplier.name.lower(), want, ())
            met_by = (*offer, *components) if offer or is_brought else next(iter(offers[supplier]), ())
            yield Dependency(replace(claim, scope=scope or claim.scope), want, met_by)
        elif want.kind in _OWN_SOURCE:
            yield Dependency(_claim(want.name.lower(), want, offer), want, offer)
        elif offer:
            yield Dependency(_claim(offer[0], want, offer), want, offer)
            yield from (Dependency(_claim(package, want, (package,)), want, (package,)) for package in components)
        elif _is_worth_naming(want, suppliers):
            name = f"lib{want.name}" if want.kind == "library" else want.name
            yield Dependency(_claim(name.lower(), want, ()), want, ())


def _is_worth_naming(want: BuildDependency, suppliers: Iterable[BuildDependency]) -> bool:
    """Of what Debian lacks, a bare link name is mostly a target from elsewhere, and the rest another platform's."""
    if want.kind in ("library", "header", "program"):
        return want.kind == "library" and want.required and want.reach.active and not suppliers
    return want.reach.active


def _claim(name: str, want: BuildDependency, offer: tuple[str, ...]) -> Claim:
    scope = want.reach.scope
    if offer and want.kind == "find_package" and debian_names.TOOLS.keys_with(offer[0]):
        scope = "build"
    elif scope == "runtime" and not want.required and not offer and want.kind == "find_package":
        scope = "extra"
    elif scope == "runtime" and not TEST_FRAMEWORKS.isdisjoint((name, *offer[:1])):
        scope = "dev"
    exact = want.spec.startswith("==") or (want.kind in ("conan", "fetch") and bool(re.match(r"v?\d", want.spec)))
    return Claim(name, scope, want.location, want.spec, want.reach.group, source=want.source, exact=exact)


def squeezed(name: str) -> str:
    """A library's name without what differs between the places that spell it."""
    return re.sub(r"^(unofficial-)?(lib)?|[\W_]", "", name.lower())
