"""Which projects a path holds, and how a bad path is refused."""

import pytest
from cases import write_project

from depgap.static.discover import discover, read
from depgap.static.model.errors import InputError
from depgap.static.model.project import RuntimeFacts
from depgap.static.model.records import Claim, Location, Package
from depgap.static.text import MANIFEST_LIMIT

SCRIPT = '# /// script\n# dependencies = ["rich"]\n# ///\nimport rich\n'


def test_the_root_comes_first_and_keeps_only_its_own_files(tmp_path):
    names = ["requirements.txt", "z.py", "api/requirements.txt", "api/app.py", "examples/a/requirements.txt"]
    write_project(tmp_path, dict.fromkeys([*names, "examples/a/a.py"], "") | {"chart.py": SCRIPT})
    assert [(project.path, project.shipped, project.files) for project in discover(tmp_path)] == [
        (".", True, ("requirements.txt", "z.py")),
        ("api", True, ("api/app.py", "api/requirements.txt")),
        (".", True, ("chart.py",)),
        ("examples/a", False, ("examples/a/a.py", "examples/a/requirements.txt")),
    ]


@pytest.mark.parametrize("manifest", ["requirements-dev.txt", "requirements/test.txt"])
def test_a_manifest_as_the_path_is_the_claim_for_its_folder(tmp_path, manifest):
    write_project(tmp_path, {manifest: "click\n", "requirements.txt": "rich\n", "cli.py": ""})
    (project,) = discover(tmp_path / manifest)
    assert project.tree.root == tmp_path
    assert [(claim.name, claim.scope) for claim in read(project).claims] == [("click", "runtime")]


def test_a_script_as_the_path_is_judged_alone(tmp_path):
    write_project(tmp_path, {"chart.py": SCRIPT, "other.py": "import click\n"})
    (project,) = discover(tmp_path / "chart.py")
    assert [(site.module, site.origin) for site in read(project).imports] == [("rich", "declared")]


def test_a_script_block_inside_a_string_is_no_manifest(tmp_path):
    write_project(tmp_path, {"requirements.txt": "", "guide.py": f"EXAMPLE = '''\n{SCRIPT}'''\n"})
    assert [project.manifests for project in discover(tmp_path)] == [("requirements.txt",)]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("absent", "no such file or folder"),
        ("notes.md", "is not a manifest"),
        ("plain.py", "has no manifest of its own"),
    ],
)
def test_a_path_that_cannot_be_audited(tmp_path, path, cause):
    write_project(tmp_path, {"notes.md": "", "plain.py": ""})
    with pytest.raises(InputError, match=cause):
        read(discover(tmp_path / path)[0])


@pytest.mark.parametrize(("target", "cause"), [("requirements.txt", "loop"), ("absent", "nowhere"), ("../x", "out of")])
def test_a_manifest_behind_a_bad_link(tmp_path, target, cause):
    write_project(tmp_path, {"x": "", "project/main.py": ""})
    (tmp_path / "project/requirements.txt").symlink_to(target)
    with pytest.raises(InputError, match=cause):
        discover(tmp_path / "project")


def test_an_oversize_manifest(tmp_path):
    write_project(tmp_path, {"requirements.txt": "#" * (MANIFEST_LIMIT + 1)})
    with pytest.raises(InputError, match="the limit is 5 MB"):
        read(discover(tmp_path)[0])


def test_only_an_unreadable_shipped_file_makes_the_audit_incomplete(tmp_path):
    write_project(tmp_path, {"requirements.txt": "", "a.ipynb": "{", "tests/b.ipynb": "{"})
    findings = read(discover(tmp_path)[0]).findings
    assert [(finding.locations[0].path, finding.makes_incomplete) for finding in findings] == [
        ("a.ipynb", True),
        ("tests/b.ipynb", False),
    ]


def test_what_a_run_saw_is_added_to_the_files(tmp_path):
    source = "import cgi\nimport roadrunner\nload(name)\n"
    write_project(tmp_path, {"requirements.txt": "acme\n", "main.py": "", "tools/go.py": source})
    seen = RuntimeFacts(
        installed=(Package("acme", "installed", modules=("roadrunner",)),),
        imports=(("roadrunner.fast", Location("tools/go.py", 2)), ("yaml", Location("tools/go.py", 3))),
        entry_files=("tools/go.py",),
        language_version="3.13.1",
    )
    imports = read(discover(tmp_path)[0], seen).imports
    assert [(site.module, site.origin, site.shipped, site.in_source) for site in imports] == [
        ("cgi", "missing", True, True),
        ("roadrunner", "declared", True, True),
        ("yaml", "missing", True, False),
    ]


def test_built_metadata_settles_a_computed_list(tmp_path):
    write_project(tmp_path, {"setup.py": "from setuptools import setup\nsetup(name='a', install_requires=ask())\n"})
    (project,) = discover(tmp_path)
    assert not read(project).claims_complete
    built = (Claim("click", "runtime", Location("setup.py")),)
    analysis = read(project, RuntimeFacts(built_claims=built))
    assert (analysis.claims, analysis.claims_complete, analysis.findings) == (built, True, ())
