"""Reads the probes of the table of what Python libraries load on request."""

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

    @property
    def name(self) -> str:
        return re.split(r"[\[<]", self.needed)[0]


def load_probes() -> list[Probe]:
    groups = tomli.loads((Path(__file__).parent / "static/python/needs_probes.toml").read_text())["groups"]
    return [
        Probe(tuple(group["declared"].split()), needed, group["code"].replace("{}", part, 1))
        for group in groups
        for needed, part in group["needs"]
    ]


def missing_errors(probe: Probe, folder: Path) -> list[str]:
    report = checked(write_project(folder, {"requirements.txt": "\n".join(probe.declared), "main.py": probe.code}))
    return [one["package"] for one in report["findings"] if (one["kind"], one["severity"]) == ("missing", "error")]
