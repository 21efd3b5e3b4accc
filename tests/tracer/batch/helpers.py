"""Projects, repositories and stored results for the tests of batch, report and diff."""

import json
import os
import subprocess
from pathlib import Path

from cases import write_project
from processes import eventually

from depgap.tracer.batch.results import STANDINGS, result_of
from depgap.tracer.batch.store import open_store
from depgap.tracer.batch.summary import ReportQuery, summarise
from depgap.tracer.batch.targets import AuditOptions, Target

RIGHT = {"requirements.txt": "requests\n", "main.py": "import requests\n"}
WRONG = {"requirements.txt": "requests\n", "main.py": "import requests, yaml\n"}
MARKUP = "</script><img src=x onerror=alert(1)>| [a](b) `**c**` @all \\| $script \x1b[2J\u202e"
FORMULAS = ("=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "a;=1")

_IDENTITY = {f"GIT_{who}_{what}": "a@example.org" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}

# Stands in for the accidents of a real audit: a project's folder says, by a file's name, what happens to its worker.
_ACCIDENTS = """
import os, signal, sys, time
def hook(event, arguments):
    if event == "open" and str(arguments[0]).endswith("/dies.py"):
        os.kill(os.getpid(), signal.SIGKILL)
    if event == "open" and str(arguments[0]).endswith("/hangs.py") and not os.path.exists(f"{folder}/released"):
        open(f"{folder}/hanging-{os.getpid()}", "w").close()
        while not os.path.exists(f"{folder}/released"):
            time.sleep(0.05)
folder = os.path.dirname(__file__)
if sys.argv[0] == "-c":
    sys.addaudithook(hook)
"""


def with_accidents(folder):
    write_project(folder, {"sitecustomize.py": _ACCIDENTS})
    return {**os.environ, "PYTHONPATH": str(folder)}


def hanging_pid(folder):
    eventually(lambda: any(folder.glob("hanging-*")))
    return int(next(folder.glob("hanging-*")).name.partition("-")[2])


def git(folder, *args):
    done = subprocess.run(["git", *map(str, args)], cwd=folder, env=os.environ | _IDENTITY, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


def commit(folder, files):
    write_project(folder, files)
    git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--force", "--all")
    git(folder, "commit", "--message=change")
    return git(folder, "rev-parse", "HEAD")


def document(outcome="ok", claimed=("flask",), installed=None, missing=(), loaded=None, cause="", output=""):
    """`installed` maps names to versions, and the first requires the rest."""
    installed = dict.fromkeys(claimed, "1.0") if installed is None else installed
    loaded = list(installed) if loaded is None else loaded
    ran = outcome not in ("incomplete", "install-failed")
    claim = {"scope": "runtime", "group": None, "spec": "", "extras": [], "marker": None}
    finding = {"code": "DG101", "kind": "missing", "reason": "absent", "severity": "error"}
    packages = [
        {"name": name, "version": version, "requires": [] if index else list(installed)[1:]}
        for index, (name, version) in enumerate(installed.items())
    ]
    return {
        "path": ".",
        "ecosystem": "python",
        "manifests": ["requirements.txt"],
        "outcome": outcome,
        "exit": 1 if missing else {"passed": 0, "failed": 1, "undecided": 3}[STANDINGS[outcome]],
        "layers": {
            "claimed": [{"name": name, **claim} for name in claimed],
            "imported": [],
            "installed": packages if ran else None,
            "runtime": [{"name": name} for name in loaded] if ran else None,
        },
        "missing": list(missing),
        "phantom": [],
        "difference": {"source_only": [], "run_only": list(missing), "cleared": []},
        "metrics": {"gap": len(missing), "inflation": len(installed) / len(claimed) if claimed and ran else None},
        "findings": [
            {
                **finding,
                "package": name,
                "message": f"imported as {name}",
                "locations": [{"path": "a.py", "line": 4}],
                "hint": f"add {name} to requirements.txt",
            }
            for name in missing
        ],
        "run": {"cause": cause, "output": output, "entry": None},
    }


def record(store, documents, source="same"):
    """Add a run. A name such as a/t/1 gives the labels agent, task and trial; None leaves a target pending."""
    targets = [
        Target(name, Path(), AuditOptions(), dict(zip(("agent", "task", "trial"), name.split("/"), strict=False)))
        for name in documents
    ]
    with open_store(store, write=True) as opened:
        run = opened.begin(targets, "0", static=False)
        for name, one in documents.items():
            if one:
                opened.add(run, name, [result_of(one, ".", source, 0) if isinstance(one, dict) else one])


def summary_of(store, **question):
    with open_store(store) as opened:
        return summarise(opened, ReportQuery(**question))


def outcomes_of(store):
    return [(row.name, row.outcome) for row in summary_of(store).rows]


def projects_in(report):
    return {project["project"]: project for project in json.loads(report)["projects"]}
