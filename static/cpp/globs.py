"""File patterns as build tools read them."""

from collections.abc import Iterable
from fnmatch import fnmatchcase


def matching(files: Iterable[str], glob: str, recursive: bool = False) -> list[str]:
    """A recursive pattern matches its last part at any depth beneath its folder."""
    depth = glob.count("/")
    folder, _, name = glob.rpartition("/")
    if not recursive:
        return [file for file in files if file.count("/") == depth and fnmatchcase(file, glob)]
    beneath = f"{folder.removesuffix('/**')}/*" if folder else "*"
    return [file for file in files if fnmatchcase(file.rpartition("/")[2], name) and fnmatchcase(file, beneath)]
