"""Each case imports `target`, and is judged once as it is and once with a line that no Python can parse."""

import ast

import pytest

from depgap.static.python.scanner.scan import SourceFile
from depgap.static.python.scanner.trees import parse_around

SUPPORTED = ((3, 10), (3, 11), (3, 12))
FLAG = "try:\n import other\n HAS_OTHER = True\nexcept ImportError:\n other = None\n HAS_OTHER = False\n"
WORK = "  import target\n  target.run()\n"

CASES = {
    "none": [
        "import target",
        "def f():\n import target",
        "if verbose:\n import target",
        "try:\n import target\nexcept ValueError:\n pass",
        "try:\n import target\nfinally:\n pass",
        "try:\n def f():\n  import target\n import other\nexcept ValueError:\n pass",
        "with suppress(ImportError):\n def f():\n  import target",
        "with suppress(KeyError):\n import target",
        "def f():\n import target\ntry:\n f()\nexcept Exception:\n pass",
        "def f():\n import target\ndef g():\n f()\ntry:\n f()\nexcept ImportError:\n pass",
        "def f():\n import target\ntry:\n later = lambda: f()\nexcept ImportError:\n pass",
        "def f():\n import target\ntry:\n f()\nexcept ImportError:\n sys.exit(1)",
        "def f():\n import target\ndef main():\n try:\n  f()\n except ImportError:\n  return 1",
        "def main():\n import target\ntry:\n main()\nexcept ImportError:\n print('no')",
        "def f():\n import target\nif __name__ == '__main__':\n try:\n  f()\n except ImportError:\n  print('no')",
        f"def main():\n try:\n{WORK} except Exception as error:\n  print(error)",
        f"def main():\n try:\n{WORK} except Exception:\n  log.exception('failed')\n  return 1\n return 0",
        f"if __name__ == '__main__':\n try:\n{WORK} except:\n  traceback.print_exc()\n  sys.exit(1)",
        "try:\n import other\nexcept ImportError:\n import target",
        "try:\n from target.v1 import a\nexcept ImportError:\n from target import a",
        "try:\n import other\nexcept ImportError:\n sys.exit(1)\nimport target",
        "try:\n import other\nexcept ImportError:\n raise\nelse:\n import target",
        "try:\n connect()\nexcept Exception:\n pass\nelse:\n import target",
        FLAG + "import target",
        FLAG + "if options.other:\n import target",
        FLAG + "if HAS_OTHER or forced:\n import target",
        FLAG + "if not HAS_OTHER:\n sys.exit(1)\nimport target",
        "def f(has_header):\n if has_header:\n  import target",
        "def f(windows):\n if windows:\n  import target",
        "HAS_COLOUR = True\nif HAS_COLOUR:\n import target",
        "FAST = False\nif FAST:\n import target",
        "if not settings.DEBUG:\n import target",
        "if NO_DEBUG:\n import target",
        "if ENV == 'production':\n import target",
        "if name == 'local':\n import target",
        "if mode == 'test':\n import target",
        "if DEBUG or verbose:\n import target",
        "if TYPE_CHECKING:\n pass\nelse:\n import target",
        "if not t.TYPE_CHECKING:\n import target",
        "if TYPE_CHECKING or verbose:\n import target",
        "if sys.version_info >= (3, 8):\n import target",
        "if sys.version_info < (3, 11):\n sys.exit('too old')\nimport target",
        "if sys.platform == 'win32':\n sys.exit('not supported')\nimport target",
        "if six.PY3:\n import target",
    ],
    "fallback": [
        "def f():\n import target\ntry:\n parser = f()\nexcept ImportError:\n parser = None",
        "class A:\n def f(a):\n  import target\n def g(a):\n  try:\n   a.f()\n  except ImportError:\n   return",
        "try:\n import target\nexcept ImportError:\n target = None",
        "try: import target\nexcept (OSError, ModuleNotFoundError) as error: pass",
        "try:\n import target\nexcept Exception:\n print('no target')",
        "try:\n import target\nexcept:\n pass",
        "try:\n import target\nexcept ImportError:\n import json",
        "try:\n import target\nexcept ImportError:\n if strict:\n  raise",
        "try:\n import target\nexcept ImportError:\n logger.fatal('no target')",
        "try:\n import target\nexcept ImportError:\n print('run pip install target')",
        "try:\n import target\nexcept ImportError:\n raise unittest.SkipTest('no target')",
        "try:\n import target\nexcept ImportError:\n try:\n  import other\n except ImportError:\n  raise",
        "try:\n try:\n  import target\n except ImportError:\n  raise\nexcept ImportError:\n pass",
        "try:\n x = importlib.import_module('target')\nexcept ImportError:\n x = None",
        "try:\n import json\nexcept ImportError:\n import target",
        "try:\n import other\nexcept ImportError:\n pass\nelse:\n import target",
        f"def plot():\n try:\n{WORK} except Exception as error:\n  print(error)",
        f"def main():\n try:\n{WORK} except Exception as error:\n  print(error)\n save()",
        "def f():\n try:\n  import other\n except ImportError:\n  return\n import target",
        "with contextlib.suppress(ImportError):\n import target",
        FLAG + "if HAS_OTHER:\n import target",
        FLAG + "if verbose and other is not None:\n def f():\n  import target",
        FLAG + "def f():\n if not HAS_OTHER:\n  return None\n import target",
        FLAG + "def f():\n if other is None or quiet:\n  return\n import target",
        FLAG + "READY = HAS_OTHER\nif READY:\n import target",
        FLAG + "if verbose:\n pass\nelif HAS_OTHER:\n import target",
        "try:\n import other\n LACKING = False\nexcept ImportError:\n LACKING = True\nif not LACKING:\n import target",
        "if importlib.util.find_spec('target'):\n import target",
        "found = find_spec('target') is not None\ndef f():\n if found:\n  import target",
        "def ok():\n try:\n  import a\n  return True\n except ImportError:\n  return False\nif ok():\n import target",
        "if 'target' in sys.modules:\n import target",
        "from .compat import HAS_OTHER\nif HAS_OTHER:\n import target",
        "if is_torch_available():\n import target",
        "x = importlib.import_module('target') if find_spec('target') else None",
        "pytest.importorskip('target')",
        "pytest.importorskip('target.part')\nimport target",
        "if sys.version_info < (3, 8):\n import target",
        "if sys.version_info[:2] >= (3, 9):\n pass\nelse:\n import target",
        "if sys.version_info.major == 2:\n import target",
        "OLD = sys.version_info[0] < 3\nif OLD:\n import target",
        "if PY2:\n import target",
        "if TYPE_CHECKING:\n if sys.version_info < (3, 8):\n  import target",
    ],
    "raises": [
        "try:\n import target\nexcept ImportError as error:\n raise RuntimeError('no target') from error",
        "try:\n import target\nexcept ImportError:\n print('no target')\n sys.exit(1)",
        "try:\n import target\nexcept Exception:\n exit(1)",
        "try:\n import target\nexcept ImportError:\n if a:\n  raise\n else:\n  parser.error('no')",
        "def stop():\n sys.exit(2)\ntry:\n import target\nexcept ImportError:\n stop()",
        "def main():\n try:\n  import target\n except ImportError:\n  print('no target')\n  return 1",
        "try:\n import other\nexcept ImportError:\n try:\n  import target\n except ImportError:\n  raise",
        "try:\n import target\nexcept ImportError:\n os.system('pip install target')",
        "try:\n import target\nexcept ImportError:\n check_call([python, '-m', 'pip', 'install', 'x'])\n import target",
        "try:\n import target\nexcept ImportError:\n raise SystemExit\nfrom target import part",
        "if find_spec('target') is None:\n sys.exit('no target')\nimport target",
        FLAG + "def f():\n if not HAS_OTHER:\n  raise ImportError\n import target",
    ],
    "debug": [
        "DEBUG = False\nif DEBUG:\n import target",
        "if settings.DEBUG and not TESTING:\n import target",
        "if app.config['DEBUG']:\n import target",
        "if os.getenv('APP_DEBUG', '').lower() == 'true':\n import target",
        "if os.environ.get('APP_ENV') in ('dev', 'local'):\n import target",
        "if ENVIRONMENT != 'production':\n import target",
        "if 'debug_toolbar' in settings.INSTALLED_APPS:\n import target",
        "def f():\n if not app.debug:\n  return\n import target",
    ],
    "typing": [
        "if TYPE_CHECKING:\n import target",
        "import typing as ty\nif ty.TYPE_CHECKING:\n import target",
        "from typing import TYPE_CHECKING as CHECKING\nif CHECKING:\n import target",
        "TYPE_CHECKING = False\nif TYPE_CHECKING: import target",
        "if not TYPE_CHECKING:\n pass\nelse:\n import target",
        "if TYPE_CHECKING and sys.platform == 'win32':\n import target",
        "if False:\n import target",
    ],
    "branch": [
        "if sys.version_info >= (3, 11):\n import tomllib\nelse:\n import target",
        "if (3, 10) <= sys.version_info < (3, 12):\n import target",
        "if sys.version_info < (3, 10, 4):\n import target",
        "from sys import version_info\nif version_info.minor > 10:\n import target",
        "if sys.hexversion < 0x030B0000:\n import target",
        "if not compat.PY311:\n import target",
        "try:\n import tomllib\nexcept ImportError:\n import target",
        "if sys.platform.startswith('win'):\n import target",
        "if os.name == 'nt':\n pass\nelse:\n import target",
        "kind = platform.system()\nif kind == 'Darwin':\n import target",
        "from sys import platform\nif platform == 'win32':\n import target",
        "if IS_WINDOWS:\n import target",
        "if 'PyPy' in sys.version:\n import target",
        "NEEDED = sys.version_info >= (3, 5) and os.name == 'nt'\nif NEEDED:\n import target",
        "def f():\n if sys.platform != 'win32':\n  return\n import target",
        "if sys.platform != 'win32':\n raise ImportError\nimport target",
        FLAG + "if not HAS_OTHER:\n import target",
    ],
}


def last_target(text):
    source = SourceFile(text)
    return source, [raw for raw in source.imports if raw.module == "target"][-1]


def guard_of(text):
    source, raw = last_target(text)
    return source.guard(raw, SUPPORTED)


@pytest.mark.parametrize("ending", ["\n", "\n$ no python\n"], ids=["parsed", "recovered"])
@pytest.mark.parametrize(("expected", "text"), [(guard, text) for guard, texts in CASES.items() for text in texts])
def test_guard(expected, text, ending):
    assert guard_of(text + ending) == expected


@pytest.mark.parametrize(
    ("expected", "text"),
    [
        ("raises", 'try:\n\timport target\nexcept ImportError, e:\n\tprint "no"\n\traise SystemExit, 1'),
        ("fallback", "try:\n import target\nexcept OSError, ImportError:\n pass"),
        ("fallback", "try:\n import target\nexcept* ImportError:\n pass"),
        ("raises", 'type A = int\ntry:\n import target\nexcept ImportError as e:\n sys.exit(f"{e.args["#"]}")'),
        ("typing", "class A[T = int]:\n if TYPE_CHECKING:\n  lazy import target"),
        ("none", "try:\n x = (1,\nexcept ImportError:\n pass\nimport target"),
        ("branch", "match sys.platform:\n case 'win32':\n  import target"),
    ],
)
def test_other_syntax(expected, text):
    assert guard_of(text) == expected


@pytest.mark.parametrize(
    "function",
    [
        "def f():\n    return [\n1]\n",
        "def f():\n    return '''\ntry:\n'''\n",
        "'''\ndef f():\n    '''\n",
        "def f(\n    a,\n) -> tuple[\n    int\n]:\n# comment\n    pass\n",
    ],
)
def test_passing_over_a_function_keeps_the_structure(function):
    assert guard_of(f"\n{function}if TYPE_CHECKING:\n    import target\n") == "typing"


def test_without_versions_any_python_3_counts():
    source, raw = last_target("if sys.version_info < (3, 8):\n import target")
    assert source.guard(raw) == "branch"


def test_tried_first_names_the_earlier_choices():
    source, raw = last_target("try:\n import a.b\nexcept ImportError:\n try:\n  import c\n except:\n  import target")
    assert source.tried_first(raw) == ("a.b", "c")
    assert source.tried_first(source.imports[0]) == ()


@pytest.mark.parametrize(
    ("expected", "text"),
    [
        (True, "if __name__ == '__main__':\n import target"),
        (True, "if '__main__' == __name__ and ready:\n def f():\n  import target"),
        (False, "if __name__ == '__main__':\n pass\nelse:\n import target"),
        (False, "if __name__ != '__main__':\n import target"),
        (False, "def main():\n import target\nif __name__ == '__main__':\n main()"),
    ],
)
def test_under_main(expected, text):
    source, raw = last_target(text)
    assert source.under_main(raw) is expected


def test_a_decorator_full_of_comments_is_passed_over():
    text = (
        "@register(\n"
        + "    # why\n" * 60
        + ")\nclass A:\n    try:\n        import a\n    except ImportError:\n        pass\n"
    )
    source = SourceFile(text)
    assert source.guard(source.imports[0]) == "fallback"


@pytest.mark.parametrize("modules", [3, 40])
def test_each_import_keeps_its_own_guard_however_many_there_are(modules):
    optional = "def load{0}():\n try:\n  import optional{0}\n except ImportError:\n  return\n"
    needed = "def use{0}():\n import needed{0}\n"
    source = SourceFile("".join((optional + needed).format(number) for number in range(modules)))
    assert [source.guard(raw) for raw in source.imports] == ["fallback", "none"] * modules


def test_a_long_table_is_left_out_of_the_tree_and_the_guards_around_it_hold():
    table = "[\n" + "  (1, ']', {'a': 2}),  # )\n" * 5000 + "]"
    text = f"A = {table}\ntry:\n B = A[0] + f({table})\n import target\nexcept ImportError:\n pass\n"
    assert guard_of(text) == "fallback"
    assert len(list(ast.walk(parse_around(text, [last_target(text)[1].line])))) < 50
