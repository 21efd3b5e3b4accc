import pytest

from depgap.static.debian import contents, development
from depgap.static.debian.cmake_names import FINDABLE, declaration_of


@pytest.mark.parametrize(
    ("header", "package"),
    [
        ("zlib.h", "zlib1g-dev"),
        ("curl/curl.h", "libcurl4-openssl-dev"),
        ("boost/asio/ip/tcp.hpp", "libboost-dev"),
        ("jpeglib.h", "libjpeg-dev"),
        *((name, development.TOOLCHAIN) for name in ("stdio.h", "expected", "sys/epoll.h", "immintrin.h")),
    ],
)
def test_header(header, package):
    assert development.with_header(header)[0] == package


def test_names():
    assert development.with_header("config.h") == ()
    assert development.with_pkg_config("glib-2.0") == ("libglib2.0-dev",)
    assert development.with_cmake_config("nlohmann_json") == ("nlohmann-json3-dev",)
    assert development.with_library("ncursesw") == ("libncurses-dev",)
    assert development.usual_name("libncurses5-dev") == "libncurses-dev"
    assert "zlib1g-dev" in development.lookup("libpng-dev").needs
    assert contents.package_of_library("libexpat.so.1") == "libexpat1"
    assert contents.package_of_program("ffmpeg") == "ffmpeg"
    assert not contents.is_package("libno-such-thing-dev")


def test_every_findable_package_is_in_the_release_under_its_usual_name():
    packages = {package for findable in FINDABLE.values() for package in findable.packages}
    assert [name for name in packages if not contents.is_package(name) or development.usual_name(name) != name] == []


@pytest.mark.parametrize(
    ("package", "command", "link"),
    [
        ("zlib1g-dev", "find_package(ZLIB REQUIRED)", "ZLIB::ZLIB"),
        ("libboost-regex-dev", "find_package(Boost REQUIRED COMPONENTS regex)", "Boost::regex"),
        ("libyaml-dev", "pkg_check_modules(YAML_0_1 REQUIRED IMPORTED_TARGET yaml-0.1)", "PkgConfig::YAML_0_1"),
    ],
)
def test_declaration(package, command, link):
    declaration = declaration_of(package)
    assert (declaration.commands[-1], declaration.link) == (command, link)
