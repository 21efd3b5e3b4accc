"""Reads the probes of the tables of what libraries load on request."""

import json
import re
from collections.abc import Mapping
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
    files: Mapping[str, str] = {}  # further ones, by name

    @property
    def name(self) -> str:
        return self.needed.rpartition(":")[0] if self.ecosystem == "java" else re.split(r"[\[<]", self.needed)[0]


def load_probes(ecosystem: str = "python") -> list[Probe]:
    groups = tomli.loads((Path(__file__).parent / f"static/{ecosystem}/needs_probes.toml").read_text())["groups"]
    probes = []
    for group in groups:
        for needed, part in group["needs"]:
            files = {name: text.replace("{}", part, 1) for name, text in group.get("files", {}).items()}
            code = group["code"].replace("{}", part, 1)
            probes.append(Probe(tuple(group["declared"].split()), needed, code, ecosystem, "completes" in group, files))
    return probes


def pom_of(declared, name="probe", more=""):
    entry = "<groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>"
    listed = "".join(f"<dependency>{entry.format(*one.split(':'))}</dependency>" for one in declared)
    own = f"<modelVersion>4.0.0</modelVersion>{entry.format('shop', name, 1)}"
    return f"<project>{own}{more}<dependencies>{listed}</dependencies></project>"


def is_seen_in_use(probe: Probe, folder: Path) -> bool:
    """For C++, whose table only clears a declared library."""
    files = {
        "apt.txt": "\n".join((*probe.declared, probe.needed)),
        "Makefile": "main: main.cpp\n",
        "main.cpp": probe.code,
    }
    report = checked(write_project(folder, {**files, **probe.files}))
    is_claimed = any(one["name"] == probe.name for one in report["layers"]["claimed"])
    return is_claimed and probe.name not in (*report["phantom"], *report["unconfirmed"])


def missing_errors(probe: Probe, folder: Path) -> list[str]:
    files = {"requirements.txt": "\n".join(probe.declared), "main.py": probe.code}
    if probe.ecosystem == "node":
        declared = dict(one.rsplit("@", 1) for one in probe.declared)
        files = {"package.json": json.dumps({"dependencies": declared}), "main.js": probe.code}
    elif probe.ecosystem == "java":
        files = {"pom.xml": pom_of(probe.declared), "src/main/java/Main.java": probe.code}
        files |= {f"src/main/resources/{name}": text for name, text in probe.files.items()}
    report = checked(write_project(folder, files))
    return [one["package"] for one in report["findings"] if (one["kind"], one["severity"]) == ("missing", "error")]
