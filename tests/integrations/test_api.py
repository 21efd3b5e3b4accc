import json
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from cases import write_project
from in_process import call

from depgap import api


def test_check_gives_what_the_command_gives_and_prints_nothing(shop, capfd):
    report = pickle.loads(pickle.dumps(api.check(str(shop))))
    [project] = report.projects
    assert (report.passed, report.exit_code) == (False, 1)
    assert (project.missing, project.phantom, project.claimed) == (("idna",), ("tabulate",), {"tabulate"})
    assert (project.outcome, project.loaded, project.metrics.gap) == (None, None, 1)
    assert project.findings[0].locations == (api.Location("main.py", 1),)
    assert report.to_dict() == json.loads(call("check", shop, "--format", "json").stdout)
    for name in ("text", "sarif"):
        assert report.render(name) == call("check", shop, "--format", name).stdout
    assert capfd.readouterr() == ("", "")


def test_the_project_does_not_choose_its_baseline(shop):
    call("check", shop, "--write-baseline")
    assert not api.check(shop).passed
    assert api.check(shop, baseline=shop / "depgap-baseline.json").passed
    assert not api.check(shop, baseline=shop / "depgap-baseline.json", allow=[]).passed


@pytest.mark.parametrize(
    ("use", "named"),
    [
        (lambda shop: api.check(shop / "absent"), "no such file"),
        (lambda shop: api.check(shop, allow="requests"), "list of strings"),
        (lambda shop: api.run(shop, "python main.py"), "list of strings"),
        (lambda shop: api.check(shop).render("pdf"), "no format"),
        (lambda _: api.Room(timeout=0), "timeout"),
        (lambda _: api.Room(name="host"), "no room"),
    ],
)
def test_bad_input_raises(use, named, shop):
    with pytest.raises(api.InputError, match=named):
        use(shop)


@pytest.mark.room
def test_run_and_fix_work_from_threads(shop, tmp_path):
    honest = write_project(tmp_path / "honest", {"requirements.txt": "idna==3.10\n", "main.py": "import idna\n"})
    with ThreadPoolExecutor() as pool:
        ran, fixed = pool.submit(api.run, honest), pool.submit(api.fix, shop, write=True)
    [project] = ran.result().projects
    assert (project.outcome, project.installed, project.loaded) == ("ok", {"idna": "3.10"}, {"idna"})
    assert fixed.result().changes == ("add idna", "remove tabulate")
    assert (fixed.result().before.passed, fixed.result().after.passed, api.check(shop).passed) == (False, True, True)


def test_checks_in_threads_agree_and_leave_the_warning_filters_alone(tmp_path):
    source = "try:\n    import yaml\nexcept KeyError:\n    pass\n" + "x = [[1], (2, 3)]\n" * 2000
    write_project(tmp_path, {"requirements.txt": "", "main.py": source})
    filters = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        assert {report.exit_code for report in pool.map(api.check, [tmp_path] * 8)} == {1}
    assert warnings.filters == filters
