"""The versions in a Python project's lock files."""

import re

from depgap.static.formats.toml_file import TomlFile
from depgap.static.model.errors import InputError
from depgap.static.python.manifests.requirement import normalise
from depgap.tracer.ecosystems.job import CannotLock
from depgap.tracer.ecosystems.python import pipenv_lock

LOCK_NAMES = r"(uv|poetry|pdm|Pipfile|pixi|requirements.*)\.lock|pylock\..*toml|.*conda-lock\.ya?ml|conda-.*\.lock"
_PIN = re.compile(r"^([\w.-]+)(?:\[.*?\])? *===? *([^\s;\\]+)", re.MULTILINE)


def locked_versions(path: str, text: str) -> set[tuple[str, str]]:
    try:
        return {(normalise(name), version) for name, version in _pins(path, text)}
    except (InputError, CannotLock):  # its own tool replaced a damaged file
        return set()


def _pins(path: str, text: str) -> list[tuple[str, str]]:
    if path.endswith("Pipfile.lock"):
        categories = pipenv_lock.parse(text.encode())
        text = "".join(pipenv_lock.pins(entries) for name, entries in categories.items() if name != "_meta")
    elif not path.endswith(".txt"):
        toml = TomlFile(path, text)
        packages = (*toml.array("package"), *toml.array("packages"))
        return [(str(one.get("name")), str(one.get("version"))) for one in packages if isinstance(one, dict)]
    return _PIN.findall(text)
