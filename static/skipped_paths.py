"""Turns the paths that the walk had to skip, such as an absent submodule, into findings and a doubt."""

from collections.abc import Iterator
from dataclasses import replace

from depgap.static import paths
from depgap.static.model.findings import UNREADABLE, Finding
from depgap.static.model.project import Project, SkippedPath
from depgap.static.model.records import Location
from depgap.static.model.registry import descriptor_of
from depgap.static.shipping import non_production_kinds


def with_skipped_paths(project: Project) -> Project:
    """Skipped source may use any package, so no project that could import it has a phantom."""
    if not project.tree.skipped:
        return project
    suffixes = descriptor_of(project.ecosystem).suffixes
    folders = {project.path, *project.neighbours}
    own, shared = [], []
    for place in project.tree.skipped:
        # A hidden folder holds a tool's files, which no program imports.
        if (place.may_be_folder or place.path.endswith(suffixes)) and not paths.is_hidden(place.path):
            owner = place.path if place.path in folders else paths.nearest_above(place.path, folders)
            if owner == project.path and not project.script:
                own.append(place)
            elif owner is None or paths.is_within(place.path, project.path):
                shared.append(place)
    if not own and not shared:
        return project
    first = (own + shared)[0]
    subject = "source" if first.path == "." else first.path
    doubt = f"{subject} was not read ({first.reason}), and may use it"
    return replace(project, unread=(*project.unread, *_findings(project, own or shared[:1], bool(own))), doubt=doubt)


def _findings(project: Project, skipped: list[SkippedPath], are_own: bool) -> Iterator[Finding]:
    groups: dict[tuple[str, bool], list[SkippedPath]] = {}
    for place in skipped:
        if not paths.matches(place.path, project.settings.exclude):
            inside = paths.relative(place.path, project.path)
            shipped = are_own and not non_production_kinds(inside if place.may_be_folder else paths.parent(inside))
            groups.setdefault((place.reason, shipped), []).append(place)
    for (reason, shipped), group in groups.items():
        places = tuple(Location(place.path) for place in group if place.path != ".")
        hint = "audit a checkout that has it, or list it under `exclude` in the settings"
        makes_incomplete = shipped and project.shipped and any(place.is_own for place in group)
        yield Finding(
            UNREADABLE, "warning" if shipped else "note", f"not read: {reason}", None, places, hint, makes_incomplete
        )
