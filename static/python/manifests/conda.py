"""Reads a conda environment file."""

import re
from pathlib import Path

import yaml

from depgap.static.errors import InputError
from depgap.static.python.manifests.manifest import Manifest
from depgap.static.python.manifests.requirement import normalise
from depgap.static.python.manifests.requirements_txt import add_lines
from depgap.static.python.names import table
from depgap.static.records import Claim, Location, Scope
from depgap.static.text import read_text

_MATCH_SPEC = re.compile(r"(?:.*::)?(\w[\w.+-]*)\s*([^\[]*)(?:\[.*\])?")
_TOOLCHAIN = ("python", "pip", "python-abi")
# Where conda's name for a Python package is not its name on the Python index.
_INDEX_NAMES = {
    "pytorch": "torch",
    "pytorch-cpu": "torch",
    "pytorch-gpu": "torch",
    "opencv": "opencv-python",
    "py-opencv": "opencv-python",
    "py-xgboost": "xgboost",
    "pytables": "tables",
    "pyqt": "pyqt5",
    "msgpack-python": "msgpack",
    "redis-py": "redis",
    "docker-py": "docker",
    "dask-core": "dask",
    "python-graphviz": "graphviz",
    "python-duckdb": "duckdb",
    "python-kaleido": "kaleido",
    "python-build": "build",
    "python-blosc": "blosc",
    "python-tzdata": "tzdata",
}
# Programs and libraries in conda, although the Python index has packages of the same names.
_NATIVE = re.compile(
    r"_.*|lib(?!rosa|cst|sass|tmux).*|(?:cuda|mkl|xorg|r|gcc|gxx|intel|font|fonts)(?:-.*)?|.*-(?:cuda|compiler|mutex)"
    r"|cudatoolkit|cudnn|cpuonly|ffmpeg|nodejs|openssl|sqlite|readline|tk|xz|zlib|zstd|bzip2|ncurses|blas|openblas"
    r"|git|make|cmake|ninja|pandoc|graphviz|tzdata|ca-certificates|setuptools|wheel|compilers|openjdk"
)


def read_conda(root: Path, path: str, scope: Scope) -> Manifest:
    manifest = Manifest(path)
    manifest.tool = "conda"
    for entry in _items(_value(_compose(root, path), "dependencies"), path):
        if isinstance(entry, yaml.MappingNode):
            listed = _items(_value(entry, "pip"), path)
            before = len(manifest.claims)
            add_lines(root, manifest, ((item.start_mark.line + 1, str(item.value)) for item in listed), scope)
            manifest.pip_section += manifest.claims[before:]
        else:
            add_spec(manifest, str(entry.value).strip(), Location(path, entry.start_mark.line + 1), scope)
    return manifest


def _compose(root: Path, path: str) -> yaml.Node | None:
    """Nodes keep their lines, and keep `3.10` from becoming a number."""
    try:
        node: yaml.Node | None = yaml.compose(read_text(root, path), yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        at = Location(path, error.problem_mark.line + 1 if error.problem_mark else 0)
        raise InputError(f"{at}: not valid YAML: {error.problem}", "Mend that line.") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML", "Save it as UTF-8, without control characters.") from error
    return node


def _value(node: yaml.Node | None, key: str) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return next((value for name, value in pairs if name.value == key), None)


def _items(node: yaml.Node | None, path: str) -> list[yaml.Node]:
    if node is None or node.tag.endswith(":null"):
        return []
    if not isinstance(node, yaml.SequenceNode):
        raise InputError(f"{path}:{node.start_mark.line + 1}: expected a list", "Start each entry with `- `.")
    return [item for item in node.value if not item.tag.endswith(":null")]


def add_spec(manifest: Manifest, text: str, at: Location, scope: Scope) -> None:
    parts = _MATCH_SPEC.fullmatch(text)
    if parts is None:
        raise InputError(f"{at}: {text[:80]!r} is not a conda package", "Write it like `numpy=2.1`.")
    own_name, spec = normalise(parts[1]), _standard_range(parts[2].strip())
    if own_name == "python":
        if version := re.fullmatch(r"==(\d+\.\d+)[\d.*]*", spec):
            manifest.python_version = version[1]
        elif spec:
            manifest.requires_python = spec
    if own_name in _TOOLCHAIN:
        return
    manifest.conda_specs.append(text)
    name = _INDEX_NAMES.get(own_name) or own_name.removesuffix("-base").strip("-")
    exact = re.fullmatch(r"==[^*,]+", spec) is not None
    manifest.claims.append(Claim(name, scope, at, spec, manifest.path, exact=exact))
    if own_name not in _INDEX_NAMES and (_NATIVE.fullmatch(parts[1].lower()) or not table.is_well_known(name)):
        # It may be a program or a library, whose use leaves no import, so what it holds counts as unknown.
        manifest.opaque.append(name)


def _standard_range(version: str) -> str:
    """conda's `=1.2` means any 1.2.x, and a build string may follow the version."""
    if plain := re.fullmatch(r"(==?)?\s*(\d[\w.]*?)(\.?\*)?(?:[= ](\S+))?", version):
        operator, number, star, build = plain.groups()
        return f"=={number}" if not star and (operator == "==" or build or number.count(".") > 1) else f"=={number}.*"
    return "" if "|" in version or version in ("*", "=*") else version.replace(" ", "")
