"""Showing changed files as a diff, and putting them in the user's folder."""

import difflib
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import webencodings

from depgap.static.model.errors import DepgapError


@dataclass(frozen=True, slots=True)
class FileChange:
    path: str
    old: bytes | None  # None for a new file
    new: bytes


def file_changes(originals: Path, files: Mapping[str, bytes]) -> list[FileChange]:
    changes = [FileChange(path, _content(originals / path), content) for path, content in sorted(files.items())]
    return [change for change in changes if change.old != change.new]


def diff_lines(change: FileChange) -> Iterator[str]:
    """In the form that `git apply` and `patch -p1` take."""
    before = "/dev/null" if change.old is None else f"a/{change.path}"
    lines = list(difflib.unified_diff(_lines(change.old or b""), _lines(change.new), before, f"b/{change.path}"))
    for line in lines or [f"diff --git a/{change.path} b/{change.path}\n", "new file mode 100644\n"]:
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def write_changes(root: Path, changes: list[FileChange]) -> None:
    """Every file is staged before any is replaced, so a full disk leaves all of them as they were."""
    staged: dict[Path, Path] = {}
    try:
        for change in changes:
            target = root / change.path
            if target.is_symlink() or target.parent.resolve() != target.parent:
                raise DepgapError(f"{change.path} is reached through a link, so nothing was written")
            if _content(target) != change.old:
                raise DepgapError(f"{change.path} changed meanwhile, so nothing was written", "run `depgap fix` again")
            descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
            staged[target] = Path(name)
            with open(descriptor, "wb") as file:
                file.write(change.new)
                file.flush()
                os.fsync(descriptor)
            _match_access(staged[target], target)
        for target, partial in staged.items():
            partial.replace(target)
    finally:
        for partial in staged.values():
            partial.unlink(missing_ok=True)


def _match_access(partial: Path, target: Path) -> None:
    if target.exists():
        shutil.copymode(target, partial)
    else:
        partial.chmod(target.parent.stat().st_mode & 0o666)
    if os.geteuid() == 0:
        owner = (target if target.exists() else target.parent).stat()
        os.chown(partial, owner.st_uid, owner.st_gid)


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _lines(content: bytes) -> list[str]:
    """With any byte-order mark and legacy bytes, which the patch must match."""
    text = content.decode(webencodings.decode(content, "utf-8")[1].name, "surrogateescape")
    *whole, last = text.split("\n")
    return [*(f"{line}\n" for line in whole), *filter(None, [last])]
