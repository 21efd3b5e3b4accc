"""The static audit: discover the projects, read each, and compare its layers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from depgap.static.discover import discover_in_context, read_among_others, require_any_read
from depgap.static.model.errors import InputError
from depgap.static.model.project import Project, RuntimeFacts, SkippedPath, Tree
from depgap.static.model.records import Package
from depgap.static.model.registry import descriptor_of
from depgap.tracer.compare.audit import Audit
from depgap.tracer.compare.layers import Policy, compare_layers, with_stale_ignores

_LARGE_PROJECT = 500  # files


def check(
    path: Path,
    policy: Policy,
    manifest: Path | None = None,
    environment: Path | None = None,
    all_guards: bool = False,
    skipped: Sequence[SkippedPath] = (),
    ceiling: Path | None = None,
) -> list[Audit]:
    """Nothing above `ceiling` is read, in the search for a root above the path."""
    projects = discover_in_context(path, manifest, skipped, ceiling, policy.ecosystems)
    plain = RuntimeFacts(all_guards=all_guards, every_site=all_guards or policy.strict, parallel_map=_parallel_map)
    installed = _installed_in(environment, projects) if environment else {}

    def audit(project: Project) -> Audit:
        facts = replace(plain, installed=installed.get(project.ecosystem, ()))
        return compare_layers(read_among_others(project, facts), policy)

    # With every site listed, sending an audit between processes costs more than it saves.
    if not plain.every_site and sum(len(project.files) >= _LARGE_PROJECT for project in projects) > 1:
        audits = _side_by_side(audit, projects)
    else:
        audits = [audit(project) for project in projects]
    require_any_read([one.analysis for one in audits])
    # An ignore may be meant for an ecosystem that was left out, or for a project that was not read.
    is_partial = policy.ecosystems or any(one.analysis.failure for one in audits)
    return from_audited_folder(audits if is_partial else with_stale_ignores(audits))


def from_audited_folder(audits: list[Audit]) -> list[Audit]:
    """Reports, baselines and stores name files from the folder that the caller gave, also when a root lies above it."""
    tree = audits[0].analysis.project.tree
    if tree.audited == ".":
        return audits
    from depgap.static.relocate import relocated, seen_from

    move = seen_from(tree.audited)
    audited = Tree(tree.root / tree.audited, tuple(sorted(map(move, tree.files))))
    return [relocated(audit, move, audited, audit.analysis.project.manifests) for audit in audits]


def _installed_in(environment: Path, projects: Sequence[Project]) -> dict[str, tuple[Package, ...]]:
    readers = {project.ecosystem: descriptor_of(project.ecosystem).read_environment for project in projects}
    if not any(readers.values()):
        raise InputError(f"--env is not supported for {' or '.join(readers)} projects", "Leave it out.")
    return {ecosystem: reader(environment) for ecosystem, reader in readers.items() if reader}


def _side_by_side(audit: Callable[[Project], Audit], projects: Sequence[Project]) -> list[Audit]:
    import pickle

    def packed(number: int) -> bytes:
        done = audit(projects[number])
        # The project is already on the other side. Its tree holds the readers' working state, as lazy packages do.
        analysis = replace(done.analysis, project=cast(Project, None), packages=dict(done.analysis.packages))
        return pickle.dumps(replace(done, analysis=analysis))

    by_size = sorted(range(len(projects)), key=lambda number: -len(projects[number].files))
    audits = dict(zip(by_size, map(pickle.loads, _parallel_map(packed, by_size)), strict=True))
    return [
        replace(audits[number], analysis=replace(audits[number].analysis, project=project))
        for number, project in enumerate(projects)
    ]


def _parallel_map(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    from depgap.tracer.audit.parallel import parallel_map  # only a large tree pays for the import

    return parallel_map(function, items)
