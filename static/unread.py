"""What a project makes of source that the walk could not list."""

from collections.abc import Iterator
from dataclasses import replace

from depgap.static import paths
from depgap.static.model.findings import UNREADABLE, Finding
from depgap.static.model.project import Project, Unlisted
from depgap.static.model.records import Location
from depgap.static.model.registry import descriptor_of
from depgap.static.shipping import non_production_kinds


def with_unlisted(project: Project) -> Project:
    """Such source may use any package, so none of the projects that it could serve has a phantom."""
    suffixes = descriptor_of(project.ecosystem).suffixes
    folders = {project.path, *project.neighbours}
    own, shared = [], []
    for gap in project.tree.unlisted:
        # A hidden folder holds a tool's files, which no program imports.
        if (gap.may_be_folder or gap.path.endswith(suffixes)) and not paths.is_hidden(gap.path):
            owner = gap.path if gap.path in folders else paths.nearest_above(gap.path, folders)
            if owner == project.path and not project.script:
                own.append(gap)
            elif owner is None or paths.is_within(gap.path, project.path):
                shared.append(gap)
    if not own and not shared:
        return project
    first = (own + shared)[0]
    subject = "source" if first.path == "." else first.path
    doubt = f"{subject} was not read ({first.reason}), and may use it"
    return replace(project, unread=(*project.unread, *_findings(project, own or shared[:1], bool(own))), doubt=doubt)


def _findings(project: Project, gaps: list[Unlisted], are_own: bool) -> Iterator[Finding]:
    groups: dict[tuple[str, bool], list[Unlisted]] = {}
    for gap in gaps:
        if not paths.matches(gap.path, project.settings.exclude):
            inside = paths.relative(gap.path, project.path)
            shipped = are_own and not non_production_kinds(inside if gap.may_be_folder else paths.parent(inside))
            groups.setdefault((gap.reason, shipped), []).append(gap)
    for (reason, shipped), group in groups.items():
        places = tuple(Location(gap.path) for gap in group if gap.path != ".")
        hint = "audit a checkout that has it, or list it under `exclude` in the settings"
        makes_incomplete = shipped and project.shipped and any(gap.is_own for gap in group)
        yield Finding(
            UNREADABLE, "warning" if shipped else "note", f"not read: {reason}", None, places, hint, makes_incomplete
        )
