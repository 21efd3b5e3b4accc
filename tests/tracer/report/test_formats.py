"""Each format, as a published reader or validator takes it."""

import json
import os
import re
from dataclasses import replace
from html.parser import HTMLParser
from urllib.parse import unquote

import cmarkgfm
import jsonschema
import pytest
from cases import REPOSITORY, depgap, write_project
from cmarkgfm.cmark import Options
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from in_process import call
from junitparser import JUnitXml

from depgap.static.model.findings import RULES
from depgap.tracer.report import markdown, sarif
from depgap.tracer.report.formats import FORMATS, render
from depgap.tracer.report.lines import plain
from depgap.tracer.report.placed import unaudited
from depgap.tracer.report.rules import DESCRIPTIONS

MARKUP = [
    *"`|\\\n\r\x00\x1b\ud800\uffff <>&*_#:.%[]()a",
    *("```", "<b>", "</details>", "]]>", "@ann", "#12", "www.example.com", "a@example.com", "![x](y)", ":tada:"),
    *("::error::", "##[error]", "[[ATTACHMENT|x]]"),
]


def report(name, *args):
    done = call("check", *args, "--format", name)
    assert done.stdout, done.stderr
    return done.stdout


def junit_cases(text):
    return {case.name: case for suite in JUnitXml.fromstring(text.encode()) for case in suite}


def components(text):
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    bom = json.loads(text)
    references = [part["bom-ref"] for part in (*bom["components"], bom["metadata"].get("component")) if part]
    assert len(references) == len(set(references))
    assert {name for edge in bom["dependencies"] for name in (edge["ref"], *edge["dependsOn"])} <= set(references)
    return {
        part["name"]: {**part, **{fact["name"].removeprefix("depgap:"): fact["value"] for fact in part["properties"]}}
        for part in bom["components"]
    }


class Page(HTMLParser):
    """Markdown as GitHub's parser renders it, with raw HTML let through so that it shows."""

    def __init__(self, text):
        super().__init__()
        self.tags, self.prose, self.in_code = [], "", False
        self.feed(cmarkgfm.github_flavored_markdown_to_html(text, Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, attrs):
        self.in_code = tag == "code"
        self.tags += [tag] * (tag != "code")

    def handle_endtag(self, tag):
        self.in_code = False
        self.tags += [f"/{tag}"] * (tag != "code")

    def handle_data(self, data):
        self.prose += " " if self.in_code else data


def test_every_code_is_described():
    assert set(DESCRIPTIONS) == {rule.code for rule in RULES}


def test_one_audit_writes_every_format_with_the_same_bytes_from_anywhere(repository, tmp_path):
    def written(seed, path, cwd):
        files = {name: tmp_path / f"{name}.{seed}" for name in ("json", *FORMATS)}
        also = [f"--also={name}={file}" for name, file in files.items()]
        done = depgap("check", path, *also, cwd=cwd, env={**os.environ, "PYTHONHASHSEED": seed})
        assert done.returncode == 1
        return [done.stdout, *(file.read_text() for file in files.values())]

    first = written("1", "services", repository)
    assert all("pyyaml" in text for text in first)
    assert first == written("2", repository / "services", tmp_path)


@pytest.mark.parametrize(
    ("args", "named"),
    [
        (["--also", "sarif"], "FORMAT=FILE"),
        (["--also", "pdf=x"], "cyclonedx"),
        (["--also", "junit=absent/x"], "existing folder"),
        (["--also", "junit=x", "--output", "./x"], "two reports"),
        (["--output", "x.html"], "does not write"),
    ],
)
def test_a_report_that_cannot_be_written_is_refused(args, named, repository, monkeypatch):
    monkeypatch.chdir(repository)
    done = call("check", *args)
    assert (done.returncode, done.stdout) == (2, "")
    assert named in done.stderr


@pytest.mark.parametrize(
    ("file", "name"), [("a.json", "json"), ("a.cdx.json", "cyclonedx"), ("a.xml", "junit"), ("a.log", "text")]
)
def test_the_suffix_chooses_the_format_unless_one_is_given(file, name, repository, tmp_path):
    api = repository / "services/api"
    call("check", api, "--output", tmp_path / file)
    assert (tmp_path / file).read_text() == report(name, api)
    call("check", api, "--output", tmp_path / file, "--format", "github")
    assert (tmp_path / file).read_text() == report("github", api)


def test_json_fits_its_schema_and_shows_the_guard_of_a_declared_import(repository, crashed):
    write_project(repository, {"services/api/main.py": "try:\n    import flask\nexcept ImportError:\n    pass\n"})
    projects = json.loads(report("json", repository))["projects"]
    schema = json.loads((REPOSITORY / "tracer/report/report.schema.json").read_text())
    jsonschema.validate({"schema": 1, "projects": [*projects, crashed()[0].document]}, schema)
    [flask] = [found for project in projects for found in project["layers"]["imported"] if found["name"] == "flask"]
    assert flask["sites"][0]["guard"] == "fallback"


def test_sarif_names_files_from_the_top_of_the_repository_and_outlasts_moved_lines(repository, monkeypatch):
    monkeypatch.chdir(repository.parent)

    def results():
        return json.loads(report("sarif", repository / "services/api"))["runs"][0]["results"]

    before = results()
    for result in before:
        for location in (*result["locations"], *result.get("relatedLocations", ())):
            assert (repository / unquote(location["physicalLocation"]["artifactLocation"]["uri"])).is_file()
    assert [result["level"] for result in before] == ["error", "error", "error", "warning"]
    write_project(repository, {"services/api/main.py": "\n\nimport flask\nimport yaml\n"})
    assert results() != before
    assert [result["partialFingerprints"] for result in results()] == [r["partialFingerprints"] for r in before]


def test_sarif_text_makes_no_link_and_takes_no_argument(crashed):
    [result, _] = json.loads(render("sarif", crashed("see [this](http://example.com) {0}")))["runs"][0]["results"]
    assert r"see \[this\](http://example.com) {{0}}" in result["message"]["text"]


def test_long_reports_keep_their_errors_and_fit_github(crashed, monkeypatch):
    [project] = crashed()
    notes = [{**project.findings[0], "severity": "note", "message": "word " * 100}] * 30
    quiet = replace(project, name="quiet", document={**project.document, "findings": notes, "outcome": "ok", "exit": 0})
    monkeypatch.setattr(sarif, "MOST_RESULTS", 5)
    [run] = json.loads(render("sarif", [quiet, project]))["runs"]
    assert [result["level"] for result in run["results"]] == ["error", "error", "note", "note", "note"]
    assert "5 of 32" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]

    text = render("markdown", [quiet] * 20 + [project])
    assert markdown.MOST_CHARACTERS / 2 < len(text) < 65_536
    assert text.index("`shop`") < text.index("`quiet`")
    assert text.endswith("do not fit here.\n")


def test_annotations_are_one_command_a_finding(repository, monkeypatch):
    monkeypatch.chdir(repository / "services")
    lines = report("github", "api").splitlines()
    commands = [re.fullmatch(r"::(\w+) file=([^:,]*),line=(\d+),title=([^:,]*)::.*", line).groups() for line in lines]
    assert commands[0][1].startswith("services/api/a b%2Cc%3A 100%25 <i>")
    assert commands[1:] == [
        ("error", "services/api/main.py", "2", "depgap DG101 pyyaml"),
        ("error", "services/api/requirements.txt", "2", "depgap DG201 tabulate"),
        ("warning", "services/api/tests/test_main.py", "1", "depgap DG101 numpy"),
    ]


@pytest.mark.parametrize(("flags", "also_failing"), [([], set()), (["--strict"], {"numpy"})])
def test_junit_fails_what_the_command_fails(flags, also_failing, repository):
    text = report("junit", repository / "services/api", *flags)
    failing = {name for name, case in junit_cases(text).items() if not case.is_passed}
    assert failing == {"idna", "pyyaml", "tabulate", *also_failing}
    assert junit_cases(text)["flask"].is_passed
    assert JUnitXml.fromstring(text.encode()).failures == len(failing)


def test_junit_skips_what_could_not_be_judged():
    assert junit_cases(render("junit", [unaudited("shop", "no room", failed=False)]))["(manifest)"].is_skipped


def test_markdown_has_a_row_for_each_finding(repository):
    page = Page(report("markdown", repository / "services/api"))
    assert (page.tags.count("tr"), page.tags.count("td"), page.tags.count("i")) == (5, 20, 0)
    assert "depgap: failed" in page.prose


def test_cyclonedx_names_packages_as_their_registries_do(repository):
    found = components(report("cyclonedx", repository))
    assert {name: part.get("purl") for name, part in found.items() if part.get("claimed") == "true"} == {
        "flask": "pkg:pypi/flask@3.0.3",
        "tabulate": "pkg:pypi/tabulate",
        "@sindresorhus/slugify": "pkg:npm/%40sindresorhus/slugify@2.2.1",
        "mine": None,
        "com.google.code.gson:gson": "pkg:maven/com.google.code.gson/gson@2.11.0",
        "zlib1g-dev": "pkg:deb/debian/zlib1g-dev",
    }
    assert [found["pyyaml"][fact] for fact in ("claimed", "installed", "loaded")] == ["false", "unknown", "unknown"]
    assert found["pyyaml"]["evidence"]["occurrences"][0] == {"location": "services/api/main.py", "line": 2}
    assert (found["pyyaml"]["scope"], found["numpy"]["scope"]) == ("required", "excluded")


def test_cyclonedx_says_what_was_claimed_installed_and_loaded(crashed):
    text = render("cyclonedx", crashed())
    facts = {name: (c["version"], c["claimed"], c["installed"], c["loaded"]) for name, c in components(text).items()}
    assert facts == {
        "requests": ("2.32.3", "true", "true", "true"),
        "idna": ("3.10", "false", "true", "true"),
        "tabulate": ("0.9.0", "true", "true", "false"),
    }
    assert {"ref": "project-1:requests", "dependsOn": ["project-1:idna"]} in json.loads(text)["dependencies"]


@pytest.mark.parametrize("name", ["sarif", "github", "junit", "markdown"])
def test_a_failure_shows_without_a_finding_or_a_document(name, crashed):
    [project] = crashed("overheated", with_finding=False)
    assert "overheated" in render(name, [replace(project, document={**project.document, "findings": []})])
    assert "unparsable" in render(name, [unaudited("shop", "unparsable", failed=True)])


@settings(derandomize=True, max_examples=150, deadline=None, suppress_health_check=list(HealthCheck), database=None)
@given(st.lists(st.sampled_from(MARKUP), min_size=1, max_size=8).map("".join))
def test_what_a_project_wrote_stays_text(crashed, markup):
    projects = [replace(project, name=f"{markup}x") for project in crashed(f"{markup}x{markup}")]
    page = Page(render("markdown", projects))
    assert page.tags == Page(render("markdown", crashed("x"))).tags
    assert not re.search(r"[@#<]|:tada:|example", page.prose)

    assert [line[:12] for line in render("github", projects).splitlines()] == ["::error file"] * 2
    log = plain([[(markup, ""), ("[error]", "")]])
    assert not log.lstrip().startswith("::")
    assert "##[" not in log + render("github", projects)

    junit = render("junit", projects)
    assert not junit_cases(junit)["(run)"].is_passed
    assert "[[ATTACHMENT" not in junit
    for name in FORMATS:
        render(name, projects).encode()
