"""A fault that stops every member of a workspace is one finding."""

from cases import write_project

from depgap.static.discover import discover, read
from depgap.tracer.audit.root_failures import with_root_failures_once
from depgap.tracer.compare.layers import Policy, compare_layers
from depgap.tracer.ecosystems.install_failures import blame
from depgap.tracer.trace.observation import Observation


def outcomes(root, workspace, declaring):
    files = {"pyproject.toml": f"[tool.uv.workspace]\nmembers = {workspace}\n"}
    for name in "abc":
        needs = ["absent"] if name in declaring else []
        files[f"{name}/pyproject.toml"] = f'[project]\nname = "{name}"\nversion = "1"\ndependencies = {needs}\n'
    analyses = [read(project) for project in discover(write_project(root, files)) if project.path != "."]
    audits = [compare_layers(one, Policy(), Observation(blame(["absent"], "no such package", one))) for one in analyses]
    return [audit.observation.verdict.outcome for audit in with_root_failures_once(audits, Policy())]


def test_it_stays_with_the_members_that_have_the_faulty_line(tmp_path):
    assert outcomes(tmp_path, ["*"], "bc") == ["incomplete", "install-failed", "install-failed"]


def test_without_such_a_line_it_stays_with_the_first(tmp_path):
    assert outcomes(tmp_path, ["*"], "") == ["install-failed", "incomplete", "incomplete"]


def test_projects_that_share_no_root_each_keep_their_own(tmp_path):
    assert outcomes(tmp_path, [], "") == ["install-failed"] * 3
