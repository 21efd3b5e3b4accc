import pytest

from depgap.static.cpp.declared import declared
from depgap.static.model.errors import InputError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("FIND_PACKAGE (\n zlib\n REQUIRED)", ["zlib1g-dev runtime 1"]),
        ("#[[\nfind_package(PNG)\n]]\n# find_package(GIF)\nmessage([=[ ) ]=])", []),
        ("set(LIBS\n m\n z)\ntarget_link_libraries(app PRIVATE ${LIBS})", ["zlib1g-dev runtime 3"]),
        ("target_link_libraries(app z)\nadd_library(z z.c)", []),
        ('set(CMAKE_EXE_LINKER_FLAGS "${CMAKE_EXE_LINKER_FLAGS} -lz")', ["zlib1g-dev runtime 1"]),
        (
            "foreach(name ZLIB PNG)\nfind_package(${name})\nendforeach()",
            ["zlib1g-dev runtime 2", "libpng-dev runtime 2"],
        ),
        ("function(need name)\nfind_package(${name})\nendfunction()\nneed(ZLIB)", ["zlib1g-dev runtime 2"]),
        ("macro(unused)\nfind_package(ZLIB)\nendmacro()", []),
        ("pkg_check_modules(A REQUIRED\n zlib>=1\n libpng)", ["zlib1g-dev runtime 2", "libpng-dev runtime 3"]),
        ("pkg_search_module(A no-such-module zlib libpng)", ["zlib1g-dev runtime 1"]),
        (
            "if(APPLE)\nfind_package(PNG)\nelse()\nfind_package(ZLIB)\nendif()",
            ["libpng-dev extra 2", "zlib1g-dev runtime 4"],
        ),
        (
            'if(NOT (WIN32 OR CMAKE_SYSTEM_NAME MATCHES "BSD|Darwin"))\nlink_libraries(z)\nendif()',
            ["zlib1g-dev runtime 2"],
        ),
        ("if(UNIX)\nreturn()\nendif()\nfind_package(ZLIB)", ["zlib1g-dev extra 4"]),
        ("if(HAVE_SOMETHING)\nfind_package(ZLIB)\nendif()", ["zlib1g-dev extra 2"]),
        ("find_package(Qt5 REQUIRED COMPONENTS Widgets Svg)", ["qtbase5-dev runtime 1", "libqt5svg5-dev runtime 1"]),
        ("find_package(BISON)\nfind_package(Catch2 3)", ["bison build 1", "libcatch2-dev dev 2"]),
        ('CPMAddPackage("gh:fmtlib/fmt#10.2.1")\nfind_package(fmt)', ["fmt runtime 1", "fmt extra 2"]),
        ("project(spdlog)\nfind_package(spdlog)", []),
    ],
)
def test_claims(claims_of, text, expected):
    assert [claim.replace("CMakeLists.txt:", "") for claim in claims_of({"CMakeLists.txt": text})] == expected


def test_own_find_module_says_what_a_name_stands_for(claims_of):
    module = "find_path(SQUEEZE_INCLUDE zstd.h)\nfind_library(SQUEEZE_LIBRARY zstd)"
    files = {"CMakeLists.txt": "\nfind_package(Squeeze REQUIRED)", "cmake/FindSqueeze.cmake": module}
    assert claims_of(files) == ["libzstd-dev runtime CMakeLists.txt:2"]


def test_tests_are_switched_off_and_an_option_can_be_switched_on(project_of):
    text = 'option(APP_TESTS "" ON)\noption(APP_PNG "" OFF)\nif(APP_PNG)\nfind_package(PNG)\nendif()'
    project = project_of({"CMakeLists.txt": text})
    assert declared(project).build.switches == {"APP_TESTS": False, "BUILD_TESTING": False}
    assert [dependency.from_debian for dependency in declared(project).dependencies] == [False]
    assert [dependency.from_debian for dependency in declared(project, ["app_png"]).dependencies] == [True]
    assert declared(project, ["test"]).build.switches == {"APP_TESTS": True, "BUILD_TESTING": True}


@pytest.mark.parametrize("text", ['\nset(A "open)', "\nif(A)", "\nendif()", "\nstray words", "\nset(A))"])
def test_broken_file_names_its_line(claims_of, text):
    with pytest.raises(InputError, match=r"CMakeLists\.txt:2"):
        claims_of({"CMakeLists.txt": text})


def test_nothing_outside_the_tree_is_read(claims_of, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "more.cmake"
    outside.write_text("find_package(ZLIB)")
    assert claims_of({"CMakeLists.txt": f"include({outside})\ninclude(../{outside.parent.name}/more.cmake)"}) == []


def test_endless_work_is_cut_short_and_said(project_of, monkeypatch):
    monkeypatch.setattr("depgap.static.cpp.cmake.evaluate._MOST_WORK", 10_000)
    text = "foreach(i 1 2 3 4 5 6 7 8 9)\n" * 20 + "endforeach()\n" * 20
    assert not declared(project_of({"CMakeLists.txt": text})).build.complete
