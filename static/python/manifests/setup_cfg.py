"""Reads setuptools' setup.cfg."""

import configparser
import re
from pathlib import Path

from depgap.static import paths
from depgap.static.errors import InputError
from depgap.static.python.manifests.build_layout import add_found_packages, add_setuptools_layout
from depgap.static.python.manifests.entry_points import add_entry_point
from depgap.static.python.manifests.manifest import Manifest
from depgap.static.python.manifests.requirement import extra_scope, normalise, parse_requirement
from depgap.static.python.manifests.requirements_txt import add_file
from depgap.static.records import Location, Scope
from depgap.static.text import read_text


def read_setup_cfg(root: Path, path: str) -> Manifest:
    config = _Config(path, read_text(root, path))
    manifest = Manifest(path, is_metadata=True)
    manifest.name = normalise(config.get("metadata", "name")) or None
    manifest.buildable = True if manifest.name else None
    manifest.requires_python = config.get("options", "python_requires") or None
    manifest.states_dependencies = "install_requires" in config.options("options")

    _add_list(root, config, manifest, ("options", "install_requires"), "runtime", None)
    _add_list(root, config, manifest, ("options", "setup_requires"), "build", None)
    _add_list(root, config, manifest, ("options", "tests_require"), "dev", "test")
    for section in ("options.extras_require", "extras"):  # the second is pbr's
        for extra in config.options(section):
            _add_list(root, config, manifest, (section, extra), extra_scope(extra), normalise(extra))
    for section in ("options.entry_points", "entry_points"):
        for group in config.options(section):
            for at, line in config.lines(section, group):
                name, _, target = line.partition("=")
                add_entry_point(manifest, group, name, target, at)

    pairs = (item.rpartition("=") for item in config.items("options", "package_dir"))
    folders = {package.strip(): target.strip() for package, _, target in pairs}
    packages = [name for name in config.items("options", "packages") if not name.endswith(":")]
    add_setuptools_layout(manifest, folders, packages + config.items("options", "py_modules"))
    if config.options(find := "options.packages.find"):
        where = config.get(find, "where") or folders.get("", ".")
        add_found_packages(manifest, where, config.items(find, "include"), config.items(find, "exclude"))
    return manifest


class _Config:
    def __init__(self, path: str, text: str) -> None:
        self._path = path
        self._lines = text.split("\n")
        self._parser = configparser.ConfigParser(interpolation=None)
        try:
            self._parser.read_string(text, path)
        except configparser.Error as error:
            line = getattr(error, "lineno", None) or next(iter(getattr(error, "errors", ())), (0,))[0]
            cause = error.message.partition("\n")[0].rpartition("]: ")[2]
            raise InputError(f"{Location(path, line)}: not a valid setup.cfg: {cause}", "Mend that line.") from error

    def options(self, section: str) -> dict[str, str]:
        options = self._parser[section] if self._parser.has_section(section) else {}
        # Older setuptools took dashes in its own keys.
        own = section in ("metadata", "options")
        return {key.replace("-", "_") if own else key: value for key, value in options.items()}

    def get(self, section: str, key: str) -> str:
        return self.options(section).get(key, "").strip()

    def items(self, section: str, key: str) -> list[str]:
        return [item.strip() for item in re.split(r"[,\n]", self.get(section, key)) if item.strip()]

    def lines(self, section: str, key: str) -> list[tuple[Location, str]]:
        """The lines of a value, without comments. configparser keeps no positions, so they are searched for."""
        index = self._find(re.escape(f"[{section}]"), 0)
        index = self._find("(?i)^" + re.sub(r"\\-|_", "[-_]", re.escape(key)) + r"\s*[=:]", index)
        found = []
        for line in self.options(section).get(key, "").split("\n"):
            if text := re.sub(r"(?:^|\s)#.*", "", line).strip():
                index = self._find(rf"(?:^|[=:])\s*{re.escape(line)}\s*$", index)
                found.append((Location(self._path, index + 1), text))
        return found

    def _find(self, pattern: str, start: int) -> int:
        search = re.compile(pattern).search
        return next((index for index in range(start, len(self._lines)) if search(self._lines[index])), start)


def _add_list(
    root: Path, config: _Config, manifest: Manifest, key: tuple[str, str], scope: Scope, group: str | None
) -> None:
    folder = paths.parent(manifest.path)
    for at, line in config.lines(*key):
        if line.startswith("file:"):
            for file in line.removeprefix("file:").split(","):
                add_file(root, manifest, paths.join(folder, file.strip()), at, scope, group)
        elif not line.startswith("%("):  # that repeats another list of this file
            if key[0] == "extras":
                line = re.sub(r":(?!//)", ";", line, count=1)
            # On one line a semicolon separates requirements, unless a marker follows it.
            for text in re.split(r";(?![^;]*[\"'])", line):
                manifest.claims += [parse_requirement(text, at, scope, group, folder)] if text.strip() else []
