"""Hands a manifest to the reader of its format. Each reader is imported only when its file is present."""

from pathlib import Path

from depgap.static.python.manifests.file_names import Format, format_of_chosen
from depgap.static.python.manifests.manifest import PythonManifest
from depgap.static.records import Scope
from depgap.static.text import read_text


def read_manifest(root: Path, path: str, scope: Scope, folder: str) -> PythonManifest:
    """`scope` is for the formats that cannot state one, and `folder` is the project's."""
    return parse_manifest(root, path, read_text(root, path), format_of_chosen(path), scope, folder)


def parse_manifest(root: Path, path: str, text: str, kind: Format, scope: Scope, folder: str) -> PythonManifest:
    match kind:
        case "pyproject":
            from depgap.static.python.manifests.pyproject import read_pyproject

            return read_pyproject(root, path, text)
        case "setup.cfg":
            from depgap.static.python.manifests.setup_cfg import read_setup_cfg

            return read_setup_cfg(root, path, text)
        case "setup.py":
            from depgap.static.python.manifests.setup_py import read_setup_py

            return read_setup_py(root, path, text)
        case "pipfile":
            from depgap.static.python.manifests.pipfile import read_pipfile

            return read_pipfile(path, text)
        case "conda":
            from depgap.static.python.manifests.conda import read_conda

            return read_conda(root, path, text, scope)
        case "pixi":
            from depgap.static.python.manifests.pixi import read_pixi

            return read_pixi(path, text)
        case "script":
            from depgap.static.python.manifests.script import read_script

            return read_script(path, text)
        case "requirements":
            from depgap.static.python.manifests.requirements_txt import read_requirements

            return read_requirements(root, path, text, scope, folder)
