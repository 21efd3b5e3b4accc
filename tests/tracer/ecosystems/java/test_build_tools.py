"""Which JDK, Maven and Gradle a build gets."""

from types import SimpleNamespace

import pytest
from cases import write_project

from depgap.static.discover import discover
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.tracer.ecosystems.java.build_tools import gradle_choices, jdk_for, maven_choices

RELEASES = {
    "gradle": ["6.8.2", "7.4.2", "8.9.0", "8.11.1", "9.0.0", "9.3.1", "10.0.0"],
    "openjdk": ["7.0.1", "8.0.1", "17.0.1", "20.0.2", "22.0.1", "25.0.2", "29.0.1"],
}
RESOURCES = SimpleNamespace(releases=RELEASES.get)


def build(root, files, folder="."):
    return MultiModuleBuild(next(one for one in discover(write_project(root, files)) if one.path == folder))


def toolchain(release):
    return f"java {{ toolchain {{ languageVersion = JavaLanguageVersion.of({release}) }} }}"


@pytest.mark.parametrize(
    ("script", "files", "release", "note"),
    [
        ("sourceCompatibility = 22", {}, 25, None),
        (toolchain(22), {}, 22, None),
        (toolchain(19), {}, 20, "JDK 20 stands in for JDK 19"),
        ("sourceCompatibility = 27", {}, 29, None),
        ("sourceCompatibility = 33", {}, 29, "JDK 29 stands in for JDK 33"),
        ("sourceCompatibility = 11", {".sdkmanrc": "java=21.0.2-tem\r\n"}, 21, None),
        ("sourceCompatibility = 17", {".java-version": "1.8\n"}, 17, None),
        ("", {".tool-versions": "java temurin-11.0.2+9\n"}, 11, None),
    ],
)
def test_jdk(script, files, release, note, tmp_path):
    chosen = jdk_for(build(tmp_path, {"build.gradle": script, **files}), RESOURCES)
    assert (chosen.release, chosen.stand_in and chosen.stand_in.note.message) == (release, note)


@pytest.mark.parametrize(
    ("script", "builder", "final", "releases"),
    [
        ("sourceCompatibility = 11", 11, 21, (11, 21)),
        ("sourceCompatibility = 17", 21, 17, (21, 17)),
        ("", 21, 17, (21, 0)),
        ("sourceCompatibility = 11", 21, 21, (21, 0)),
    ],
)
def test_each_stage_of_a_dockerfile_has_its_jdk(script, builder, final, releases, tmp_path):
    dockerfile = f"FROM gradle:8-jdk{builder} AS build\nFROM eclipse-temurin:{final}-jre\nCOPY --from=build /a.jar /\n"
    chosen = jdk_for(build(tmp_path, {"build.gradle": script, "Dockerfile": dockerfile}), RESOURCES)
    assert (chosen.release, chosen.runs_on) == releases


@pytest.mark.parametrize(
    ("wrapper", "script", "choices"),
    [
        ("8.9", "", [("8.9.0", 17, 17, False)]),
        ("8.14.3", "", [("8.11.1", 17, 17, True), ("9.0.0", 17, 17, True)]),
        ("7.6", "sourceCompatibility = 21", [("8.9.0", 21, 21, True), ("9.0.0", 21, 21, True)]),
        ("9.3.1", "sourceCompatibility = 11", [("9.3.1", 17, 17, False)]),
        ("9.3.1", toolchain(11), [("9.3.1", 17, 11, False)]),
        ("8.9", toolchain(25), [("8.9.0", 21, 25, False)]),
        ("12.0", "sourceCompatibility = 29", [("10.0.0", 29, 29, True)]),
        ("", "", [("8.11.1", 17, 17, False), ("9.0.0", 17, 17, False)]),
    ],
)
def test_gradle_with_the_jdks_that_run_it_and_compile(wrapper, script, choices, tmp_path):
    properties = f"distributionUrl=https\\://example.org/gradle-{wrapper}-bin.zip\n"
    modules = build(tmp_path, {"build.gradle": script, "gradle/wrapper/gradle-wrapper.properties": properties})
    found = gradle_choices(modules, jdk_for(modules, RESOURCES), RESOURCES)
    assert [(one.version, int(one.toolchain[0][8:]), one.jdk.release, bool(one.stand_in)) for one in found] == choices


@pytest.mark.parametrize(
    ("wrapper", "model", "choices"),
    [
        ("", "4.0.0", [("", False)]),
        ("", "4.1.0", [("4", False), ("", True)]),
        ("3.8.7", "4.0.0", [("3.8.7", False), ("", True)]),
        ("3.3.9", "4.0.0", [("3.6.3", True), ("", True)]),
    ],
)
def test_maven(wrapper, model, choices, tmp_path):
    files = {
        "pom.xml": f"<project><modelVersion>{model}</modelVersion></project>",
        ".mvn/wrapper/maven-wrapper.properties": f"distributionUrl=https://example.org/apache-maven-{wrapper}-bin.zip",
    }
    modules = build(tmp_path, files)
    found = maven_choices(modules, jdk_for(modules, RESOURCES))
    assert [(one.version, bool(one.stand_in)) for one in found] == choices


def test_maven_4_infers_parents_groups_and_modules(tmp_path):
    def pom(name, more):
        return f"<project><modelVersion>4.1.0</modelVersion><artifactId>{name}</artifactId>{more}</project>"

    level = "<build><sources><source><targetVersion>21</targetVersion></source></sources></build>"
    needs_core = "<dependencies><dependency><artifactId>core</artifactId></dependency></dependencies>"
    files = {
        "pom.xml": pom("top", f"<groupId>shop</groupId><version>1</version><packaging>pom</packaging>{level}"),
        "core/pom.xml": pom("core", "<parent/>"),
        "app/pom.xml": pom("app", f"<parent/>{needs_core}"),
    }
    modules = build(tmp_path, files, "app")
    assert (modules.own.name, modules.own.root, modules.own.java, modules.own.unread) == ("shop:app", "pom.xml", 21, ())
    assert [claim.name for claim in modules.own.claims] == ["shop:core"]
    assert "shop:core" in modules.siblings
