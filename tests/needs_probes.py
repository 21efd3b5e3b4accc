"""Reads the probes of the table of what Python libraries load on request."""

from pathlib import Path
from typing import NamedTuple

import tomli


class Probe(NamedTuple):
    declared: tuple[str, ...]
    needed: str  # a requirement
    code: str


def load_probes() -> list[Probe]:
    groups = tomli.loads((Path(__file__).parent / "static/python/needs_probes.toml").read_text())["groups"]
    return [
        Probe(tuple(group["declared"].split()), needed, group["code"].replace("{}", part, 1))
        for group in groups
        for needed, part in group["needs"]
    ]
