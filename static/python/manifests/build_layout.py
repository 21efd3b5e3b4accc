"""Reads which folders each build backend is told to put in the package."""

from collections.abc import Mapping, Sequence

from depgap.static import paths
from depgap.static.formats.toml_file import TomlFile
from depgap.static.python.manifests.manifest import PythonManifest


def read_layout(toml: TomlFile, manifest: PythonManifest) -> None:
    folder = manifest.folder

    def listed(*keys: str) -> list[str]:
        """Another tool's settings are not ours to refuse, so anything but strings is passed over."""
        value = toml.get("tool", *keys)
        return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]

    def placed(*keys: str) -> list[str]:
        return [paths.join(folder, item.lstrip("/")) for item in listed(*keys)]

    find = ("setuptools", "packages", "find")
    folders = {name: str(target) for name, target in toml.table("tool", "setuptools", "package-dir").items()}
    add_setuptools_layout(manifest, folders, listed("setuptools", "packages") + listed("setuptools", "py-modules"))
    if toml.get("tool", *find) is not None:
        for where in listed(*find, "where") or [folders.get("", ".")]:
            add_found_packages(manifest, where, listed(*find, "include"), listed(*find, "exclude"))

    for table in (("hatch", "build", "targets", "wheel"), ("hatch", "build")):
        packages = placed(*table, "packages")
        manifest.import_roots += [*map(paths.parent, packages), *placed(*table, "sources")]
        manifest.contents += packages + placed(*table, "only-include")
    manifest.import_roots += placed("pdm", "build", "package-dir") + placed("maturin", "python-source")
    manifest.import_roots += placed("uv", "build-backend", "module-root")
    manifest.contents += placed("pdm", "build", "includes")
    for package in placed("scikit-build", "wheel", "packages"):
        manifest.import_roots.append(paths.parent(package))
        manifest.contents.append(package)
    for keys in (("flit", "module", "name"), ("flit", "metadata", "module"), ("uv", "build-backend", "module-name")):
        manifest.modules += listed(*keys)
    manifest.modules += listed("maturin", "module-name") + toml.strings("project", "import-names")

    for entry in toml.array("tool", "poetry", "packages"):
        if isinstance(entry, dict) and "include" in entry and entry.get("format") not in ("sdist", ["sdist"]):
            base = paths.join(folder, str(entry.get("from", ".")))
            manifest.import_roots.append(base)
            manifest.contents.append(paths.join(base, str(entry["include"])))


def add_setuptools_layout(manifest: PythonManifest, folders: Mapping[str, str], modules: Sequence[str]) -> None:
    """`folders` is package-dir, and `modules` the packages and modules that are listed by name."""
    base = paths.join(manifest.folder, folders.get("", "."))
    if "" in folders:
        manifest.import_roots.append(base)
    for package, target in folders.items():
        if package:
            manifest.modules.append(package)
            manifest.contents.append(paths.join(manifest.folder, target))
    for module in modules:
        path = paths.join(base, module.replace(".", "/"))
        manifest.contents += [path, path + ".py"]


def add_found_packages(manifest: PythonManifest, where: str, include: Sequence[str], exclude: Sequence[str]) -> None:
    """setuptools' `find`, whose patterns are over dotted names."""
    base = paths.join(manifest.folder, where)
    manifest.import_roots.append(base)
    manifest.contents += [paths.join(base, pattern.replace(".", "/")) for pattern in include if pattern != "*"]
    manifest.left_out += [paths.join(base, pattern.replace(".", "/")) for pattern in exclude]
