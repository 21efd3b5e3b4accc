"""The driver's decisions. The toy ecosystem plans the steps, and a script stands in for their results."""

import json
from typing import NamedTuple

import pytest
from cases import write_project

from depgap.tracer.audit.full_audit import Runner
from depgap.tracer.cache import Cache
from depgap.tracer.compare.layers import Policy
from depgap.tracer.ecosystems.job import TRACE, Request
from depgap.tracer.rooms.step import StepResult

USAGE = "usage: main [-h] FILE\nmain: error: the following arguments are required: FILE\n"


class Reply(NamedTuple):
    status: int | None = 0
    output: str = ""
    loads: str = ""  # a package that the hook saw load
    lacks: str = ""  # one that failed to
    ending: str = "exited"


INSTALLED = Reply()


class ScriptedRoom:
    name = "bubblewrap"

    def __init__(self, replies):
        self.replies, self.steps = list(replies), []

    def execute(self, step):
        self.steps.append(step)
        assert self.replies, f"one step too many: {step.argv}"
        reply = self.replies.pop(0)
        events = [["ask", reply.loads, "", "/project/main.toy", "1"]] if reply.loads else []
        events += [["fail", reply.lacks, "/project/main.toy", "1", "", ""]] if reply.lacks else []
        for trace in (mount.source for mount in step.mounts if mount.target == TRACE):
            log = trace / ("sweep" if step.log.name.startswith("sweep") else "hook")
            log.write_text("".join(f"{json.dumps(event)}\n" for event in events))
        return StepResult(reply.ending, reply.status, reply.output, 0)


@pytest.fixture
def drive(toy, tmp_path, monkeypatch):
    """The audit and the steps that it took, which must be as many as the replies."""

    def drive(files, *replies, **request):
        monkeypatch.setattr(Runner, "room", room := ScriptedRoom(replies))
        runner = Runner(Request(**request), Policy(), None, Cache(tmp_path / "cache"), lambda message: None)
        (audit,) = runner.audit_all(write_project(tmp_path / "project", {"shelf.txt": "", **files}))
        assert room.replies == []
        return audit, room.steps

    return drive


def attempts_of(audit):
    return [(attempt.command, attempt.verdict.outcome) for attempt in audit.observation.attempts]


def messages_of(audit):
    return [finding.message for finding in audit.findings]


def test_a_failed_install_ends_the_audit_at_the_line_to_blame(drive):
    audit, _ = drive({"shelf.txt": "greet\ngone\n", "main.toy": "use greet"}, Reply(1, "no package gone"))
    observation = audit.observation
    assert (observation.verdict.outcome, observation.installed, observation.attempts) == ("install-failed", None, ())
    assert observation.output == "no package gone"
    assert [(f.rule.code, f.package, str(f.locations[0])) for f in audit.findings] == [("DG301", "gone", "shelf.txt:2")]


def test_the_first_entry_point_decides_even_when_it_fails(drive):
    audit, _ = drive({"main.toy": "", "other.toy": ""}, INSTALLED, Reply(1, "it broke"))
    assert attempts_of(audit) == [("main.toy", "code-error")]


def test_an_entry_point_that_needs_an_optional_package_is_passed_over(drive):
    files = {"shelf.txt": "[shout]", "main.toy": "", "other.toy": ""}
    audit, _ = drive(files, INSTALLED, Reply(1, lacks="shout"), Reply())
    assert attempts_of(audit) == [("main.toy", "missing-dependency"), ("other.toy", "ok")]
    assert (audit.observation.entry.shown, audit.exit_code) == ("other.toy", 0)


def test_four_entry_points_are_passed_over_at_most_and_then_the_first_decides(drive):
    files = {"shelf.txt": "[shout]", **{f"{name}.toy": "" for name in ("main", "a", "b", "c", "d")}}
    audit, _ = drive(files, INSTALLED, *[Reply(1, lacks="shout")] * 4)
    assert (audit.observation.entry.shown, audit.observation.verdict.outcome) == ("main.toy", "missing-dependency")


def test_with_no_entry_point_the_run_is_incomplete_and_keeps_its_warnings(drive):
    audit, _ = drive({}, INSTALLED)
    assert (audit.exit_code, messages_of(audit)) == (3, ["there is no main.toy", "no entry point was found"])


def test_a_program_that_wants_arguments_is_asked_for_its_help(drive):
    files = {"shelf.txt": "greet\nshout", "main.toy": ""}
    replies = (INSTALLED, Reply(2, USAGE, loads="greet"), Reply(0, USAGE, loads="shout"))
    audit, steps = drive(files, *replies, network=True)  # with a network, no arguments are made up
    assert attempts_of(audit) == [("main.toy", "needs-input"), ("main.toy --help", "ok")]
    assert (steps[-1].argv[-1], audit.observation.entry.shallow) == ("--help", True)
    assert [load.name for load in audit.observation.runtime] == ["greet", "shout"]


def test_help_that_fails_too_leaves_the_first_verdict(drive):
    audit, _ = drive({"main.toy": ""}, INSTALLED, Reply(2, USAGE), Reply(1, "it broke"), network=True)
    assert (audit.observation.entry.shown, audit.observation.verdict.outcome) == ("main.toy", "needs-input")


def test_after_its_help_it_is_exercised_with_made_up_arguments_which_is_no_attempt(drive):
    audit, steps = drive({"main.toy": ""}, INSTALLED, Reply(2, USAGE), Reply(0, USAGE), Reply())
    assert steps[-1].argv[-2] == "main.toy" != steps[-1].argv[-1]
    assert attempts_of(audit) == [("main.toy", "needs-input"), ("main.toy --help", "ok")]
    assert (audit.observation.verdict.outcome, audit.observation.depth) == ("ok", "exercised")


def test_as_given_there_is_one_attempt(drive):
    audit, _ = drive({"main.toy": ""}, INSTALLED, Reply(2, USAGE), as_given=True)
    assert attempts_of(audit) == [("main.toy", "needs-input")]


def test_a_given_command_gets_no_further_argument(drive):
    audit, _ = drive({"main.toy": ""}, INSTALLED, Reply(2, USAGE), command=("./main.toy",))
    assert attempts_of(audit) == [("./main.toy", "needs-input")]


def test_the_build_has_a_network_and_is_no_attempt_at_the_entry_point(drive):
    audit, (_, build, run) = drive({"build.toy": "", "main.toy": ""}, INSTALLED, Reply(), Reply())
    assert (build.argv[-1], build.network, build.stop_when_listening) == ("build.toy", "outbound", False)
    assert (run.argv[-1], run.network, run.stop_when_listening) == ("main.toy", "loopback", True)
    assert attempts_of(audit) == [("main.toy", "ok")]


def test_nothing_runs_after_a_failed_build(drive):
    audit, _ = drive({"build.toy": "", "main.toy": "use shout"}, INSTALLED, Reply(1, lacks="greet"))
    assert attempts_of(audit) == [("build.toy", "missing-dependency")]


def test_the_sweep_imports_only_what_the_run_did_not_reach_and_leaves_the_outcome(drive):
    files = {"shelf.txt": "greet", "main.toy": "use greet", "other.toy": "use greet\nuse shout"}
    audit, steps = drive(files, INSTALLED, Reply(loads="greet"), Reply(lacks="shout"))
    assert steps[-1].argv[-2:] == ("sweep", "shout")
    assert (audit.observation.verdict.outcome, messages_of(audit)) == ("ok", ["this import fails in the room"])


def test_what_the_sweep_loads_is_not_in_the_runtime_layer(drive):
    audit, _ = drive({"shelf.txt": "greet", "main.toy": "use greet"}, INSTALLED, Reply(), Reply(loads="greet"))
    assert audit.observation.runtime == ()


def test_a_sweep_that_does_not_finish_is_noted(drive):
    audit, _ = drive({"shelf.txt": "greet", "main.toy": "use greet"}, INSTALLED, Reply(), Reply(None, ending="time"))
    assert [message.partition(";")[0] for message in messages_of(audit)] == ["the sweep did not finish"]


def test_a_limit_of_the_room_is_not_the_projects_fault(drive):
    audit, _ = drive({"main.toy": ""}, INSTALLED, Reply(None, ending="memory"))
    assert (audit.exit_code, audit.observation.verdict.cause) == (3, "the run met the room's limit on memory")
