"""A built C or C++ project, as the driver sees it. Its run has the base and the claimed libraries, and no compiler."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from depgap.static import paths
from depgap.static.cpp.analysis import sources_of
from depgap.static.cpp.built import NativeBuildFacts
from depgap.static.cpp.declared import CppDeclarations
from depgap.static.cpp.providers import Providers
from depgap.static.debian.declared import BUILD_TOOLS, only_for_builder
from depgap.static.debian.development import TOOLCHAIN
from depgap.static.model.findings import Finding
from depgap.static.model.project import Analysis
from depgap.tracer.ecosystems.cpp.build_environment import BuildImage
from depgap.tracer.ecosystems.cpp.entry import candidates, test_suite
from depgap.tracer.ecosystems.cpp.evidence import BuildTrace
from depgap.tracer.ecosystems.cpp.image import DebianImage, is_compilers_own
from depgap.tracer.ecosystems.cpp.symptoms import examine
from depgap.tracer.ecosystems.job import Job, Plan, no_steps
from depgap.tracer.ecosystems.plugin import Imports, Program, Stage, Symptoms
from depgap.tracer.trace.launch import Launch
from depgap.tracer.trace.observation import PROJECT, Entry, Load, Need, Tracer


@dataclass(frozen=True)
class NativeProgram(Program):
    job: Job
    stated: CppDeclarations
    build_env: BuildImage
    evidence: BuildTrace
    built: NativeBuildFacts
    analysis: Analysis
    development_packages: frozenset[str] = frozenset()

    full_tracers = ("strace",)

    def entries(self) -> Iterable[Entry | Finding]:
        if self.job.request.for_tests:
            return test_suite(self.job, self.stated)
        return candidates(self.job, self.stated, self.evidence.binaries)

    def stage(self, tracers: tuple[Tracer, ...]) -> Stage:
        if self.job.request.for_tests:  # the test runner is a build tool
            return Stage(self.full_tracers, self.build_env.packages)
        # `make install` would put the project's own libraries on the loader's path.
        folders = dict.fromkeys(paths.parent(binary.path) for binary in self.evidence.binaries if not binary.is_program)
        environment = {"TERM": "xterm", **({"LD_LIBRARY_PATH": ":".join(folders)} if folders else {})}
        return Stage(self.full_tracers, self._packages, environment=environment)

    def loads(self, launch: Launch) -> Plan[tuple[Load, ...] | None]:
        if self.job.request.for_tests or not launch.tracers:
            return no_steps(None)
        image, providers = DebianImage(self.job.resources.system_root(self._packages)), Providers(self.stated)
        uses = {use.path: "import" if use.kind == "library" else "exec" for use in launch.system}
        how: dict[str, set[str]] = {}
        for path, package in image.owners(uses).items():
            if package != TOOLCHAIN and not (path.endswith("/true") and uses[path] == "exec"):
                how.setdefault(package, set()).add(uses[path])
        loads = []
        for package in sorted(how):
            halves = self._libraries.get(package, [package])
            claims = [name for half in halves for name in providers.claims_of(half)]
            askers = [name for name in sorted(how) if package in image.requires(image.real(name) or name)]
            asked_by = (PROJECT, *askers) if package in self._linked or not askers else tuple(askers)
            is_used = not self.built.overlinked.intersection(halves)
            loads.append(Load(package, tuple(sorted(how[package])), asked_by, is_used, next(iter(claims), None)))
        return no_steps(tuple(loads))

    def read(self, entry: Entry | None, imports: Imports, runtime: Sequence[Load]) -> Analysis:
        return self.analysis

    def examine(self, launch: Launch, analysis: Analysis) -> Symptoms:
        return examine(
            launch.lines, launch.failed, launch.syscalls, sources_of(self.job.project, self.stated).library_strings
        )

    def explain_program(self, need: Need, analysis: Analysis) -> Need:
        if need.name in BUILD_TOOLS or need.name in ("ctest", "cc", "c++"):
            return Need("unavailable", f"it wants {need.name}, and build tools stay out of the run")
        return need

    def meeting(self, needs: Sequence[Need], launch: Launch) -> "NativeProgram | None":
        """A library that is opened by its bare name, as in dlopen("libz.so"), is in the claimed development package."""
        bare = (need.name for need in needs if need.kind == "library" and need.name.endswith(".so"))
        links = (self.build_env.image.owners_of_sonames(bare) & self._offered) - self.development_packages
        return replace(self, development_packages=self.development_packages | links) if links else None

    @cached_property
    def _libraries(self) -> dict[str, list[str]]:
        return self.build_env.image.libraries_of(self.build_env.claimed)

    @cached_property
    def _linked(self) -> set[str]:
        return self.build_env.image.owners_of_sonames(self.evidence.sonames)

    @cached_property
    def _offered(self) -> set[str]:
        """Not what only CMake brought into the build's image: the project never claimed that."""
        return set(self.build_env.image.closure(self.build_env.claimed))

    @cached_property
    def _packages(self) -> tuple[str, ...]:
        extra = {*self._libraries, *(name for name in self._linked if name in self._offered or is_compilers_own(name))}
        # A later stage of a Dockerfile has to install the libraries again.
        left_behind = only_for_builder(self.job.project)
        extra -= {name for name, halves in self._libraries.items() if left_behind.issuperset(halves)}
        base = DebianImage(self.job.resources.system_root(()))
        return tuple(sorted({*self.job.system_packages, *(extra - base.versions.keys()), *self.development_packages}))
