"""Which JDK, Maven and Gradle a project gets. A wrapper is the project's own code, so only its version is taken."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from depgap.static import paths
from depgap.static.java import jdk
from depgap.static.java.deployed import level_to_build, level_to_run
from depgap.static.java.descriptor import RUNTIME
from depgap.static.java.module import major_version
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.model.records import Location
from depgap.static.version_numbers import numbers
from depgap.tracer.ecosystems.job import Resources
from depgap.tracer.ecosystems.stand_ins import StandIn, nearest_first

USUAL_MAVEN = "3.9"
_USUAL_GRADLE = "8.999"
_OLDEST_MAVEN = "3.6.3"  # that the plug-in which writes the graph runs on
_MAVEN_WRAPPER = {".mvn/wrapper/maven-wrapper.properties": r"^distributionUrl.*apache-maven-(\d[\w.-]{0,30})-bin"}
_GRADLE_WRAPPER = {"gradle/wrapper/gradle-wrapper.properties": r"^distributionUrl.*gradle-(\d+(?:\.\d+){1,2})"}
_JDK_FILES = {
    ".java-version": r"(\d[\d.]*)(?!.*-\d)",
    ".sdkmanrc": r"^java *= *(\d[\d.]*)",
    ".tool-versions": r"^java +\S*?\b(\d[\d.]*)",
    "gradle/gradle-daemon-jvm.properties": r"^toolchainVersion *= *(\d+)",
}
# The first release of Gradle that runs on each JDK. A later JDK is tried with the newest Gradle.
_FIRST_GRADLE = {8: (0,), 11: (5,), 17: (7, 3), 21: (8, 5), 22: (8, 8), 23: (8, 10), 24: (8, 14), 25: (9, 3)}


@dataclass(frozen=True, slots=True)
class Jdk:
    release: int
    stand_in: StandIn | None = None
    is_toolchain: bool = False  # the build asks for it apart from the JDK that Maven or Gradle runs on
    runs_on: int = 0  # the release in the final image, where a Dockerfile builds on another


@dataclass(frozen=True, slots=True)
class BuildTools:
    jdk: Jdk  # it compiles the project, and mostly runs it too
    toolchain: tuple[str, ...]  # of the build step, whose own JDK may be another
    version: str = ""  # of Gradle, or of a Maven that comes from the registry in place of the toolchain's
    stand_in: StandIn | None = None
    home: Path | None = None  # of that Maven, once it is fetched

    def toolchain_with(self, release: int) -> tuple[str, ...]:
        spec = RUNTIME.spec(release)
        return self.toolchain if spec in self.toolchain else (spec,)


def jdk_for(modules: MultiModuleBuild, resources: Resources, at_least: int = 0) -> Jdk:
    """The one that is named, or else the long-term release that covers the language level."""
    build = (modules.own, *modules.siblings.values())
    level = max((at_least, *(module.java or 0 for module in build)))
    toolchain = max(module.jdk or 0 for module in build)
    in_file, place = _named(modules, _JDK_FILES)
    if toolchain:
        named, place = toolchain, Location(modules.own.manifest)
    else:
        named = major_version(in_file) or 0
    if named < max(level, 1):
        named, place = 0, Location(modules.own.manifest)
    wanted = named or jdk.release_for(level_to_build(modules.project, level or None))
    # With no language level, the classes are for the JDK that compiled them.
    deployed = jdk.release_for(level_to_run(modules.project, level or wanted))
    runs_on = deployed if not named and deployed != wanted and deployed in jdk.LONG_TERM else 0
    release = wanted
    if wanted not in jdk.LONG_TERM:
        majors = {numbers(one)[0] for one in resources.releases(RUNTIME.package)} - set(range(jdk.LONG_TERM[0]))
        release = min((major for major in majors if major >= wanted), default=max(majors, default=jdk.DEFAULT))
    is_other = release < wanted or (named and release != named)
    return Jdk(
        release, StandIn(f"JDK {release}", f"JDK {wanted}", place) if is_other else None, bool(toolchain), runs_on
    )


def maven_choices(modules: MultiModuleBuild, chosen: Jdk) -> Iterator[BuildTools]:
    """The likeliest first."""
    asked, place = _named(modules, _MAVEN_WRAPPER)
    if not asked and re.search(r"<modelVersion>\s*4\.[1-9]", modules.text(modules.own.root)):
        asked, place = "4", Location(modules.own.root)
    usual = BuildTools(chosen, (RUNTIME.spec(chosen.release), f"maven={USUAL_MAVEN}"))
    if not asked:
        yield usual
    elif numbers(asked) >= (4,):
        later = chosen if chosen.release >= 17 else _instead(chosen, 17)
        toolchain = (RUNTIME.spec(later.release), f"maven={USUAL_MAVEN}")
        yield BuildTools(later, toolchain, asked)
    elif numbers(asked) >= numbers(_OLDEST_MAVEN):
        yield replace(usual, version=asked)
    else:
        stand_in = StandIn(f"Maven {_OLDEST_MAVEN}", f"Maven {asked}", place)
        yield replace(usual, version=_OLDEST_MAVEN, stand_in=stand_in)
    if asked:
        yield replace(usual, stand_in=StandIn(f"Maven {USUAL_MAVEN}", f"Maven {asked}", place))


def gradle_choices(modules: MultiModuleBuild, chosen: Jdk, resources: Resources) -> Iterator[BuildTools]:
    """The nearest release that can build for this JDK, and then the nearest of a later major version."""
    asked, place = _named(modules, _GRADLE_WRAPPER)
    releases = resources.releases("gradle")
    needed = next((first for release, first in _FIRST_GRADLE.items() if release >= chosen.release), None)
    able = [one for one in releases if needed and numbers(one) >= needed] or releases[-1:]
    if chosen.is_toolchain and asked:  # it need not run on that JDK, if it knows toolchains
        able = [one for one in releases if numbers(one) >= (6, 7)]
    ordered = nearest_first(asked or _USUAL_GRADLE, able)
    later = [one for one in ordered if numbers(one)[0] > numbers(ordered[0])[0]]
    for version in (*ordered[:1], *later[:1]):
        is_other = asked and numbers(version) != numbers(asked)
        stand_in = StandIn(f"Gradle {version}", f"Gradle {asked}", place) if is_other else None
        is_untried = not needed and version == releases[-1]
        runs_on = chosen.release if is_untried else _jdk_of_gradle(version, chosen.release)
        compiles = chosen if chosen.is_toolchain or runs_on <= chosen.release else _instead(chosen, runs_on)
        yield BuildTools(compiles, (RUNTIME.spec(runs_on), f"gradle={version}"), version, stand_in)
        if asked and not stand_in:  # no other release is tried after the one that the project names
            return


def _jdk_of_gradle(version: str, release: int) -> int:
    newest = max(one for one, first in _FIRST_GRADLE.items() if numbers(version) >= first)
    if release > newest:
        return max(one for one in jdk.LONG_TERM if one <= newest)
    return max(release, 17) if numbers(version) >= (9,) else release


def _instead(chosen: Jdk, release: int) -> Jdk:
    """A later JDK, which the build tool itself needs."""
    return replace(chosen, release=release, stand_in=None, runs_on=chosen.runs_on if chosen.runs_on > release else 0)


def _named(modules: MultiModuleBuild, patterns: dict[str, str]) -> tuple[str, Location | None]:
    """The version in the nearest of these files, from the build's root upwards."""
    for folder in paths.ancestors(modules.own.root):
        for name, pattern in patterns.items():
            is_there = paths.holds(modules.tree.files, path := paths.join(folder, name))
            if is_there and (found := re.search(pattern, modules.text(path), re.MULTILINE)):
                return found[1], Location(path)
    return "", None
