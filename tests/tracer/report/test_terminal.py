"""The terminal report and `why`: the verdict says no more than was seen, and the next step comes first."""

import pytest
from cases import write_project
from in_process import call

from depgap.static.model.findings import RULES, Finding
from depgap.static.model.records import Location
from depgap.tracer.audit.static_audit import check
from depgap.tracer.compare.layers import Policy, compare_layers
from depgap.tracer.report.lines import plain
from depgap.tracer.report.text import report_lines
from depgap.tracer.report.why import why_lines
from depgap.tracer.trace.observation import Crash, Observation, Verdict, failed_by_itself, undecided

RIGHT = {"requirements.txt": "idna\n", "main.py": "import idna\n"}


@pytest.fixture
def after_run(tmp_path):
    [static] = check(write_project(tmp_path / "shop", RIGHT), Policy())
    return lambda verdict, **seen: compare_layers(static.analysis, Policy(), Observation(verdict, **seen))


def lines_of(audit):
    return plain(report_lines([audit])).splitlines()


def test_a_crash_leaves_the_manifest_unproven_and_shows_its_code_and_plain_output(after_run):
    verdict = failed_by_itself("KeyError: 'x'", Crash("KeyError", "KeyError: 'x'", Location("main.py", 1)))
    lines = lines_of(after_run(verdict, output="\x1b[31mKeyError\x1b[0m: 'x'\n"))
    assert lines[:2] == ["shop  python  manifest unproven  run: crashed", "  cause    DG304  main.py:1  KeyError: 'x'"]
    assert lines[2].startswith("  next     fix the code")
    assert "  | KeyError: 'x'" in lines


def test_an_undecided_or_shallow_run_says_so(after_run):
    assert lines_of(after_run(undecided("timeout", "still running", "raise --timeout")))[:3] == [
        "shop  python  manifest unproven  run: undecided, timed out",
        "  cause    DG305  still running",
        "  next     raise --timeout",
    ]
    assert lines_of(after_run(Verdict("ok"), depth="imported"))[0].endswith("run: ok, only imported")


@pytest.mark.parametrize("severity", ["error", "warning"])
def test_no_error_or_warning_goes_with_manifest_right_or_without_a_code_and_a_step(after_run, severity):
    for rule in RULES:
        lines = lines_of(after_run(Verdict("ok", findings=(Finding(rule, severity, "what was seen", "six"),))))
        assert "manifest right" not in lines[0]
        assert lines[1].startswith("  next ")
        assert any(rule.code in line for line in lines)


def test_unconfirmed_packages_are_in_the_headline(tmp_path):
    root = write_project(tmp_path, {"requirements.txt": "acme-private-thing\n", "main.py": ""})
    assert "nothing missing, 1 unconfirmed  source read, nothing run" in call("check", root).stdout


def test_steps_are_joined_and_a_short_list_counts_the_rest(tmp_path):
    source = "import flask, idna, numpy, pandas, requests, six, yaml\n"
    root = write_project(tmp_path, {"requirements.txt": "pymongo\n", "main.py": source})
    assert call("check", root).stdout.splitlines()[1:3] == [
        "  next     add flask, idna, numpy, pandas, pyyaml and 2 more to requirements.txt",
        "           remove pymongo from requirements.txt",
    ]
    assert "pyyaml, requests, six to" in call("check", root, "-v").stdout


def test_projects_are_named_with_their_repository_and_the_failing_one_comes_first(tmp_path):
    files = {f"{folder}/{name}": text for folder in ("api", "backend") for name, text in RIGHT.items()}
    root = write_project(tmp_path / "shop", {**files, ".git/HEAD": "", "backend/more.py": "import six\n"})
    lines = call("check", root).stdout.splitlines()
    assert lines[0] == "shop  2 projects: 1 failed (backend), 1 passed"
    assert [line.split()[0] for line in lines if line.startswith("shop/")] == ["shop/backend", "shop/api"]
    assert call("check", root / "backend").stdout.startswith("shop/backend  ")

    write_project(root, {".git/config": '[remote "origin"]\n\turl = git@example.org:acme/till.git\n'})
    assert call("check", root.rename(tmp_path / "src") / "api").stdout.startswith("till/api  ")


@pytest.mark.parametrize(
    ("package", "told"),
    [
        ("requests", "no finding: it is declared, and imported at main.py:1"),
        ("certifi", "no finding: it is declared, and requests, which is in use, brings it in"),
        ("urllib3", "no finding: it comes with requests"),
        ("ujson", "no finding: it is not declared, and the code goes on without it"),
        ("numpy", "no finding: it is needed and not declared, and an ignore silences that"),
        ("tabulate", "only --strict judges"),
        ("jinja2", "by flask, which is itself unused"),
    ],
)
def test_why_gives_its_reason(package, told, tmp_path):
    source = "import requests\nimport numpy  # depgap: ignore\ntry:\n    import ujson\nexcept ImportError:\n    pass\n"
    manifests = {"requirements.txt": "requests\ncertifi\nflask\njinja2\n", "requirements-dev.txt": "tabulate\n"}
    assert told in call("why", package, write_project(tmp_path, {**manifests, "main.py": source})).stdout


def test_why_does_not_deny_what_a_failed_install_could_not_show(after_run):
    told = plain(why_lines("idna", after_run(Verdict("install-failed")), verbose=False))
    assert "installed  unknown" in told
    assert "loaded     unknown" in told
