"""The static half of the Python ecosystem. Every check imports this module, so the work is imported on demand."""

from depgap.static.project import Project, Reading, Seen
from depgap.static.python.declared import Declared
from depgap.static.python.manifests.find import find_manifests, folder_of
from depgap.static.python.manifests.requirement import normalise

__all__ = ["declared", "find_manifests", "folder_of", "normalise", "read"]


def declared(project: Project) -> Declared:
    """The manifests alone, without the source."""
    from depgap.static.python.manifests import combine

    return combine.declared(project)


def read(project: Project, seen: Seen) -> Reading:
    from depgap.static.python.reading import read_project

    return read_project(project, seen)
