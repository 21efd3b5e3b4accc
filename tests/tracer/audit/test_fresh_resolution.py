"""A published package is run once more without its lock file, with real installers."""

import json

import pytest
from cases import audit, write_project

pytestmark = pytest.mark.room


def test_a_release_that_the_lock_holds_back_fails_the_packages_users(room_name, tmp_path):
    manifest = {"name": "tickets", "version": "1.0.0", "files": ["index.js"], "dependencies": {"uuid": ">=3"}}
    packages = {"": manifest, "node_modules/uuid": {"version": "3.4.0"}}
    files = {
        "package.json": json.dumps(manifest),
        "package-lock.json": json.dumps({"lockfileVersion": 3, "packages": packages}),
        "index.js": 'exports.next = require("uuid/v4");\nexports.price = () => require("./price");\n',
        "price.js": "",
    }
    report = audit("run", write_project(tmp_path, files), "--room", room_name)

    attempts = [(attempt["supplied"], attempt["outcome"]) for attempt in report["run"]["attempts"]]
    assert attempts == [([], "ok"), (["a fresh resolution"], "code-error")]
    errors = {finding["code"]: finding for finding in report["findings"] if finding["severity"] == "error"}
    assert errors.keys() == {"DG304", "DG310"}
    assert errors["DG304"]["package"] == "uuid"
    assert "for 3.4.0" in errors["DG304"]["message"]
    assert "price.js" in errors["DG310"]["message"]
