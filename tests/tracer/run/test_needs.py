"""Why a real program stopped is read from its trace, in any human language."""

import pytest
from cases import audit, write_project

pytestmark = pytest.mark.room

MANIFESTS = {
    "main.py": {"requirements.txt": ""},
    "main.js": {"package.json": '{"name": "a", "main": "main.js"}'},
    "main.c": {"Makefile": "app: main.c\n\tcc -o app main.c\n"},
}
C_START = "#include <stdio.h>\n#include <stdlib.h>\nint main(void) {\n"

STOPS = {
    "a file that is named in German": (
        "main.py",
        "import pathlib, sys\npath = pathlib.Path('daten.csv')\nsys.exit(path.exists() or f'Datei {path} fehlt')\n",
        ("file", "daten.csv"),
    ),
    "a file that goes unnamed in Portuguese, with exit 0": (
        "main.py",
        "try:\n    rows = open('dados.csv').read()\nexcept OSError:\n    print('Arquivo não encontrado')\n",
        ("file", "dados.csv"),
    ),
    "a variable behind a guard": (
        "main.py",
        "import os\nkey = os.getenv('CLAVE')\nif not key:\n    raise RuntimeError('falta la clave')\n",
        ("variable", "CLAVE"),
    ),
    "a variable whose absence breaks a conversion": (
        "main.py",
        "import os\nsize = os.environ.get('POOL')\n\nprint(int(size))\n",
        ("variable", "POOL"),
    ),
    "a prompt whose error is swallowed": (
        "main.py",
        "try:\n    input('Nome: ')\nexcept EOFError:\n    print('tchau')\n",
        ("terminal", None),
    ),
    "a terminal that it only asks about": (
        "main.py",
        "import sys\nif not sys.stdin.isatty():\n    raise RuntimeError('nur interaktiv')\n",
        ("terminal", None),
    ),
    "a folder outside the project": ("main.py", "import os\nos.mkdir('/srv/state')\n", ("folder", "/srv/state")),
    "a variable in Node": (
        "main.js",
        "const { JETON } = process.env;\nif (!JETON) {\n  console.error('Jeton absent');\n  process.exit(1);\n}\n",
        ("variable", "JETON"),
    ),
    "a file in Node": (
        "main.js",
        "if (!require('fs').existsSync('voci.txt')) {\n  console.log('File assente');\n  process.exit(0);\n}\n",
        ("file", "voci.txt"),
    ),
    "a question in Node": (
        "main.js",
        "require('readline').createInterface(process.stdin, process.stdout).question('Naam', console.log);\n",
        ("terminal", None),
    ),
    "a file in C": (
        "main.c",
        C_START
        + '  FILE *in = fopen("werte.txt", "r");\n  if (!in) {\n    puts("Eingabe fehlt");\n    return 1;\n  }\n}\n',
        ("file", "werte.txt"),
    ),
    "a question in C": (
        "main.c",
        C_START + '  int n;\n  printf("Zahl: ");\n  return scanf("%d", &n) != 1;\n}\n',
        ("terminal", None),
    ),
}
GOES_ON = {
    "optional settings": (
        "main.py",
        "import os\nn = os.getenv('LEVEL')\ntry:\n  open('own.ini')\nexcept OSError:\n  pass\nprint('LEVEL', n)\n",
        "ok",
    ),
    "a file that it makes itself": (
        "main.py",
        "import os\nif not os.path.exists('out.txt'):\n    open('out.txt', 'w')\nprint('out.txt')\n",
        "ok",
    ),
    "a filter with nothing to read": ("main.py", "import sys\nprint(len(sys.stdin.read()))\n", "ok"),
    "a bug after harmless look-ups": (
        "main.py",
        "import os\nos.getenv('LEVEL'), os.path.exists('own.ini')\nraise ValueError('a secret must not be short')\n",
        "code-error",
    ),
    "a bug in Node that speaks of a token": ("main.js", "throw new Error('no token after the comma');\n", "code-error"),
}


def run(tmp_path, name, source):
    return audit("run", write_project(tmp_path, {**MANIFESTS[name], name: source}), "--as-given")


@pytest.mark.parametrize("case", STOPS)
def test_the_trace_shows_what_it_stopped_for(case, tmp_path):
    name, source, wanted = STOPS[case]
    needs = run(tmp_path, name, source)["run"]["needs"]
    assert [(need["kind"], need["name"], need["shown_by"]) for need in needs] == [(*wanted, "trace")]


@pytest.mark.parametrize("case", GOES_ON)
def test_a_look_up_that_it_can_do_without_is_no_need(case, tmp_path):
    name, source, outcome = GOES_ON[case]
    assert run(tmp_path, name, source)["outcome"] == outcome
