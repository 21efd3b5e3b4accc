"""Writes a report's file so that a failure leaves the old one."""

import errno
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path


def write_file(path: Path, content: bytes) -> None:
    try:
        old = path.stat()
    except FileNotFoundError:
        old = None
    if old and (not stat.S_ISREG(old.st_mode) or _names_a_descriptor(path)):
        with path.open("ab") as stream:  # /dev/stdout may be a log that already holds text
            stream.write(content)
        return
    if old and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    try:
        _replace(path.resolve(), content, old)
    except OSError as error:
        if not old or error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY):
            raise
        _overwrite(path, content, old.st_size)


def _names_a_descriptor(path: Path) -> bool:
    while not str(path.parent.resolve()).startswith(("/proc/", "/dev/fd")):
        if not path.is_symlink():
            return False
        path = path.parent / path.readlink()
    return True


def _replace(target: Path, content: bytes, old: os.stat_result | None) -> None:
    partial = target.with_name(f".depgap-{os.urandom(8).hex()}")
    try:
        with partial.open("xb") as file:
            if old and sys.platform != "win32":
                with suppress(OSError):  # only root may give a file away
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        with suppress(OSError):
            partial.unlink()


def _overwrite(path: Path, content: bytes, old_size: int) -> None:
    """For a file that is mounted by itself, or in a read-only folder. It grows first, so a full disk loses nothing."""
    with path.open("r+b") as file:
        try:
            extra = content[old_size:]
            os.lseek(file.fileno(), old_size, os.SEEK_SET)
            if os.write(file.fileno(), extra) < len(extra):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        except OSError:
            file.truncate(old_size)
            raise
        os.lseek(file.fileno(), 0, os.SEEK_SET)
        file.write(content)
        file.truncate()
