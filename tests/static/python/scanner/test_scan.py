import json
import os

import pytest

from depgap.static.model.errors import InputError
from depgap.static.python.scanner import scan
from depgap.static.python.scanner.scan import SourceFile, scan_file


def scanned(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return scan_file(path)


def notebook(*sources, language="python", indent=1):
    cells = [{"cell_type": "markdown", "metadata": {"source": "x"}, "source": ["import prose"]}]
    output = {"text": ['"source": ["import printed"]']}
    cells += [{"cell_type": "code", "outputs": [output], "source": source.splitlines(True)} for source in sources]
    return json.dumps({"cells": cells, "metadata": {"kernelspec": {"language": language}}}, indent=indent)


def modules(source):
    return [raw.module for raw in source.imports]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffimport a\nimport b # é\n".encode(),
        b"import a\r\nimport \\\r\n b\r\n",
        b"import a\rimport b\r",
        "import a\r\nimport b\r\n".encode("utf-16"),
        "import a\nimport b  # é\n".encode("cp1252"),
        "import\xa0a\n\u200bfrom\xa0b\xa0import\xa0c\n".encode(),
    ],
)
def test_line_ends_and_marks(tmp_path, content):
    assert [(raw.module, raw.line) for raw in scanned(tmp_path, "tool", content).imports] == [("a", 1), ("b", 2)]


def test_coding_cookie(tmp_path):
    assert scanned(tmp_path, "a.py", b"# coding: latin-1\nx = '\xe9'\n").strings() == [("é", 2)]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.py", b"# coding: utf-8\nx = '\xe9'", "cannot be decoded"),
        ("a.py", b"# coding: nonsense\n", "cannot be decoded"),
        ("a.py", b"# coding: hex\n", "cannot be decoded"),
        ("a.py", "import a".encode("utf-16-le"), "cannot be decoded"),
        ("a.ipynb", "version https://git-lfs.github.com/spec/v1", "not a notebook"),
        ("a.ipynb", "[1]", "not a notebook"),
        ("a.ipynb", '{"cells": [3]}', "not a notebook"),
        ("a.ipynb", '{"cells": [{"cell_type": "code", "source": [1]}]}', "not a notebook"),
    ],
)
def test_unreadable(tmp_path, name, content, reason):
    with pytest.raises(InputError, match=reason):
        scanned(tmp_path, name, content)


def test_too_large(tmp_path):
    path = tmp_path / "a.py"
    path.touch()
    os.truncate(path, (scan.MAX_SOURCE_MIB << 20) + 1)
    with pytest.raises(InputError, match="larger than 64 MiB"):
        scan_file(path)


def test_a_pipe_is_never_opened(tmp_path):
    os.mkfifo(tmp_path / "a.py")
    with pytest.raises(InputError, match="not a regular file"):
        scan_file(tmp_path / "a.py")


def test_a_stub_is_read_by_type_checkers_only(tmp_path):
    source = scanned(tmp_path, "a.pyi", "import a")
    assert source.guard(source.imports[0]) == "typing"


def test_strings():
    text = '''"""Module."""
def f(): "Inline."
def g():
    """Function."""  # 'comment'
    run(
        "lx"  # split
        'ml',
        r"\\d", "\\x41\\n\\d"
    )
    return f"postgresql://{user}"
x = [
    "alone"
]
y = \\
    "continued"
"Attribute."
'''
    assert SourceFile(text).strings() == [
        ("lxml", 6),
        ("\\d", 8),
        ("A\n\\d", 8),
        ("postgresql://{user}", 10),
        ("alone", 12),
        ("continued", 15),
    ]


def test_notebook_lines_are_the_files(tmp_path):
    document = notebook(
        "%matplotlib inline\nimport a", "n = 1 + \\\n  2\n\nimport b\n!gunicorn \\\n  app:app", "import a"
    )
    source = scanned(tmp_path, "a.ipynb", document)
    lines = ["", *document.split("\n")]
    assert modules(source) == ["a", "b", "a"]
    assert len({raw.line for raw in source.imports}) == 3
    assert all(f"import {raw.module}" in lines[raw.line] for raw in source.imports)
    assert [command for command, _ in source.commands] == ["matplotlib inline", "gunicorn app:app"]
    assert all(command.split()[0] in lines[line] for command, line in source.commands)


@pytest.mark.parametrize(
    ("cell", "imported", "commands"),
    [
        ("%load_ext autoreload\n%load_ext sql", ["sql"], []),
        ("%time import a\n%timeit -n 3 import b", ["a", "b"], []),
        ("%%capture\n!pip install a\nimport a", ["a"], ["pip install a"]),
        ("%%bash\n# set up\nimport -window root a.png", [], ["bash", "import -window root a.png"]),
        ("%%writefile a.py\nimport a", [], ["writefile a.py"]),
        ("files = !ls '''\nimport a\nlen?", ["a"], ["ls '''"]),
        ("pip install a\nimport a", ["a"], ["pip install a"]),
        ("x = (7\n  % 2\n  != 0)\ny = '''\n!no\n'''", [], []),
        ("x = '''never closed\n", [], []),
        ("  import a\n  import b", ["a", "b"], []),
    ],
)
@pytest.mark.parametrize("indent", [1, None])
def test_notebook_cells(tmp_path, cell, imported, commands, indent):
    source = scanned(tmp_path, "a.ipynb", notebook(cell, "import last\n'''text'''", indent=indent))
    assert modules(source) == [*imported, "last"]
    assert [command for command, _ in source.commands] == commands


def test_notebook_guards(tmp_path):
    source = scanned(tmp_path, "a.ipynb", notebook("try:\n  import a\nexcept ImportError:\n  !echo no\nimport b"))
    assert [source.guard(raw) for raw in source.imports] == ["fallback", "none"]


def test_another_kernel_imports_nothing(tmp_path):
    assert not scanned(tmp_path, "a.ipynb", notebook("import Plots", language="julia")).imports


def test_old_notebook_format(tmp_path):
    document = json.dumps({"worksheets": [{"cells": [{"cell_type": "code", "input": "x = 1\nimport a"}]}]})
    assert modules(scanned(tmp_path, "a.ipynb", document)) == ["a"]
