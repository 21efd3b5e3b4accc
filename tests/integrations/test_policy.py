import pytest
from cases import write_project
from in_process import call, checked

GENERATED = {
    "requirements.txt": "requests\nPyYAML\n",
    "requirements-dev.txt": "pytest\n",
    "main.py": "import json, requests, yaml, numpy\ntry:\n    import ujson\nexcept ImportError:\n    ujson = json\n",
    "tests/test_main.py": "import pytest\n",
}


def packages(code, root, *args):
    return [finding["package"] for finding in checked(root, *args)["findings"] if finding["code"] == code]


@pytest.mark.parametrize(
    ("args", "refused"),
    [
        ([], []),
        (["--stdlib-only"], ["numpy", "pyyaml", "requests"]),
        (["--allow", ""], ["numpy", "pyyaml", "requests"]),
        (["--allow", "Requests,py*"], ["numpy"]),
        (["--allow", "numpy", "--allow", "requests"], ["pyyaml"]),
    ],
)
def test_shipped_code_is_held_to_the_list(args, refused, tmp_path):
    assert packages("DG501", write_project(tmp_path, GENERATED), *args) == refused


def test_the_list_may_be_a_file(tmp_path):
    (tmp_path / "list").write_bytes(b"\xef\xbb\xbfrequests  # HTTP\r\n\r\nnumpy\r\n")
    assert packages("DG501", write_project(tmp_path / "p", GENERATED), "--allow-file", tmp_path / "list") == ["pyyaml"]


@pytest.mark.parametrize(
    ("args", "named"),
    [
        (["--allow", "requests>=2"], "give no versions"),
        (["--allow-file", "absent"], "cannot be read"),
        (["--allow", "requests", "--stdlib-only"], "contradicts"),
    ],
)
def test_a_bad_list_is_refused(args, named, shop):
    done = call("check", shop, *args)
    assert done.returncode == 2
    assert named in done.stderr


def test_a_refused_package_is_not_recommended(shop):
    report = call("check", shop, "--stdlib-only").stdout
    assert "do without idna" in report
    assert "add idna" not in report


def test_a_project_may_keep_a_list_of_its_own(tmp_path):
    root = write_project(tmp_path, {**GENERATED, "depgap.toml": 'allow = ["requests"]\nignore = ["numpy"]\n'})
    assert packages("DG501", root) == ["pyyaml"]


def test_a_project_cannot_widen_the_callers_list(tmp_path):
    settings = 'allow = ["*"]\nignore = ["DG501"]\nmodules = { acme-private = ["acme"] }\n'
    root = write_project(
        tmp_path, {"requirements.txt": "acme-private\n", "a.py": "import acme\n", "depgap.toml": settings}
    )
    call("check", root, "--stdlib-only", "--write-baseline")
    assert call("check", root, "--stdlib-only", "--gate", "9").returncode == 1
    assert call("check", root, "--stdlib-only", "--baseline", root / "depgap-baseline.json").returncode == 0


def test_built_in_modules_and_workspace_members_are_allowed(tmp_path):
    files = {
        "package.json": '{"workspaces": ["core"], "dependencies": {"core": "*", "lodash": "4"}}',
        "index.js": 'require("node:fs"); require("core"); require("lodash")\n',
        "core/package.json": '{"name": "core", "version": "1.0.0"}',
        "core/index.js": "",
    }
    assert packages("DG501", write_project(tmp_path, files), "--stdlib-only") == ["lodash"]


@pytest.mark.parametrize(("supported", "noted"), [(">=3.10", []), (">=3.11", ["tomli"])])
def test_a_backport_is_noted_when_no_supported_python_needs_it(supported, noted, tmp_path):
    manifest = f'[project]\nname = "a"\nversion = "1"\nrequires-python = "{supported}"\ndependencies = ["tomli"]\n'
    manifest += '[build-system]\nrequires = ["hatchling"]\n'
    root = write_project(tmp_path, {"pyproject.toml": manifest, ".python-version": "3.13\n", "a.py": "import tomli\n"})
    assert packages("DG203", root) == noted
    assert call("check", root, "--strict").returncode == 0


@pytest.mark.parametrize(("supported", "noted"), [("", []), ("^16 || >=20", []), ("<22", []), (">=18", ["node-fetch"])])
def test_a_polyfill_is_noted_when_no_supported_node_needs_it(supported, noted, tmp_path):
    manifest = f'{{"engines": {{"node": "{supported}"}}, "dependencies": {{"node-fetch": "2"}}}}'
    root = write_project(tmp_path, {"package.json": manifest, "index.js": 'require("node-fetch")\n'})
    assert packages("DG203", root) == noted
