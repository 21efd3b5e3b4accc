import ast
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from depgap.static.python.scanner.skim import RawImport, skim


def imports_by_ast(text):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse(text)
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found += [RawImport(alias.name, (), node.lineno) for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and not node.level:
            found.append(RawImport(node.module, tuple(alias.name for alias in node.names), node.lineno))
    return sorted(found)


def joined(*parts):
    return st.tuples(*(st.just(part) if isinstance(part, str) else part for part in parts)).map("".join)


def separated(item, separator):
    return joined(item, st.lists(joined(separator, item), max_size=2).map("".join))


NAME = st.sampled_from(["a", "os", "importlib", "reimport", "fromage", "from_", "ask", "as_", "lazy", "café", "ﬁle"])
GAP = st.sampled_from([" ", " ", " ", "  ", "\t", " \\\n", " \\\n  "])
MAYBE_GAP = st.one_of(st.just(""), st.just(""), GAP)
DOTTED = separated(NAME, joined(MAYBE_GAP, ".", MAYBE_GAP))
ALIAS = st.one_of(st.just(""), joined(GAP, "as", GAP, NAME))
COMMA = joined(MAYBE_GAP, ",", MAYBE_GAP)
DECOY = st.sampled_from(["import x", "from y import z", "; import x", "from y \\", "'", '"', '"""', "(", ")", "{", "#"])
COMMENT = joined("#", st.lists(DECOY, max_size=3).map(" ".join))
BREAK = st.one_of(st.sampled_from(["", " ", "\n", "\n    "]), joined("  ", COMMENT, "\n"))
MEMBER = joined(NAME, ALIAS)
TARGETS = st.one_of(
    joined(MAYBE_GAP, "*"),
    joined(GAP, separated(MEMBER, COMMA)),
    joined(MAYBE_GAP, "(", BREAK, separated(MEMBER, joined(",", BREAK)), st.sampled_from(["", ","]), BREAK, ")"),
)
SOURCE = st.one_of(joined(GAP, DOTTED, GAP), joined(MAYBE_GAP, ".", DOTTED, GAP), joined(MAYBE_GAP, "..", MAYBE_GAP))
IMPORT = st.one_of(
    joined("import", GAP, separated(joined(DOTTED, ALIAS), COMMA)), joined("from", SOURCE, "import", TARGETS)
)


@st.composite
def strings(draw):
    prefix = draw(st.sampled_from(["", "", "r", "b", "f", "F", "rf", "fR", "u"]))
    quote = draw(st.sampled_from(["'", '"', "'''", '"""']))
    other = "'" if '"' in quote else '"'
    pieces = [
        "import x",
        "; from y import z",
        "#",
        other,
        other * 3,
        "\\\\",
        "\\" + quote[0],
        "\\\nimport x",
        "{{",
        "}}",
    ]
    pieces += ["{a}", "{a!r:>{b}}", f"{{a[{other}k{other}]}}", "{a:#x}"] if "f" in prefix.lower() else ["{"]
    pieces += ["\nimport x\n", "\n", quote[0] + " "] if len(quote) == 3 else []
    return prefix + quote + "".join(draw(st.lists(st.sampled_from(pieces), max_size=4))) + quote


EXPRESSION = st.one_of(
    strings(),
    joined("(", strings(), BREAK, ",", BREAK, strings(), ")"),
    joined("a if", strings().filter(lambda string: string[0] in "'\""), "else b"),
    st.sampled_from(["raise a from b", "(yield from important)", "import_ = 1", "a.imported"]),
)
HEADER = st.sampled_from(["", "", "if a: ", "class A:", "def f():\n    ", "while 'a:':\n\t"])
LINE = st.one_of(
    COMMENT,
    st.just(""),
    joined(
        HEADER,
        separated(st.one_of(IMPORT, EXPRESSION), joined(";", MAYBE_GAP)),
        st.one_of(st.just(""), joined("  ", COMMENT)),
    ),
)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(joined(st.lists(LINE, max_size=6).map("\n".join), st.sampled_from(["", "\n"])))
def test_finds_exactly_what_ast_finds(text):
    assert sorted(skim(text)) == imports_by_ast(text)


@pytest.mark.parametrize(
    "line",
    [
        """f"{row["#"]}" """,
        """f"{"'''"}" """,
        """f'{a:{"'"}>{width}}' """,
        'f"{a  # a comment with " in it\n}"',
        'f"""{"""\nimport decoy\n"""}"""',
        '''f"{f"{f"{'"'}"}"}"''',
        """t"{row["; import decoy; "]}" """,
        """rt'\\{row["'"]}' """,
        """f"{ {"a": "'''"}["a"] }" """,
        """f"{(lambda x: "'''")(1)}" """,
        """f"\\N{EM DASH} {"'''"}" """,
        """x if"{"else y""",
    ],
)
def test_reads_the_formatted_strings_of_any_version(line):
    found = skim(f"{line}; import first\nimport second\n'''\nimport decoy\n'''\n")
    assert [raw.module for raw in found] == ["first", "second"]


@pytest.mark.parametrize(
    "text",
    [
        'print "it\'s"\nimport a\nexec `x`\nprint >>out, ur"\\""\nfrom b import c\n',
        "lazy import a\nlazy from b import c\n",
        "x = 'never closed\nimport a\ny = (1,\nfrom b import c\n",
        'x = f"{never closed"\nimport a\ndef (:\nfrom b import c',
        'import a\n"""never closed\nfrom b import c\n',
        "import a\n\0\nfrom b import (c,\n",
        "import {{ cookiecutter.name }}\nimport a\nfrom {{ x }} import y\nfrom b import c\n",
    ],
)
def test_needs_no_valid_syntax(text):
    assert [(raw.module, raw.names) for raw in skim(text)] == [("a", ()), ("b", ("c",))]


def test_keeps_its_place_through_a_long_run_of_strings():
    assert skim("x = ['a', \"b\"]  # c\n" * 5000 + "import a\n") == [RawImport("a", (), 5001)]


@pytest.mark.parametrize(
    "text",
    [
        "import importlib\nimportlib.import_module('a.b')",
        "import importlib\nimportlib.import_module('.b', package='a')",
        "import importlib as il\nil.import_module('a.b')",
        "import importlib.util\nx = importlib.import_module(name='a.b').c",
        "from importlib import import_module\nimport_module(\n    'a.b',  # why\n)",
        "from importlib import metadata, import_module as load\nload('a.b')",
        "import importlib; load = importlib.import_module\nload('a.b')",
        "\n__import__('a.b', fromlist=['c'])",
        "\n__import__('a.b', globals(), locals(), [], 0)",
        "import pytest\npytest.importorskip('a.b', minversion='1')",
        "from pytest import importorskip\nimportorskip('a.b')",
    ],
)
def test_counts_a_literal_call(text):
    assert [raw for raw in skim(text) if raw.dynamic] == [RawImport("a.b", (), 2, True, "importorskip" in text)]


@pytest.mark.parametrize(
    "call",
    [
        "import_module('.tasks', __package__)",
        "import_module(name)",
        "import_module('plugins.' + name)",
        "import_module('plugin_%s' % name)",
        "import_module(f'plugins.{name}')",
        "loader.import_module('a')",
        "__import__('a', globals(), locals(), ['b'], 1)",
        "__import__('a', level=2)",
        "# import_module('a')",
        "\"import_module('a')\"",
    ],
)
def test_ignores_other_calls(call):
    assert not [raw for raw in skim(f"from importlib import import_module\n{call}\n") if raw.dynamic]


def test_ignores_a_projects_own_import_module():
    assert [raw.module for raw in skim("from shop import import_module\nimport_module('a')")] == ["shop"]
