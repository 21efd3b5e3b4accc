"""The reading half: what `check`, `why` and the reports need."""

import re

from depgap.static import paths
from depgap.static.model.descriptor import Descriptor, Words
from depgap.static.model.project import Analysis
from depgap.static.model.records import Claim, Import, Location, Package
from depgap.static.text import read_text

MANIFEST = "shelf.txt"
WELL_KNOWN = {"greet", "shout"}


def _folder_of(path):
    return paths.parent(path) if paths.name_of(path) == MANIFEST else None


def _matches(project, files, pattern):
    for file in files:
        for number, line in enumerate(read_text(project.tree.root, file).splitlines(), 1):
            if found := re.fullmatch(pattern, line.strip()):
                yield found, Location(file, number)


def _read(project, facts):
    """A package in brackets is optional."""
    listed = _matches(project, project.manifests, r"(\[?)(\w+)\]?")
    claims = tuple(Claim(found[2], "extra" if found[1] else "runtime", place) for found, place in listed)
    names = {claim.name for claim in claims}
    scripts = [file for file in project.files if file.endswith(".toy")]
    imports = tuple(
        Import(found[1], place, "declared" if found[1] in names else "missing", found[1])
        for found, place in _matches(project, scripts, r"use (\w+)")
    )
    packages = {name: Package(name, "table", modules=(name,), requires=()) for name in names}
    return Analysis(project, claims, imports, (), packages)


DESCRIPTOR = Descriptor(
    words=Words("Toy"),
    suffixes=(".toy",),
    find_manifests=lambda tree: {folder: (file,) for file in tree.files if (folder := _folder_of(file))},
    folder_of=_folder_of,
    read=_read,
    vouches_for=lambda name, guessed: name in WELL_KNOWN,
    runner="toy.plugin",
    editor="toy.editor",
    empty_manifest=(MANIFEST, b""),
)
