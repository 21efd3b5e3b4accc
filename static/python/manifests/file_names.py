"""What a file's name says about its format and its scope."""

import re
from typing import Literal

from depgap.static import paths
from depgap.static.model.records import Scope
from depgap.static.python.manifests.requirement import names_development
from depgap.static.shipping import non_production_kinds

Format = Literal[
    "pyproject", "setup.cfg", "setup.py", "pipfile", "conda", "pixi", "script", "requirements", "dockerfile"
]

SOURCE_SUFFIXES = (".py", ".pyw", ".ipynb")
METADATA_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
_FIXED: dict[str, Format] = {
    "pyproject.toml": "pyproject",
    "setup.cfg": "setup.cfg",
    "setup.py": "setup.py",
    "pipfile": "pipfile",
    "pixi.toml": "pixi",
}
_REQUIREMENTS = re.compile(r"requirements?|(?<![a-z])(?:reqs?|requires|deps|dependencies)(?![a-z])")
_REQUIREMENTS_FOLDER = re.compile(r"\.?(?:requirements|reqs|requires)(?:\.d)?")
_CONDA = r"(?:.*[-_.])?(?:environment|conda|env)(?:[-_.].*)?\.ya?ml"
_NOT_FOR_PIP = frozenset(
    {
        "apt",
        "apk",
        "yum",
        "deb",
        "rpm",
        "brew",
        "system",
        "os",
        "bindep",
        "npm",
        "r",
        "conda",
        "constraint",
        "constraints",
    }
)
_DEVELOPMENT_FILES = frozenset({"local", "build", "release", "style", "format", "types", "check", "tools", "debug"})
_OPTIONAL_FILES = frozenset({"optional", "optionals", "extra", "extras", "example", "examples", "demo"})
_GENERAL_FILES = frozenset(
    {
        "",
        "requirements",
        "requirement",
        "reqs",
        "base",
        "common",
        "core",
        "main",
        "prod",
        "production",
        "runtime",
        "min",
    }
)
_FROZEN_FILES = frozenset({"lock", "locked", "freeze", "frozen", "pinned", "pins"})


def format_of(path: str) -> Format | None:
    """None for a file that is not named like a manifest. Any script might carry one, so scripts are not told here."""
    name = paths.name_of(path).lower()
    if name in _FIXED:
        return _FIXED[name]
    if name.endswith((".yml", ".yaml")):
        return "conda" if re.fullmatch(_CONDA, name) else None
    if not name.endswith((".txt", ".in", ".pip")) or paths.parent(path).endswith((".egg-info", ".dist-info")):
        return None
    named = _REQUIREMENTS.search(name) or (_in_requirements_folder(path) and not name.startswith(("readme", "license")))
    return "requirements" if named and _NOT_FOR_PIP.isdisjoint(_words(name)) else None


def format_of_chosen(path: str) -> Format:
    """For a file that is known to be a manifest, whatever its name."""
    by_suffix: dict[str, Format] = {"toml": "pyproject", "cfg": "setup.cfg", "yml": "conda", "yaml": "conda"}
    by_suffix |= {"py": "script", "pyw": "script"}
    if paths.name_of(path) == "Dockerfile":
        return "dockerfile"
    return format_of(path) or by_suffix.get(path.rpartition(".")[2].lower(), "requirements")


def home_folder(path: str) -> str:
    """The files in a `requirements` folder answer for the folder above it."""
    folder = paths.parent(path)
    return paths.parent(folder) if format_of(path) == "requirements" and _in_requirements_folder(path) else folder


def scope_of_file(path: str) -> Scope:
    """`path` is relative to the project's folder."""
    words = _words(paths.name_of(path))
    if non_production_kinds(paths.parent(path)) or names_development(" ".join(words)) or words & _DEVELOPMENT_FILES:
        return "dev"
    return "extra" if words & _OPTIONAL_FILES else "runtime"


def names_feature(path: str) -> bool:
    """As `requirements-gpu.txt` does, unlike `requirements.txt` and `requirements/base.txt`."""
    return format_of(path) == "requirements" and not _words(paths.name_of(path)) <= _GENERAL_FILES


def names_frozen_copy(path: str) -> bool:
    return bool(_words(paths.name_of(path)) & _FROZEN_FILES)


def _in_requirements_folder(path: str) -> bool:
    return _REQUIREMENTS_FOLDER.fullmatch(paths.name_of(paths.parent(path)).lower()) is not None


def _words(name: str) -> set[str]:
    stem = name.lower().rpartition(".")[0].replace("e2e", "test").replace("pre-commit", "lint")
    return set(re.findall(r"[a-z]+", _REQUIREMENTS.sub(" ", stem)))
