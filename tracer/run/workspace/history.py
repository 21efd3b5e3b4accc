"""Enough of a repository for a build that takes its version from git."""

import glob
import os
import re
import shutil
from collections.abc import Collection
from functools import partial
from pathlib import Path

from depgap.static.model.project import Project
from depgap.static.text import text_or_nothing
from depgap.tracer.run.workspace.host_git import ask, object_ids

_VERSION_FROM_GIT = re.compile(
    r"[-_.]scm\b|\bscm[-_]|[\"']scm[\"']|[-_]vcs\b|version(eer|ingit)|dunamai|dynamic-versioning|git[-_]version|\bpbr\b"
    r"|git\W+describe|miniver",
    re.IGNORECASE,
)


def is_wanted(project: Project, root: Path) -> bool:
    return any(_VERSION_FROM_GIT.search(text_or_nothing(root, manifest)) for manifest in project.manifests)


def lend(root: Path, copy: Path, objects: Path, withheld: Collection[str]) -> bool:
    """Make `copy/.git`, and pack into `objects` the commits of HEAD and the tags, with no file but the current ones.

    So no stash, other branch, deleted file or `withheld` path is lent. False when the repository cannot be read.
    """
    source, target = root / ".git", copy / ".git"
    if not all(path.is_dir() and not path.is_symlink() for path in (source, source / "objects")):
        return False
    _copy_references(source, target)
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


def _copy_references(source: Path, target: Path) -> None:
    """Not `config`, which may hold a token, and not hooks, logs or other branches."""
    for folder in ("refs", "info", "objects/info"):
        (target / folder).mkdir(parents=True, exist_ok=True)
    branch = text_or_nothing(source, "HEAD").removeprefix("ref:").strip()
    tags = [Path(folder, name) for folder, _, names in os.walk(source / "refs/tags") for name in names]
    names = ("HEAD", "packed-refs", "shallow", "index", *([branch] if branch.startswith("refs/heads/") else []))
    for file in (*(source / name for name in names), *source.glob("sharedindex.*"), *tags):
        if file.is_file() and file.resolve() == source.resolve() / file.relative_to(source):
            (target / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target / file.relative_to(source))
    if (packed := target / "packed-refs").exists():
        rows = re.findall(rb"(?m)^(\w+ (.*)\n(?:\^\w+\n)?)", packed.read_bytes())
        packed.write_bytes(
            b"".join(row for row, ref in rows if ref.startswith(b"refs/tags/") or ref == branch.encode())
        )
    is_sha256 = re.search(r"(?i)objectformat\s*=\s*sha256", text_or_nothing(source, "config"))
    extension = "1\n[extensions]\nobjectformat = sha256" if is_sha256 else "0"
    (target / "config").write_text(f"[core]\nbare = false\nrepositoryformatversion = {extension}\n")


def _quoted(path: Path) -> str:
    """As one entry of a list that git splits at colons."""
    return '"{}"'.format(str(path).replace("\\", "\\\\").replace('"', '\\"'))
