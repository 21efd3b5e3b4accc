"""npm's version ranges, and the versions of Node and of its package manager that a project asks for."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from depgap.static import paths
from depgap.static.formats.untyped import as_dict
from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.static.node.manifest import Manifest
from depgap.static.text import text_or_nothing

_ALONE = r"^\s*v?(\d[\d.]*|lts/[a-zA-Z]+)"
_FOR_PNPM = r"^use-?[nN]ode-?[vV]ersion\W+v?(\d[\d.]*)"
_OWN_FILES = {
    "node": {".nvmrc": _ALONE, ".node-version": _ALONE, ".npmrc": _FOR_PNPM, "pnpm-workspace.yaml": _FOR_PNPM},
    "bun": {".bun-version": _ALONE},
    "yarn": {".yarnrc.yml": r"^yarnPath:.*yarn-(\d+\.\d+\.\d+)", ".yarnrc": r"^yarn-path .*yarn-(\d+\.\d+\.\d+)"},
}
_NODE_IMAGE = r"(?:^|/)node:(\d+)|distroless/nodejs(\d+)|lambda/nodejs:(\d+)"
_VERSION_MANAGERS_FILES = (".tool-versions", "mise.toml", ".mise.toml")


class AskedVersion(NamedTuple):
    range: str
    location: Location


def satisfies(version: str, spec: str) -> bool | None:
    """None when either is something else, such as a tag or a URL."""
    from semantic_version import NpmSpec, Version  # type: ignore[import-untyped]

    try:
        return Version(version) in NpmSpec(tidy_range(spec) or "*")
    except (ValueError, AttributeError):
        return None


def tidy_range(spec: str) -> str:
    """npm allows a space after an operator and a `v` before a number."""
    return re.sub(r"([<>=~^])\s+", r"\1", " ".join(re.sub(r"^npm:.+@|\bv(?=\d)", "", spec).split()))


def dev_engines(manifest: Manifest, kind: str) -> dict[str, str]:
    """The range of each `runtime` or `packageManager` that devEngines accepts."""
    listed = as_dict(manifest.data.get("devEngines")).get(kind)
    entries = map(as_dict, listed if isinstance(listed, list) else [listed])
    return {str(entry["name"]): str(entry.get("version", "")) for entry in entries if "name" in entry}


def asked_version(tool: str, project: Project, manifests: Sequence[Manifest]) -> AskedVersion | None:
    """Of node, npm, pnpm, yarn or bun. What names the release in use comes before what only bounds it."""
    return next((asked for asked in _asked_versions(tool, project, manifests) if asked.range.strip()), None)


def _asked_versions(tool: str, project: Project, manifests: Sequence[Manifest]) -> Iterator[AskedVersion]:
    for manifest in manifests:
        if pinned := re.match(rf"{tool}@([\^~]?\d[\w.-]*)", manifest.string("packageManager")):
            yield AskedVersion(pinned[1], manifest.locate("packageManager"))
    if tool == "node":
        yield from _in_dockerfile(project, manifests[0])
    yield from _in_version_files(tool, project)
    for key in ("volta", "devEngines", "engines"):
        for manifest in manifests:
            stated = as_dict(manifest.data.get(key))
            if key == "devEngines":
                stated = dev_engines(manifest, "packageManager") | dev_engines(manifest, "runtime")
            if isinstance(version := stated.get(tool), str):
                yield AskedVersion(version.partition("+")[0], manifest.locate(key))


def _in_dockerfile(project: Project, manifest: Manifest) -> Iterator[AskedVersion]:
    """A library's users run it on a Node of their own."""
    is_library = manifest.is_published and not manifest.data.keys().isdisjoint(("files", "exports", "publishConfig"))
    if project.shipped and not is_library and any("erfile" in file for file in project.tree.files):
        from depgap.static.docker_image import images_of

        yield from (AskedVersion(*found) for image in images_of(project) if (found := image.base(_NODE_IMAGE)))


def _in_version_files(tool: str, project: Project) -> Iterator[AskedVersion]:
    listed = rf"""^{tool}(?:js)?[ \t=]+["']?(\d[\d.]*)"""
    patterns = _OWN_FILES.get(tool, {}) | dict.fromkeys(_VERSION_MANAGERS_FILES, listed)
    for folder in paths.upwards(project.path):
        for name, pattern in patterns.items():
            if not paths.holds(project.tree.files, path := paths.join(folder, name)):
                continue
            if match := re.search(pattern, text_or_nothing(project.tree.root, path), re.MULTILINE):
                yield AskedVersion(_without_code_name(match[1].rstrip(".")), Location(path))


def _without_code_name(version: str) -> str:
    """Node's long-term releases are named in alphabetical order: Argon is 4, Boron 6, and so on."""
    name = version.partition("lts/")[2].lower()
    if not name:
        return version
    return "" if name == "latest" else str(4 + 2 * (ord(name[0]) - ord("a")))
