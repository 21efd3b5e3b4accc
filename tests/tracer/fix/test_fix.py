"""`run --repair`, `run --test` and `fix`, on real installs."""

import json
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from cases import audit, depgap, write_project

from depgap import api

pytestmark = pytest.mark.room


def test_repair_shows_what_the_first_crash_hid_and_leaves_invented_names(tmp_path):
    main = "import importlib\nfor name in ('lrudm', 'relcyc', 'gifnocini', 'yxz_detnevni'):\n"
    main += "    importlib.import_module(name[::-1])\n"
    root = write_project(tmp_path, {"requirements.txt": "iniconfig\n", "main.py": main})

    project = audit("run", root, "--repair")

    assert project["outcome"] == "missing-dependency"
    assert (project["missing"], project["phantom"]) == (["cycler", "invented-zxy", "mdurl"], [])
    assert [step["added"] for step in project["run"]["repair"]["steps"]] == [["mdurl"], ["cycler"]]
    assert "invented-zxy is left alone" in project["run"]["repair"]["gave_up"]
    assert [entry["name"] for entry in project["layers"]["working"]] == ["cycler", "iniconfig", "mdurl"]
    assert (root / "requirements.txt").read_text() == "iniconfig\n"


def test_a_system_package_is_repaired_the_same_way(tmp_path):
    main = "import subprocess\nsubprocess.run(['git', '--version'])\n"
    root = write_project(tmp_path, {"requirements.txt": "", "main.py": main})
    assert depgap("fix", "--write", root).returncode == 0
    assert (root / "apt.txt").read_text() == "git\n"


def test_the_patch_applies_with_git_and_a_second_fix_changes_nothing(room_name, tmp_path):
    manifest = "# web\r\nhttpx==0.28.1  # client\r\ncycler==0.12.1\r\nidna==3.10\r\nsocksio==1.0.0\r\n"
    main = "import httpx\nimport mdurl\nhttpx.Client(**{'2ptth'[::-1]: True})\n"  # only the run can tell
    root = write_project(tmp_path, {"requirements.txt": manifest, "main.py": main})
    patch = tmp_path / "fix.patch"

    assert depgap("fix", root, "--room", room_name, "--output", patch).returncode == 1
    assert (root / "requirements.txt").read_bytes() == manifest.encode()
    subprocess.run(["git", "apply", patch], cwd=root, check=True, capture_output=True)

    # The pin of idna and the unconfirmed socksio stay.
    expected = "# web\r\nhttpx[http2]==0.28.1  # client\r\nidna==3.10\r\nsocksio==1.0.0\r\nmdurl==0.1.2\r\n"
    assert (root / "requirements.txt").read_bytes() == expected.encode()
    again = depgap("fix", "--write", root, "--room", room_name)
    assert (again.returncode, again.stdout) == (0, "")


def test_a_removal_that_the_run_contradicts_is_not_offered(tmp_path):
    main = "import importlib.metadata\nprint(importlib.metadata.version('relcyc'[::-1]))\n"
    done = depgap("fix", write_project(tmp_path, {"requirements.txt": "cycler\n", "main.py": main}))
    assert done.stdout == ""
    assert "cycler is left alone: its removal is not verified" in done.stderr


def test_a_patch_that_does_not_install_is_not_shown(tmp_path):
    files = {"requirements.txt": "-c limits.txt\n", "limits.txt": "mdurl==0.0.404\n", "main.py": "import mdurl\n"}
    done = depgap("fix", "--write", write_project(tmp_path, files))
    assert (done.returncode, done.stdout) == (1, "")
    assert "could not be verified: add mdurl" in done.stderr


def test_a_manifest_and_its_lock_are_written_where_there_was_none(tmp_path):
    root = write_project(tmp_path, {"main.py": "import mdurl\n"})
    assert depgap("fix", "--write", "--lock", root).returncode == 0
    assert (root / "requirements.txt").read_text().startswith("mdurl>=")
    assert audit("run", root)["run"]["installer"] == "pylock"


def test_each_release_since_the_last_commit_that_broke_a_project_gets_a_bound(tmp_path):
    files = {".python-version": "3.9\n", "requirements.txt": "flask==1.1.2\n", "main.py": "import flask\n"}
    git = ["git", "-C", write_project(tmp_path, files), "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for command in (["init"], ["add", "."], ["commit", "-m", "a"]):
        variables = {**os.environ, "GIT_COMMITTER_DATE": "2021-03-01T12:00:00+00:00"}
        subprocess.run([*git, *command], env=variables, check=True, capture_output=True)

    done = depgap("fix", "--write", tmp_path)

    assert (done.returncode, re.findall("the releases of (.*)", done.stderr)) == (0, ["2021-03-02"])
    bounded = "flask==1.1.2\nitsdangerous<2.1\njinja2<3.1\nwerkzeug<2.1\n"
    assert (tmp_path / "requirements.txt").read_text() == bounded


def test_a_node_package_goes_back_to_the_last_release_that_had_the_module(tmp_path):
    manifest = '{"main": "index.js", "dependencies": {"uuid": ">=3"}}'
    root = write_project(tmp_path, {"package.json": manifest, "index.js": 'console.log(require("uuid/v4")());\n'})
    assert depgap("fix", "--write", root).returncode == 0
    assert json.loads((root / "package.json").read_text())["dependencies"]["uuid"].endswith("<8")


def test_a_package_that_the_prepare_script_needs_goes_back_to_a_release_that_builds(tmp_path):
    manifest = '{"main": "index.js", "scripts": {"prepare": "node index.js"}}'
    root = write_project(tmp_path, {"package.json": manifest, "index.js": 'require("chalk").red("a");\n'})
    assert fix(root)[0] == 0
    assert json.loads((root / "package.json").read_text())["dependencies"]["chalk"].startswith("^4.")


def test_an_import_that_fails_behind_the_lack_of_django_settings_gets_its_bound(tmp_path):
    main = "from django.conf import settings\nsettings.DEBUG\nfrom markupsafe import soft_unicode\n"
    files = {".python-version": "3.12\n", "requirements.txt": "django==5.1\nmarkupsafe\n", "main.py": main}

    done = depgap("fix", "--write", write_project(tmp_path, files))

    assert (tmp_path / "requirements.txt").read_text() == "django==5.1\nmarkupsafe<2.1\n"
    assert "DJANGO_SETTINGS_MODULE" in done.stderr
    assert "standin" not in done.stderr


_CMAKE = "project(x C)\nfind_package(ZLIB REQUIRED)\nadd_executable(x main.c)\ntarget_link_libraries(x ZLIB::ZLIB)\n"
_ZLIB = {"CMakeLists.txt": _CMAKE, "main.c": "#include <zlib.h>\nint main(void) { return !zlibVersion(); }\n"}


@pytest.mark.parametrize(
    ("name", "text", "added", "files"),
    [
        ("Dockerfile", "FROM python:3.12\nRUN pip install six%s\n", " mdurl", {"main.py": "import six, mdurl\n"}),
        ("vcpkg.json", '{"dependencies": [%s]}', '"zlib"', _ZLIB),
        ("conanfile.txt", "[requires]\n%s", "zlib/[*]\n", _ZLIB),
    ],
    ids=["Dockerfile", "vcpkg", "Conan"],
)
def test_a_list_of_another_tool_gains_a_package(name, text, added, files, tmp_path):
    report = audit("fix", write_project(tmp_path, {name: text % "", **files}), "--write")
    assert (report["outcome"], (tmp_path / name).read_text()) == ("ok", text % added)


def test_tests_are_evidence_of_use_and_never_hide_a_dev_only_package(tmp_path):
    pyproject = '[project]\nname = "demo"\nversion = "1"\ndependencies = ["cycler", "pluggy"]\n\n'
    pyproject += '[dependency-groups]\ntest = ["pytest", "mdurl"]\n'
    files = {
        "pyproject.toml": pyproject,
        "main.py": "import mdurl\n\ndef load():\n    return __import__('relcyc'[::-1])\n",
        "tests/test_main.py": "import main\n\ndef test_load():\n    assert main.load()\n",
    }
    root = write_project(tmp_path, files)

    project = audit("run", root, "--test")
    assert (project["outcome"], project["run"]["tests"]["outcome"]) == ("missing-dependency", "ok")
    assert (project["missing"], project["phantom"]) == (["mdurl"], ["pluggy"])

    assert depgap("fix", "--write", "--test", root).returncode == 0
    assert 'dependencies = ["cycler", "mdurl"]' in (root / "pyproject.toml").read_text()


def test_a_node_project_is_patched_and_locked(tmp_path):
    manifest = '{\n  "main": "index.js",\n  "dependencies": {\n    "is-number": "^7.0.0"\n  }\n}\n'
    root = write_project(tmp_path, {"package.json": manifest, "index.js": 'require("ms");\n'})

    assert depgap("fix", "--write", "--lock", root).returncode == 0

    assert (root / "package.json").read_text() == manifest.replace('"is-number": "^7.0.0"', '"ms": "^2.1.3"')
    assert "node_modules/ms" in (root / "package-lock.json").read_text()
    assert depgap("fix", "--lock", root).stdout == ""


def test_a_locked_project_gets_the_release_whose_peer_it_has(tmp_path):
    files = {
        "package.json": '{"main": "index.js", "dependencies": {"ajv": "^6.12.6"}}',
        "package-lock.json": '{"lockfileVersion": 3, "packages": {}}',
        "index.js": 'require("ajv");\nrequire("ajv-errors");\n',
    }
    assert fix(write_project(tmp_path, files))[0] == 0
    assert json.loads((tmp_path / "package.json").read_text())["dependencies"]["ajv-errors"] == "^1.0.1"


def test_a_pom_gains_and_loses_a_declaration(tmp_path):
    pom = """\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>demo</groupId>
  <artifactId>demo</artifactId>
  <version>1</version>
  <properties>
    <maven.compiler.release>17</maven.compiler.release>
  </properties>
  <dependencies>
    <dependency>
      <groupId>commons-cli</groupId>
      <artifactId>commons-cli</artifactId>
      <version>1.9.0</version>
    </dependency>
  </dependencies>
</project>
"""
    app = "import com.google.gson.Gson;\npublic class App { public static void main(String[] a) { new Gson(); } }\n"
    root = write_project(tmp_path, {"pom.xml": pom, "src/main/java/App.java": app})

    done = depgap("fix", "--write", root)

    assert done.returncode == 0, done.stderr
    assert "<artifactId>gson</artifactId>" in (root / "pom.xml").read_text()
    assert "commons-cli" not in (root / "pom.xml").read_text()


def test_the_build_resolves_an_artifact_whose_version_in_the_table_does_not_exist(tmp_path, monkeypatch):
    monkeypatch.setattr("depgap.static.java.edits.versions.suggested_version", lambda name: "1.2.404")
    pom = "<project><modelVersion>4.0.0</modelVersion><groupId>demo</groupId><artifactId>demo</artifactId>\n"
    pom += "<version>1</version><properties><maven.compiler.release>17</maven.compiler.release></properties></project>"
    files = {
        "src/main/java/App.java": "public class App { public static void main(String[] a) {} }\n",
        "src/test/java/AppTest.java": "import org.apache.commons.cli.Options;\nclass AppTest { Options options; }\n",
    }
    api.fix(write_project(tmp_path, {"pom.xml": pom, **files}), write=True)
    assert re.search(r"<version>1\.2</version>\s*<scope>test</scope>", (tmp_path / "pom.xml").read_text())


def test_an_artifact_that_the_table_lacks_is_added_at_the_version_that_the_build_gets(tmp_path):
    pom = "<project><modelVersion>4.0.0</modelVersion><groupId>demo</groupId><artifactId>demo</artifactId>\n"
    pom += "<version>1</version><properties><maven.compiler.release>17</maven.compiler.release></properties>\n"
    pom += "<dependencies><dependency><groupId>org.mockito</groupId><artifactId>mockito-core</artifactId>\n"
    pom += "<version>5.11.0</version><scope>test</scope></dependency></dependencies></project>"
    app = "import org.objenesis.ObjenesisStd;\n"
    app += "public class App { public static void main(String[] a) { new ObjenesisStd(); } }\n"
    api.fix(write_project(tmp_path, {"pom.xml": pom, "src/main/java/App.java": app}), write=True)
    assert re.search(r"objenesis</artifactId>\s*<version>3\.3</version>", (tmp_path / "pom.xml").read_text())


@pytest.mark.parametrize(
    ("files", "name", "host"),
    [
        ({"requirements.txt": "fsspec==2024.10.0\nujson\n", "main.py": "import fsspec\n"}, "ujson", "fsspec"),
        (
            {
                "package.json": '{"main": "a.js", "dependencies": {"consolidate": "0.16.0", "underscore": "1.13.7"}}',
                "a.js": 'require("consolidate");\n',
            },
            "underscore",
            "consolidate",
        ),
    ],
    ids=["Python", "Node"],
)
def test_a_package_that_only_the_code_of_another_names_is_not_removed(files, name, host, tmp_path):
    _, report = fix(write_project(tmp_path, files))
    [suggestion] = report["suggestions"]
    assert (report["changes"], suggestion["change"]) == ([], f"remove {name}")
    assert suggestion["check"].endswith(f"the code of {host} names it")


def fix(root, *arguments):
    done = depgap("fix", "--write", "--format", "json", root, *arguments)
    return done.returncode, json.loads(done.stdout)["projects"][0]["fix"]


SERVER = "import http.server as h\nh.HTTPServer(('127.0.0.1', 8000), h.BaseHTTPRequestHandler).serve_forever()\n"
# No made-up argument gets it to work, so only its help passes.
COMMAND = "import argparse\np = argparse.ArgumentParser()\np.add_argument('code')\nassert p.parse_args().code == 'x7'\n"


@pytest.mark.parametrize(
    ("main", "passes"), [(SERVER, True), (COMMAND, True), ("raise TypeError\n", False)], ids=["server", "help", "crash"]
)
def test_a_removal_is_only_suggested_unless_a_run_did_real_work(main, passes, tmp_path):
    root = write_project(tmp_path, {"requirements.txt": "cycler\n", "main.py": f"import mdurl\n{main}"})

    code, report = fix(root)

    assert (code, (root / "requirements.txt").read_text()) == (1, "cycler\nmdurl\n")
    [added], [removed] = report["evidence"], report["suggestions"]
    assert (added["change"], added["verified"]) == ("add mdurl", passes)
    assert added["reason"].startswith("main.py:1: ")
    assert (removed["change"], removed["verified"]) == ("remove cycler", False)


def test_a_server_loses_a_package_once_it_has_answered_without_it(tmp_path):
    root = write_project(
        tmp_path, {"requirements.txt": "cycler\n", "main.py": SERVER.replace("BaseHTTP", "SimpleHTTP")}
    )
    code, report = fix(root)
    assert (code, report["changes"]) == (0, ["remove cycler"])


def test_a_library_loses_a_package_once_it_builds_and_imports_without_it(tmp_path):
    manifest = '{"name": "tidy", "exports": "./lib/tidy.js", "dependencies": {"is-odd": "^3.0.1"}}\n'
    root = write_project(tmp_path, {"package.json": manifest, "lib/tidy.js": "module.exports = 1;\n"})
    code, report = fix(root)
    assert (code, report["changes"]) == (0, ["remove is-odd"])


@pytest.mark.parametrize(("path", "event"), [("main.py", "changed"), ("job.py", "appeared"), ("old.py", "vanished")])
def test_nothing_is_written_when_the_source_changes_during_the_check(path, event, tmp_path):
    root = write_project(tmp_path, {"requirements.txt": "cycler\n", "main.py": "", "old.py": ""})

    def edit(_):
        (root / "app.log").write_text("no reason to stop")
        if event == "vanished":
            (root / path).unlink(missing_ok=True)
        else:
            (root / path).write_text("import cycler\n")

    with pytest.raises(api.DepgapError, match=f"{path} {event} during the check") as raised:
        api.fix(root, room=api.Room(progress=edit), write=True)
    assert (raised.value.exit_code, (root / "requirements.txt").read_text()) == (3, "cycler\n")


def test_progress_that_goes_to_a_file_in_the_project_is_no_change(tmp_path):
    root = write_project(tmp_path, {"requirements.txt": "", "main.py": "print(1)\n"})
    with open(root / "progress.txt", "w") as progress:
        command = [Path(sys.executable).with_name("depgap"), "fix", "--write", root]
        assert subprocess.run(command, stderr=progress, check=False, timeout=600).returncode == 0


def test_what_only_test_data_imports_is_not_added(tmp_path):
    files = {"requirements.txt": "", "requirements-dev.txt": "", "main.py": "print(1)\n"}
    _, report = fix(write_project(tmp_path, {**files, "tests/_data/sample.py": "import cycler\n"}))
    assert (report["changes"], [left["name"] for left in report["left"]]) == ([], ["cycler"])


def test_a_python_2_module_is_not_offered_as_a_package(tmp_path):
    root = write_project(tmp_path, {"requirements.txt": "", "main.py": "import ConfigParser\nimport StringIO\n"})
    hints = [finding["hint"] for finding in audit("check", root)["findings"]]
    _, report = fix(root)
    assert report["changes"] == []
    assert [left["reason"] for left in report["left"]] == hints
    assert hints[0].startswith("ConfigParser is a module of Python 2")


@pytest.mark.parametrize(("main", "added"), [('require("loader")();', []), ('require("loader")("ms");', [["ms"]])])
def test_what_a_dependency_fails_to_import_is_added_only_when_the_project_asks_for_it(main, added, tmp_path):
    files = {
        "package.json": '{"main": "index.js", "dependencies": {"loader": "file:loader.tgz"}}\n',
        "index.js": main,
    }
    root = write_project(tmp_path / "project", files)
    loader = {
        "package.json": '{"name": "loader", "version": "1.0.0"}',
        "index.js": 'module.exports = (name) => require(name || "ms");\n',
    }
    with tarfile.open(root / "loader.tgz", "w:gz") as archive:
        archive.add(write_project(tmp_path / "package", loader), "package")

    project = audit("run", root, "--repair")

    assert [step["added"] for step in project["run"]["repair"]["steps"]] == added
    [hint] = [finding["hint"] for finding in project["findings"] if finding["package"] == "ms"]
    assert hint.startswith("add ms" if added else "loader imports ms without declaring it")


def test_an_npm_package_joins_at_the_installed_version_or_at_that_of_its_family(tmp_path):
    manifest = {"main": "index.js", "dependencies": {"debug": "~2.6.9", "react": "~17.0.1"}}
    main = "".join(f'require("{name}");\n' for name in ("debug", "ms", "react", "react-dom"))
    root = write_project(tmp_path, {"package.json": json.dumps(manifest), "index.js": main})

    assert fix(root)[0] == 0

    written = json.loads((root / "package.json").read_text())["dependencies"]
    assert (written["ms"], written["react-dom"]) == ("~2.0.0", "~17.0.1")


@pytest.mark.parametrize("manager", ["npm@10.9.2", "pnpm@9.15.4", "yarn@1.22.22", "yarn@4.5.3"])
def test_a_node_lock_keeps_its_versions_and_a_second_lock_is_named(manager, tmp_path):
    def declare(dependencies):
        manifest = {"name": "app", "main": "index.js", "packageManager": manager, "dependencies": dependencies}
        (tmp_path / "package.json").write_text(json.dumps(manifest))

    root = write_project(tmp_path, {"index.js": 'require("react");\n', ".yarnrc.yml": "nodeLinker: node-modules\n"})
    declare({"react": "18.2.0"})
    assert fix(root, "--lock")[0] == 0
    declare({"react": "^18.2.0"})
    for lock in (*root.glob("*lock.*"), *root.glob("*.lock")):
        asked = r'(react@(?:npm:)?(?=18.2.0"?:\n  version)|specifier: |"react": "|react: "npm:)18.2.0'
        lock.write_text(re.sub(asked, r"\1^18.2.0", lock.read_text()))
    write_project(root, {"index.js": 'require("react");\nrequire("react-dom");\n', "bun.lock": "{}"})

    done = depgap("fix", "--write", "--format", "json", root)

    [project] = json.loads(done.stdout)["projects"]
    installed = {package["name"]: package["version"] for package in project["layers"]["installed"]}
    assert (done.returncode, installed["react"], installed["react-dom"]) == (0, "18.2.0", "18.2.0")
    assert (project["fix"]["moved"], project["fix"]["stale_locks"]) == ([], ["bun.lock"])


def test_a_version_that_has_to_move_is_listed_and_the_others_stay(tmp_path):
    files = {"requirements.txt": "iniconfig==2.0.0\ncycler==0.11.0\n", "main.py": "import cycler, iniconfig\n"}
    root = write_project(tmp_path, files)
    assert fix(root, "--lock")[0] == 0
    # The lock also holds a development package, at an old version.
    write_project(root, {"requirements.txt": "cycler==0.12.1\n", "requirements-dev.txt": "iniconfig\n"})
    (root / "main.py").write_text("import cycler, mdurl\n")

    _, report = fix(root)

    assert report["changes"] == ["add mdurl"]
    assert report["moved"] == [{"lock": "pylock.toml", "name": "cycler", "old": ["0.11.0"], "new": ["0.12.1"]}]
    assert "iniconfig-2.0.0" in (root / "pylock.toml").read_text()


JACKSON = "<groupId>com.fasterxml.jackson.core</groupId><artifactId>jackson-core</artifactId>"
JACKSON_BOM = """<dependencyManagement><dependencies><dependency>
<groupId>com.fasterxml.jackson</groupId><artifactId>jackson-bom</artifactId><version>2.13.5</version>
<type>pom</type><scope>import</scope></dependency></dependencies></dependencyManagement>"""


@pytest.mark.parametrize(
    ("bom", "version", "times"), [("", "<version>2.13.5</version>", 2), (JACKSON_BOM, "", 1)], ids=["family", "managed"]
)
def test_an_artifact_takes_the_version_of_its_family_or_none_where_it_is_managed(bom, version, times, tmp_path):
    pom = "<project><modelVersion>4.0.0</modelVersion><groupId>demo</groupId><artifactId>demo</artifactId>\n"
    pom += "<version>1</version><properties><maven.compiler.release>17</maven.compiler.release></properties>\n"
    pom += f"{bom}\n<dependencies>\n<dependency>{JACKSON}{version}</dependency>\n</dependencies>\n</project>\n"
    app = "import com.fasterxml.jackson.core.JsonFactory;\nimport com.fasterxml.jackson.databind.ObjectMapper;\n"
    app += "import com.google.gson.Gson;\npublic class App { public static void main(String[] a) {\n"
    app += "new ObjectMapper(new JsonFactory()); new Gson(); } }\n"
    root = write_project(tmp_path, {"pom.xml": pom, "src/main/java/App.java": app})

    assert fix(root)[0] == 0

    written = (root / "pom.xml").read_text()
    # Gson's own version makes one more, and so does the project's.
    assert (written.count("2.13.5"), written.count("<version>")) == (times, times + 2)


def test_a_member_is_fixed_by_its_own_path_and_its_siblings_are_left(tmp_path):
    member = '{{"name": "{}", "version": "1.0.0", "private": true, "dependencies": {}}}\n'
    files = {
        "package.json": '{"private": true, "workspaces": ["apps/*"]}',
        "apps/web/package.json": member.format("web", '{"shop-core": "1.0.0"}'),
        "apps/web/index.js": 'console.log(require("shop-core"), require("ms")("1s"));',
        "apps/core/package.json": member.format("shop-core", "{}"),
        "apps/core/index.js": 'exports.later = () => require("semver");',
    }
    root = write_project(tmp_path, files)
    done = depgap("fix", "--write", root / "apps/web")
    assert done.returncode == 0, done.stderr
    assert "+++ b/apps/web/package.json" in done.stdout
    assert set(json.loads((root / "apps/web/package.json").read_text())["dependencies"]) == {"ms", "shop-core"}
    assert (root / "apps/core/package.json").read_text() == files["apps/core/package.json"]


def test_an_added_package_is_asked_for_the_names_that_the_run_does_not_reach(tmp_path):
    main = "import cycler, mdurl\n\ndef later():\n    return cycler.cycler(), mdurl.Unheard()\n"
    root = write_project(tmp_path, {"requirements.txt": "", "main.py": main})
    changes = {one["change"]: one for one in audit("fix", root)["fix"]["evidence"]}
    assert (changes["add cycler"]["verified"], changes["add mdurl"]["verified"]) == (True, False)
    assert changes["add mdurl"]["check"].endswith("the installed mdurl has no Unheard in mdurl")


@pytest.mark.parametrize(
    ("files", "added"),
    [
        ({}, ["add uvicorn"]),
        ({"README.md": "Start it with `fastapi dev`.\n"}, ["add fastapi[standard]"]),
        ({"vercel.json": "{}"}, []),
    ],
    ids=["the usual one", "the guide's", "a host serves it"],
)
def test_an_app_that_nothing_serves_gets_a_server(files, added, tmp_path):
    app = {"requirements.txt": "fastapi\n", "main.py": "from fastapi import FastAPI\napp = FastAPI()\n"}
    project = audit("fix", write_project(tmp_path, app | files), "--write")
    assert project["fix"]["changes"] == added
    assert project["outcome"] == ("serving" if added else "ok")


def test_added_artifacts_of_one_release_go_back_together_to_one_that_the_code_compiles_with(tmp_path):
    pom = "<project><modelVersion>4.0.0</modelVersion><groupId>demo</groupId><artifactId>demo</artifactId>\n"
    pom += "<version>1</version><properties><maven.compiler.release>17</maven.compiler.release></properties></project>"
    app = "import org.apache.poi.ss.usermodel.Cell;\nimport org.apache.poi.xssf.usermodel.XSSFWorkbook;\n"
    app += "public class App { public static void main(String[] a) {} XSSFWorkbook book;\n"
    app += "Object kind(Cell cell) { return cell.getCellTypeEnum(); } }\n"
    root = write_project(tmp_path, {"pom.xml": pom, "src/main/java/App.java": app})

    assert fix(root)[0] == 0

    assert re.findall(r"poi[\w-]*</artifactId>\s*<version>(\d)", (root / "pom.xml").read_text()) == ["4", "4"]


def test_asking_an_added_package_for_a_name_does_not_add_what_that_name_may_need(tmp_path):
    main = "import lxml.html\n\ndef later():\n    from lxml.html import html5parser\n"
    root = write_project(tmp_path, {"requirements.txt": "", "main.py": main})
    assert audit("fix", root)["fix"]["changes"] == ["add lxml"]


@pytest.mark.parametrize(
    ("arguments", "stale"),
    [("--output-file /home/ada/shop/docs/requirements.txt", []), ("--no-such-option", ["docs/requirements.txt"])],
    ids=["its author's path", "a command that fails"],
)
def test_a_compiled_list_for_the_docs_does_not_hold_the_patch_up(arguments, stale, tmp_path):
    header = "# This file was autogenerated by uv via the following command:\n"
    header += f"#    uv pip compile {arguments} docs/requirements.in\n"
    docs = {"docs/requirements.in": "six\n", "docs/requirements.txt": f"{header}six==1.16.0\n"}
    root = write_project(tmp_path, {"requirements.txt": "", "main.py": "import mdurl\n", **docs})
    done = audit("fix", root)["fix"]
    assert (done["changes"], done["stale_locks"]) == (["add mdurl"], stale)
