"""From a run's output and trace to its outcome, without a room."""

import pytest
from cases import write_project

from depgap.static.discover import discover, read
from depgap.static.model.project import RuntimeFacts
from depgap.static.model.records import Package, Requirement
from depgap.tracer.ecosystems.job import Job, Request
from depgap.tracer.ecosystems.python.environment import Environment
from depgap.tracer.ecosystems.python.owners import PythonOwners
from depgap.tracer.ecosystems.python.program import PythonProgram
from depgap.tracer.ecosystems.python.venv import Venv
from depgap.tracer.rooms.step import StepResult
from depgap.tracer.run.diagnosis import diagnose
from depgap.tracer.trace.hook_log import read_hook_log
from depgap.tracer.trace.launch import Launch
from depgap.tracer.trace.observation import Entry
from depgap.tracer.trace.strace import Syscalls

SOUP_FILE = "/opt/venv/lib/python3.12/site-packages/bs4/builder.py"
SOUP = Package("beautifulsoup4", "installed", modules=("bs4",), extras={"lxml": (Requirement("lxml"),)})
SOUP_MISSES = [("miss", name, SOUP_FILE) for name in ("chardet", "html5lib", "lxml")]
WORK = "".join(f"row {number}\n" for number in range(40))


def crash(last_line, file="/project/main.py", code="work()"):
    return f'Traceback (most recent call last):\n  File "{file}", line 1, in <module>\n    {code}\n{last_line}\n'


@pytest.fixture
def verdict_on(tmp_path):
    [project] = discover(
        write_project(tmp_path, {"requirements.txt": "beautifulsoup4\n", "main.py": "import bs4.alias\n"})
    )
    analysis = read(project)
    owners = PythonOwners(project, None, {SOUP_FILE: SOUP.name}, {}, frozenset(project.files))
    installed = Environment(Venv(tmp_path, "3.12", ()), (SOUP,), None, owners, RuntimeFacts())
    program = PythonProgram(Job(analysis, Request(), tmp_path, (), None, print), None, installed)

    def verdict_on(status, output, **syscalls):
        result = StepResult("time" if status is None else "exited", status, output, 1)
        trace = Syscalls(**syscalls), read_hook_log(SOUP_MISSES)
        launch = Launch(result, bool(status), tmp_path, tmp_path, ("hook", "strace"), *trace)
        return diagnose(program, Entry(("python", "main.py"), "", ""), launch, analysis)

    return verdict_on


@pytest.mark.parametrize(
    ("status", "output", "outcome", "named"),
    [
        (0, "Warning: lxml is not installed, falling back\n", "ok", ""),
        (0, WORK + "Error: file gone.txt not found\nhandled\nall done\n", "ok", ""),
        (0, WORK + "Usage: main.py FILE\nmore ways to call it\n", "ok", ""),
        (0, WORK + "ERROR Missing credentials:\nERROR one\nERROR two\n", "needs-input", "credentials"),
        (
            1,
            crash("OSError: Connection refused") + "During handling of the above exception\n" + crash("NameError: x"),
            "needs-service",
            "network",
        ),
        (0, "Error: file data.csv not found\n", "needs-input", "data.csv"),
        (
            1,
            crash("bs4.FeatureNotFound: none you requested: xml. Do you need to install one?"),
            "missing-dependency",
            "lxml",
        ),
        (1, crash("ValueError: password must be at least 8 characters"), "code-error", "password"),
        (1, crash("ValueError: token is missing from the expression"), "code-error", "token"),
        (1, crash("LookupError: image logo.png not found in the album"), "code-error", "logo.png"),
        (1, crash("ModuleNotFoundError: No module named 'alias'"), "code-error", "alias"),
        (1, crash("KeyError: 'chardet'"), "code-error", "KeyError"),
        (1, crash("TypeError: login() missing 1 required positional argument: 'token'"), "code-error", "TypeError"),
        (
            1,
            "python: No module named pyflakes\n" + crash("CalledProcessError: status 1."),
            "missing-dependency",
            "pyflakes",
        ),
        (1, "sh: 1: jq: not found\n" + crash("CalledProcessError: status 127."), "missing-system", "jq"),
        (1, "ffmpeg is required but was not found on PATH\n", "missing-system", "ffmpeg"),
        (1, "Name: " + crash("click.exceptions.Abort"), "needs-input", "stdin"),
        (1, crash("IndexError: list index out of range", code="sys.argv[1]"), "needs-input", "arguments"),
        (1, "Please set the WEATHER_API_KEY environment variable\n", "needs-input", "WEATHER_API_KEY"),
        (
            1,
            crash("_tkinter.TclError: no display name and no $DISPLAY environment variable", "/lib/tkinter/a.py"),
            "needs-service",
            "display",
        ),
        (1, crash("ModuleNotFoundError: No module named 'winreg'"), "incomplete", "winreg"),
        (1, "Cannot read properties of undefined\n", "code-error", "properties"),
        (1, "totals differ\n", "code-error", "totals differ"),
        (1, crash('RuntimeError: version 6 is not available for "Debian 13"'), "incomplete", "Debian"),
        (139, "", "code-error", "SIGSEGV"),
        (
            None,
            "ERROR - Unexpected error: Temporary failure in name resolution\nretrying\n",
            "needs-service",
            "network",
        ),
    ],
)
def test_outcome(verdict_on, status, output, outcome, named):
    verdict = verdict_on(status, output)
    assert verdict.outcome == outcome
    assert named in verdict.cause


def test_a_refused_connection_excuses_a_later_crash_but_no_fault(verdict_on):
    refused = {"unreached": {("127.0.0.1", 5432): None}}
    assert verdict_on(1, crash("KeyError: 'rows'"), **refused).cause == "it wants to reach PostgreSQL at 127.0.0.1:5432"
    assert verdict_on(1, crash("NameError: name 'rows' is not defined"), **refused).outcome == "code-error"
    assert verdict_on(None, "sending\n", **refused).outcome == "needs-service"
    assert verdict_on(0, "done\n", **refused).outcome == "ok"


def test_a_probe_for_an_optional_program_is_no_finding(verdict_on):
    assert verdict_on(0, "version unknown\n", not_executed={"git"}).outcome == "ok"
    assert verdict_on(1, crash("ZeroDivisionError: division by zero"), not_executed={"git"}).outcome == "code-error"


def test_python_3_6_leaves_out_the_module_that_lacks_a_name(verdict_on):
    output = crash("ImportError: cannot import name 'storage'", SOUP_FILE, "from google.cloud import storage")
    verdict = verdict_on(1, output)
    assert [absent.package for absent in verdict.missing_packages] == ["google-cloud-storage"]
