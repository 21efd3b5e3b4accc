"""Claims that look right and are not."""

import pytest
from cases import write_project
from in_process import checked

from depgap.static.python import stdlib
from depgap.static.python.mistakes import _NAMESAKES
from depgap.static.python.names import table


def found(root, files):
    findings = checked(write_project(root, files))["findings"]
    return {(f["code"], f["package"], f["severity"]) for f in findings if f["severity"] != "note"}


@pytest.mark.parametrize(
    ("listed", "code", "expected"),
    [
        ("docx", "from docx import Document", {("DG204", "docx", "error")}),
        ("jwt\npyjwt", "import jwt\njwt.decode(t, k)", {("DG204", "jwt", "error")}),
        ("jwt", "from jwt import JWT\nJWT().decode(t, k)", set()),
        ("pandsa", "import pandsa", {("DG205", "pandsa", "warning")}),
        ("acme-ledger-client", "import acme_ledger_client", set()),
        ("flask==2.0.3\nwerkzeug==3.0.1", "import flask", {("DG313", "werkzeug", "error")}),
        ("flask~=2.1.0", "import flask", {("DG313", "werkzeug", "warning")}),
        ("flask==2.0.3\nwerkzeug<3", "import flask", set()),
        ("flask>=2.0\nwerkzeug>=3", "import flask", set()),
        ("passlib\nbcrypt>=5", "from passlib.hash import bcrypt", {("DG313", "bcrypt", "error")}),
        ("passlib\nbcrypt>=5", "import bcrypt\nfrom passlib.hash import argon2", set()),
    ],
)
def test_python_claims(listed, code, expected, tmp_path):
    mine = {one for one in found(tmp_path, {"requirements.txt": listed, "main.py": code}) if one[0] != "DG101"}
    assert mine == expected


@pytest.mark.parametrize(
    ("allowed", "dependencies", "code", "severity"),
    [
        (">=3.9", "", "import telnetlib", "error"),
        ("", "", "import telnetlib", "warning"),
        (">=3.9,<3.13", "", "import telnetlib", None),
        (">=3.9", "\"standard-telnetlib; python_version>='3.13'\"", "import telnetlib", None),
        (">=3.9", "", "import sys\nif sys.version_info < (3, 13):\n    import telnetlib", None),
        (">=3.9", "", "try:\n    import telnetlib\nexcept ImportError:\n    telnetlib = None", None),
    ],
)
def test_a_removed_standard_module(allowed, dependencies, code, severity, tmp_path):
    metadata = f'[project]\nname = "dial"\nversion = "1"\ndependencies = [{dependencies}]\n'
    metadata += f'requires-python = "{allowed}"\n' if allowed else ""
    expected = {("DG104", "telnetlib", severity)} if severity else set()
    assert found(tmp_path, {"pyproject.toml": metadata, "dial/__init__.py": code}) == expected


def test_each_removal_is_dated_as_the_standard_librarys_lists_have_it():
    for module, removal in stdlib.REMOVED_MODULES.items():
        minor = int(removal.since[2:])
        assert module in stdlib.modules_of((3, minor - 1)) - stdlib.modules_of((3, minor))


def test_each_replacement_is_well_known_and_has_the_module():
    for row in _NAMESAKES:
        assert table.is_well_known(row.right), row
        assert not table.is_well_known(row.name), row
        assert row.module.partition(".")[0] in {name.partition(".")[0] for name in table.lookup(row.right).modules}, row


def test_a_misspelt_artifact(tmp_path):
    dependency = "<dependency><groupId>com.google.guava</groupId><artifactId>gauva</artifactId></dependency>"
    pom = f"<project><artifactId>a</artifactId><dependencies>{dependency}</dependencies></project>"
    assert ("DG205", "com.google.guava:gauva", "warning") in found(tmp_path, {"pom.xml": pom, "A.java": "class A {}"})


@pytest.mark.parametrize(
    ("dependencies", "expected"),
    [
        ('"expresss": "^4"', {("DG205", "expresss", "warning")}),
        ('"@acme/express": "^4"', set()),
        ('"express": "^5.1.0", "express-mongo-sanitize": "^2.2.0"', {("DG313", "express", "error")}),
        ('"express": "^4.21.0", "express-mongo-sanitize": "^2.2.0"', set()),
    ],
)
def test_npm_claims(dependencies, expected, tmp_path):
    code = 'const mongoSanitize = require("express-mongo-sanitize");\napp.use(mongoSanitize());'
    files = {"package.json": f'{{"dependencies": {{{dependencies}}}}}', "index.js": code}
    assert {one for one in found(tmp_path, files) if one[0] in ("DG205", "DG313")} == expected
