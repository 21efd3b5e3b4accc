"""`fix` over a whole folder: each project in turn, on top of the patches before it."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from depgap.static import paths
from depgap.static.discover import discover, discover_in_context, read, read_all
from depgap.static.model.errors import NoManifest
from depgap.static.model.project import Project, RuntimeFacts, Tree
from depgap.static.model.registry import descriptor_of
from depgap.static.walk import walk
from depgap.tracer.audit.full_audit import Runner
from depgap.tracer.compare.audit import CLEAN, FAILED, INCOMPLETE, Audit, exit_code_of
from depgap.tracer.compare.layers import Policy, compare_layers
from depgap.tracer.fix.project import Fix, fix_project
from depgap.tracer.fix.watch import ChangeDetector
from depgap.tracer.repair.apply import empty_manifests
from depgap.tracer.repair.patch import FileChange, diff_lines, file_changes, write_changes
from depgap.tracer.repair.search import Budget
from depgap.tracer.repair.verifier import Files, PatchVerifier, Verification, scratch_copy

_USUAL_BUDGET = Budget()


@dataclass(frozen=True, slots=True)
class Patch:
    root: Path
    fixes: tuple[Fix, ...]
    files: list[FileChange]
    unrun: tuple[Audit, ...] = ()  # the projects that were only read, and do not pass
    written: bool = False

    @property
    def diff(self) -> str:
        return "".join(line for change in self.files for line in diff_lines(change))

    @property
    def on_disk(self) -> list[Audit]:
        """The projects as they are left in the user's folder."""
        return [(fix.after if self.written else fix.before).audit for fix in self.fixes] + [*self.unrun]

    @property
    def exit_code(self) -> int:
        code = exit_code_of(self.on_disk)
        return INCOMPLETE if code == CLEAN and any(fix.unverified for fix in self.fixes) else code


def fix_folder(
    runner: Runner,
    path: Path,
    manifest: Path | None,
    *,
    lock: bool,
    write: bool,
    budget: Budget = _USUAL_BUDGET,
    ceiling: Path | None = None,
) -> Patch:
    """For a member of a workspace the patch starts at the root, whose lock it may refresh. That is within `ceiling`."""
    patch, watch = _plan(runner, _find(path, manifest, runner.policy.ecosystems, ceiling), lock, budget)
    if write or patch.files:
        watch.require_unchanged()
    if write:
        write_changes(patch.root, patch.files)
    return replace(patch, written=write)


def _plan(
    runner: Runner, discovered: tuple[Tree, list[Project], Files], lock: bool, budget: Budget
) -> tuple[Patch, ChangeDetector]:
    # A gate would turn missing packages into warnings, and those are to be fixed too.
    runner = replace(runner, policy=replace(runner.policy, gate=0))
    with runner.cache.scratch() as scratch:
        tree, found, created = discovered
        root, watch = tree.root, ChangeDetector(tree)
        projects = _snapshot(runner, tree, found, created, scratch)
        analyses = read_all(projects, RuntimeFacts(all_guards=True))
        fixes, unrun, files = [], [], dict(created)
        for analysis, auditor in zip(analyses, runner.runners_for(analyses), strict=True):
            if auditor is None:
                unrun.append(compare_layers(analysis, runner.policy))
                continue
            verifier = PatchVerifier(auditor, analysis.project, root, files)
            before = verifier.attempt([]) if files else Verification(auditor.audit(analysis, root))
            fix = fix_project(replace(verifier, known_use=before.observation.further_use), before, lock, budget)
            if doubt := fix.unverified or (fix.after.observation.installed is None and "nothing was installed"):
                # A new manifest that was not verified would claim that the project needs nothing.
                unproven = created.keys() & set(analysis.project.manifests)
                files = {name: content for name, content in files.items() if name not in unproven}
                fix = replace(fix, unverified=doubt if unproven else fix.unverified)
            else:
                files = {**files, **fix.after.files}
            fixes.append(fix)
        originals = projects[0].tree.root
        changes = [replace(one, old=None) if one.path in created else one for one in file_changes(originals, files)]
        empty = [FileChange(name, None, files[name]) for name in created if files.get(name) == created[name]]
        failing = tuple(audit for audit in unrun if audit.exit_code != CLEAN)
        return Patch(root, tuple(fixes), [*changes, *empty], failing), watch


def _find(
    path: Path, manifest: Path | None, ecosystems: tuple[str, ...], ceiling: Path | None
) -> tuple[Tree, list[Project], Files]:
    """The folder, its projects, and the empty manifests to start from for code that has none."""
    try:
        projects = discover_in_context(path, manifest, ceiling=ceiling, ecosystems=ecosystems)
    except NoManifest:
        tree = walk(path.resolve())
        if not (created := empty_manifests(tree, ecosystems)):
            raise
        return tree, [], created
    tree, created = projects[0].tree, {}
    for number, project in enumerate(projects):
        if new := _new_manifest(project):
            created.update(new)
            projects[number] = replace(project, manifests=tuple(new))
    return tree, projects, created


def _new_manifest(project: Project) -> dict[str, bytes]:
    """None for shared code, whose packages belong in the manifests of its importers."""
    empty = descriptor_of(project.ecosystem).empty_manifest
    if (
        project.manifests
        or project.importers
        or not empty
        or compare_layers(read(project), Policy(gate=0)).exit_code != FAILED
    ):
        return {}
    path = paths.join(project.path, empty[0])
    return {} if os.path.lexists(project.tree.root / path) else {path: empty[1]}


def _snapshot(runner: Runner, tree: Tree, projects: list[Project], created: Files, scratch: Path) -> list[Project]:
    """The projects in a copy, so that every verification starts from the same files."""
    copy = scratch_copy(runner, tree, scratch)
    for name, content in created.items():
        (copy.root / name).write_bytes(content)
    return [replace(project, tree=copy) for project in projects] or discover(copy.root)
