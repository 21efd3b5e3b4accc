"""`check` gives Linux's answers on Windows, and `run` says why it cannot work there.

The real Windows builds of Python and of each library run under Wine, in a room.
"""

import asyncio
import json
import os
import shutil
import subprocess
import sys

import pytest
from cases import clone_work_tree, load_cases, write_project
from in_process import call
from uv import find_uv_bin

from depgap.tracer.cache import Cache
from depgap.tracer.rooms.choose import open_room
from depgap.tracer.rooms.step import Limits, Mount, Step

pytestmark = pytest.mark.room

PYTHON = "3.12"
CASES = {name: case for name, case in load_cases("*/*.toml").items() if case["args"][0] == "check"}
NESTED = {
    "api/requirements.txt": "six\n",
    "api/app/main.py": "import idna, pantry\nfrom app import café\n",
    "api/app/café.py": "",
    "api/app/Pantry.py": "",
    "api/tests/test_main.py": "import pytest\n",
    "api/depgap-baseline.json": json.dumps(
        {"baseline": 1, "projects": [{"path": ".", "ecosystem": "python", "accepted": ["DG201 error six"]}]}
    ),
}
# Each call is a folder to start in and the arguments. The answers are a status, stdout and stderr.
CALLER = """
import json, os, sys
from in_process import call
answers = []
for folder, arguments in json.load(open("/cases/calls.json")):
    os.chdir("/cases/" + folder)
    answers.append(call(*arguments))
json.dump(answers, open("/cases/answers.json", "w"))
"""


def install_python(prefix):
    import rattler

    async def install():
        records = await rattler.solve(["conda-forge"], [f"python={PYTHON}"], platforms=["win-64", "noarch"])
        native = [record for record in records if record.subdir != "noarch"]
        await rattler.install(native, prefix, platform=rattler.Subdir("win-64"), show_progress=False)

    asyncio.run(install())
    os._exit(0)  # rattler's threads can crash an interpreter that is shutting down


def on_windows(calls, work):
    prefix, checkout = work.with_name("python"), clone_work_tree(work.with_name("checkout"))
    subprocess.run([sys.executable, __file__, prefix], env=os.environ | {"PYTHONPATH": ":".join(sys.path)}, check=True)
    wheels = ["--python-platform", "windows", "--python-version", PYTHON, "--target", prefix / "Lib/site-packages"]
    subprocess.run([find_uv_bin(), "pip", "install", "--quiet", *wheels, checkout], check=True)
    shutil.copy(checkout / "tests/in_process.py", prefix / "Lib/site-packages")
    (work / "calls.json").write_text(json.dumps(calls))
    step = Step(
        ("wine", "/python/python.exe", "-c", CALLER),
        "loopback",
        Limits(600),
        work.with_name("log"),
        mounts=(Mount(prefix, "/python", writable=True), Mount(work, "/cases", writable=True)),
        environment={"WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml=", "LANG": "C.UTF-8"},
        system_packages=("wine", "wine64"),
    )
    result = open_room("bubblewrap", Cache.default(), print).execute(step)
    assert result.succeeded, result.output
    return json.loads((work / "answers.json").read_text())


def test_windows_answers_as_linux_does(tmp_path, monkeypatch):
    work = tmp_path / "work"
    calls = []
    for name, case in CASES.items():
        write_project(work / name, case["files"], case.get("encoding"))
        calls.append((name, [*case["args"], "--format", "json"]))
    write_project(work / "nested", NESTED)
    subprocess.run("git init -q && git add .", shell=True, cwd=work / "nested", check=True)
    calls += [("nested", ["check", "api", "--format", name]) for name in ("text", "sarif", "github", "markdown")]
    calls += [
        ("nested", ["check", "--manifest", "api/requirements.txt", "--format", "json"]),
        ("nested", ["why", "idna", "api"]),
        ("nested", ["check", "--baseline", "api/depgap-baseline.json"]),
    ]
    saved = [("nested", ["check", "api", "--output", "../report.json"])] * 2
    write_project(work / "clean", {"requirements.txt": "", "main.py": "print()\n"})
    refused = [("clean", [command]) for command in ("run", "fix", "doctor")]

    answers = on_windows(calls + saved + refused, work)

    differing = {}
    for (folder, arguments), (status, stdout, stderr) in zip(calls, answers, strict=False):
        monkeypatch.chdir(work / folder)
        here = call(*arguments)
        if (status, stdout) != (here.returncode, here.stdout):
            differing[f"{folder}: {arguments}"] = (stdout + stderr, here.stdout)
    assert not differing
    assert [status for status, *_ in answers[len(calls) :]] == [1, 1, 3, 3, 3]
    assert json.loads((work / "report.json").read_text())["projects"][0]["phantom"] == ["six"]
    for _, stdout, stderr in answers[-len(refused) :]:
        assert "needs Linux" in stdout + stderr
        assert "WSL" in stdout + stderr


if __name__ == "__main__":
    install_python(sys.argv[1])
