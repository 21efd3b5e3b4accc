import pytest

from depgap.static.cpp.declared import declared
from depgap.tracer.ecosystems.cpp.build_errors import BuildFailure

CMAKE_ERROR = "CMake Error at CMakeLists.txt:1 (find_package):\n  "


@pytest.fixture
def failure_of(project_of):
    def make(output, files=(), installed=()):
        project = project_of({"CMakeLists.txt": "project(app)", "inc/own.h": "", **dict(files)})
        return BuildFailure(output.splitlines(), project, declared(project), installed, "CMake Error" not in output)

    return make


def no_header(name):
    return f"/project/main.c:3:10: fatal error: {name}: No such file or directory\n    3 | #include <{name}>"


@pytest.mark.parametrize(
    ("output", "outcome", "said"),
    [
        (no_header("curl/curl.h"), "missing-dependency", "libcurl4-openssl-dev"),
        (no_header("own.h"), "build-failed", "not on the include path"),
        (no_header("libxml/tree.h"), "build-failed", "libxml2-dev has libxml/tree.h"),
        (no_header("windows.h"), "incomplete", "another operating system"),
        (no_header("house/style.h"), "missing-dependency", "guessed=True"),
        ("main.c:7:1: error: expected ';' before '}' token", "build-failed", "line=7"),
        ("main.c:(.text+0x9): undefined reference to `sqrt'", "build-failed", "sqrt"),
        ("ld: /lib/libz.so.1: error adding symbols: DSO missing from command line", "missing-dependency", "zlib1g-dev"),
        ("make: bison: No such file or directory\nmake: *** [Makefile:2: a] Error 127", "missing-system", "bison"),
        ("/usr/bin/ld: cannot find -lhouse: No such file or directory", "incomplete", "Debian does not have"),
        ("fatal: unable to access 'https://example.com/a.git/': Could not resolve host", "incomplete", "download"),
        (CMAKE_ERROR + 'Could NOT find ZLIB: Found unsuitable version "1.3"', "incomplete", "version"),
        (
            CMAKE_ERROR + 'Target "app" links to:\n    SQLite::SQLite3\n  but the target was not found.',
            "missing-dependency",
            "libsqlite3-dev",
        ),
    ],
)
def test_verdict(failure_of, output, outcome, said):
    verdict = failure_of(output, installed={"libxml2-dev"}).verdict()
    assert verdict.outcome == outcome
    assert said in repr(verdict)


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        ("main.c:1:1: error: 'print' is not a member of 'fmt'", "incomplete"),
        ("/usr/include/fmt/core.h:1:1: error: 'span' is not a member of 'std'", "incomplete"),
        (no_header("fmt/of_a_later_release.h"), "incomplete"),
        ("main.c:1:1: error: expected ';'", "build-failed"),
        ("main.c:1:1: error: 'map' in namespace 'std' does not name a template type", "build-failed"),
        (
            "main.c:2:1: error: 'uint8_t' does not name a type\n"
            "main.c:1:1: note: 'uint8_t' is defined in header '<cstdint>'",
            "build-failed",
        ),
    ],
)
def test_another_version_in_place_of_conans_is_not_the_projects_fault(failure_of, error, outcome):
    failure = failure_of(error, {"conanfile.txt": "[requires]\nfmt/7.0.0"})
    assert failure.verdict().outcome == outcome


def test_a_port_that_is_empty_on_linux_needs_no_stand_in(failure_of):
    failure = failure_of("main.c:1:1: error: 'x' undeclared", {"vcpkg.json": '{"dependencies": ["dirent"]}'})
    assert not failure.declared.claims
    assert failure.verdict().outcome == "build-failed"


def test_the_build_can_teach_a_claim_that_reading_missed(failure_of):
    output = f"-- Could NOT find GIF (missing: GIF_LIBRARY)\n{CMAKE_ERROR}Could NOT find PNG (missing: PNG_LIBRARY)"
    assert failure_of(output).undetected_want().name == "PNG"
    assert failure_of(output, installed={"libpng-dev"}).undetected_want() is None
    assert failure_of("make: clang++: No such file or directory").undetected_want().name == "clang"
