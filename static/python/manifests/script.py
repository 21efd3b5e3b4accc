"""Reads the metadata block of a PEP 723 script."""

import re

from depgap.static.formats.toml_file import TomlFile
from depgap.static.model.errors import InputError
from depgap.static.python.manifests.manifest import PythonManifest
from depgap.static.python.manifests.pyproject import add_claims, read_uv_sources

SCRIPT_OPENING = re.compile(r"^# /// script[ \t]*$\n?", re.M)
_CONTENT = re.compile(r"((?:#.*\n)*)# ///[ \t]*$", re.M)


def script_block(path: str, text: str) -> TomlFile:
    """Spaces in place of its comment signs and of the code above it keep every position true."""
    if not (opening := SCRIPT_OPENING.search(text)):
        raise InputError(
            f"{path} has no manifest of its own (a `# /// script` block)", "Give the project's folder instead."
        )
    if not (content := _CONTENT.match(text, opening.end())):
        line = text.count("\n", 0, opening.start()) + 1
        raise InputError(f"{path}:{line}: the script block is never closed", "End it with a `# ///` line.")
    return TomlFile(path, re.sub(r".", " ", text[: opening.end()]) + re.sub(r"(?m)^#", " ", content[1]))


def read(manifest: PythonManifest, text: str) -> None:
    toml = script_block(manifest.path, text)
    manifest.requires_python = toml.string("requires-python") or None
    add_claims(toml, manifest, ("dependencies",), "runtime")
    read_uv_sources(toml, manifest)
