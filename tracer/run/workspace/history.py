"""Enough of a repository for a build that takes its version from git."""

import glob
import os
import re
import shutil
from collections.abc import Collection
from functools import partial
from pathlib import Path

from depgap.static import paths
from depgap.static.model.project import Project
from depgap.static.root_above import VERSION_FROM_GIT
from depgap.static.text import text_or_nothing
from depgap.tracer.run.workspace.host_git import ask, object_ids


def is_wanted(project: Project, root: Path) -> bool:
    """By the project, or by a package beside it that it may build."""
    texts = [text_or_nothing(root, manifest) for manifest in project.manifests]
    if any(re.search(r"\bworkspace\b|\bpath *=|\./", text) for text in texts):
        texts += [text_or_nothing(root, path) for listed in project.neighbours.values() for path in listed]
    return any(map(VERSION_FROM_GIT.search, texts))


def top_of(project: Project, root: Path) -> str:
    """The folder of the tree at which the project's own repository starts, which may be a submodule."""
    return next((folder for folder in paths.upwards(project.path) if os.path.exists(root / folder / ".git")), ".")


def lend(root: Path, copy: Path, objects: Path, withheld: Collection[str]) -> bool:
    """Make `copy/.git`, and pack into `objects` the commits of HEAD and the tags, with no file but the current ones.

    So no stash, other branch, deleted file or `withheld` path is lent. False when the repository cannot be read.
    """
    folders, target = _git_folders(root), copy / ".git"
    if folders is None:
        return False
    own, source = folders
    _copy_references(own, source, target)
    # git works on the copy, so the repository's own configuration is never read.
    variables = {"GIT_DIR": str(target), "GIT_OBJECT_DIRECTORY": str(source / "objects")}
    git = partial(ask, copy, GIT_CONFIG_GLOBAL=os.devnull, **variables)

    commits = git("rev-list", "--objects", "--no-object-names", "--filter=tree:0", "--ignore-missing", "HEAD", "--tags")
    trees = git("rev-list", "--objects", "--no-object-names", "--filter=blob:none", "--ignore-missing", "HEAD")
    staged = object_ids(git("ls-files", "--stage", "-z"), 1)
    files = (*object_ids(git("ls-tree", "-r", "-z", "HEAD"), 2).items(), *staged.items())
    wanted = (commits or "") + (trees or "") + "".join(f"{name}\n" for path, name in files if path not in withheld)
    found = git("cat-file", "--batch-check=%(objectname)", given=wanted) or ""
    present = "".join(f"{line}\n" for line in found.splitlines() if not line.endswith("missing"))
    # git writes a pack in its own object folder first, and the user's folder is only ever read.
    (objects / "pack").mkdir(parents=True, exist_ok=True)
    variables |= {"GIT_OBJECT_DIRECTORY": str(objects), "GIT_ALTERNATE_OBJECT_DIRECTORIES": _quoted(source / "objects")}
    git = partial(git, **variables)
    packed = git("pack-objects", "--quiet", "--window=0", str(objects / "pack/pack"), given=present)
    if commits is None or packed is None:
        shutil.rmtree(target)
        return False

    # What depgap took away must not make the version a dirty one, nor be looked for by `git archive`.
    if hidden := [path for path in withheld if path in staged]:
        git("update-index", "--assume-unchanged", "-z", "--stdin", given="\0".join(hidden))
        patterns = (re.sub(r"[\s\\]", "?", glob.escape(path)) for path in hidden)
        (target / "info/attributes").write_bytes(os.fsencode("".join(f"/{one} export-ignore\n" for one in patterns)))
    return True


def _git_folders(root: Path) -> tuple[Path, Path] | None:
    """The one with its HEAD and index, and the one with its objects and tags. They differ for a linked work tree."""
    own = common = root / ".git"
    if own.is_symlink():
        return None
    if own.is_file():
        own = common = (root / text_or_nothing(root, ".git").removeprefix("gitdir:").strip()).resolve()
        # A download can name any repository of the caller's, so that one must name this folder in turn.
        if linked := text_or_nothing(own, "gitdir").strip():
            common, work_tree = own.parent.parent, (own / linked).parent
        else:
            stated = ask(root, "config", "--file", str(own / "config"), "core.worktree")
            work_tree = own / (stated or "").rstrip("\n")
        if work_tree.resolve() != root.resolve():
            return None
    objects = common / "objects"
    return (own, common) if objects.is_dir() and not objects.is_symlink() else None


def _copy_references(own: Path, common: Path, target: Path) -> None:
    """Not `config`, which may hold a token, and not hooks, logs or other branches."""
    for folder in ("refs", "info", "objects/info"):
        (target / folder).mkdir(parents=True, exist_ok=True)
    _copy_plain([own / "HEAD", own / "index", *own.glob("sharedindex.*")], own, target)
    tags = [Path(folder, name) for folder, _, names in os.walk(common / "refs/tags") for name in names]
    _copy_plain([common / "packed-refs", common / "shallow", *tags], common, target)
    if (common / "reftable").is_dir():
        _unpack_reftable(own, target)
    branch = text_or_nothing(target, "HEAD").removeprefix("ref:").strip()
    _copy_plain([common / branch] if branch.startswith("refs/heads/") else [], common, target)
    if (packed := target / "packed-refs").exists():
        rows = re.findall(rb"(?m)^(\w+ (.*)\n(?:\^\w+\n)?)", packed.read_bytes())
        packed.write_bytes(
            b"".join(row for row, ref in rows if ref.startswith(b"refs/tags/") or ref == branch.encode())
        )
    is_sha256 = re.search(r"(?i)objectformat\s*=\s*sha256", text_or_nothing(common, "config"))
    extension = "1\n[extensions]\nobjectformat = sha256" if is_sha256 else "0"
    (target / "config").write_text(f"[core]\nbare = false\nrepositoryformatversion = {extension}\n")


def _copy_plain(files: list[Path], source: Path, target: Path) -> None:
    for file in files:
        if file.is_file() and file.resolve() == source.resolve() / file.relative_to(source):
            (target / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target / file.relative_to(source))


def _unpack_reftable(own: Path, target: Path) -> None:
    """As plain files, which the room's git can read. If this machine's git cannot list them, no HEAD is left."""
    git = partial(ask, target, GIT_DIR=str(own))
    head = git("symbolic-ref", "--quiet", "HEAD")
    (target / "HEAD").write_text(f"ref: {head}" if head else git("rev-parse", "HEAD") or "")
    (target / "packed-refs").write_bytes(os.fsencode(git("for-each-ref", "--format=%(objectname) %(refname)") or ""))


def _quoted(path: Path) -> str:
    """As one entry of a list that git splits at colons."""
    return '"{}"'.format(str(path).replace("\\", "\\\\").replace('"', '\\"'))
