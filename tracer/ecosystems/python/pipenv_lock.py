"""Refreshing a Pipfile.lock. `pipenv lock` moves every version, so uv decides which of the old ones still hold."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from packaging.markers import InvalidMarker, Marker

from depgap.static.model.records import Claim
from depgap.static.python.manifests.requirement import normalise
from depgap.tracer.ecosystems.job import CannotLock
from depgap.tracer.ecosystems.python.fetch import LIKE_PIP, UV
from depgap.tracer.ecosystems.python.install_plan import requirement_line

PINS = "/opt/depgap/pins"

_Entries = dict[str, dict[str, Any]]
_PIN = re.compile(r"^([\w.-]+)(==\S+)((?: \\\n +--hash=\S+)*)", re.MULTILINE)
_PLATFORM_MARKER = re.compile(r"sys_platform|platform_|os_name|implementation_name")


def parse(content: bytes | None) -> dict[str, _Entries]:
    """The entries of each category, and `_meta`."""
    try:
        lock = json.loads(content or b"")
        categories = {name: dict(entries) for name, entries in lock.items()}
        if all(isinstance(entry, dict) for name in lock.keys() - {"_meta"} for entry in categories[name].values()):
            return categories
    except (ValueError, TypeError, AttributeError, RecursionError):
        pass
    raise CannotLock("Pipfile.lock is not as Pipenv writes it")


def requirements(claims: Sequence[Claim], category: str) -> str:
    group = {"default": None, "develop": "dev-packages"}.get(category, category)
    return "".join(f"{requirement_line(claim)}\n" for claim in claims if claim.group == group)


def pins(entries: _Entries) -> str:
    return "".join(f"{name}{entry['version']}\n" for name, entry in entries.items() if "version" in entry)


def compile_command(lock: Mapping[str, _Entries]) -> tuple[str, ...]:
    """uv prefers the versions that its output file already has."""
    sources: Any = lock.get("_meta", {}).get("sources") or ()
    indexes = [f"--extra-index-url={source['url']}" for source in sources if "//pypi." not in source["url"]]
    files = (f"{PINS}/wanted.in", "-c", f"{PINS}/constraints.txt", "-o", f"{PINS}/pins.txt")
    return (UV, "pip", "compile", *LIKE_PIP, *indexes, "--generate-hashes", "--no-annotate", *files)


def merge(old: _Entries, fresh: _Entries, compiled: str, python: str) -> _Entries:
    """One category, with the versions of `compiled` and, wherever it has one for that version, Pipenv's own entry."""
    names = {normalise(name): name for name in (*fresh, *old)}
    old, fresh = ({normalise(name): entry for name, entry in one.items()} for one in (old, fresh))
    merged: _Entries = {}
    for name, version, hashes in _PIN.findall(compiled):
        asked = {key: value for key, value in fresh.get(name, {}).items() if key in ("index", "extras")}
        if old.get(name, {}).get("version") == version:
            merged[name] = old[name] | asked
            if not _applies(merged[name], python):  # it is now needed whatever that marker says
                del merged[name]["markers"]
        elif fresh.get(name, {}).get("version") == version:
            merged[name] = fresh[name]
        else:
            merged[name] = {"hashes": re.findall(r"--hash=(\S+)", hashes), "version": version, **asked}
    # What uv did not pin comes from a repository or a path, or is for another platform.
    for name in fresh.keys() - merged.keys():
        if "version" not in fresh[name] or not _applies(fresh[name], python):
            merged[name] = old.get(name, fresh[name])
    for name in old.keys() - merged.keys():
        if _PLATFORM_MARKER.search(old[name].get("markers", "")) and not _applies(old[name], python):
            merged[name] = old[name]
    return {names.get(name, name): entry for name, entry in merged.items()}


def render(lock: Mapping[str, _Entries]) -> str:
    return json.dumps(lock, indent=4, sort_keys=True) + "\n"


def _applies(entry: Mapping[str, Any], python: str) -> bool:
    room = {"python_version": python, "python_full_version": f"{python}.0", "sys_platform": "linux"}
    try:
        return "markers" not in entry or Marker(entry["markers"]).evaluate(room | {"platform_system": "Linux"})
    except InvalidMarker:
        return True
