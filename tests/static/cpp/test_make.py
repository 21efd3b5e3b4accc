import pytest

RULE = "\napp: main.c\n\t$(CC) -o $@ $< $(LIBS)\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("LIBS = -lm \\\n  -lz # -lpng", ["zlib1g-dev runtime 2"]),
        ("NAMES = z\nLIBS := $(addprefix -l,$(NAMES))", ["zlib1g-dev runtime 1"]),
        ("LIBS != pkg-config --libs 'zlib >= 1.2' 2>/dev/null", ["zlib1g-dev runtime 1"]),
        ("P = zlib\nLIBS = $(foreach p,$(P),$(shell $(PKG_CONFIG) --libs $(p)))", ["zlib1g-dev runtime 1"]),
        ("LIBS = `sdl2-config --libs`", ["libsdl2-dev runtime 1"]),
        ("LIBS = -l:libz.a", ["zlib1g-dev runtime 1"]),
        (
            "ifeq ($(shell uname -s),Darwin)\nLIBS = -lpng\nelse\nLIBS = -lz\nendif",
            ["libpng-dev extra 2", "zlib1g-dev runtime 4"],
        ),
        ("ifeq ($(OS),Windows_NT)\nLIBS = -lws2_32\nendif", []),
        ("ON = 1\nlib_0 = -lpng\nlib_1 = -lz\nLIBS = $(lib_$(ON))", ["libpng-dev extra 2", "zlib1g-dev runtime 3"]),
        ("all: app\ntest: t.c\n\tcc t.c -lcmocka", ["libcmocka-dev dev 3"]),
        ("all: app\n\tls -lz\n\twc -l z", []),
        ("LIBS = -L. -lpng\nall: app libpng.a", []),
        ("LIBS = -lhouse", ["libhouse runtime 1"]),
        ("LIBS = $(LIBS) -lz", ["zlib1g-dev runtime 1"]),
    ],
)
def test_claims(claims_of, text, expected):
    assert [claim.replace("Makefile:", "") for claim in claims_of({"Makefile": text + RULE})] == expected


def test_included_and_called_makefiles_are_read(claims_of):
    files = {
        "Makefile": "all:\n\t$(MAKE) -C src\n",
        "src/Makefile": "include ../config.mk" + RULE,
        "src/main.c": "",
        "config.mk": "\nLIBS = -lz\n",
    }
    assert claims_of(files) == ["zlib1g-dev runtime config.mk:2"]


def test_a_variable_that_doubles_for_ever_ends(claims_of):
    doubling = "".join(f"V{n + 1} = $(V{n}) $(V{n})\n" for n in range(25))
    assert claims_of({"Makefile": f"LIBS = -lz\nV0 = x\n{doubling}{RULE}"}) == ["zlib1g-dev runtime Makefile:1"]
