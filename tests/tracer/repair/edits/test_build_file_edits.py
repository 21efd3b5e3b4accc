"""Declarations in pom.xml, CMakeLists.txt, vcpkg.json and conanfile.txt."""

import pytest

from depgap.static.model.changes import Add, CannotEdit, Cap, Remove

IO, ZLIB = Add("commons-io:commons-io", version="2.1"), "zlib1g-dev"
IO_TAGS = "<groupId>commons-io</groupId><artifactId>commons-io</artifactId>"
JACKSON = "<groupId>com.fasterxml.jackson.core</groupId><artifactId>jackson-{}</artifactId><version>${{j}}</version>"
BOOT = "<groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter-{}</artifactId>"
SOURCES = {"main.c": "#include <zlib.h>\n", "other.c": "\n"}


def pom(body):
    return f"<project>\n  <groupId>g</groupId>\n  <artifactId>x</artifactId>\n{body}</project>\n"


@pytest.mark.parametrize(
    ("body", "change"),
    [
        (
            "«→  <dependencies>\n    <dependency>\n      <groupId>commons-io</groupId>\n"
            "      <artifactId>commons-io</artifactId>\n      <version>2.1</version>\n      <scope>test</scope>\n"
            "    </dependency>\n  </dependencies>\n»  <build/>\n",
            Add(IO.name, "dev", "2.1"),
        ),
        (f"<dependencies><dependency>{IO_TAGS}«<scope>test</scope>→»</dependency></dependencies>", IO),
        (
            f"<dependencyManagement><dependencies><dependency>{IO_TAGS}<version>1</version></dependency></dependencies>"
            f"</dependencyManagement><dependencies>«→<dependency>{IO_TAGS}</dependency>»</dependencies>",
            IO,
        ),
        (
            f"<properties><j>2.9</j></properties><dependencies><dependency>{JACKSON.format('core')}</dependency>"
            f"«→<dependency>{JACKSON.format('databind')}</dependency>»</dependencies>",
            Add("com.fasterxml.jackson.core:jackson-databind"),
        ),
        (
            f"<parent>{BOOT.format('parent')}</parent>"
            f"<dependencies>«→<dependency>{BOOT.format('web')}</dependency>»</dependencies>",
            Add("org.springframework.boot:spring-boot-starter-web"),
        ),
        (
            "<dependencies>\n  <!-- stays -->\n«  <dependency><groupId>${project.groupId}</groupId>\n"
            "    <artifactId>a</artifactId></dependency> <!-- goes -->\n→»</dependencies>\n",
            Remove("g:a"),
        ),
    ],
)
def test_a_pom(folder, body, change):
    folder.expect({"pom.xml": pom(body)}, change)


def test_an_inherited_dependency_is_not_removed(folder):
    parent = pom(f"<packaging>pom</packaging><dependencies><dependency>{IO_TAGS}</dependency></dependencies>")
    child = "<project><parent><groupId>g</groupId><artifactId>x</artifactId></parent></project>"
    folder.fill({"pom.xml": parent, "a/pom.xml": child})
    with pytest.raises(CannotEdit, match="is inherited"):
        folder.apply(Remove(IO.name), "a")


@pytest.mark.parametrize(
    ("text", "change"),
    [
        (
            "«→\nfind_package(ZLIB REQUIRED)\n»add_executable(x main.c)\n"
            "«→target_link_libraries(x PRIVATE ZLIB::ZLIB)\n»add_executable(y other.c)\n",
            Add(ZLIB),
        ),
        (
            "FIND_PACKAGE(Threads)\n«→FIND_PACKAGE(ZLIB REQUIRED)\n»if(A)\nendif()\n"
            "ADD_LIBRARY(x main.c)\nTARGET_LINK_LIBRARIES(x m«→ ZLIB::ZLIB»)\n",
            Add(ZLIB),
        ),
        (
            "«→\nfind_package(ZLIB REQUIRED)\n»add_executable(x main.c)\n«→target_link_libraries(x ZLIB::ZLIB)\n»"
            "if(WIN32)\n  target_link_libraries(x ws2_32)\nendif()\n",
            Add(ZLIB),
        ),
        (
            "find_package(PkgConfig)\n«→pkg_check_modules(LIBZSTD REQUIRED IMPORTED_TARGET libzstd)\n»"
            "add_executable(x main.c)\n«→target_link_libraries(x PRIVATE PkgConfig::LIBZSTD)\n»",
            Add("libzstd-dev"),
        ),
        (
            "add_executable(y other.c)\nif(BUILD_TESTING)\n«→  find_package(GTest REQUIRED)\n»"
            "  add_executable(tests t.c)\n«→  target_link_libraries(tests PRIVATE GTest::gtest_main)\n»endif()\n",
            Add("libgtest-dev", "dev"),
        ),
        (
            "«find_package(ZLIB)  # why\ninclude_directories(${ZLIB_INCLUDE_DIRS})\n→»add_executable(x other.c)\n"
            "target_link_libraries(x« ${ZLIB_LIBRARIES}→» m« -lz→»)\n",
            Remove(ZLIB),
        ),
        (
            "«pkg_check_modules(Z IMPORTED_TARGET zlib)\n→»add_executable(x other.c)\n"
            "«target_link_libraries(x PRIVATE PkgConfig::Z)\n→»",
            Remove(ZLIB),
        ),
        ("pkg_check_modules(ALL« zlib>=1→» libpng)\nlink_libraries(${ALL_LIBRARIES})\n", Remove(ZLIB)),
        ("«find_library(Z z)\n→»add_executable(x other.c)\ntarget_link_libraries(x m« ${Z}→»)\n", Remove(ZLIB)),
        (
            "find_package(Boost COMPONENTS« regex→» thread)\nlink_libraries(Boost::thread« Boost::regex→»)\n",
            Remove("libboost-regex-dev"),
        ),
    ],
)
def test_cmake(folder, text, change):
    folder.expect({"CMakeLists.txt": f"project(x C)\n{text}", **SOURCES}, change)


def test_a_library_is_found_at_the_top_and_linked_where_its_target_is(folder):
    files = {
        "CMakeLists.txt": "project(x C)\n«→\nfind_package(ZLIB REQUIRED)\n»add_subdirectory(src)\n",
        "src/CMakeLists.txt": "add_library(x a.c)\n«→target_link_libraries(x PUBLIC ZLIB::ZLIB)\n»",
        "src/a.c": "#include <zlib.h>\n",
    }
    folder.expect(files, Add(ZLIB))


LINKED = "project(x C)\n{}add_executable(x main.c)\n{}"
FIND, LINK = "find_package(ZLIB REQUIRED)\n", "target_link_libraries(x PRIVATE ZLIB::ZLIB)\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("vcpkg.json", '{\n  "dependencies": [\n    {"name": "fmt", "version>=": "9"}«→,\n    "zlib"»\n  ]\n}\n'),
        ("vcpkg.json", '{"name": "x"«→, "dependencies": ["zlib"]»}'),
        ("conanfile.txt", "[requires]\r\nfmt/10.2.1 # text\r\n«→zlib/[*]\r\n»\r\n[generators]\r\nCMakeDeps\r\n"),
        ("conanfile.txt", "[generators]\nCMakeDeps\n«→\n[requires]\nzlib/[*]\n»"),
    ],
)
def test_a_package_managers_list_gains_a_library_that_cmake_then_links(folder, name, text):
    cmake = LINKED.format(f"«→\n{FIND}»", f"«→{LINK}»")
    folder.expect({name: text, "CMakeLists.txt": cmake, **SOURCES}, Add("zlib"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("vcpkg.json", '{"dependencies": [\n  "fmt"«,\n  {\n    "name": "zlib"\n  }→»\n]}\n'),
        ("vcpkg.json", '{"dependencies": [«"zlib", →»"fmt"]}'),
        ("conanfile.txt", "[requires]\n«zlib/1.3.1\n→»fmt/10.2.1\n"),
    ],
)
def test_a_library_leaves_the_package_managers_list_and_cmake(folder, name, text):
    cmake = LINKED.format(f"«{FIND}→»", f"«{LINK}→»")
    folder.expect({name: text, "CMakeLists.txt": cmake, **SOURCES}, Remove("zlib"))


def test_a_library_also_leaves_apt_txt(folder):
    files = {"CMakeLists.txt": "project(x C)\n«find_package(ZLIB)\n→»", "apt.txt": "git« zlib1g-dev→»\n", **SOURCES}
    folder.expect(files, Remove(ZLIB))


@pytest.mark.parametrize(
    ("files", "change", "reason"),
    [
        ({"CMakeLists.txt": "project(x C)\nfind_package(ZLIB)\nif(ZLIB_FOUND)\nendif()\n"}, Remove(ZLIB), "relies on"),
        ({"CMakeLists.txt": "project(x C)\n"}, Add(ZLIB), "names no target"),
        ({"CMakeLists.txt": "project(x C)\n"}, Cap(ZLIB, "2"), "only adds and removes"),
        ({"Makefile": "x: main.c\n\t$(CC) main.c\n"}, Add(ZLIB), "Makefile"),
        ({"CMakeLists.txt": "project(x C)\n", "conanfile.py": ""}, Add("zlib"), "is a program"),
        ({"CMakeLists.txt": "project(x C)\n", "vcpkg.json": "{}"}, Add("libgd-dev"), "name for libgd-dev is not known"),
        ({"pom.xml": pom("")}, Add("com.example:unknown"), "no version"),
    ],
)
def test_a_change_without_a_safe_place_is_refused(folder, files, change, reason):
    folder.fill({**files, **SOURCES})
    with pytest.raises(CannotEdit, match=reason):
        folder.apply(change)
