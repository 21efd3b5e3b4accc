import pytest

from depgap.static.model.errors import InputError


def test_conanfile_py(claims_of):
    text = """class App(ConanFile):
    requires = ("zlib/1.3",
                "fmt/[>=10]")
    def requirements(self):
        if self.options.tls:
            self.requires("openssl/3.2.0")
        self.test_requires("gtest/1.14.0")
        self.tool_requires("cmake/3.28.1")
"""
    assert sorted(claims_of({"conanfile.py": text})) == [
        "cmake build conanfile.py:8",
        "fmt runtime conanfile.py:3",
        "gtest dev conanfile.py:7",
        "openssl extra conanfile.py:6",
        "zlib runtime conanfile.py:2",
    ]


def test_vcpkg_lines_platforms_and_default_features(claims_of):
    text = """{"name": "zlib", "default-features": ["png"],
"features": {"png": {"dependencies": ["libpng"]},
  "more": {"dependencies": ["zlib"]}},
"dependencies": [
  "zlib",
  {"name": "fmt", "platform": "!windows & (x64 | arm64)"},
  {"name": "wil", "platform": "windows | osx"},
  {"name": "vcpkg-cmake", "host": true}]}"""
    assert [claim.replace("vcpkg.json:", "") for claim in claims_of({"vcpkg.json": text})] == [
        *("zlib runtime 5", "fmt runtime 6", "wil extra 7", "vcpkg-cmake build 8", "libpng runtime 2", "zlib extra 3")
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("vcpkg.json", "[]"),
        ("vcpkg.json", '{"dependencies": [1]}'),
        ("vcpkg.json", '{"dependencies": [" zlib "]}'),
        ("vcpkg.json", "{"),
        ("conanfile.txt", "[requires]\nzlib"),
        ("conanfile.py", "class"),
    ],
)
def test_broken_manifest_is_named(claims_of, name, text):
    with pytest.raises(InputError, match=name):
        claims_of({name: text})
