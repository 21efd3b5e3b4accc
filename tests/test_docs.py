"""The manual's commands run, its links lead somewhere, and every finding has its section."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from cases import DEPGAP, REPOSITORY

from depgap.static.model.findings import RULES

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")])
CONSOLE = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*?)(?: +# exit (\d+))?\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
VARIES = re.compile(r"  (log |repeat |\.\.\.$)")  # the last stands for lines that a page leaves out


def commands(page):
    return [match.groups() for block in CONSOLE.findall(page.read_text()) for match in COMMAND.finditer(block)]


@pytest.mark.room
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_give_the_status_and_the_output_shown(page, tmp_path):
    clone = tmp_path / "depgap"  # a report names a project with its repository
    shutil.copytree(REPOSITORY / "fixtures/examples", clone / "fixtures/examples")
    setup = ("init -b main", "config user.name test", "config user.email test@localhost", "add .", "commit -m start")
    for command in setup:
        subprocess.run(["git", *command.split()], cwd=clone, check=True, capture_output=True)
    environment = {**os.environ, "PATH": f"{Path(DEPGAP).parent}:{os.environ['PATH']}"}
    if page.name == "cache.md":  # it clears the cache, which the other tests are using
        environment["DEPGAP_CACHE_DIR"] = str(tmp_path / "cache")
    for command, status, shown in commands(page):
        done = subprocess.run(["bash", "-c", command], cwd=clone, env=environment, capture_output=True, text=True)
        assert done.returncode == int(status or 0), f"{command}\n{done.stdout}{done.stderr}"
        for line in shown.splitlines():
            assert VARIES.match(line) or line in done.stdout.splitlines(), f"{command}\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_code_has_a_section():
    sections = re.findall(r"^## (DG\d+)", (REPOSITORY / "docs/findings.md").read_text(), re.MULTILINE)
    assert sections == sorted(rule.code for rule in RULES)


def test_the_readme_lists_every_page():
    readme = (REPOSITORY / "README.md").read_text()
    assert [page.name for page in REPOSITORY.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
