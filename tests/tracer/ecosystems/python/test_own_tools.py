"""Which Python and which tool a project gets, and what the tool is asked. None of it needs a room."""

import ast
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pytest
from cases import write_project

from depgap.static.discover import discover, read
from depgap.static.python.manifests.combine import declared
from depgap.static.python.manifests.locked_releases import read_releases
from depgap.tracer.ecosystems.job import Job, Request
from depgap.tracer.ecosystems.python import install_errors, interpreter, locked_install
from depgap.tracer.ecosystems.python.install_plan import plan_install
from depgap.tracer.ecosystems.python.lock_commands import install_command
from depgap.tracer.ecosystems.python.lock_tools import LockTool, asked_range
from depgap.tracer.ecosystems.python.project_settings import claims_to_ask_about
from depgap.tracer.ecosystems.python.variation import as_requested, unused_locks
from depgap.tracer.rooms.step import StepResult

RELEASES = [
    "3.5.5",
    "3.6.15",
    "3.7.12",
    "3.8.20",
    "3.11.4",
    "3.11.9",
    "3.12.0",
    "3.12.8",
    "3.13.1",
    "3.40.0rc1",
    "3.40.0",
]
PROJECT = '[project]\nname = "app"\nversion = "1"\ndependencies = ["six"]\n'
OPTIONAL = """\
[project.optional-dependencies]
fast = ["mdurl"]
all = ["app[fast]"]
[dependency-groups]
test = ["pytest"]
ci = [{ include-group = "test" }]
"""


@pytest.fixture
def job_for(tmp_path):
    def make(files, **asked):
        (project,) = discover(write_project(tmp_path / "app", files))
        toolchain = write_project(tmp_path / "python", {"conda-meta/python-3.12.8-0.json": ""})
        resources = SimpleNamespace(
            releases=lambda _: RELEASES, toolchain=lambda _: toolchain, scratch=lambda _: tmp_path
        )
        return Job(read(project), Request(**asked), project.tree.root, (), resources, print), declared(project)

    return make


@pytest.mark.parametrize(
    ("allowed", "named", "used", "stands_in_for"),
    [
        (">=3.12.1", "", "3.12", None),
        (">=3.12.9", "", "3.13", None),
        (">=3.40", "", "3.40", None),
        (">=3.41", "", "3.40", ">=3.41"),
        ("==3.11.4", "", "3.11.4", None),
        ("==3.11.5", "", "3.11", "==3.11.5"),
        (">=3.9,<=3.12", "", "3.11", None),
        ("", "3.11.4", "3.11.4", None),
        ("", "3.11.5", "3.11", "3.11.5"),
        ("", "3.7", "3.7", None),
        ("", "3.6", "3.6", None),
        ("", "3.5", "3.6", "3.5"),
        ("<3.8", "", "3.7", None),
        ("", "2.7", None, None),
    ],
)
def test_the_python_is_the_projects_own_or_the_nearest(job_for, allowed, named, used, stands_in_for):
    files = {"pyproject.toml": f'{PROJECT}requires-python = "{allowed}"\n', ".python-version": named}
    versions, stand_in = interpreter.choose(*job_for(files))
    assert next(iter(versions), None) == used
    assert (stand_in and stand_in.asked) == (stands_in_for and f"Python {stands_in_for}")


def test_uv_needs_a_python_that_the_whole_workspace_allows(job_for):
    files = {"pyproject.toml": f'{PROJECT}requires-python = ">=3.9"\n', "uv.lock": 'requires-python = ">=3.13"\n'}
    assert interpreter.choose(*job_for(files))[0][0] == "3.13"


@pytest.mark.parametrize(
    ("program", "files", "expected"),
    [
        ("uv", {"uv.toml": 'required-version = "0.9.5"'}, "==0.9.5"),
        ("uv", {}, ""),
        ("poetry", {"poetry.lock": '[metadata]\nlock-version = "2.0"\n'}, "<2"),
        ("poetry", {"pyproject.toml": PROJECT + '[tool.poetry]\nrequires-poetry = "^2.1"\n'}, "<3,>=2.1"),
    ],
)
def test_the_tools_release_comes_from_the_settings_or_the_locks_format(job_for, program, files, expected):
    job, _ = job_for({"pyproject.toml": PROJECT} | files)
    assert asked_range(job.project, program)[0] == expected


@pytest.mark.parametrize(
    ("lock", "asked", "present", "absent"),
    [
        ("pdm.lock", {"extras": ("fast",)}, {"--group=fast", "--prod"}, set()),
        ("pdm.lock", {"groups": ("ci",)}, {"--group=ci"}, {"--prod"}),
        ("uv.lock", {"groups": ("fast", "CI")}, {"--extra=fast", "--group=ci", "--no-default-groups"}, set()),
        ("uv.lock", {"for_tests": True}, {"--group=test"}, {"--extra=fast"}),
        ("Pipfile.lock", {"groups": ("docs",)}, {"--categories=packages docs"}, set()),
        ("Pipfile.lock", {"groups": ("dev",)}, {"--categories=packages dev-packages"}, set()),
    ],
)
def test_extras_and_groups_mean_what_the_tool_means(job_for, lock, asked, present, absent):
    pipfile = {"Pipfile": '[packages]\nsix = "*"\n[dev-packages]\npytest = "*"\n[docs]\nmdurl = "*"\n', lock: "{}"}
    job, stated = job_for(pipfile if "Pip" in lock else {"pyproject.toml": PROJECT + OPTIONAL, lock: ""}, **asked)
    stated = as_requested(job, stated)
    chosen = locked_install.selection(job, stated)
    words = set(install_command(job.project, stated, LockTool(("tool",), (9,)), chosen, False))
    assert (present - words, absent & words) == (set(), set())


def test_an_applications_production_group_is_installed_unasked(job_for):
    job, stated = job_for({"pyproject.toml": f'{PROJECT}{OPTIONAL}prod = ["idna"]\n', "uv.lock": ""})
    assert locked_install.selection(job, stated) == ((), ("prod",))


def test_without_a_lock_an_extra_or_group_brings_those_that_it_includes(job_for):
    job, stated = job_for({"pyproject.toml": PROJECT + OPTIONAL}, extras=("all",), groups=("ci",))
    assert {claim.name for claim in plan_install(job, stated).claims} == {"six", "mdurl", "pytest"}


def test_a_lock_that_is_not_used_gets_a_note(job_for):
    job, stated = job_for({"pyproject.toml": PROJECT, "uv.lock": "", "pdm.lock": ""}, lowest=True)
    assert [note.message for note in unused_locks(job, stated, as_requested(job, stated))] == [
        "uv.lock was not used: --lowest asks for other versions",
        "pdm.lock was not used: the install follows uv.lock",
    ]


def test_beside_an_index_of_the_projects_own_only_well_known_names_go_to_the_callers(job_for):
    job, stated = job_for({"requirements.txt": "-i https://ours.example/simple\nacme-ledger\nrequests\n"})
    assert [claim.name for claim in claims_to_ask_about(job.project, stated, stated.claims)] == ["requests"]


def test_a_locks_words_cannot_become_options_of_the_fetch_step():
    entries = [("a", "1 --index-url=x", "sha256:00"), ("-r", "1", "sha256:00"), ("b", "1", "sha256:00 -e x")]
    lock = "".join(f'[[package]]\nname = "{n}"\nversion = "{v}"\nfiles = [{{ hash = "{h}" }}]\n' for n, v, h in entries)
    assert [release.line for release in read_releases(lock.encode(), "pdm")] == ["b==1"]


@pytest.mark.parametrize(
    ("said", "is_confirmed", "outcome"),
    [
        ("error: the cache's shard went sideways", False, "incomplete"),
        ("error: the cache's shard went sideways", True, "install-failed"),
        ("pyproject.toml changed significantly since poetry.lock was last generated.", False, "install-failed"),
    ],
)
def test_a_failure_in_unknown_words_needs_a_second_installer(job_for, said, is_confirmed, outcome):
    job, _ = job_for({"pyproject.toml": PROJECT})
    result = StepResult("exited", 1, said, 0)
    assert install_errors.explain(result, job.analysis, "app", (), is_confirmed).outcome == outcome


def test_a_release_that_only_the_lock_names_is_blamed_on_the_lock(job_for):
    job, _ = job_for({"pyproject.toml": PROJECT})
    result = StepResult("exited", 1, "  Unable to find installation candidates for six (1.77.0)\n", 0)
    verdict = install_errors.at_lock(
        install_errors.explain(result, job.analysis, "app", ()), result, "a.lock", "poetry"
    )
    assert [(finding.package, str(finding.locations[0])) for finding in verdict.findings] == [("six", "a.lock")]


def test_pythons_before_3_8_are_used_only_on_request_and_not_by_a_lock_tool(job_for):
    assert "3.7" not in interpreter.choose(*job_for({"requirements.txt": ""}))[0]
    assert interpreter.choose(*job_for({"requirements.txt": ""}, as_of=date(2019, 9, 1)))[0] == ["3.7", "3.6"]
    assert interpreter.choose(*job_for({"requirements.txt": ""}, as_of=date(2017, 3, 1)))[0] == ["3.6"]
    assert interpreter.choose(*job_for({"requirements.txt": "", ".python-version": "3.6"}, installer="pip"))[0] == [
        "3.7"
    ]
    locked = {"pyproject.toml": PROJECT, "uv.lock": "", ".python-version": "3.7"}
    assert interpreter.choose(*job_for(locked))[0] == ["3.8"]


def test_the_probes_parse_on_the_oldest_python():
    for path in Path(interpreter.__file__).with_name("probes").glob("*.py"):
        tree = ast.parse(path.read_text(), feature_version=(3, int(interpreter.OLDEST[2:])))
        assert "__future__" not in ast.dump(tree)
        functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
        evaluated = [node.annotation for node in tree.body if isinstance(node, ast.AnnAssign)]
        evaluated += [one for node in functions for one in (node.returns, *(arg.annotation for arg in node.args.args))]
        assert [ast.unparse(one) for one in evaluated if isinstance(one, ast.Subscript | ast.BinOp)] == []
