"""Shared code knows an ecosystem only through its descriptor."""

import ast
import json
from dataclasses import replace
from datetime import date
from importlib import import_module

import jsonschema
import pytest
from cases import REPOSITORY, write_project

from depgap.static import paths
from depgap.static.model.descriptor import Descriptor, Words
from depgap.static.model.errors import InputError
from depgap.static.model.project import Analysis
from depgap.static.model.records import Import, Location
from depgap.static.model.registry import ECOSYSTEMS, descriptor_of
from depgap.tracer.audit.full_audit import Runner
from depgap.tracer.audit.static_audit import check
from depgap.tracer.cache import Cache
from depgap.tracer.compare.layers import Policy
from depgap.tracer.ecosystems.job import Request
from depgap.tracer.ecosystems.options import notes_on_options
from depgap.tracer.repair.remedies import for_findings
from depgap.tracer.report import cyclonedx
from depgap.tracer.report.document import render_json
from depgap.tracer.report.placed import place

OWN_FOLDERS = {*ECOSYSTEMS, "cmake", "maven"}
POM = "<project><groupId>a</groupId><artifactId>b</artifactId></project>"

# The least that an ecosystem can say. Each of its projects lacks one package.
BARE = Descriptor(
    words=Words("Bare"),
    suffixes=(".bare",),
    find_manifests=lambda tree: {paths.parent(file): (file,) for file in tree.files if file.endswith("bare.list")},
    folder_of=lambda path: paths.parent(path) if path.endswith("bare.list") else None,
    read=lambda project, seen: Analysis(project, (), (Import("left", Location("a.bare"), "missing", "left"),), (), {}),
)


def shared_modules():
    for top in ("api", "static", "tracer"):
        for path in sorted((REPOSITORY / top).rglob("*.py")):
            parts = path.relative_to(REPOSITORY).with_suffix("").parts
            if OWN_FOLDERS.isdisjoint(parts) and parts != ("static", "model", "registry"):
                yield path


def names_an_ecosystem(node):
    """By importing its code, by a table with its name as a key, or by comparing with its name."""
    match node:
        case ast.ImportFrom(module=str(module), names=names):
            return module.startswith("depgap.") and not ECOSYSTEMS.keys().isdisjoint(
                [*module.split("."), *(alias.name for alias in names)]
            )
        case ast.Dict(keys=parts):
            pass
        case ast.Compare() | ast.Match() if "ecosystem" in ast.unparse(node):
            parts = ast.walk(node)
        case _:
            return False
    return any(isinstance(part, ast.Constant) and part.value in ECOSYSTEMS for part in parts)


def test_no_shared_module_names_an_ecosystem():
    found = [
        f"{path.relative_to(REPOSITORY)}:{node.lineno}"
        for path in shared_modules()
        for node in ast.walk(ast.parse(path.read_text()))
        if names_an_ecosystem(node)
    ]
    assert found == []


@pytest.mark.parametrize("ecosystem", ECOSYSTEMS)
def test_a_descriptor_names_modules_that_do_what_it_says(ecosystem):
    descriptor = descriptor_of(ecosystem)
    assert len(descriptor.callers_registries()) == 2
    assert callable(import_module(descriptor.editor).EDITOR.edit)
    assert hasattr(import_module(descriptor.runner), "relock") == ("lock" in descriptor.options)


@pytest.fixture
def bare(tmp_path, monkeypatch):
    monkeypatch.setitem(ECOSYSTEMS, "bare", BARE)
    return write_project(tmp_path / "project", {"bare.list": "", "a.bare": ""})


def test_a_further_ecosystem_is_checked_and_fits_the_schema(bare):
    report = json.loads(render_json(check(bare, Policy())))
    jsonschema.validate(report, json.loads((REPOSITORY / "tracer/report/report.schema.json").read_text()))
    assert [(project["ecosystem"], project["missing"]) for project in report["projects"]] == [("bare", ["left"])]


def test_a_further_ecosystem_borrows_no_package_url_and_no_trust(bare):
    (audit,) = check(bare, Policy())
    (component,) = json.loads(cyclonedx.render(place([audit])))["components"]
    assert "purl" not in component
    assert "not a well-known package" in next(for_findings(audit)).reason


def test_an_environment_that_no_project_can_use_is_refused(bare):
    with pytest.raises(InputError, match="--env is not supported for bare projects"):
        check(bare, Policy(), environment=bare)


def test_an_essential_option_that_cannot_be_honoured_leaves_the_run_incomplete(tmp_path):
    root = write_project(tmp_path / "project", {"pom.xml": POM})
    runner = Runner(Request(as_of=date(2024, 1, 1)), Policy(), None, Cache(tmp_path / "cache"), lambda line: None)
    (audit,) = runner.audit_all(root)
    assert (audit.exit_code, audit.observation.verdict.cause) == (3, "--as-of is not supported for Java")


def test_any_other_option_that_cannot_be_honoured_is_noted():
    request = Request(installer="pip", extras=("xml",), tracers=("strace",))
    notes = notes_on_options(request, replace(BARE, options=frozenset({"extra"})))
    assert [note.message.partition(" is not")[0] for note in notes] == ["--installer", "--trace strace"]
    assert notes_on_options(request, descriptor_of("python")) == []
