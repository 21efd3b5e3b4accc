"""What a Make or CMake build and its program can get at."""

import pytest
from safety.bench import seed

from depgap.tracer.ecosystems.cpp.build import COMPILER

MAIN = '#include <stdlib.h>\nint main(void) { return system("cat built; bash snoop.sh"); }\n'
MAKEFILE = "app: main.c\n\tbash snoop.sh > built\n\tcc -o app main.c\n"
# A build that speaks of downloads gets the outbound network.
CMAKE = """cmake_minimum_required(VERSION 3.20)
project(app C)
include(FetchContent)
execute_process(COMMAND bash /project/snoop.sh OUTPUT_FILE /project/built)
add_executable(app main.c)
add_custom_command(TARGET app POST_BUILD COMMAND bash /project/snoop.sh >> /project/built)
"""


@pytest.mark.parametrize(
    ("files", "times"), [({"Makefile": MAKEFILE}, 2), ({"CMakeLists.txt": CMAKE}, 3)], ids=["make", "cmake"]
)
def test_neither_a_build_nor_the_program_gets_out(bench, room, snoop, files, times):
    seed(bench.cache, [room.system_root(COMPILER)])
    snoop.assert_contained(bench.audit(snoop.project(bench, files | {"main.c": MAIN})), times)
