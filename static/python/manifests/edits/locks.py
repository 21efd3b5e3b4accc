"""The versions in a Python project's lock files."""

import re

from depgap.static.formats.json_file import parse_json
from depgap.static.formats.toml_file import TomlFile
from depgap.static.model.errors import InputError
from depgap.static.python.manifests.requirement import normalise

LOCK_NAMES = r"(uv|poetry|pdm|Pipfile|pixi|requirements.*)\.lock|pylock\..*toml|.*conda-lock\.ya?ml|conda-.*\.lock"
_PIN = re.compile(r"^([\w.-]+)(?:\[.*?\])? *===? *([^\s;\\]+)", re.MULTILINE)


def locked_versions(path: str, text: str) -> set[tuple[str, str]]:
    try:
        return {(normalise(name), version) for name, version in _pins(path, text)}
    except (InputError, AttributeError):  # its own tool replaced a damaged file
        return set()


def _pins(path: str, text: str) -> list[tuple[str, str]]:
    if path.endswith("Pipfile.lock"):
        categories = (entries for name, entries in parse_json(path, text, "").items() if name != "_meta")
        text = "".join(f"{name}{entry.get('version', '')}\n" for one in categories for name, entry in one.items())
    elif not path.endswith(".txt"):
        toml = TomlFile(path, text)
        packages = (*toml.array("package"), *toml.array("packages"))
        return [(str(one.get("name")), str(one.get("version"))) for one in packages if isinstance(one, dict)]
    return _PIN.findall(text)
