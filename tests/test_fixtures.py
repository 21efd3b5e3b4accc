"""Every case in fixtures/ gets its expected answer, in a report that fits the published schema."""

import json

import jsonschema
import pytest
from cases import REPOSITORY, depgap, load_cases, write_project
from in_process import call

CASES = load_cases("*/*.toml")
STATIC = [name for name, case in CASES.items() if case["args"][0] == "check"]
SCHEMA = json.loads((REPOSITORY / "tracer/report/report.schema.json").read_text())
VALIDATOR = jsonschema.validators.validator_for(SCHEMA)(SCHEMA)


def test_the_schema_is_valid():
    VALIDATOR.check_schema(SCHEMA)


@pytest.mark.parametrize("name", STATIC)
def test_static_case(name, tmp_path):
    hold_to_expectations(call, CASES[name], tmp_path)


@pytest.mark.room
@pytest.mark.parametrize("name", [name for name in CASES if name not in STATIC])
def test_run_case(name, room_name, tmp_path):
    hold_to_expectations(depgap, CASES[name], tmp_path, "--room", room_name)


def hold_to_expectations(invoke, case, tmp_path, *flags):
    root = write_project(tmp_path / "project", case["files"], case.get("encoding"))
    command = ["--", *case["command"]] if "command" in case else []
    done = invoke(*case["args"], "--format", "json", root, *flags, *command)
    expected = dict(case["expect"])
    if expected.get("exit") == 2:
        assert done.returncode == 2
        assert expected["stderr_names"].lower() in done.stderr.lower()
        assert "Traceback" not in done.stderr
        return

    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    VALIDATOR.validate(report)
    first = report["projects"][0]
    context = json.dumps({"findings": [p["findings"] for p in report["projects"]], "run": first["run"]}, indent=1)
    for key, wanted in expected.items():
        assert holds(key, wanted, report["projects"], done.returncode), f"{key} should be {wanted}\n{context}"


def holds(key, wanted, projects, status):
    first = projects[0]
    layer, _, relation = key.partition("_")
    if key == "exit":
        return status == wanted
    if key == "outcome":
        return first["outcome"] in wanted
    if key in ("missing", "phantom", "unconfirmed"):
        return {name for project in projects for name in project[key]} == set(wanted)
    if key in ("gap", "coverage"):
        return first["metrics"][key] == wanted
    if key in ("depth", "exercise"):
        return first["run"][key] == wanted
    if key in ("cause", "entry"):
        return wanted in json.dumps(first["run"][key])
    if key in ("source_only", "run_only", "cleared"):
        return first["difference"][key] == wanted
    if relation == "name":
        findings = [f for project in projects for f in project["findings"] if f["severity"] + "s" == layer]
        return all(text in json.dumps(findings) for text in wanted)
    names = {entry["name"] for entry in first["layers"][layer] or ()}
    return {"has": names.issuperset, "lacks": names.isdisjoint}[relation](wanted)
