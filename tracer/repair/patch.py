"""Showing changed files as a diff, and putting them in the user's folder."""

import base64
import codecs
import difflib
import hashlib
import os
import re
import shutil
import string
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import webencodings

from depgap.static.model.errors import DepgapError

_LENGTHS = string.ascii_uppercase + string.ascii_lowercase  # in a binary patch, of a line of 1 to 52 bytes


@dataclass(frozen=True, slots=True)
class FileChange:
    path: str
    old: bytes | None  # None for a new file
    new: bytes


def file_changes(originals: Path, files: Mapping[str, bytes]) -> list[FileChange]:
    changes = [FileChange(path, _content(originals / path), content) for path, content in sorted(files.items())]
    return [change for change in changes if change.old != change.new]


def with_line_ends_of(old: bytes, new: bytes) -> bytes:
    is_crlf = b"\0" not in old and 2 * old.count(b"\r\n") > old.count(b"\n")
    return re.sub(rb"\r?\n", b"\r\n", new) if is_crlf else new


def diff_lines(change: FileChange, context: int = 3) -> Iterator[str]:
    """In the form that `git apply` and `patch -p1` take."""
    if b"\0" in change.new and not change.new.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield from binary_diff_lines(change)
        return
    old, new = _names(change.path)
    before = "/dev/null" if change.old is None else old
    lines = list(difflib.unified_diff(_lines(change.old or b""), _lines(change.new), before, new, n=context))
    for line in lines or [f"diff --git {old} {new}\n", "new file mode 100644\n"]:
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def binary_diff_lines(change: FileChange) -> Iterator[str]:
    """Git's binary form, which shows none of the file's text."""
    yield "diff --git {} {}\n".format(*_names(change.path))
    if change.old is None:
        yield "new file mode 100644\n"
    yield f"index {_blob_id(change.old)}..{_blob_id(change.new)}\nGIT binary patch\nliteral {len(change.new)}\n"
    packed = zlib.compress(change.new)
    for start in range(0, len(packed), len(_LENGTHS)):
        piece = packed[start : start + len(_LENGTHS)]
        yield f"{_LENGTHS[len(piece) - 1]}{base64.b85encode(piece, pad=True).decode()}\n"
    yield "\n"


def _names(path: str) -> tuple[str, str]:
    """Quoted as git does where a name could start a line or a CI runner's command."""
    escaped = re.sub(r'[\x00-\x1f"\\]|#(?=#)', lambda found: f"\\{ord(found[0]):03o}", path)
    return (f"a/{path}", f"b/{path}") if escaped == path else (f'"a/{escaped}"', f'"b/{escaped}"')


def _blob_id(content: bytes | None) -> str:
    return "0" * 40 if content is None else hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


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
