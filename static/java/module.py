"""One module of a Maven or Gradle build, as its files describe it."""

import re
from dataclasses import dataclass
from typing import Literal

from depgap.static import paths
from depgap.static.knowledge.tables import Patterns
from depgap.static.model.records import Claim, Location, Scope

# A claim's `group` is its Maven scope or Gradle configuration. These do not reach a module's dependents.
COMPILE_ONLY = frozenset({"provided", "compileOnly", "compileOnlyApi", "providedCompile"})
FOR_THE_RUN_ALONE = frozenset({"runtime", "runtimeOnly"})
# What a Gradle project declares as `api` is meant for those that depend on it, like an extra that they all ask for.
API = "api"

_GENERATOR = Patterns("java/builds", "generators")


@dataclass(frozen=True, slots=True, eq=False)  # each is read once, so identity will do
class Module:
    tool: Literal["maven", "gradle"]
    manifest: str
    name: str  # group:artifact
    root: str  # the manifest that the build starts from
    claims: tuple[Claim, ...]
    unread: tuple[tuple[Location, str], ...] = ()  # what may declare more than `claims`, and why it is unknown
    parents: tuple[str, ...] = ()  # the manifests that it inherits claims from
    plugins: tuple[str, ...] = ()
    source_folders: tuple[str, ...] = ()  # besides src/main
    other_folders: tuple[str, ...] = ()  # every folder of source or resources that the build names, the tests' too
    output: str = "target/classes"  # from its folder; Gradle is asked instead
    packaging: str = ""  # as a pom gives it
    main_class: str | None = None
    java: int | None = None
    jdk: int | None = None  # the release that its toolchain asks for, which no later one replaces
    toolchains: tuple[tuple[str, str], ...] = ()  # the version and vendor by which a pom looks for a JDK
    needs_test_jar: bool = False  # it depends on the packaged tests of another module
    boot_version: str = ""  # of Spring Boot
    local_jars: bool = False  # files on the class path that have no coordinates
    gaps: tuple[str, ...] = ()  # why the class path may have more than the files show, where it mostly has not
    set_aside: tuple[str, ...] = ()  # the artifacts of configurations whose purpose is unknown
    optional: tuple[str, ...] = ()  # the artifacts that a pom keeps from its dependents by that flag
    uncompiled: tuple[str, ...] = ()  # globs for the source that the compiler may not be given

    @property
    def boot(self) -> int | None:
        """Spring Boot's major version."""
        return major_version(self.boot_version[:1])

    @property
    def is_wholly_read(self) -> bool:
        return not (self.unread or self.gaps or self.set_aside or self.local_jars)

    @property
    def folder(self) -> str:
        return paths.parent(self.manifest)

    @property
    def is_war(self) -> bool:
        return self.packaging == "war" or "war" in self.plugins

    @property
    def generator(self) -> str | None:
        """A plug-in that writes source during the build."""
        return next(filter(_GENERATOR.search, self.plugins), None)


def claim(name: str, version: str, scope: Scope, group: str, location: Location, source: str | None = None) -> Claim:
    # With no version, a parent or a BOM pins it.
    is_range = bool(re.search(r"[,+]|^(LATEST|RELEASE|latest\.)", version))
    extras = (API,) if name.startswith("project:") else ()
    return Claim(name, scope, location, version, group, extras, source=source, exact=not is_range)


def names_tests(path: str) -> bool:
    """True of `src/integrationTest` and `AppTest.java`, and not of `contest/Latest.java`."""
    return re.search(r"(?:^|[\W_]|unit)(?:test|TEST)|Test", path) is not None


def major_version(text: str | None) -> int | None:
    """17 for `17.0.2`, and 8 for `1.8` or `1_8`."""
    found = re.match(r"\W*(?:1[._])?(\d{1,2})(?!\d)", text or "")
    return int(found[1]) if found else None
