"""A member, a module or a subfolder that is audited by its own path."""

import json
import subprocess

import pytest

from depgap.static.discover import discover_in_context
from tests.in_process import call, checked

UV_WORKSPACE = {
    "pyproject.toml": '[project]\nname = "top"\nversion = "1"\n'
    '[tool.uv.workspace]\nmembers = ["libs/*"]\nexclude = ["libs/old"]\n',
    "libs/core/pyproject.toml": '[project]\nname = "acme-core"\nversion = "1"\n',
    "libs/core/src/kernel/__init__.py": "import yaml\n",
    "libs/old/pyproject.toml": '[project]\nname = "old"\nversion = "1"\n',
    "libs/web/pyproject.toml": '[project]\nname = "web"\nversion = "1"\ndependencies = ["acme-core"]\n'
    "[tool.uv.sources]\nacme-core = { workspace = true }\n",
    "libs/web/main.py": "import kernel\nimport requests\n",
}
POM = "<project><groupId>a</groupId><artifactId>{}</artifactId><version>1</version>{}</project>"
PARENT = "<parent><groupId>a</groupId><artifactId>top</artifactId><version>1</version></parent>"


def lay_out(root, files, tracked=False):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    if tracked:
        subprocess.run(["git", "init", "-q", root], check=True)
        subprocess.run(["git", "-C", root, "add", "."], check=True)


def root_for(top, folder, **options):
    return discover_in_context(top / folder, **options)[0].tree.root.relative_to(top).as_posix()


def test_a_member_knows_its_siblings_and_is_reported_alone_from_its_own_folder(tmp_path):
    lay_out(tmp_path, UV_WORKSPACE)
    (project,) = json.loads(call("check", "--format", "json", tmp_path / "libs/web").stdout)["projects"]
    assert (project["path"], project["manifests"]) == (".", ["pyproject.toml"])
    assert (project["missing"], project["phantom"], project["unconfirmed"]) == (["requests"], [], [])
    assert project["findings"][0]["locations"] == [{"path": "main.py", "line": 2}]
    assert project["findings"][0]["hint"].endswith(" pyproject.toml")


def test_a_pnpm_workspace_needs_no_manifest_at_its_root(tmp_path):
    lay_out(tmp_path, {"pnpm-workspace.yaml": "packages: [shop]\n", "shop/package.json": '{"name": "shop"}'})
    assert root_for(tmp_path, "shop") == "."


def test_a_cmake_subdirectory_has_what_the_project_above_finds(tmp_path):
    files = {
        "CMakeLists.txt": "project(shop C)\nfind_package(ZLIB REQUIRED)\nadd_subdirectory(parts)\n",
        "parts/CMakeLists.txt": "add_subdirectory(pack)\n",
        "parts/pack/CMakeLists.txt": "add_executable(pack main.c)\ntarget_link_libraries(pack ZLIB::ZLIB)\n",
        "parts/pack/main.c": "#include <zlib.h>\nint main() {}\n",
    }
    lay_out(tmp_path, files, tracked=True)
    assert root_for(tmp_path, "parts/pack") == "."
    assert call("check", tmp_path / "parts/pack").returncode == 0


def test_a_members_baseline_and_settings_stay_its_own(tmp_path):
    lay_out(tmp_path, {**UV_WORKSPACE, "depgap.toml": 'exclude = ["libs"]\nignore = ["requests"]\n'})
    assert call("check", tmp_path / "libs/web").returncode == 1
    assert call("check", tmp_path / "libs/web", "--write-baseline").returncode == 0
    assert json.loads((tmp_path / "libs/web/depgap-baseline.json").read_text())["projects"][0]["path"] == "."


@pytest.mark.parametrize(
    ("files", "folder", "root"),
    [
        (UV_WORKSPACE, "libs/old", "libs/old"),
        (UV_WORKSPACE, "libs", "."),
        ({"package.json": '{"workspaces": ["apps/*"]}', "apps/a/package.json": '{"name": "a"}'}, "apps/a", "."),
        ({"package.json": '{"name": "top"}', "a/package.json": '{"dependencies": {}}'}, "a", "a"),
        ({"pom.xml": POM.format("top", ""), "a/pom.xml": POM.format("a", PARENT)}, "a", "."),
        (
            {"pom.xml": POM.format("top", "<modules><module>a</module></modules>"), "a/pom.xml": POM.format("a", "")},
            "a",
            ".",
        ),
        ({"pom.xml": POM.format("top", ""), "a/pom.xml": POM.format("a", "")}, "a", "a"),
        ({"settings.gradle": "include 'libs:core'", "libs/core/build.gradle": ""}, "libs/core", "."),
        ({"settings.gradle": "include 'web'", "core/build.gradle": ""}, "core", "core"),
    ],
)
def test_the_root_is_the_one_that_lists_it(tmp_path, files, folder, root):
    lay_out(tmp_path, files)
    assert root_for(tmp_path, folder) == root


def test_the_search_ends_at_the_repository_the_ceiling_and_the_home_folder(tmp_path, monkeypatch):
    lay_out(tmp_path, UV_WORKSPACE)
    assert root_for(tmp_path, "libs/web", ceiling=tmp_path / "libs") == "libs/web"
    lay_out(tmp_path / "libs/core", {}, tracked=True)
    assert root_for(tmp_path, "libs/core") == "libs/core"
    monkeypatch.setenv("HOME", str(tmp_path))
    assert root_for(tmp_path, "libs/web") == "libs/web"


@pytest.mark.parametrize("tracked", [True, False])
def test_a_path_in_a_manifest_is_followed_only_within_the_repository_that_tracks_it(tmp_path, tracked):
    files = {
        "py/app/requirements.txt": "-e ../lib\n",
        "py/lib/requirements.txt": "-r ../../base.txt\n",
        "py/tool/requirements.txt": "six  # as in ../lib\n",
        "base.txt": "six\n",
    }
    lay_out(tmp_path, files, tracked)
    assert root_for(tmp_path, "py/app") == ("." if tracked else "py/app")
    assert root_for(tmp_path, "py/tool") == "py/tool"


def test_a_folder_without_a_manifest_stands_for_the_project_that_holds_it(tmp_path):
    files = {"requirements.txt": "six\n", "src/main.py": "import six, yaml\n", "web/package.json": '{"name": "w"}'}
    lay_out(tmp_path, files, tracked=True)
    project = checked(tmp_path / "src")
    assert (project["path"], project["manifests"], project["missing"]) == ("..", ["../requirements.txt"], ["pyyaml"])


def test_a_version_from_git_needs_the_whole_repository(tmp_path):
    manifest = '[build-system]\nrequires = ["hatch-vcs"]\n[project]\nname = "a"\ndynamic = ["version"]\n'
    lay_out(tmp_path, {"libs/a/pyproject.toml": manifest}, tracked=True)
    assert root_for(tmp_path, "libs/a") == "."
