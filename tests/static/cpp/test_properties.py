"""Whatever a file holds, reading it ends in an answer or a plain refusal, and every line that it names exists."""

import contextlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from depgap.static.cpp.analysis import read_project as read
from depgap.static.model.errors import InputError
from depgap.static.model.project import Project, RuntimeFacts, Settings, Tree

CMAKE_COMMANDS = """set unset list file option string find_package find_library pkg_check_modules include project
    add_subdirectory target_link_libraries FetchContent_Declare CPMAddPackage aux_source_directory configure_file f"""
CMAKE_WORDS = """A ${A} "${A}" ${${A}} CACHE BOOL FORCE PARENT_SCOPE APPEND REMOVE_ITEM FILTER GLOB REPLACE NAMES
    NAME URL COMPONENTS REQUIRED ZLIB z . .. * "" IN LISTS NOT AND DEFINED EXISTS STREQUAL MATCHES ()
    CMakeLists.txt main.c"""
MAKE_PIECES = """A|LDLIBS| = | := | += | != |$(A)|$(|)|${|$$|$|,|:|;|\n|\n\t|\\\n| |-lz|%|#|`|ifeq (|ifdef |else
    |endif|define |endef|include |shell |foreach |call |if |patsubst |wildcard |pkg-config --libs |zlib|cc |run|*"""
SOURCE_PIECES = """#include |<zlib.h>|"a.h"|<|"|\n|\\\n|#if |#ifndef A|#define A|#else|#elif |#endif
    |/*|*/|//|R"(|(|)|!|&&|0|/|."""


def pieces(text):
    return st.lists(st.sampled_from(text.split("|")), max_size=40).map("".join)


arguments = st.lists(st.sampled_from(CMAKE_WORDS.split()), max_size=5).map(" ".join)
command = st.builds("{}({})\n".format, st.sampled_from(CMAKE_COMMANDS.split()), arguments)
commands = st.lists(command, max_size=4).map("".join)
block = st.builds("{0}({1})\n{2}end{0}()\n".format, st.sampled_from(["if", "foreach", "macro"]), arguments, commands)
TEXTS = {
    "CMakeLists.txt": st.lists(command | block, max_size=6).map("".join),
    "Makefile": pieces(MAKE_PIECES),
    "conanfile.txt": pieces("[requires]|[options]|\n|zlib|/|1.0|[|]|@|#| "),
    "vcpkg.json": pieces('{"dependencies":|{"features":|{"name":|[|]|}|,|"zlib"|,"platform":|"!("|1|\n'),
}


@pytest.mark.parametrize("manifest", TEXTS)
@settings(max_examples=80, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_any_text_is_read_or_refused(tmp_path, manifest, data):
    texts = {manifest: data.draw(TEXTS[manifest]), "main.c": data.draw(pieces(SOURCE_PIECES))}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    files = tuple(sorted(texts))
    with contextlib.suppress(InputError):
        analysis = read(Project(Tree(tmp_path, files), ".", "cpp", (manifest,), files, Settings()), RuntimeFacts())
        for place in [record.location for record in (*analysis.claims, *analysis.imports)]:
            assert 1 <= place.line <= texts[place.path].count("\n") + 1
