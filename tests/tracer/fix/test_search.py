"""The search of `fix`, with scripted installs and runs."""

import os
import subprocess
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from cases import write_project
from fix.scripted import Scripted, World, crash

from depgap.static.debian.contents import package_of_library
from depgap.static.model.findings import CODE_ERROR, Finding
from depgap.static.model.records import Location, Package
from depgap.tracer.cache import Cache
from depgap.tracer.compare.layers import Policy
from depgap.tracer.ecosystems.install_failures import as_conflict, blame
from depgap.tracer.ecosystems.job import CannotLock, Request
from depgap.tracer.ecosystems.system import finding_for
from depgap.tracer.fix.folder import fix_folder
from depgap.tracer.repair.search import Budget
from depgap.tracer.trace.observation import Crash, MissingPackage, Need, Verdict, failed_by_itself, met_limit

FLASK = {"requirements.txt": "flask\n", "main.py": "import flask\n"}
JINJA = {"2.11": 9, "3.0": 5.5, "3.1": 4.5}
WERKZEUG = {"1.0": 9, "2.0": 5.5, "2.1": 3.5, "2.3": 3, "3.0": 2.5, "3.1": 1.5}


@pytest.fixture
def fix(tmp_path):
    def run(files, world, **budget):
        root = write_project(tmp_path / "project", files)
        runner = Scripted(Request(), Policy(), None, Cache(tmp_path / "cache"), run.said.append, world=world)
        [run.result] = fix_folder(runner, root, None, lock=False, write=True, budget=Budget(**budget)).fixes
        run.left = {left.name: left.reason for left in run.result.left}
        tried = [
            repr((room.analysis.claims, room.versions, room.python, room.system, room.as_of))
            for room in world.rooms
            if not (room.has("dlib") and room.install_seconds <= 120)  # cut short, to be tried with more time
        ]
        assert len(set(tried)) == len(tried), "an attempt was repeated"
        return (root / "requirements.txt").read_text().split("\n")[:-1]

    run.said, run.root = [], tmp_path / "project"
    return run


def two_breaks(room):
    if room.has("jinja2", "3.1"):
        return crash("ImportError: cannot import name 'escape' from 'jinja2'")
    return crash("ImportError: cannot import name 'json' from 'werkzeug'") if room.has("werkzeug", "2.1") else None


def flask_world(run):
    return World({"jinja2": JINJA, "werkzeug": WERKZEUG}, {"flask": ("jinja2", "werkzeug")}, run=run)


def test_a_package_that_does_not_install_does_not_lose_the_others(fix):
    world = World({"cycler": {}})
    assert fix({"requirements.txt": "", "main.py": "import six, cycler, mdurl\n"}, world) == ["mdurl>=1.0", "six>=1.0"]
    assert "no such version" in fix.left["cycler"]


@pytest.mark.parametrize(("build_seconds", "built"), [(300, ["dlib>=1.0"]), (9999, [])])
def test_a_slow_build_comes_last_and_does_not_lose_the_others(build_seconds, built, fix, monkeypatch):
    clock = [time.monotonic()]
    monkeypatch.setattr("depgap.tracer.repair.search.time", SimpleNamespace(monotonic=lambda: clock[0]))

    def install(room):
        if not room.has("dlib"):
            return None
        clock[0] += min(build_seconds, room.install_seconds)
        return met_limit("time", "the install") if room.install_seconds < build_seconds else None

    files = {"requirements.txt": "", "main.py": "import dlib, mdurl, six\n"}
    assert fix(files, World(install=install), seconds=400) == [*built, "mdurl>=1.0", "six>=1.0"]
    assert ("dlib" in fix.left) == (not built)


def test_the_next_provider_is_tried(fix):
    world = World({"opencv-python": {}})
    assert fix({"requirements.txt": "", "main.py": "import cv2\n"}, world) == ["opencv-python-headless>=1.0"]


@pytest.mark.parametrize(("modules", "added"), [("bpy, mathutils", ["bpy>=1.0"]), ("mathutils", [])])
def test_an_established_package_is_added_if_one_import_has_its_name(modules, added, fix):
    assert fix({"requirements.txt": "", "main.py": f"import {modules}\n"}, World()) == added


def test_a_name_that_is_not_well_known_is_never_tried(fix):
    world = World({"mysqlclient": {}})  # an obscure package has the same module
    assert fix({"requirements.txt": "", "main.py": "import MySQLdb, zxy_invented\n"}, world) == []
    assert {name for room in world.rooms for name in room.versions} == {"mysqlclient"}


@pytest.mark.parametrize("manifest", ["", "pycairo>=1.0\n"], ids=["added", "declared"])
def test_a_build_gets_the_debian_packages_that_it_lacks(manifest, fix):
    def install(room):
        if room.has("pycairo") and "libcairo2-dev" not in room.system:
            return room.fails_to_build("pycairo", "libcairo2-dev", "build-essential")
        return None

    assert fix({"requirements.txt": manifest, "main.py": "import cairo\n"}, World(install=install)) == ["pycairo>=1.0"]
    assert (fix.root / "apt.txt").read_text() == "build-essential\nlibcairo2-dev\n"


def test_the_libraries_that_one_wheel_links_against_are_added_together(fix):
    def run(room):
        absent = [name for name in ("libxcb.so.1", "libGL.so.1") if package_of_library(name) not in room.system]
        findings = tuple(finding_for(Need("library", name)) for name in absent[:1])
        return Verdict("missing-system", absent[0], findings=findings) if absent else None

    world = World(run=run)
    assert fix({"requirements.txt": "", "main.py": "import cv2\n"}, world) == ["opencv-python>=1.0"]
    assert {len(room.system) for room in world.rooms} == {0, 3}


def test_an_unused_package_that_causes_a_conflict_goes_and_the_rest_is_then_fixed(fix):
    def install(room):
        return as_conflict(blame(["six", "cycler"], "conflict", room.analysis)) if room.has("cycler") else None

    files = {"requirements.txt": "six\ncycler\n", "main.py": "import six, mdurl\n"}
    assert fix(files, World(install=install)) == ["mdurl", "six"]


def test_an_unused_package_that_does_not_build_goes_without_a_search_for_another_python(fix):
    world = World(install=lambda room: room.fails_to_build("cycler") if room.has("cycler") else None)
    assert fix({"requirements.txt": "cycler\nsix\n", "main.py": "import six, mdurl\n"}, world) == ["mdurl", "six"]
    assert len(world.rooms) == 3


@pytest.mark.parametrize(
    ("files", "world", "why"),
    [
        ({"jobs.rules": "step = cycler\n"}, World(), "jobs.rules:1 names it"),
        ({}, World(facts={"six": {"backends": ("cycler",)}}), "six can use it"),
        ({}, World(code_names={"cycler": "six"}), "the code of six names it"),
    ],
    ids=["file", "backend", "optional import"],
)
def test_a_package_that_blocks_the_install_stays_while_anything_could_reach_it(files, world, why, fix):
    world = replace(world, releases={"cycler": {}})
    files = {"requirements.txt": "cycler\nsix\n", "main.py": "import six, mdurl\n", **files}
    assert fix(files, world) == ["cycler", "six"]
    removal, addition = fix.result.suggestions
    assert (removal.change, removal.verified, why in removal.check) == ("remove cycler", False, True)
    assert addition.change == "add mdurl"


def test_of_the_unused_packages_in_a_conflict_only_the_sure_ones_go(fix):
    def install(room):
        return as_conflict(blame(["six"], "conflict", room.analysis)) if room.has("cycler") else None

    files = {"requirements.txt": "cycler\nsix\ntoolz\n", "main.py": "import six\n", "jobs.rules": "step = toolz\n"}
    assert fix(files, World(install=install)) == ["six", "toolz"]


def test_two_packages_whose_errors_differ_only_in_a_path_both_go_back(fix):
    def run(room):
        broken = [name for name in ("six", "mdurl") if room.has(name, "2")]
        return crash(f"ImportError: cannot load /lib/{broken[0]}/a.so") if broken else None

    world = World({name: {"1.0": 9, "2.0": 2} for name in ("six", "mdurl")}, run=run)
    assert fix({"requirements.txt": "", "main.py": "import six, mdurl\n"}, world) == ["mdurl>=1.0,<2", "six>=1.0,<2"]


def test_an_addition_and_a_bound_also_go_into_the_list_that_is_deployed(fix):
    files = {
        "pyproject.toml": '[project]\nname = "a"\nversion = "1"\ndependencies = ["flask>=1"]\n',
        "requirements.txt": "flask==1.0\n",
        "Dockerfile": 'FROM python:3.12\nCOPY . .\nRUN pip install -r requirements.txt\nCMD ["python", "main.py"]\n',
        "main.py": "import flask, six\n",
    }
    world = flask_world(lambda room: crash("ImportError: not in jinja2") if room.has("jinja2", "3.1") else None)
    assert fix(files, world) == ["flask==1.0", "jinja2<3.1", "six==1.0"]
    assert '["flask>=1", "jinja2<3.1", "six>=1.0"]' in (fix.root / "pyproject.toml").read_text()


def test_an_addition_stays_without_its_bound_where_the_lock_refuses_that(fix, monkeypatch):
    def relock(self, analysis, origin, create):
        if any(claim.spec for claim in analysis.claims):
            raise CannotLock("six 1.0 needs a later Python than the project's oldest")
        return {}

    monkeypatch.setattr(Scripted, "relock", relock)
    assert fix({"requirements.txt": "", "main.py": "import six\n"}, World()) == ["six"]


@pytest.mark.parametrize(
    ("oldest", "written"), [("3.8", '["mdurl>=1.0", "six"]'), ("3.10", '["mdurl>=1.0", "six>=1.0"]')]
)
@pytest.mark.parametrize("brings", [{}, {"mdurl": ("six",)}], ids=["absent", "installed through another"])
def test_a_new_bound_does_not_rule_out_the_oldest_python_of_the_project(oldest, written, brings, fix):
    metadata = f'[project]\nname = "a"\nversion = "1"\nrequires-python = ">={oldest}"\ndependencies = ["mdurl>=1.0"]\n'
    world = World(brings=brings, facts={"six": {"needs_language": ">=3.10"}})
    fix({"pyproject.toml": metadata, "requirements.txt": "", "main.py": "import mdurl, six\n"}, world)
    assert written in (fix.root / "pyproject.toml").read_text()


def test_one_needed_package_does_not_keep_the_unused_ones(fix):
    world = World(run=lambda room: None if room.has("mdurl") else crash("KeyError: 1", in_dependency=False))
    assert fix({"requirements.txt": "cycler\nmdurl\ntoolz\n", "main.py": ""}, world) == ["mdurl"]
    assert "its removal is not verified" in fix.left["mdurl"]


def test_an_added_package_goes_back_a_major_version(fix):
    def run(room):
        return crash("ModuleNotFoundError: No module named 'mcp.server.fastmcp'") if room.has("mcp", "2") else None

    world = World({"mcp": {"1.9": 2, "2.1": 0.2}}, run=run)
    assert fix({"requirements.txt": "", "main.py": "import mcp\n"}, world) == ["mcp>=1.9,<2"]


def test_two_releases_that_broke_one_import_get_the_loosest_two_bounds(fix):
    assert fix(FLASK, flask_world(two_breaks)) == ["flask", "jinja2<3.1", "werkzeug<2.1"]


def test_the_day_of_the_last_commit_is_the_first_guess(fix):
    then = commit(write_project(fix.root, FLASK), years_ago=5)
    world = flask_world(two_breaks)

    assert fix({}, world) == ["flask", "jinja2<3.1", "werkzeug<2.1"]
    assert world.rooms[1].as_of == then + timedelta(days=1)
    assert sum(room.as_of is not None for room in world.rooms) == 1


def test_a_short_period_in_which_it_worked_is_found(fix):
    def run(room):
        if room.has("werkzeug", "3"):
            return crash("ImportError: cannot import name 'url_quote' from 'werkzeug'")
        return None if room.has("werkzeug", "2.1") else crash("ImportError: too early for werkzeug")

    world = flask_world(run)
    world.releases["werkzeug"] = {"2.0": 9, "2.1": 3.5, "3.0": 2.5, "4.0": 0.5}
    assert fix(FLASK, world) == ["flask", "werkzeug<3"]


@pytest.mark.parametrize(("named", "written"), [({}, "3.9\n"), ({".python-version": "3.12\n"}, "3.12\n")])
def test_the_nearest_python_that_works_is_named_unless_the_project_names_one(named, written, fix):
    def run(room):
        return (
            None if room.python in ("3.6", "3.7", "3.8", "3.9") else crash("ImportError: cannot import name 'Mapping'")
        )

    fix({"requirements.txt": "", "main.py": "from collections import Mapping\n", **named}, World(run=run))
    assert (fix.root / ".python-version").read_text() == written


def test_a_budget_that_runs_out_while_bounds_are_loosened_keeps_the_tight_ones(fix):
    assert fix(FLASK, flask_world(two_breaks), attempts=7) == ["flask", "jinja2<2.12", "werkzeug<1.1"]


def test_an_old_package_is_found_without_the_early_releases_of_one_that_builds_slowly(fix):
    def run(room):
        return crash("ImportError: cannot import name 'url' from 'django'") if room.has("django", "2") else None

    world = World({"django": {"1.11": 12, "2.0": 11, "5.0": 2}, "numpy": {"1.8": 99, "1.15": 9.9}}, run=run)
    assert fix({"requirements.txt": "django\nnumpy\n", "main.py": "import django, numpy\n"}, world)[0] == "django<2"
    assert {room.versions["numpy"] for room in world.rooms} == {"1.15"}


def test_a_build_that_fails_on_every_day_does_not_bring_the_early_releases_of_one_that_builds_slowly(fix):
    world = World({"numpy": {"1.8": 99, "1.15": 9.9}})
    world.install = lambda room: room.fails_to_build("pycairo") if room.has("pycairo") else None
    assert fix({"requirements.txt": "numpy\n", "main.py": "import numpy, cairo\n"}, world) == ["numpy"]
    assert any(room.as_of for room in world.rooms)
    assert {room.versions["numpy"] for room in world.rooms} == {"1.15"}


def test_a_program_that_gets_as_far_as_its_own_complaint_keeps_the_bound(fix):
    def run(room):
        return two_breaks(room) or failed_by_itself("exited with status 1: nothing to do")

    assert fix(FLASK, flask_world(run)) == ["flask", "jinja2<3.1", "werkzeug<2.1"]


def lacking(module, package, wanted_by):
    return Verdict("missing-dependency", package, (MissingPackage(package, module, Location("main.py", 1), wanted_by),))


@pytest.mark.parametrize(
    ("module", "package", "added"),
    [
        ("six", "six", ["six"]),
        ("ConfigParser", "configparser", []),
        ("sgmllib", "sgmllib3k", ["sgmllib3k"]),
        ("jnius", "pyjnius", []),
        ("lexicon", "dns-lexicon", []),
    ],
    ids=["well known", "of Python 2", "ported from Python 2", "only established", "with a rival"],
)
def test_a_dependency_gets_a_well_known_package_that_it_did_not_declare(module, package, added, fix):
    world = World(run=lambda room: None if room.has(package) else lacking(module, package, "mdurl"))
    assert fix({"requirements.txt": "mdurl\n", "main.py": "import mdurl\n"}, world) == ["mdurl", *added]


def test_an_old_release_is_judged_once_it_has_what_it_needs(fix):
    def run(room):
        if room.has("werkzeug", "3"):
            return crash("ImportError: cannot import name 'url_quote' from 'werkzeug'")
        return None if room.has("six") else lacking("six", "six", "werkzeug")

    assert fix(FLASK, flask_world(run)) == ["flask", "six", "werkzeug<3"]


def test_a_package_that_is_younger_than_the_day_that_works_is_left_out_of_it(fix):
    world = flask_world(two_breaks)
    world.releases["mdurl"] = {"1.0": 0.5}
    files = {"requirements.txt": "flask\nmdurl\n", "main.py": "import flask\nimport mdurl\n"}
    assert fix(files, world) == ["flask", "jinja2<3.1", "mdurl", "werkzeug<2.1"]
    assert sum(room.versions["mdurl"] is None for room in world.rooms) == 1


def test_what_only_a_younger_package_needs_is_left_out_of_the_day_too(fix):
    world = flask_world(two_breaks)
    world.releases |= {"mdurl": {"1.0": 0.5}, "idna": {"1.0": 99, "3.0": 0.5}}
    world.brings["mdurl"] = ("idna", "werkzeug")
    world.install = lambda room: None if room.has("idna", "3") else blame(["mdurl"], "no such version", room.analysis)
    files = {"requirements.txt": "flask\nmdurl\n", "main.py": "import flask\nimport mdurl\n"}
    assert fix(files, world) == ["flask", "jinja2<3.1", "mdurl", "werkzeug<2.1"]


def test_a_package_whose_old_archives_the_installer_refuses_is_left_out_of_early_days(fix):
    world = World({"twisted": {"20.3": 99, "25.5": 0.5}}, {"flask": ("twisted",)})
    world.run = lambda room: crash("ImportError: cannot import name 'ext' from 'flask'")
    fix(FLASK, world)
    assert {room.versions["twisted"] for room in world.rooms if room.as_of and room.as_of.year < 2021} == {"25.5"}


def test_the_early_releases_of_a_project_are_found_under_its_earlier_name(fix):
    def run(room):
        is_new = room.has("ansible-core") or room.has("ansible", "2.4")
        place = "" if room.python == "3.6" else " from 'ansible.inventory' (/site-packages/ansible/inventory.py)"
        return crash(f"ImportError: cannot import name 'Inventory'{place}") if is_new else None

    world = World({"ansible-core": {"2.11": 5}, "ansible": {"2.3": 12, "2.4": 4, "9.0": 2}}, run=run)
    assert fix({"requirements.txt": "", "main.py": "import ansible\n"}, world) == ["ansible>=2.3,<2.4"]


def test_releases_that_break_on_the_language_do_not_hide_older_ones_that_work(fix):
    def run(room):
        if room.has("django", "1.7"):
            return crash("ImportError: cannot import name 'simplejson' from 'django.utils'")
        return crash("AttributeError: module 'html.parser' has no attribute 'x'") if room.has("django", "1.6") else None

    world = World({"django": {"1.5": 15, "1.6": 14, "1.7": 12, "5.0": 2}}, run=run)
    assert fix({"requirements.txt": "django\n", "main.py": "import django\n"}, world) == ["django<1.6"]


def test_a_name_that_is_left_does_not_cost_the_bound_for_an_import_above_it(fix):
    below = crash("ModuleNotFoundError: No module named 'zxy_invented'", line=2).crash
    absent = replace(lacking("zxy_invented", "zxy-invented", None), crash=below)
    world = flask_world(lambda room: two_breaks(room) or absent)
    world.is_run_first = True
    assert "werkzeug<2.1" in fix({**FLASK, "main.py": "import flask\nimport zxy_invented\n"}, world)
    assert list(fix.left) == ["zxy-invented"]


def test_a_package_that_an_old_release_turns_out_to_need_is_not_also_listed_as_left(fix):
    def run(room):
        if room.has("werkzeug", "3"):
            return crash("ImportError: cannot import name 'url_quote' from 'werkzeug'")
        return None if room.has("six") else lacking("six", "six", "werkzeug")

    main = "import flask, sys\nif sys.platform == 'win32':\n    import six\n"
    world = flask_world(run)
    world.is_run_first = True
    assert ("six" in fix({**FLASK, "main.py": main}, world), fix.left) == (True, {})


def test_python_2_source_is_named_and_not_searched_for(fix):
    world = World(run=lambda _: crash("SyntaxError: Missing parentheses in call to 'print'", in_dependency=False))
    fix({"requirements.txt": "", "main.py": "print 1\n"}, world)
    assert (len(world.rooms), fix.left) == (1, {"main.py": "it is Python 2 source, so port it to Python 3"})


def test_what_worked_is_kept_when_the_budget_runs_out(fix):
    world = flask_world(two_breaks)
    assert fix({**FLASK, "main.py": "import flask, six\n"}, world, attempts=3) == ["flask", "six"]
    assert len(world.rooms) == 1 + 3
    assert "trying in a fresh room (1 of at most 3): add six" in fix.said
    assert ["--max-attempts" in reason for reason in fix.left.values()] == [True]


def test_a_development_package_that_does_not_install_does_not_lose_the_others(fix):
    files = {
        "requirements.txt": "",
        "requirements-dev.txt": "",
        "main.py": "",
        "tests/test_a.py": "import six, toolz\n",
    }
    fix(files, World({"toolz": {}}))
    assert ((fix.root / "requirements-dev.txt").read_text(), list(fix.left)) == ("six>=1.0\n", ["toolz"])


def test_a_manifest_that_cannot_be_installed_costs_one_attempt(fix):
    world = World({"cycler": {}})
    assert fix({"requirements.txt": "cycler\n", "main.py": "import cycler, six, cv2\n"}, world) == ["cycler"]
    assert (len(world.rooms), "the manifest is not installed" in fix.result.unverified) == (2, True)


def test_a_wrong_distribution_is_replaced(fix):
    files = {"requirements.txt": "jwt==1.0\nsix==1.0\n", "main.py": "import jwt, six\njwt.encode({}, 'k')\n"}
    assert fix(files, World()) == ["pyjwt==1.0", "six==1.0"]
    assert [evidence.change for evidence in fix.result.changes] == ["replace jwt with pyjwt"]


def test_a_dependency_gets_the_backport_of_a_module_that_it_counted_on(fix):
    absent = MissingPackage("pyasyncore", "asyncore", wanted_by="pyinotify")
    world = World(run=lambda room: None if room.has("pyasyncore") else Verdict("missing-dependency", "", (absent,)))
    files = {"requirements.txt": "pyinotify\n", "main.py": "import pyinotify\n"}
    assert fix(files, world) == ['pyasyncore; python_version >= "3.12"', "pyinotify"]


def test_the_release_that_worked_is_taken_when_those_after_it_do_not_install(fix):
    def install(room):
        return blame(["werkzeug"], "it fails", room.analysis) if room.versions["werkzeug"] == "1.1" else None

    world = flask_world(
        lambda room: crash("ImportError: no such name in werkzeug") if room.has("werkzeug", "2") else None
    )
    world.install, world.releases["werkzeug"] = install, {"1.0": 9, "1.1": 5.8, "2.0": 5.5}
    assert fix(FLASK, world) == ["flask", "werkzeug<1.1"]


def commit(root, years_ago):
    then = datetime.now(UTC) - timedelta(days=years_ago * 365)
    git = ["git", "-C", root, "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for command in (["init"], ["add", "."], ["commit", "-m", "a"]):
        variables = {**os.environ, "GIT_COMMITTER_DATE": then.isoformat(timespec="seconds")}
        subprocess.run([*git, *command], env=variables, check=True, capture_output=True)
    return then.date()


@pytest.mark.parametrize(
    ("years_ago", "broken_since", "still_answering", "written"),
    [
        (2, "3", 2, "fastmcp>=2.9,<3"),
        (2, "2.9", 2, "fastmcp>=2.1,<2.2"),
        (None, "3", 0, "fastmcp>=2.9,<3"),
        (None, "3", 2, "fastmcp>=4.0"),
        (2, "0", 2, "fastmcp>=4.0"),
        (2, "3", 29, "fastmcp>=4.0"),
    ],
    ids=["major", "minor", "no history", "no history and some work", "no release does better", "noise"],
)
def test_an_added_package_is_held_back_if_more_routes_then_answer(
    years_ago, broken_since, still_answering, written, fix
):
    releases = {"fastmcp": {"2.1": 3, "2.9": 1.5, "3.0": 1, "4.0": 0.2}, "six": {"1.0": 9, "1.5": 1}}
    world = World(releases, routes=lambda room: still_answering if room.has("fastmcp", broken_since) else 30)
    write_project(fix.root, {"requirements.txt": "", "main.py": "import fastmcp, six\n"})
    if years_ago:
        commit(fix.root, years_ago)
    assert fix({}, world) == [written, "six>=1.5"]


@pytest.mark.parametrize(("waits_since", "written"), [("4", "redis>=3.5,<4"), ("0", "redis>=4.0")])
def test_an_added_package_is_held_back_if_the_run_only_then_passes(waits_since, written, fix):
    world = World({"redis": {"3.5": 3, "4.0": 1}})
    world.run = lambda room: Verdict("timeout") if room.has("redis", waits_since) else None
    commit(write_project(fix.root, {"requirements.txt": "", "main.py": "import redis\n"}), years_ago=2)
    assert fix({}, world) == [written]


def test_older_major_versions_of_a_refused_addition_start_at_the_last_commit(fix):
    releases = {"redis": {"2.0": 4, "3.0": 3, "4.0": 1.5, "5.0": 1, "6.0": 0.5}}
    world = World(releases, run=lambda room: Verdict("build-failed") if room.has("redis", "3") else None)
    commit(write_project(fix.root, {"requirements.txt": "", "main.py": "import redis\n"}), years_ago=2)
    assert fix({}, world) == ["redis>=2.0,<3"]
    assert {room.versions.get("redis") for room in world.rooms} == {None, "6.0", "3.0", "2.0"}


def test_a_package_stays_if_fewer_routes_answer_without_it(fix):
    world = World(routes=lambda room: 3 if room.has("cycler") else 2)
    assert fix({"requirements.txt": "cycler\ntoolz\n", "main.py": ""}, world) == ["cycler"]
    assert "less of the program" in fix.left["cycler"]


@pytest.mark.parametrize(
    ("files", "world", "why"),
    [
        ({}, World(facts={"cycler": {"commands": ("spin",)}}), "may run its command spin"),
        ({}, World(brings={"cycler": ("mdurl",)}, facts={"six": {"backends": ("mdurl",)}}), "six can use mdurl"),
        ({}, World(brings={"cycler": ("mdurl",)}, facts={"mdurl": {"serves": ("six",)}}), "as a plug-in, mdurl"),
        ({}, World(brings={"cycler": ("mdurl",)}, loads=("mdurl",)), "the run with it loaded mdurl"),
        ({}, World(brings={"cycler": ("mdurl",)}, code_names={"mdurl": "six"}), "the code of six names mdurl"),
        ({"jobs.rules": "step = cycler\n"}, World(), "jobs.rules:1 names it"),
        ({"NOTES.md": "Then:\n```\nspin with cycler\n```\n"}, World(), "NOTES.md:3 names it"),
    ],
    ids=["command", "backend", "plug-in", "loaded", "optional import", "unknown file", "guide"],
)
def test_a_removal_is_only_suggested_while_anything_could_reach_the_package(files, world, why, fix):
    files = {"requirements.txt": "cycler\nsix\ntoolz\n", "main.py": "import six\n", **files}
    assert fix({**files, "README.md": "Made with toolz.\n", "CHANGES.txt": "toolz\n"}, world) == ["cycler", "six"]
    [suggestion] = fix.result.suggestions
    assert (suggestion.change, suggestion.verified, why in suggestion.check) == ("remove cycler", False, True)


@pytest.mark.parametrize(("swept", "kept"), [((), "django<2"), ((2,), "django")], ids=["has it", "lacks it too"])
def test_a_release_that_stops_sooner_for_an_input_is_taken_if_the_sweep_gets_past_the_import(swept, kept, fix):
    def run(room):
        if room.has("django", "2"):
            lacks = crash("ImportError: cannot import name 'six'", line=2)
            return replace(lacks, crash=replace(lacks.crash, lacking_in=Package("django", "installed")))
        stop = Crash("ImproperlyConfigured", "no settings", Location("main.py", 1))
        found = (Finding(CODE_ERROR, "warning", "no six", "django", (Location("main.py", line),)) for line in swept)
        return Verdict("needs-input", "it wants settings", findings=tuple(found), crash=stop)

    files = {"requirements.txt": "django\n", "main.py": "import django.db\nfrom django.utils import six\n"}
    assert fix(files, World({"django": {"1.11": 12, "2.0": 2}}, run=run)) == [kept]


@pytest.mark.parametrize("declared", ["", "fastapi\n"])
def test_the_extra_that_a_start_command_needs_is_added(declared, fix):
    files = {"requirements.txt": declared, "main.py": "import fastapi\n", "Procfile": "web: fastapi run main.py\n"}
    [line] = fix(files, World())
    assert line.startswith("fastapi[standard]")


def lacking_a_name(package, is_lacking):
    warning = Finding(CODE_ERROR, "warning", f"the installed {package} has no Thing", package)
    return lambda room: Verdict("ok", findings=(warning,)) if is_lacking(room) else None


def test_a_provider_that_lacks_a_name_which_the_source_uses_is_passed_over(fix):
    world = World(run=lacking_a_name("opencv-python", lambda room: room.has("opencv-python")))
    assert fix({"requirements.txt": "", "main.py": "import cv2\n"}, world) == ["opencv-python-headless>=1.0"]


def test_a_release_that_lacks_a_name_which_the_source_uses_gives_way_to_an_older_one(fix):
    world = World({"six": {"1.7": 6, "2.1": 1}}, run=lacking_a_name("six", lambda room: room.has("six", "2")))
    assert fix({"requirements.txt": "", "main.py": "import six\n"}, world) == ["six>=1.7,<2"]


def test_an_addition_is_not_verified_while_it_lacks_a_name_which_the_source_uses(fix):
    world = World(run=lacking_a_name("six", lambda room: room.has("six")))
    assert fix({"requirements.txt": "", "main.py": "import six\n"}, world) == ["six>=1.0"]
    [change] = fix.result.changes
    assert not change.verified
    assert change.check.endswith("but the installed six has no Thing")


def test_the_pin_of_a_package_stays_with_the_unused_one_that_requires_it(fix):
    world = World(brings={"cycler": ("mdurl",)}, facts={"cycler": {"commands": ("spin",)}})
    files = {"requirements.txt": "cycler==1.0\nmdurl==1.0\nsix==1.0\ntoolz==1.0\n", "main.py": "import six\n"}
    assert fix(files, world) == ["cycler==1.0", "mdurl==1.0", "six==1.0"]
    assert fix.result.suggestions[-1].check.endswith("it is the pin for cycler, which stays and requires it")
