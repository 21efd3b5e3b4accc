"""Hands a manifest to the reader of its format. Each reader is imported only when its file is present."""

from importlib import import_module
from pathlib import Path

from depgap.static import paths
from depgap.static.model.records import Scope
from depgap.static.python.manifests.file_names import Format, format_of_chosen
from depgap.static.python.manifests.manifest import PythonManifest
from depgap.static.text import read_text

_MODULES = {
    "setup.cfg": "setup_cfg",
    "setup.py": "setup_py",
    "requirements": "requirements_txt",
}  # if not the format's name


def read_manifest(root: Path, path: str, scope: Scope, folder: str) -> PythonManifest:
    """`scope` is for the formats that cannot state one, and `folder` is the project's."""
    return parse_manifest(root, path, read_text(root, path), format_of_chosen(path), scope, folder)


def parse_manifest(root: Path, path: str, text: str, kind: Format, scope: Scope, folder: str) -> PythonManifest:
    # pip takes a path in a requirements file from where it is started, and every other tool from the manifest.
    manifest = PythonManifest(root, path, folder if kind == "requirements" else paths.parent(path), scope)
    import_module(f"{__package__}.{_MODULES.get(kind, kind)}").read(manifest, text)
    return manifest
