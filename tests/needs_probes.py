"""Reads the probes of the tables of what Python's and JavaScript's libraries load on request."""

import json
import re
from pathlib import Path
from typing import NamedTuple

import tomli
from cases import write_project
from in_process import checked


class Probe(NamedTuple):
    declared: tuple[str, ...]
    needed: str  # a requirement
    code: str
    ecosystem: str
    completes: bool = False  # for JavaScript: it is also run with the needed package

    @property
    def name(self) -> str:
        return re.split(r"[\[<]", self.needed)[0]


def load_probes(ecosystem: str = "python") -> list[Probe]:
    groups = tomli.loads((Path(__file__).parent / f"static/{ecosystem}/needs_probes.toml").read_text())["groups"]
    return [
        Probe(
            tuple(group["declared"].split()),
            needed,
            group["code"].replace("{}", part, 1),
            ecosystem,
            "completes" in group,
        )
        for group in groups
        for needed, part in group["needs"]
    ]


def missing_errors(probe: Probe, folder: Path) -> list[str]:
    files = {"requirements.txt": "\n".join(probe.declared), "main.py": probe.code}
    if probe.ecosystem == "node":
        declared = dict(one.rsplit("@", 1) for one in probe.declared)
        files = {"package.json": json.dumps({"dependencies": declared}), "main.js": probe.code}
    report = checked(write_project(folder, files))
    return [one["package"] for one in report["findings"] if (one["kind"], one["severity"]) == ("missing", "error")]
