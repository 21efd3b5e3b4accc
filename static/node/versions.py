"""npm's version ranges, and the Node version that a project asks for."""

import re

from depgap.static import paths
from depgap.static.model.project import Project
from depgap.static.node.manifest import Manifest, table
from depgap.static.text import text_or_nothing

_LTS_NAMES = {"erbium": 12, "fermium": 14, "gallium": 16, "hydrogen": 18, "iron": 20, "jod": 22, "krypton": 24}
_VERSION_FILES = {
    ".nvmrc": r"^\s*v?(\d[\d.]*|lts/[a-zA-Z]+)",
    ".node-version": r"^\s*v?(\d[\d.]*|lts/[a-zA-Z]+)",
    ".tool-versions": r"^node(?:js)?\s+(\d[\d.]*)",
}


def satisfies(version: str, spec: str) -> bool | None:
    """None when either is something else, such as a tag or a URL."""
    from semantic_version import NpmSpec, Version  # type: ignore[import-untyped]

    # npm allows a space after an operator and a `v` before a number.
    tidy = re.sub(r"([<>=~^])\s+", r"\1", " ".join(re.sub(r"^npm:.+@|\bv(?=\d)", "", spec).split()))
    try:
        return Version(version) in NpmSpec(tidy or "*")
    except (ValueError, AttributeError):
        return None


def node_version(project: Project, manifests: tuple[Manifest, ...]) -> str | None:
    """As a range. A version file names the one in use, so it comes before `engines`."""
    for folder in (project.path, *paths.ancestors(project.path)):
        for name, pattern in _VERSION_FILES.items():
            if not paths.holds(project.tree.files, path := paths.join(folder, name)):
                continue
            match = re.search(pattern, text_or_nothing(project.tree.root, path), re.MULTILINE)
            if match and match[1][0].isdigit():
                return match[1].rstrip(".")
            if match and (major := _LTS_NAMES.get(match[1].removeprefix("lts/").lower())):
                return str(major)
    asked = (table(manifest.data.get(key)).get("node") for manifest in manifests for key in ("volta", "engines"))
    return next((version for version in asked if isinstance(version, str) and version.strip()), None)
