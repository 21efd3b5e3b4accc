"""What `check` says of one package in a small project."""

import json

from cases import write_project
from in_process import call


def severities(tmp_path, files, package):
    report = json.loads(call("check", "--format", "json", write_project(tmp_path, files)).stdout)
    findings = (one for project in report["projects"] for one in project["findings"])
    return [one["severity"] for one in findings if one["package"] == package and one["code"] != "DG407"]
