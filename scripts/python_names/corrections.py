"""Reads the model-labelled corrections, which outrank every published source."""

from dataclasses import dataclass
from pathlib import Path

import tomli

from depgap.static.model.records import Requirement
from depgap.static.python.names.rows import decode_needs

Words = dict[str, list[str]]


@dataclass(frozen=True, slots=True)
class Corrections:
    """Each field is the section of that name in corrections/*.toml, where its meaning is given."""

    namespaces: frozenset[str]
    hosts: frozenset[str]
    junk: frozenset[str]
    look_alikes: frozenset[str]
    development: frozenset[str]
    prefixes: Words
    modules: Words
    more_modules: Words
    best: Words
    requires: dict[str, tuple[Requirement, ...]]
    families: dict[str, tuple[Requirement, ...]]
    required_by: Words
    not_required: Words
    extras: dict[str, dict[str, tuple[Requirement, ...]]]
    backends: Words
    plugins: Words
    serves: Words
    commands: Words


def read() -> Corrections:
    files = sorted(Path(__file__).with_name("corrections").glob("*.toml"))
    sections = tomli.loads("\n".join(path.read_text(encoding="utf-8") for path in files))

    def words(section: str) -> Words:
        return {key: value.split() for key, value in sections[section].items()}

    def needs(table: dict[str, str]) -> dict[str, tuple[Requirement, ...]]:
        return {key: decode_needs(value) for key, value in table.items()}

    lists = {key: frozenset(value) for key, value in words("lists").items()}
    return Corrections(
        namespaces=lists["namespaces"],
        hosts=lists["hosts"],
        junk=lists["junk"],
        look_alikes=lists["look-alikes"],
        development=lists["development"],
        prefixes=words("prefixes"),
        modules=words("modules"),
        more_modules=words("more-modules"),
        best=words("best"),
        requires=needs(sections["requires"]),
        families=needs(sections["families"]),
        required_by=words("required-by"),
        not_required=words("not-required"),
        extras={name: needs(extras) for name, extras in sections["extras"].items()},
        backends=words("backends"),
        plugins=words("plugins"),
        serves=words("serves"),
        commands=words("commands"),
    )
