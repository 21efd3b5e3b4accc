import pytest

from depgap.static.cpp.includes import scan


@pytest.mark.parametrize(
    ("before", "reached"),
    [
        ("", True),
        ("#ifndef A_H\n#define A_H", True),
        ("#if !defined(ONCE)\n#define ONCE", True),
        ("#ifndef SIZE\n#define SIZE 10", None),
        ("#if 0", False),
        ("#if 0\n#else", True),
        ("#if defined(_WIN32) || defined(__APPLE__) /* others */", False),
        ("#ifdef _WIN32\n#elif defined __linux__ && \\\n !defined(__ANDROID__)", True),
        ("#ifdef HAVE_A", None),
        ("#ifdef HAVE_A\n#endif", True),
        ("#ifdef FROM_THE_BUILD", True),
        ("#define OWN\n#ifdef OWN", True),
        ("#if __has_include(<a.h>)", None),
        ('char quote = \'"\'; char *glob = "/*";', True),
    ],
)
def test_conditions(before, reached):
    (include,) = scan(f"{before}\n  #  include <a.h> // why\n", {"FROM_THE_BUILD"})
    assert (include.header, include.line, include.reached) == ("a.h", before.count("\n") + 2, reached)


def test_comments_and_raw_strings_hold_no_includes():
    text = '/*\n#include <a.h>\n*/\nauto s = R"x(\n#include <b.h>\n)x";\n// #include <c.h>\n#include "d/e.h"\n'
    assert [(include.header, include.line, include.quoted) for include in scan(text, ())] == [("d/e.h", 8, True)]
