import pytest
from cases import write_project

from depgap.static.cpp.descriptor import find_manifests
from depgap.static.walk import walk

MAIN = "int main(void) {}"
MAKE = "app: main.c\n\t$(CC) -o app main.c\n"
CMAKE = "project(app)\n"
PYTHON = {"requirements.txt": "", "app.py": ""}


@pytest.mark.parametrize(
    ("files", "folders"),
    [
        ({"Makefile": "html:\n\tsphinx-build . out\n", "a.c": MAIN}, []),
        ({"Makefile": MAKE}, []),
        ({"Makefile": "all: hello\n", "hello.c": MAIN}, ["."]),
        ({"Makefile": "obj-m += a.o\n", "a.c": ""}, []),
        ({"CMakeLists.txt": CMAKE, "include/a.hpp": ""}, ["."]),
        ({"a/Makefile": MAKE, "a/main.c": MAIN, "b/CMakeLists.txt": CMAKE, "b/b.c": MAIN}, ["a", "b"]),
        ({"CMakeLists.txt": "add_subdirectory(lib)", "lib/CMakeLists.txt": CMAKE, "lib/a.c": ""}, ["."]),
        ({"CMakeLists.txt": CMAKE, "other/CMakeLists.txt": CMAKE, "other/a.c": ""}, [".", "other"]),
        ({"vendor/z/Makefile": MAKE, "vendor/z/main.c": MAIN}, []),
        ({"PKG-INFO": "", "Makefile": MAKE, "main.c": MAIN}, []),
        ({"setup.py": "setup(ext_modules=[])", "c/Makefile": MAKE, "c/main.c": MAIN}, []),
        ({"package.json": '{"gypfile": true}', "deps/z/CMakeLists.txt": CMAKE, "deps/z/a.c": MAIN}, []),
        ({**PYTHON, "Makefile": MAKE, "speedups.c": "int add(void);"}, []),
        ({**PYTHON, "engine/Makefile": MAKE, "engine/main.c": MAIN}, ["engine"]),
        ({"package.json": '{"install": "cmake ."}', "CMakeLists.txt": CMAKE, "a.c": ""}, ["."]),
    ],
)
def test_projects(tmp_path, files, folders):
    assert list(find_manifests(walk(write_project(tmp_path, files)))) == folders
