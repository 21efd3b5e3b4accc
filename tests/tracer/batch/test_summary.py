"""What changed, and the figures of a study."""

import pytest
from batch.helpers import document, record, summary_of
from in_process import call

from depgap.tracer.batch.changes import moves
from depgap.tracer.batch.formats.sections import why
from depgap.tracer.batch.results import unaudited
from depgap.tracer.batch.study import wilson
from depgap.tracer.batch.summary import exit_code

FINE, CRASH, OUTAGE = document(), document("code-error"), document("incomplete")
LACKING = document("missing-dependency", missing=["pyyaml"])


@pytest.mark.parametrize(
    ("nights", "kinds", "code"),
    [
        ([FINE, FINE], [], 0),
        ([FINE, CRASH], ["broken"], 1),
        ([CRASH, CRASH], [], 0),
        ([CRASH, LACKING], ["worse"], 1),
        ([CRASH, FINE], ["mended"], 0),
        ([CRASH, FINE, CRASH], ["broken"], 1),
        ([LACKING, document("needs-input")], ["mended"], 0),
        ([document("code-error", missing=["six"]), document(missing=["six"])], ["running"], 0),
        ([document("needs-input"), FINE], ["running"], 0),
        ([document(missing=["six", "idna"]), document(missing=["six"])], ["better"], 0),
        ([FINE, OUTAGE, FINE], [], 0),
        ([FINE, OUTAGE], ["undecided"], 3),
        ([CRASH, OUTAGE], ["undecided"], 3),
        ([CRASH, OUTAGE, CRASH], [], 0),
        ([FINE, OUTAGE, CRASH], ["broken"], 1),
        ([CRASH, None, CRASH], [], 0),
        ([FINE, None], [], 3),
        ([OUTAGE, OUTAGE], [], 3),
        ([FINE, *[document("timeout", missing=["six"])] * 2], [], 0),
        ([FINE, unaudited("no-manifest", "")], ["broken"], 1),
        ([unaudited("bad-manifest", ""), FINE], ["mended"], 0),
    ],
)
def test_a_project_is_held_against_its_last_telling_night(store, nights, kinds, code):
    for night in nights:
        record(store, {"a": night})
    summary = summary_of(store)
    assert ([change.kind for change in summary.changes], exit_code(summary, "new")) == (kinds, code)


def test_the_package_that_moved_is_named_only_when_the_source_is_the_same(store):
    old, new = {"flask": "2.2", "werkzeug": "2.3"}, {"flask": "2.2", "werkzeug": "3.0", "blinker": "1"}
    record(store, {"a": document(installed=old), "b": document(installed=old), "gone": FINE})
    record(store, {"a": document("code-error", installed=new), "b": document(installed=new), "fresh": FINE})
    found = {change.project: (change.kind, list(map(str, change.moved))) for change in summary_of(store).changes}
    moved = ["werkzeug 2.3 → 3.0", "blinker (absent) → 1"]
    assert found == {"a": ("broken", moved), "b": ("moved", moved), "fresh": ("added", []), "gone": ("removed", [])}
    report = call("report", "--store", store)[1]
    assert report.index("same source, but werkzeug 2.3 → 3.0") < report.index("Outcomes")

    record(store, {"a": document("code-error", installed=old), "b": document(installed=old), "fresh": FINE}, "edited")
    assert summary_of(store).changes == []
    assert [change.kind for change in summary_of(store, since=1).changes] == ["broken", "added", "removed"]


def test_the_summary_says_what_to_do_its_counts_agree_and_the_study_is_on_request(store):
    record(store, {"old": CRASH, "new": FINE, "runs": FINE, "waits": document("needs-input"), "fine": FINE})
    unfit = {"runs": document(missing=["six"]), "waits": document("needs-input", missing=["six"])}
    record(store, {"old": CRASH, "new": LACKING, "fine": FINE, "out": OUTAGE, **unfit})
    lines = call("report", "--store", store)[1].splitlines()
    assert lines[0] == "Run 2, 6 projects: 4 with problems, 1 undecided, 1 fine"
    assert "With problems: 4, of which 3 above" in lines
    assert ["total", "4", "1", "1", "6"] in [line.split() for line in lines]
    assert lines[lines.index("Newly broken since run 1: 3") + 3] == "    next: add pyyaml to requirements.txt"

    shown = [call("report", "--store", store, *flags)[1] for flags in ([], ["--study"], ["--by", "agent"])]
    assert ["Executable reliability" in report for report in shown] == [False, True, True]
    assert '"reliability": 0.5' in call("report", "--store", store, "--format", "json")[1]
    assert call("report", "--store", store, "--all-runs")[1].startswith(lines[0])


def test_a_phantom_is_glossed_and_does_not_hide_why_the_run_crashed():
    problems = ["code-error", "phantom flask", "phantom six"]
    assert why("code-error", "KeyError", problems) == "KeyError; phantom (declared, unused) flask, six"
    assert why("needs-input", "it wants KEY", problems[1:]).startswith("it wants KEY; phantom")


def test_a_second_copy_of_a_package_is_shown_beside_the_first():
    assert list(map(str, moves({"ms 2.0", "a 1"}, {"ms 2.0", "ms 2.1", "a 1"}))) == ["ms 2.0 → 2.0, 2.1"]


@pytest.mark.parametrize(
    ("counts", "interval"),
    [((81, 263), (0.2553, 0.3662)), ((0, 20), (0, 0.1611)), ((10, 10), (0.7225, 1)), ((0, 0), None)],
)
def test_wilson(counts, interval):
    assert wilson(*counts) == pytest.approx(interval, abs=5e-5)


def test_counts_add_up_and_the_undecided_stay_out_of_reliability(store):
    nothing = document(claimed=[])
    record(
        store,
        {"a/1": FINE, "a/2": nothing, "a/3": LACKING, "a/4": OUTAGE, "b/1": unaudited("no-manifest", ""), "b/2": None},
    )
    summary = summary_of(store, by=[["agent"]])
    ((a, b),) = summary.groupings
    assert (a.total, a.passed, a.failed, a.undecided, a.reliability) == (4, 2, 1, 1, 2 / 3)
    assert (b.total, b.not_run, b.reliability, b.interval) == (2, 2, None, None)
    assert sum(summary.overall.outcomes.values()) == summary.overall.total == 6
    assert (a.means["inflation"].mean, a.means["inflation"].n) == (1, 2)
    assert (a.gaps.projects, a.gaps.static, a.gaps.observed, a.gaps.agreeing) == (3, 0, 1, 2)
    assert summary_of(store, where={"agent": "b"}).trend[0][1] == {"no-manifest": 1, "pending": 1}


def test_overlap_and_unnecessary_packages(store):
    claims = {
        "a/web/1": "xy", "a/web/2": "xy", "b/web/1": "x", "b/web/2": "z",
        "a/sum/1": "", "a/sum/2": "", "b/sum/1": "n", "b/sum/2": "n",
    }  # fmt: skip
    unsolved = {"a/hard/1": document("code-error", claimed=[]), "c/sum/1": unaudited("no-manifest", "")}
    record(store, {name: document(claimed=list(letters)) for name, letters in claims.items()} | unsolved)
    summary = summary_of(store)
    assert {(o.across, *o.agents): (o.comparisons, o.jaccard, o.unanimous, o.disjoint) for o in summary.overlaps} == {
        ("trials",): (4, 2 / 3, 0.75, 0.25),
        ("trials", "a"): (2, 1, 1, 0),
        ("trials", "b"): (2, 0.5, 0.5, 0.5),
        ("agents",): (4, 0.125, 0, 0.75),
    }
    rates = [(one.agent, one.tasks, one.runs, one.rate) for one in summary.unnecessary]
    assert rates == [(None, 1, 4, 0.5), ("a", 1, 2, 0), ("b", 1, 2, 1)]


def test_trials_in_separate_runs_are_pooled_on_request(store):
    record(store, {"a/web": document(claimed=["x"])})
    record(store, {"a/web": document(claimed=["x", "y"])})
    assert summary_of(store).overlaps == []
    assert [overlap.jaccard for overlap in summary_of(store, all_runs=True).overlaps] == [0.5]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [(["--by", "agnet"], "The labels are agent,"), (["--run", 9], "no run 9"), (["--since", 1], "cannot be held")],
)
def test_a_question_that_the_store_cannot_answer_is_refused(store, flags, complaint):
    record(store, {"a": FINE})
    code, _, errors = call("report", "--store", store, *flags)
    assert (code, complaint in errors) == (2, True), errors
