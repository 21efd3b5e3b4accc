"""Whether a file that is named like a manifest is one, and whether a script carries its own."""

import re

from depgap.static import paths
from depgap.static.model.errors import InputError
from depgap.static.model.project import Tree
from depgap.static.python.manifests.file_names import Format, scope_of_file
from depgap.static.text import read_text

_DECLARES: dict[Format, str] = {
    "pyproject": r"^project\.|^[ \t]*\[\s*[\"']?"
    r"(?:project\b|dependency-groups|tool\.(?:poetry|pdm|flit|uv\.workspace))",
    "setup.cfg": r"^\[(?:options[.\]]|metadata\][^\[]*^name\b)",
    "setup.py": r"^[ \t]*(?:from|import)\b.*\b(?:setuptools|distutils|skbuild|cx_Freeze)|\binstall_requires\b",
    "pixi": r"^[ \t]*python\s*=|pypi-dependencies",  # Pixi also serves projects in other languages
    "conda": r"^dependencies\s*:",
}
_LIKE_A_REQUIREMENT = r"\s*(?:--?[a-z]|\.|\S+://|[\w./-]+\s*(?:\[.*\])?\s*(?:[<>=!~;@(#\\]|--|$))"
_SCRIPT_BLOCK = re.compile(rb"(?:^(?:\xef\xbb\xbf)?|[\r\n])# /// script[ \t]*[\r\n]")
_SCRIPT_HEAD_BYTES = 16_384


def is_manifest(tree: Tree, path: str, kind: Format) -> bool:
    name = paths.name_of(path).lower()
    if kind == "pipfile" or (name in ("requirements.txt", "requirements.in") and scope_of_file(path) == "runtime"):
        return True
    try:
        text = read_text(tree.root, path)
    except InputError:
        return kind != "conda" or name.startswith("environment.")  # its reader says what is wrong
    if kind == "requirements":
        lines = [line for line in text.split("\n") if line.strip() and not line.lstrip().startswith("#")]
        # A specification in prose, or another tool's list, may have the same name.
        return sum(not re.match(_LIKE_A_REQUIREMENT, line) for line in lines) * 2 <= len(lines)
    if (
        kind == "setup.py"
        and paths.parent(path) != "."
        and paths.holds(tree.files, f"{paths.parent(path)}/__init__.py")
    ):
        # Most likely a module that happens to be called setup.
        return "install_requires" in text and re.search(r"^(?:from|import) setuptools\b", text, re.M) is not None
    return re.search(_DECLARES[kind], text, re.M) is not None


def carries_manifest(tree: Tree, path: str) -> bool:
    if path.endswith(".ipynb") or (
        paths.parent(path) != "." and paths.holds(tree.files, paths.parent(path) + "/__init__.py")
    ):
        return False
    try:
        with open(f"{tree.root}/{path}", "rb") as file:
            head = file.read(_SCRIPT_HEAD_BYTES)
    except OSError:  # reported when its imports are read
        return False
    block = _SCRIPT_BLOCK.search(head)
    # A block inside a triple-quoted string is somebody's example.
    return block is not None and not any(head.count(quotes, 0, block.start()) % 2 for quotes in (b'"""', b"'''"))
