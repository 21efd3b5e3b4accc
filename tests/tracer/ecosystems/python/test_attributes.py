"""The attributes that a file cannot do without."""

import ast

import pytest

from depgap.tracer.ecosystems.python.attributes import attributes_read


@pytest.mark.parametrize(
    ("module", "source", "expected"),
    [
        ("kit", "import kit\ndef f(): return kit.B(kit.a.deeper)", ["B", "a"]),
        ("kit.part", "import kit.part\nkit.part.A, kit.other", ["A"]),
        ("kit.part", "import kit.part as p\np.A", ["A"]),
        ("kit", "import kit\nkit.flag = 1\nprint(kit.flag)", []),
        ("kit", "import kit\ndef f(kit): return kit.size", []),
        ("kit", "import kit\nfrom kit import kit\nkit.size", []),
        ("kit", "import kit\ndef f(x: kit.Stub) -> kit.Stub: ...", []),
        ("kit", "import kit\nkit.New if hasattr(kit, 'New') else kit.Old", []),
        ("kit", "import kit\ntry: kit.New\nexcept AttributeError: kit.Old", []),
        ("kit", "import kit\ntry: kit.call()\nexcept kit.Error: pass", ["Error", "call"]),
    ],
)
def test_only_attributes_that_every_release_must_have_are_listed(module, source, expected):
    assert attributes_read(ast.parse(source), module, 1) == expected
