"""What build files ask for, in their own words, before it is matched to Debian's packages."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from depgap.static.cpp.logic import Truth, any_of
from depgap.static.model.records import Location, Scope
from depgap.static.shipping import non_production_kinds

Kind = Literal[
    "find_package", "pkg-config", "library", "header", "program", "debian", "conan", "vcpkg", "fetch", "submodule"
]

TESTS = "test"  # among the names that are switched on, it stands for the project's test suite
FOR_DEVELOPMENT = re.compile(
    r"(?i)(?:^|[\W_])(?:(?:unit_?)?test(?:s|ing)?|check|bench(?:mark)?s?|docs?|documentation|coverage|fuzz\w*)(?:$|[\W_])"
)


@dataclass(frozen=True, slots=True)
class Reach:
    """Whether a default build on Linux gets to a line, and on whose behalf."""

    active: bool = True
    scope: Scope = "runtime"
    group: str | None = None  # the option, target or feature that leads there

    def switched_off(self, by: str | None) -> "Reach":
        if not self.active:
            return self
        for_development = self.scope == "dev" or FOR_DEVELOPMENT.search(by or "")
        return Reach(False, "dev" if for_development else "extra", by)

    def within(self, folder: str) -> "Reach":
        """`folder` is relative to the project."""
        kind = next((one for one in non_production_kinds(folder) if one in ("tests", "docs", "examples")), None)
        return replace(self, scope="dev", group=self.group or kind) if kind else self


@dataclass(frozen=True, slots=True)
class BuildDependency:
    kind: Kind
    name: str
    location: Location
    reach: Reach = Reach()
    spec: str = ""
    components: tuple[str, ...] = ()
    alternatives: tuple[str, ...] = ()  # other names, of which any one will do
    source: str | None = None  # a URL, or a submodule's folder
    required: bool = True
    certain: bool = field(default=True, compare=False)  # False under a condition that could not be decided


@dataclass(slots=True)
class Build:
    """What reading a project's CMake files or Makefiles yields."""

    wants: list[BuildDependency] = field(default_factory=list)
    sources: dict[str, Truth] = field(default_factory=dict)  # the files that it names, and whether by default
    defines: set[str] = field(default_factory=set)
    texts: dict[str, str] = field(default_factory=dict)  # the files that were read
    broken: set[str] = field(default_factory=set)  # those that do not parse
    switches: dict[str, bool] = field(default_factory=dict)  # CMake options that the audit sets
    name: str = ""
    run_recipe: str = ""  # the command of a Makefile's `run` target
    test_goal: str = ""  # a Makefile's `test` or `check`
    complete: bool = True  # False when it was too involved to read to the end
    gaps: list[str] = field(default_factory=list)  # what a default build takes in, and the reading could not
    searches_outside: bool = False  # its include path has a folder that is not the project's

    def names_source(self, file: str, reach: Reach, certain: bool = True) -> None:
        self.sources[file] = any_of((self.sources.get(file, False), reach.active and (certain or None)))
