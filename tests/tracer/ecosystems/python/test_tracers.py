"""What each tracer sees alone, and what happens where ptrace is refused."""

import json
import subprocess

import pytest
from cases import DEPGAP, audit, write_project

pytestmark = pytest.mark.room

FILES = {
    "requirements.txt": "mdurl\niniconfig\nsetuptools\n",
    "main.py": """\
import subprocess, sys, sysconfig
import mdurl
site = sysconfig.get_path("purelib")
subprocess.run([sys.executable, "-S", "-c", "import ini" + "config"], env={"PYTHONPATH": site}, check=True)
""",
}


def loaded(project):
    return {load["name"]: load["asked_by"] for load in project["layers"]["runtime"]}


@pytest.mark.parametrize(
    ("tracer", "expected"), [("hook", {"mdurl": ["(project)"]}), ("strace", {"iniconfig": [], "mdurl": []})]
)
def test_one_tracer_says_what_it_cannot_see(tracer, expected, tmp_path):
    project = audit("run", write_project(tmp_path, FILES), "--trace", tracer)
    assert loaded(project) == expected
    assert project["run"]["tracers"] == [tracer]
    assert "alone cannot see" in project["run"]["unseen"]


def test_strace_alone_still_names_the_missing_package(tmp_path):
    root = write_project(tmp_path, {"requirements.txt": "", "main.py": "__import__('ya' + 'ml')\n"})
    project = audit("run", root, "--trace", "strace")
    assert (project["outcome"], project["missing"]) == ("missing-dependency", ["pyyaml"])


def test_the_hook_carries_on_where_ptrace_is_refused(tmp_path):
    """A process has one tracer at most, so an outer strace makes the kernel refuse the room's."""
    root = write_project(tmp_path, FILES)
    outer = ["strace", "-f", "-o", "/dev/null", "-e", "trace=none"]
    done = subprocess.run(
        [*outer, DEPGAP, "run", "--room", "bubblewrap", "--format", "json", root], capture_output=True
    )
    project = json.loads(done.stdout)["projects"][0]
    assert (project["outcome"], project["run"]["tracers"]) == ("ok", ["hook"])
    assert "ptrace is refused" in project["run"]["unseen"]
    assert "mdurl" in loaded(project)


def test_a_program_that_writes_to_its_packages_gets_a_copy(tmp_path):
    edit = "import mdurl\nassert not hasattr(mdurl, 'edited')\nopen(mdurl.__file__, 'a').write('edited = 1')\n"
    root = write_project(tmp_path, {"requirements.txt": "mdurl\n", "main.py": edit})
    assert [audit("run", root)["outcome"] for _ in range(2)] == ["ok", "ok"]
