"""Records a package's commands and plug-ins, which every metadata format spells as `module:object [extras]`."""

import re

from depgap.static.formats.toml_file import TomlFile
from depgap.static.model.records import Location
from depgap.static.python.declared import ConsoleScript
from depgap.static.python.manifests.manifest import PythonManifest
from depgap.static.python.manifests.requirement import normalise

SCRIPT_GROUPS = ("console_scripts", "gui_scripts")


def add_entry_point(manifest: PythonManifest, group: str, name: str, value: str, location: Location) -> None:
    target, _, extras = re.sub(r"\s", "", value).rstrip("]").partition("[")
    if group in SCRIPT_GROUPS:
        needed = tuple(normalise(extra) for extra in extras.split(",") if extra)
        manifest.scripts.append(ConsoleScript(name.strip(), target, location, needed))
    else:
        manifest.plugins.append((group, target.partition(":")[0]))


def add_entry_points(toml: TomlFile, manifest: PythonManifest, group: str, keys: tuple[str, ...]) -> None:
    for name, target in toml.table(*keys).items():
        add_entry_point(manifest, group, name, str(target), toml.locate(*keys, name))


def is_add_on_for(project: str | None, package: str) -> bool:
    """Whether a distribution is named as that package's add-ons are: `pytest-mock`, `sphinxcontrib-spelling`."""
    return f"-{package}-" in f"-{project}-".replace("contrib-", "-") and project != package


def host_of(group: str) -> str:
    """The package that loads an entry-point group, going by the custom of naming the group after it."""
    first = re.split(r"[._]", group.lower(), maxsplit=1)[0]
    return {"pytest11": "pytest", "pyinstaller40": "pyinstaller", "distutils": "setuptools", "egg": "setuptools"}.get(
        first, first
    )
