"""Removing folders that foreign code has written."""

import os
import shutil
from contextlib import suppress
from pathlib import Path


def remove_tree(top: Path) -> None:
    """Links are not followed, and no mode or depth stops it."""
    if top.is_symlink() or not top.is_dir():
        top.unlink(missing_ok=True)
        return
    with suppress(OSError, RecursionError):
        shutil.rmtree(top)
    if not top.exists():
        return
    top.chmod(0o700)
    pending = [top]
    while pending:
        folder = pending.pop()
        for child in list(os.scandir(folder)):
            if child.is_dir(follow_symlinks=False):
                os.chmod(child, 0o700)
                # Moving each folder up to the top keeps every path short.
                pending.append(Path(child).rename(top / os.urandom(8).hex()))
            else:
                os.unlink(child)
        if folder != top:
            folder.rmdir()
    top.rmdir()
