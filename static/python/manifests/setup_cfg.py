"""Reads setuptools' setup.cfg."""

import re

from depgap.static import paths
from depgap.static.formats.ini_file import parse_ini
from depgap.static.formats.spans import PlacedText, Span
from depgap.static.model.records import Location, Scope
from depgap.static.python.manifests.build_layout import add_found_packages, add_setuptools_layout
from depgap.static.python.manifests.entry_points import add_entry_point
from depgap.static.python.manifests.manifest import DependencyList, ListItem, PythonManifest
from depgap.static.python.manifests.requirement import extra_scope, normalise, parse_requirement
from depgap.static.python.manifests.requirements_txt import add_file

# On one line a semicolon separates requirements, unless a marker follows it.
_REQUIREMENT = re.compile(r"""[^\s;](?:[^;]|;(?=[^;]*["']))*""")


def read(manifest: PythonManifest, text: str) -> None:
    config = SetupConfig(manifest.path, text)
    manifest.is_metadata = True
    manifest.name = normalise(config.get("metadata", "name")) or None
    manifest.buildable = True if manifest.name else None
    manifest.requires_python = config.get("options", "python_requires") or None
    manifest.states_dependencies = "install_requires" in config.options("options")

    _add_list(config, manifest, ("options", "install_requires"), "runtime", None)
    _add_list(config, manifest, ("options", "setup_requires"), "build", None)
    _add_list(config, manifest, ("options", "tests_require"), "dev", "test")
    for section in ("options.extras_require", "extras"):  # the second is pbr's
        for extra in config.options(section):
            _add_list(config, manifest, (section, extra), extra_scope(extra), normalise(extra))
    for section in ("options.entry_points", "entry_points"):
        for group in config.options(section):
            for line in config.lines(section, group):
                name, _, target = line.text.partition("=")
                add_entry_point(manifest, group, name, target, Location(manifest.path, line.line))

    pairs = (item.rpartition("=") for item in config.items("options", "package_dir"))
    folders = {package.strip(): target.strip() for package, _, target in pairs}
    packages = [name for name in config.items("options", "packages") if not name.endswith(":")]
    add_setuptools_layout(manifest, folders, packages + config.items("options", "py_modules"))
    if config.options(find := "options.packages.find"):
        where = config.get(find, "where") or folders.get("", ".")
        add_found_packages(manifest, where, config.items(find, "include"), config.items(find, "exclude"))


class SetupConfig:
    def __init__(self, path: str, text: str) -> None:
        self.sections = parse_ini(path, text)
        for own in self.sections.keys() & {"metadata", "options"}:  # older setuptools took dashes in its own keys
            self.sections[own] = {key.replace("-", "_"): lines for key, lines in self.sections[own].items()}

    def options(self, section: str) -> dict[str, list[PlacedText]]:
        return self.sections.get(section, {})

    def get(self, section: str, key: str) -> str:
        return "\n".join(line.text for line in self.options(section).get(key, ())).strip()

    def items(self, section: str, key: str) -> list[str]:
        return [item.strip() for item in re.split(r"[,\n]", self.get(section, key)) if item.strip()]

    def lines(self, section: str, key: str) -> list[PlacedText]:
        """The lines of a value, with their comments cut off."""
        lines = self.options(section).get(key, ())
        return [line._replace(text=text) for line in lines if (text := re.sub(r"(?:^|\s)#.*", "", line.text).strip())]


def _add_list(
    config: SetupConfig, manifest: PythonManifest, keys: tuple[str, str], scope: Scope, group: str | None
) -> None:
    items = []
    for number, (start, _), line in config.lines(*keys):
        at = Location(manifest.path, number)
        if line.startswith("file:"):
            for file in line.removeprefix("file:").split(","):
                add_file(manifest, paths.join(manifest.folder, file.strip()), at, scope, group)
            continue
        for part in _REQUIREMENT.finditer(re.sub(r":(?!//)", ";", line, count=1) if keys[0] == "extras" else line):
            text = part[0].rstrip()
            # `%(name)s` repeats another list of this file.
            claim = None if line.startswith("%(") else parse_requirement(text, at, scope, group, manifest.folder)
            manifest.claims += [claim] if claim else []
            items.append(ListItem(Span(start + part.start(), start + part.start() + len(text)), text, claim))
    if keys[1] in config.options(keys[0]) and keys[0] != "extras" and not config.get(*keys).startswith("file:"):
        manifest.lists.append(DependencyList("pep508", scope, group, keys, items))
