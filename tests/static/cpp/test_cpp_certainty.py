"""A header or a library is an error only where the build was read well enough to be sure."""

import pytest
from cases import write_project
from in_process import checked

PROGRAM = "project(shop)\nadd_executable(shop main.c)\n"
RULE = "shop: main.o\n\t$(CC) -o $@ $^ $(LIBS)\n"
UNKNOWN = "FetchContent_Declare(ledger GIT_REPOSITORY https://example.com/ledger.git)\n"
CONFIGURED = "configure_file(made.cmake.in ${OUT}/made.cmake)\ninclude(${OUT}/made.cmake)"
SUBMODULE = {".gitmodules": "[submodule]\npath = external/ledger\n"}


def cmake(more=""):
    return {"CMakeLists.txt": PROGRAM + more}


def code(*headers):
    return "".join(f"#include <{header}>\n" for header in headers) + "int main(void) {}\n"


def found(tmp_path, files, *codes):
    return [one for one in checked(write_project(tmp_path, files))["findings"] if one["code"] in codes]


def globbed(pattern):
    return f'file(GLOB ALL *.c)\nlist(FILTER ALL EXCLUDE REGEX "{pattern}")\nadd_executable(shop ${{ALL}})'


@pytest.mark.parametrize(
    ("files", "headers", "expected"),
    [
        (cmake(), "zlib.h", "error"),
        (cmake("target_link_libraries(shop ZLIB::ZLIB ${ZLIB_LIBRARIES}) # zlib"), "zlib.h", "error"),
        ({"CMakeLists.txt": "add_executable(shop ${COMPUTED})"}, "zlib.h", "warning"),
        ({"CMakeLists.txt": globbed(r".*_old\\.c$")}, "zlib.h", "error"),
        ({"CMakeLists.txt": globbed("(a+)+old")}, "zlib.h", "warning"),
        (cmake("include(GNUInstallDirs)"), "zlib.h", "error"),
        (cmake("include($ENV{SDK}/sdk.cmake)"), "zlib.h", "warning"),
        (cmake("add_subdirectory(gone)"), "zlib.h", "warning"),
        (cmake("find_package(${WANTED})"), "zlib.h", "warning"),
        (cmake(UNKNOWN), "zlib.h", "warning"),
        (cmake(UNKNOWN.replace("ledger", "tabulate")), "zlib.h", "error"),
        (cmake(UNKNOWN.replace("ledger", "cpr")), "zlib.h", "warning"),
        (cmake(UNKNOWN.replace("ledger", "cpr")), "nlohmann/json.hpp", "error"),
        (cmake(UNKNOWN.replace("ledger", "cpr")), "ledger/entry.h", "warning"),
        (cmake("include_directories(${OTHER_DIRS} /opt/sdk)"), "cpr/cpr.h", "error"),
        (cmake("include_directories(/opt/cpr/include)"), "cpr/cpr.h", "warning"),
        (cmake("include_directories(/opt/sdk)"), "pipewire/pipewire.h", "error"),
        (cmake("set(ZLIB_STATIC ON)\nif(ZLIB_FOUND)\nadd_definitions(-DHAVE_ZLIB)\nendif()"), "zlib.h", "error"),
        (cmake("set(ZLIB_DIR /opt/sdk)"), "zlib.h", "warning"),
        (cmake("target_link_libraries(shop yaml-cpp::yaml-cpp)"), "yaml-cpp/yaml.h", "error"),
        (cmake(CONFIGURED) | {"made.cmake.in": "set(REVISION @HEAD@)"}, "zlib.h", "error"),
        (cmake(CONFIGURED) | {"made.cmake.in": "find_package(ZLIB)"}, "zlib.h", "warning"),
        (cmake() | {"package.xml": "<package/>"}, "zlib.h", "warning"),
        (cmake() | {"main.c": '#include "raylib.h"\nint main(void) {}'}, "", "error"),
        (cmake() | {"main.c": '#include "raylib.h"\nint main(void) {}', "lib/raylib.h": ""}, "", ""),
        (cmake('message(STATUS "Building the zlib demo")'), "zlib.h", "error"),
        (cmake("add_executable(zlib_demo main.c)\ninstall(TARGETS zlib_demo)"), "zlib.h", "error"),
        (cmake("find_package(ZLIB REQUIRED)"), "zlib.h ledger/entry.h", "error"),
        (cmake(UNKNOWN + "add_subdirectory(${ledger_SOURCE_DIR})"), "sndfile.h", "error"),
        (cmake("add_subdirectory(external/ledger)") | SUBMODULE, "sndfile.h", "error"),
        (cmake() | {".gitmodules": "[submodule]\npath = third_party\n"}, "sndfile.h", "warning"),
        (cmake(), "windows.h zlib.h", "warning"),
        (cmake(), "gtest/gtest.h", "warning"),
        (cmake(), "ledger/entry.h", "error"),
        (cmake(), "cstdledger", "warning"),
        ({"Makefile": RULE + "LIBS = ../libz.a\n"}, "zlib.h", "warning"),
        (cmake("include_directories(/opt/sdk)"), "ledger/entry.h", "warning"),
        (cmake("configure_file(made.h.cmake event2/made.h)") | {"include/event2/own.h": ""}, "event2/made.h", ""),
        ({"Makefile": RULE + "-include main.d\n"}, "zlib.h", "error"),
        ({"Makefile": RULE + "all:\n\t$(MAKE) -f app.mk\n", "app.mk": "LIBS = -lpcap"}, "pcap.h", "warning"),
        ({"Makefile": RULE + "-include config.mk\n"}, "zlib.h", "warning"),
        ({"Makefile": RULE + "CFLAGS = -I/usr/include/eigen3\n"}, "Eigen/Dense", "warning"),
        ({"Makefile": RULE + "CFLAGS = -I/opt/sdk\n"}, "ledger/entry.h", "warning"),
        ({"Makefile": RULE + "LIBS = `pkg-config --libs pangocairo`\n"}, "pango/pango.h cairo.h", "warning"),
        ({"Makefile": RULE, "port/main.c": code("zlib.h")}, "", ""),
        (
            cmake("add_library(z vendor/z.c)")
            | {"vendor/z.c": '#include "z.h"', "main.c": '#include "vendor/z.h"', "vendor/z.h": code("zlib.h")},
            "",
            "warning",
        ),
        ({"vcpkg.json": "{}"}, "zlib.h", "error"),
        ({"vcpkg.json": '{"dependencies": ["libzip"]}'}, "zip.h bzlib.h", "warning"),
        ({"vcpkg.json": "{}", "meson.build": ""}, "zlib.h", "warning"),
        (cmake("find_package(ZLIB REQUIRED)") | {"vcpkg.json": "{}"}, "zlib.h", "error"),
        (cmake("if(ODD)\nfind_package(ZLIB REQUIRED)\nendif()") | {"vcpkg.json": "{}"}, "zlib.h", "warning"),
    ],
)
def test_a_header_that_nothing_declares(tmp_path, files, headers, expected):
    findings = found(tmp_path, {"main.c": code(*headers.split())} | files, "DG101", "DG102", "DG103")
    assert [one["severity"] for one in findings] == expected.split()


SSL = "find_package(OpenSSL REQUIRED)\n"
IMAGE = "FROM debian\nRUN apt-get install -y libssl-dev\n"


@pytest.mark.parametrize(
    ("files", "headers", "is_phantom"),
    [
        (cmake(SSL), "", True),
        (cmake(f"if(SOLARIS)\n{SSL}endif()"), "", False),
        (cmake(SSL + UNKNOWN), "", False),
        (cmake(SSL + UNKNOWN.replace("ledger", "tabulate")), "", True),
        (cmake(SSL), "ledger/entry.h", False),
        (cmake(SSL) | {"main.c": '#include "order_generated.h"'}, "", False),
        (cmake(SSL) | {"main.c": '#include "config.h"'}, "", True),
        (cmake(SSL + "add_subdirectory(gone)"), "", False),
        (cmake(SSL + "find_package(httplib REQUIRED)"), "httplib.h", False),
        (cmake("find_package(Qt6 REQUIRED COMPONENTS Core Svg)"), "QtCore/QString", False),
        (cmake() | {"vcpkg.json": '{"dependencies": ["openssl", "ledger"]}'}, "", True),
        (cmake() | {"vcpkg.json": '{"dependencies": ["openssl", "ledger"]}'}, "ledger/entry.h", False),
        ({"Makefile": RULE + "LIBS = -lssl\n"}, "", True),
        ({"Makefile": RULE + "LIBS = -lz\n", "main.c": '#include "zlib/zlib.h"', "zlib/zlib.h": ""}, "", False),
        (cmake("find_package(fmt REQUIRED)") | {"main.c": "int main() { fmt::print(1); }"}, "", False),
        (cmake("find_package(fmt REQUIRED)") | {"main.c": "// fmt::print(1);"}, "", True),
        (cmake("find_package(Qt5LinguistTools REQUIRED)\nqt5_add_translation(QM de.ts)"), "", False),
        ({"Makefile": RULE + "LIBS = /opt/libledger.a -lssl\n"}, "", False),
        (cmake() | {"Dockerfile": IMAGE}, "", True),
        (cmake() | {"Dockerfile": IMAGE + "RUN git clone https://example.com/ledger.git\n"}, "", False),
    ],
)
def test_a_library_that_nothing_includes(tmp_path, files, headers, is_phantom):
    findings = found(tmp_path, {"main.c": code(*headers.split())} | files, "DG201", "DG202")
    assert findings
    assert any(one["code"] == "DG201" for one in findings) == is_phantom


def test_the_advice_names_each_file_that_declares_it(tmp_path):
    files = cmake(SSL) | {"vcpkg.json": '{"dependencies": ["openssl"]}', "main.c": code()}
    (finding,) = found(tmp_path, files, "DG201")
    assert finding["hint"] == "remove openssl from vcpkg.json and CMakeLists.txt"


@pytest.mark.parametrize(("file", "unused"), [("light.frag", []), ("light.txt", ["glslang-dev"])])
def test_a_shader_uses_its_compiler(tmp_path, file, unused):
    files = cmake() | {"apt.txt": "glslang-dev", "main.c": code(), file: ""}
    assert [one["package"] for one in found(tmp_path, files, "DG201", "DG202")] == unused
