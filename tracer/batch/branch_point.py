"""The gate for a pull request: audits a folder, then the commit that its branch began at, and keeps what is new."""

import posixpath
import shutil
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from depgap.static.git_index import index_entries
from depgap.static.model.errors import InputError
from depgap.tracer.batch.git import GitError, Remote, check_out, commit_of, git
from depgap.tracer.cache import Cache
from depgap.tracer.compare.audit import CLEAN, Audit
from depgap.tracer.compare.layers import Policy
from depgap.tracer.compare.since import can_fail, only_new
from depgap.tracer.rooms.step import Progress

AuditFolder = Callable[[Path, Path | None, Policy], list[Audit]]  # from a path, its manifest and the policy

_DEEPEN = "fetch its history with `git fetch --unshallow origin`, or give actions/checkout `fetch-depth: 0`"


@dataclass(frozen=True, slots=True)
class BranchPoint:
    """The last commit that HEAD shares with a revision. Its later commits are not the branch's doing."""

    top: Path  # of the repository
    revision: str
    commit: str

    @classmethod
    def find(cls, path: Path, revision: str) -> "BranchPoint":
        folder = path if path.is_dir() else path.parent
        if not path.exists():
            raise InputError(f"no such file or folder: {path}", "Check the path.")
        try:
            top = Path(git(folder, "rev-parse", "--show-toplevel")).resolve()
        except GitError as error:
            raise InputError(f"--since needs a git repository at {folder}: {error.message}", error.remedy) from None
        # A CI checkout has other branches only as the remote's.
        commit = commit_of(top, revision) or commit_of(top, f"origin/{revision}")
        with suppress(GitError):
            if commit:
                return cls(top, revision, git(top, "merge-base", commit, "HEAD"))
        if git(top, "rev-parse", "--is-shallow-repository") == "true":
            lacks = f"the commit where HEAD left {revision}" if commit else revision
            remedy = _DEEPEN if commit else f"{_DEEPEN}; a clone of one branch also needs the other fetched"
            raise InputError(f"this clone is shallow and lacks {lacks}, so what is new cannot be told", remedy)
        if commit:
            raise InputError(
                f"HEAD and {revision} share no commit", "give the branch that this one will be merged into"
            )
        raise InputError(f"the repository at {top} has no revision {revision}", "check the spelling, or fetch it")

    def only_new(self, audits: list[Audit], audit: AuditFolder, policy: Policy, progress: Progress) -> list[Audit]:
        """The commit is checked out elsewhere, so the caller's work tree and index stay as they are."""
        audits = [replace(one, since=self.revision) for one in audits]
        if all(one.exit_code == CLEAN and not any(map(can_fail, one.findings)) for one in audits):
            return audits
        project = audits[0].analysis.project
        folder = project.tree.root.relative_to(self.top).as_posix()
        with Cache.default().scratch() as scratch:
            checkout = self._check_out(scratch)
            renames = _renames(checkout, self.top)
            old_folder = folder if (checkout / folder).is_dir() else _former_folder(folder, renames)
            old_root = (checkout / old_folder).resolve()
            if not old_root.is_dir() or not old_root.is_relative_to(checkout):
                return audits
            old_names = {
                posixpath.relpath(new, folder): posixpath.relpath(old, old_folder) for new, old in renames.items()
            }
            manifest = project.manifests[0] if project.chosen else None
            if any(one.observation for one in audits):
                progress(f"running {self.revision} ({self.commit[:10]}) too, to see what is new")
            try:
                # A gate would record errors as warnings, and they would come back as new.
                chosen = old_root / old_names.get(manifest, manifest) if manifest else None
                earlier = audit(old_root, chosen, replace(policy, gate=0))
            except InputError as error:
                reason = error.message.replace(str(old_root), old_folder)
                progress(f"every finding counts as new, since {self.revision} cannot be audited: {reason}")
                return audits
        return only_new(audits, earlier, old_names)

    def _check_out(self, scratch: Path) -> Path:
        checkout = scratch.resolve() / (self.top.name or "root")  # a project may be named after its folder
        checkout.mkdir()
        check_out(Remote(self.top.as_uri(), self.revision, self.commit), checkout)
        # A submodule that is absent would turn the old side's phantom packages into unconfirmed ones.
        for path, kind in (index_entries(checkout) or {}).items():
            source = self.top / path
            if kind == "submodule" and source.is_dir() and source.resolve() == source:
                left_out = shutil.ignore_patterns(".git", "node_modules")
                shutil.copytree(source, checkout / path, symlinks=True, ignore=left_out, dirs_exist_ok=True)
        return checkout


def _renames(checkout: Path, top: Path) -> dict[str, str]:
    """The old path by the new one. The scratch repository looks at the work tree, so uncommitted moves count too."""
    at_work_tree = (f"--git-dir={checkout / '.git'}", f"--work-tree={top}")
    with suppress(GitError):  # it still lists the other files
        git(top, *at_work_tree, "add", "--intent-to-add", "--ignore-errors", "--ignore-removal", ".")
    options = ("--find-renames", "-l0", "--diff-filter=R", "--name-status", "-z", "--ignore-submodules")
    words = git(top, *at_work_tree, "diff-index", *options, "HEAD").split("\0")
    return dict(zip(words[2::3], words[1::3], strict=True))


def _former_folder(folder: str, renames: Mapping[str, str]) -> str:
    """Where most of its files came from."""
    origins: Counter[str] = Counter()
    for new, old in renames.items():
        inner = new.removeprefix(folder)
        if new.startswith(f"{folder}/") and f"/{old}".endswith(inner):
            origins[f"/{old}".removesuffix(inner).lstrip("/") or "."] += 1
    return origins.most_common(1)[0][0] if origins else folder
