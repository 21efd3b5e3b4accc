"""A Dockerfile whose literal `pip install` list is a project's only manifest. `install_commands` reads it."""

from depgap.static.python.manifests.manifest import PythonManifest


def read(manifest: PythonManifest, text: str) -> None:
    """The claims come with the deployment, as they do beside any other manifest."""
