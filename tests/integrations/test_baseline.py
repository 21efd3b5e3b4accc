import json

import pytest
from cases import audit, write_project
from in_process import call, checked

FILE = "depgap-baseline.json"


def new_findings(root, *args):
    return [(f["code"], f["package"]) for f in checked(root, *args)["findings"] if not f["baselined"]]


def test_only_new_findings_fail_wherever_the_old_ones_move(shop):
    assert call("check", shop, "--write-baseline").returncode == 0
    written = (shop / FILE).read_text()
    assert json.loads(written) == {
        "baseline": 1,
        "projects": [{"path": ".", "ecosystem": "python", "accepted": ["DG101 error idna", "DG201 error tabulate"]}],
    }

    write_project(shop, {"requirements.txt": "# tables\ntabulate\n", "main.py": "", "names.py": "\n\nimport idna\n"})
    done = call("check", shop, "--strict", "--also", "github=-")
    assert (done.returncode, done.stderr) == (0, "")
    assert "nothing new" in done.stdout
    assert "2 in the baseline" in done.stdout
    assert "::" not in done.stdout
    assert call("check", shop, "--no-baseline").returncode == 1
    call("check", shop, "--write-baseline")
    assert (shop / FILE).read_text() == written

    write_project(shop, {"main.py": "import yaml\n"})
    assert call("check", shop).returncode == 1
    assert new_findings(shop) == [("DG101", "pyyaml")]


@pytest.mark.parametrize("files", [{}, {"package.json": '{"dependencies": {"lodash": "4"}}', "index.js": ""}])
def test_a_baseline_or_a_saved_report_is_no_evidence_of_use(files, shop):
    write_project(shop, files)
    before = call("check", shop, "--also", f"json={shop}/report.json", "--also", f"cyclonedx={shop}/parts.json").stdout
    call("check", shop, "--write-baseline", "--baseline", shop / "known.json")
    assert call("check", shop).stdout == before


def test_a_warning_that_becomes_an_error_is_new(shop):
    write_project(shop, {"tests/test_it.py": "import yaml\n"})
    call("check", shop, "--write-baseline", "--gate", "5")
    assert new_findings(shop) == []
    write_project(shop, {"main.py": "import idna, yaml\n"})
    assert new_findings(shop) == [("DG101", "pyyaml")]


def test_mended_findings_are_pointed_out_and_dropped(shop):
    call("check", shop, "--write-baseline")
    write_project(shop, {"requirements.txt": ""})
    assert "no longer found: 1 " in call("check", shop).stderr
    call("check", shop, "--write-baseline")
    assert "tabulate" not in (shop / FILE).read_text()


def test_an_old_unreadable_file_no_longer_makes_the_audit_incomplete(tmp_path):
    root = write_project(tmp_path, {"requirements.txt": "", "old.ipynb": "{"})
    assert [call("check", root, *args).returncode for args in ([], ["--write-baseline"], [])] == [3, 0, 0]


def test_one_file_serves_each_folder_of_a_monorepo(shop, tmp_path):
    other = write_project(tmp_path / "other", {"requirements.txt": "", "main.py": "import yaml\n"})
    for folder in (shop, other):
        call("check", folder, "--baseline", tmp_path / FILE, "--write-baseline")
    assert call("check", tmp_path).returncode == 0
    write_project(other, {"main.py": "import yaml, idna\n"})
    assert new_findings(other, "--baseline", tmp_path / FILE) == [("DG101", "idna")]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("<<<<<<< ours", "not valid JSON"),
        ('{"baseline": 2}', "version 2"),
        ('{"name": "something else"}', "not a depgap baseline"),
        ('{"baseline": 1, "projects": [{"path": ".", "ecosystem": "python", "accepted": ["x"]}]}', "not a depgap"),
    ],
)
def test_a_file_that_is_not_understood_is_neither_used_nor_overwritten(content, named, shop):
    (shop / FILE).write_text(content)
    for args in ([], ["--write-baseline"]):
        done = call("check", shop, *args)
        assert done.returncode == 2
        assert named in done.stderr
    assert (shop / FILE).read_text() == content


def test_a_link_in_the_project_is_not_written_through(shop, tmp_path):
    (shop / FILE).symlink_to(tmp_path / "elsewhere")
    assert call("check", shop, "--write-baseline").returncode == 2
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.room
def test_a_failed_run_is_never_accepted(shop):
    call("check", shop, "--write-baseline")
    project = audit("run", shop)
    assert project["exit"] == 1
    assert {f["package"]: f["baselined"] for f in project["findings"]} == {"idna": False, "tabulate": True}
