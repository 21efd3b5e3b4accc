"""A scratch copy of the audited folder, in which changes are made and audited."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from depgap.static.discover import read, reload_settings
from depgap.static.editor import editor_of
from depgap.static.model.changes import Add, CannotEdit, Change, Remove
from depgap.static.model.errors import InputError
from depgap.static.model.project import Analysis, Project, Tree
from depgap.static.model.records import Package
from depgap.tracer.compare.audit import Audit
from depgap.tracer.compare.layers import compare_layers
from depgap.tracer.repair.apply import edit
from depgap.tracer.repair.patch import with_line_ends_of
from depgap.tracer.run import workspace
from depgap.tracer.run.auditor import Auditor
from depgap.tracer.trace.observation import Load, Observation, Verdict

Files = Mapping[str, bytes]


@dataclass(frozen=True, slots=True)
class Verification:
    audit: Audit
    changes: tuple[Change, ...] = ()
    files: Files = field(default_factory=dict)  # what differs from the user's folder
    locks: Files = field(default_factory=dict)  # the lock files that were refreshed, changed or not

    @property
    def observation(self) -> Observation:
        return self.audit.observation or Observation(Verdict("incomplete"))

    @property
    def verdict(self) -> Verdict:
        return self.observation.verdict

    @property
    def is_installed(self) -> bool:
        return self.observation.installed is not None

    @property
    def packages(self) -> tuple[Package, ...]:
        """Those that are installed, or after a failed install, those that are known without one."""
        installed = self.observation.installed
        return tuple(self.audit.analysis.packages.values()) if installed is None else installed

    @property
    def versions(self) -> dict[str, str]:
        return {package.name: package.version for package in self.observation.installed or () if package.version}


@dataclass(frozen=True, slots=True)
class PatchVerifier:
    auditor: Auditor
    project: Project  # in the user's folder, or in a copy of it
    origin: Path
    base: Files = field(default_factory=dict)  # changes that are already settled
    known_use: tuple[Load, ...] = ()  # shown by the tests, which are not run again for each change
    _edits: dict[tuple[Change, ...], Files] = field(default_factory=dict, init=False)  # the files that changes gave

    def edited_files(self, changes: Sequence[Change]) -> Files:
        """Raises `CannotEdit` unless these changes can be made."""
        if tuple(changes) in self._edits:
            return self._edits[tuple(changes)]
        with self._edited(changes) as draft:
            return draft.files

    def original(self, path: str) -> bytes:
        """A file as it is before this project's changes; empty if there is none."""
        file = self.project.tree.root / path
        return self.base.get(path) or (file.read_bytes() if file.is_file() else b"")

    def attempt(
        self,
        changes: Sequence[Change],
        *,
        as_of: date | None = None,
        undated: tuple[str, ...] = (),
        groups: tuple[str, ...] = (),
        install_seconds: float = float("inf"),
        create_lock: bool = False,
        locks: Files | None = None,
        formerly_installed: tuple[Package, ...] = (),
    ) -> Verification:
        """`locks` are refreshed in place of the project's own. Raises `CannotEdit` or `CannotLock`."""
        auditor, request, refreshed = self.auditor, self.auditor.request, {}
        if as_of or groups or formerly_installed or install_seconds < request.install_seconds:
            request = replace(request, install_seconds=min(install_seconds, request.install_seconds))
            request = replace(request, as_of=as_of or request.as_of, undated=undated, groups=groups or request.groups)
            auditor = replace(auditor, request=replace(request, formerly_installed=formerly_installed))
        if groups:  # only their install is in question
            auditor = replace(auditor, request=replace(auditor.request, as_given=True, exercise=False))
        elif added := tuple(change.name for change in changes if isinstance(change, Add)):
            auditor = replace(auditor, request=replace(auditor.request, added=added))
        with self._edited(changes) as draft:
            draft.put(locks or {})
            passes_over_lock = as_of or request.locked_versions is not None
            if (changes or create_lock) and not passes_over_lock:
                refreshed = auditor.relock(draft.analysis(), self.origin, create_lock)
                refreshed = {path: self._like_original(path, new) for path, new in refreshed.items()}
                draft.put(refreshed)
            audit = auditor.audit_once(draft.analysis(), self.origin)
        if self.known_use and audit.observation:
            audit = compare_layers(
                audit.analysis, auditor.policy, replace(audit.observation, further_use=self.known_use)
            )
        return Verification(audit, tuple(changes), draft.files, refreshed)

    def _like_original(self, path: str, new: bytes) -> bytes:
        old = self.original(path)
        with suppress(UnicodeDecodeError):
            texts = (content.decode().replace("\r\n", "\n") for content in (old, new))
            if b"\0" not in new:
                new = editor_of(self.project).like_old_lock(path, *texts).encode()
        return with_line_ends_of(old, new)

    @contextmanager
    def _edited(self, changes: Sequence[Change]) -> Iterator["_EditedCopy"]:
        with self.auditor.cache.scratch() as scratch:
            tree = scratch_copy(self.auditor, self.project.tree, scratch)
            draft = _EditedCopy(replace(self.project, tree=tree))
            # Each edit reads the project again, so those that an earlier attempt began with are not made twice.
            changes = tuple(changes)
            made = max((count for count in range(len(changes) + 1) if changes[:count] in self._edits), default=0)
            draft.put(self._edits.get(changes[:made], self.base))
            for count, change in enumerate(changes[made:], made + 1):
                draft.put(edit(draft.analysis(), change))
                if isinstance(change, Add) and change.replaces:
                    draft.put(edit(draft.analysis(), Remove(change.replaces)))
                self._edits[changes[:count]] = dict(draft.files)
            yield draft


def scratch_copy(auditor: Auditor, tree: Tree, scratch: Path) -> Tree:
    """In a folder of the same name, since reports and some builds name the project after it."""
    (root := scratch.resolve() / (tree.root.name or "project")).mkdir()
    workspace.copy_tree(tree, root, auditor.request.limits.disk_bytes)
    return replace(tree, root=root)


@dataclass(slots=True)
class _EditedCopy:
    project: Project
    files: dict[str, bytes] = field(default_factory=dict)

    def put(self, files: Files) -> None:
        tree = self.project.tree
        for path, content in files.items():
            target = (tree.root / path).resolve()
            if not target.is_relative_to(tree.root) or path in tree.unfollowed:
                raise CannotEdit(f"{path} leads outside the audited folder")
            if not target.is_file() or target.read_bytes() != content:
                target.unlink(missing_ok=True)
                target.write_bytes(content)
                self.files[target.relative_to(tree.root).as_posix()] = content
        new = [path for path in files if path not in tree.files]
        tree = replace(tree, files=tuple(sorted((*tree.files, *new))))
        self.project = replace(self.project, tree=tree, files=tuple(sorted((*self.project.files, *new))))

    def analysis(self) -> Analysis:
        try:
            return read(reload_settings(self.project))
        except InputError as error:
            raise CannotEdit(f"the edited manifest does not read back: {error.message}") from error
