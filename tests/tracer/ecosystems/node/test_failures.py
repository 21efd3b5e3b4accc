"""Reading what the package managers and Node print, and what the hook logs."""

import pytest
from cases import write_project
from hypothesis import given, settings
from hypothesis import strategies as st

from depgap.static.discover import discover, read
from depgap.tracer.ecosystems.node.build_errors import compiled_neighbour
from depgap.tracer.ecosystems.node.install_errors import explain
from depgap.tracer.ecosystems.node.owners import NodeOwners
from depgap.tracer.ecosystems.node.symptoms import last_crash
from depgap.tracer.rooms.step import StepResult
from depgap.tracer.trace.hook_log import read_hook_log
from depgap.tracer.trace.strace import Syscalls


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {
        "package.json": '{"dependencies": {\n"@x/a": "1",\n"b": "1"}}',
        "main.js": "",
        "node_modules/@x/a/package.json": '{"version": "1"}',
        "node_modules/@x/a/node_modules/b/package.json": '{"version": "2"}',
        "node_modules/b/package.json": '{"version": "1"}',
    }
    return discover(write_project(tmp_path_factory.mktemp("project"), files))[0]


@pytest.mark.parametrize(
    ("output", "line", "reason"),
    [
        ("npm error 404 Not Found - GET https://example.org/@x%2fa - Not found", 2, "no such package"),
        ("ERR_PNPM_NO_MATCHING_VERSION  No matching version found for b@1", 3, "no such version"),
        ('error Couldn\'t find any versions for "b" that matches "1"', 3, "no such version"),
        ('error: No version matching "1" found for specifier "b" (but package exists)', 3, "no such version"),
        ("error: GET https://example.org/@x%2fa - 404", 2, "no such package"),
        ("➤ YN0082: │ b@catalog:: default catalog not found or empty", 3, "its catalog lacks it"),
        ('npm error Could not resolve dependency:\nnpm error peer b@"^2" from @x/a@1.0.0', 2, "conflicting versions"),
        ("npm error code 1\nnpm error path /project/node_modules/b\nnpm error Error: no", 3, "script fails: Error: no"),
    ],
)
def test_install_failure_names_its_line(project, output, line, reason):
    verdict = explain(StepResult("exited", 1, output, 0), read(project))
    assert (verdict.outcome, verdict.findings[0].locations[0].line) == ("install-failed", line)
    assert reason in verdict.findings[0].message


@pytest.mark.parametrize(
    "output",
    [
        "npm error code E503",
        "npm error code E401",
        "npm error code ENOSPC",
        "error: ConnectionRefused downloading package manifest b",
        "npm error Cannot read properties of null (reading 'edgesOut')",
        "npm error path /project/node_modules/b\nnpm error Error: getaddrinfo ENOTFOUND example.org",
    ],
)
def test_what_is_not_the_projects_fault(project, output):
    assert explain(StepResult("exited", 1, output, 0), read(project)).outcome == "incomplete"


def test_the_last_error_with_its_frames():
    lines = [
        "Retrying after Error: first",
        "    at a (/project/old.js:1:1)",
        "Could not start: TypeError [ERR_A]: second",
        "    at async b (file:///project/main.js:7:3) {",
        "  [cause]: Error: third",
        "      at /project/deep.js:2:1",
        "}",
    ]
    crash = last_crash(lines)
    assert crash.headline == "TypeError [ERR_A]: second"
    assert crash.frames == (("/project/main.js", 7), ("/project/deep.js", 2))


def test_only_the_declared_copy_is_use(project):
    inner = "/project/node_modules/@x/a"
    hook = read_hook_log([("ask", "b", f"{inner}/node_modules/b/b.js", f"{inner}/a.js", "0")])
    opened = {"/project/node_modules/b/package.json", f"{inner}/a.js", "/opt/toolchain/lib/node_modules/npm/a.js"}
    runtime = NodeOwners(project, project.tree.root, ["."]).runtime(hook, Syscalls(read=opened))
    assert [(load.name, load.asked_by, load.counts_as_use) for load in runtime] == [
        ("@x/a", (), True),
        ("b", ("@x/a",), False),
    ]


FIELDS = st.sampled_from(["ask", "fail", "/project/", "/project//node_modules/b/a", "/project/../a", "²", "9" * 5000])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.tuples(st.just("ask"), *[FIELDS] * 4) | st.lists(FIELDS | st.text()).map(tuple)))
def test_a_damaged_log_names_only_installed_packages(project, events):
    runtime = NodeOwners(project, project.tree.root, ["."]).runtime(read_hook_log(events), Syscalls())
    assert {load.name for load in runtime} <= {"@x/a", "b"}


@pytest.mark.parametrize(("file", "manifest"), [("../src/log.ts", "package.json"), ("page.ts", None)])
def test_a_build_is_not_blamed_for_the_packages_of_a_project_that_it_compiles(tmp_path, file, manifest):
    files = {"package.json": '{"name": "kit"}', "src/log.ts": "", "site/package.json": '{"name": "site"}'}
    site = next(one for one in discover(write_project(tmp_path, files | {"site/page.ts": ""})) if one.path == "site")
    assert compiled_neighbour(f"{file}:1:22 - error TS2307: Cannot find module 'pino'", site) == manifest
