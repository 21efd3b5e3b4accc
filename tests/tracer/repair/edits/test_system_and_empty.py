"""Debian packages, and the manifests for a folder that has none."""

import pytest

from depgap.static.discover import discover
from depgap.static.model.changes import AddSystem, CannotEdit
from depgap.static.walk import walk
from depgap.tracer.repair.apply import empty_manifests


@pytest.mark.parametrize(
    "files",
    [
        {"apt.txt": "«→ffmpeg\n»"},
        {"apt.txt": "curl=8\n«→ffmpeg\n»git\n", "depgap.toml": "gate = 1\n"},
        {"depgap.toml": "system-packages = [«→'ffmpeg', »'git']\n"},
        {"depgap.toml": 'system-packages = «"curl"→["curl", "ffmpeg"]»\n'},
        {"pyproject.toml": '[tool.depgap]\nsystem-packages = [«→\n    "ffmpeg",\n»]\n'},
        {"Dockerfile": "RUN apt-get install -y ffmpeg\n"},
    ],
)
def test_a_debian_package_goes_to_the_setting_or_else_to_apt_txt(folder, files):
    folder.expect({"requirements.txt": "", **files}, AddSystem("ffmpeg"))


def test_a_link_out_of_the_tree_is_not_followed(folder, tmp_path):
    folder.fill({"requirements.txt": ""})
    (folder.root / "apt.txt").symlink_to(tmp_path / "elsewhere.txt")
    with pytest.raises(CannotEdit, match="outside the audited folder"):
        folder.apply(AddSystem("ffmpeg"))


@pytest.mark.parametrize(
    ("sources", "manifests"),
    [
        (["main.py", "static/app.js", "docs/a.js"], ["requirements.txt"]),
        (["src/index.ts", "scripts/release.py"], ["package.json"]),
        (["a.ipynb", "server.mjs"], ["package.json", "requirements.txt"]),
        (["scripts/a.py"], ["requirements.txt"]),
        (["README.md"], []),
    ],
)
def test_empty_manifests_follow_the_source(folder, sources, manifests):
    folder.fill(dict.fromkeys(sources, ""))
    written = empty_manifests(walk(folder.root))
    assert sorted(written) == manifests
    folder.write(written)
    if manifests:
        assert sorted(path for project in discover(folder.root) for path in project.manifests) == manifests
