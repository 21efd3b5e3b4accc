"""Reads the metadata block of a PEP 723 script."""

from pathlib import Path

from depgap.static.errors import InputError
from depgap.static.formats.toml_file import TomlFile
from depgap.static.python.manifests.manifest import Manifest
from depgap.static.python.manifests.pyproject import add_claims, read_uv_sources
from depgap.static.text import read_text

_OPENING, _CLOSING = "# /// script", "# ///"


def read_script(root: Path, path: str) -> Manifest:
    lines = [line.rstrip() for line in read_text(root, path).split("\n")]
    if _OPENING not in lines:
        raise InputError(
            f"{path} has no manifest of its own (a `{_OPENING}` block)", "Give the project's folder instead."
        )
    start = end = lines.index(_OPENING) + 1
    while end < len(lines) and lines[end].startswith("#"):
        end += 1
    closings = [index for index in range(start, end) if lines[index] == _CLOSING]
    if not closings:
        raise InputError(f"{path}:{start}: the script block is never closed", f"End it with a `{_CLOSING}` line.")
    # Blank lines in place of the code above keep the line numbers true.
    toml = TomlFile(path, "\n" * start + "\n".join(line[1:].removeprefix(" ") for line in lines[start : closings[-1]]))
    manifest = Manifest(path)
    manifest.requires_python = toml.string("requires-python") or None
    add_claims(toml, manifest, ("dependencies",), "runtime")
    read_uv_sources(toml, manifest)
    return manifest
