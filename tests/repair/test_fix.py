"""`run --repair`, `run --test` and `fix`, on real installs."""

import subprocess

import pytest
from cases import audit, depgap, write_project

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
    main = "import httpx\nimport mdurl\nhttpx.Client(http2=True)\n"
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


def test_the_release_that_broke_a_project_gets_one_bound(tmp_path):
    files = {".python-version": "3.11\n", "requirements.txt": "flask==2.0.3\n", "main.py": "import flask\n"}
    assert depgap("fix", "--write", write_project(tmp_path, files)).returncode == 0
    assert (tmp_path / "requirements.txt").read_text() == "flask==2.0.3\nwerkzeug<3\n"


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
