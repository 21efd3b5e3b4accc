"""Conan's and vcpkg's manifests, and git's list of submodules."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from depgap.static import paths
from depgap.static.cpp.dependencies import BuildDependency, Reach
from depgap.static.formats.json_file import json_outline, parse_json
from depgap.static.formats.untyped import as_dict
from depgap.static.model.errors import InputError
from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.static.python_syntax import parse_python
from depgap.static.text import text_or_nothing

_BUILD, _TEST = Reach(False, "build"), Reach(False, "dev", "test")
_CONAN_SECTIONS = {"requires": Reach(), "tool_requires": _BUILD, "build_requires": _BUILD, "test_requires": _TEST}
_REFERENCE = re.compile(r"\s*([\w+.-]+)/(\[[^\]]*\]|[^\s@#]*)", re.ASCII)
_ON_LINUX = {"linux", "x64", "native"}


def conanfile_txt(path: str, text: str) -> Iterator[BuildDependency]:
    reach = None
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if section := re.match(r"\[(\w+)\]", line):
            reach = _CONAN_SECTIONS.get(section[1])
        elif reach and line and not line.startswith("#"):
            if not (reference := _REFERENCE.match(line)):
                raise InputError(
                    f"{path}:{number}: `{line[:60]}` is not a Conan reference", "Write it as name/version."
                )
            yield _conan(reference, Location(path, number), reach)


def conanfile_py(path: str, text: str) -> Iterator[BuildDependency]:
    try:
        module = parse_python(text)
    except SyntaxError as error:
        at = Location(path, error.lineno or 0)
        raise InputError(f"{at}: not valid Python", "Fix the file; Conan would refuse it.") from error
    conditional = {id(node) for test in ast.walk(module) if isinstance(test, ast.If) for node in ast.walk(test)}
    for node in ast.walk(module):
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            section, value = node.targets[0].id, node.value
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
            section, value = node.func.attr, node.args[0]
        else:
            continue
        reach = _CONAN_SECTIONS.get(section)
        for string in ast.walk(value) if reach else ():
            if reach and isinstance(string, ast.Constant) and isinstance(string.value, str):
                # A condition is on options and settings, which are Conan's to decide.
                own = Reach(True, "extra", "conditional") if id(node) in conditional and reach.active else reach
                for reference in filter(None, map(_REFERENCE.match, string.value.split(","))):
                    yield _conan(reference, Location(path, string.lineno), own)


def _conan(reference: re.Match[str], location: Location, reach: Reach) -> BuildDependency:
    return BuildDependency("conan", reference[1].lower(), location, reach, reference[2].strip("[]"))


def vcpkg_json(path: str, text: str) -> Iterator[BuildDependency]:
    manifest = parse_json(path, text, "Fix the file.")
    features = _field(path, manifest, "features", dict)
    by_default = [_name(path, entry) for entry in _field(path, manifest, "default-features", list)]
    outline = json_outline(text)
    owners = [(manifest, Reach(), outline)]
    for feature, owner in features.items():
        reach = Reach(group=feature) if feature in by_default else Reach().switched_off(feature)
        owners.append((owner, reach, outline.trail("features", feature)[-1]))
    for owner, reach, place in owners:
        for index, entry in enumerate(_field(path, owner, "dependencies", list)):
            name, details = _name(path, entry), as_dict(entry)
            line = place.trail("dependencies", str(index), "name")[-1].line
            own = _BUILD if details.get("host") or name.startswith("vcpkg-") else reach
            if not _is_for_linux(platform := str(details.get("platform", ""))):
                own = own.switched_off(platform)
            spec = f">={details['version>=']}" if "version>=" in details else ""
            yield BuildDependency("vcpkg", name.lower(), Location(path, line), own, spec)


def _field(path: str, owner: Any, key: str, shape: type) -> Any:
    if not isinstance(owner, dict) or not isinstance(owner.get(key, shape()), shape):
        raise InputError(f"{path}: `{key}` is not where or what vcpkg expects", "See vcpkg's reference for vcpkg.json.")
    return owner.get(key, shape())


def _name(path: str, entry: Any) -> str:
    name = entry.get("name") if isinstance(entry, dict) else entry
    if not isinstance(name, str) or not re.fullmatch(r"[\w-]+", name, re.ASCII):
        raise InputError(f"{path}: {name!r:.60} is not a vcpkg name", "A name has letters, digits and hyphens.")
    return name


def _is_for_linux(expression: str) -> bool:
    """vcpkg's platform expressions, such as `!windows & (x64 | arm64)`."""

    def flat(text: str) -> bool:
        terms = ([term.strip() for term in choice.split("&")] for choice in re.split(r"[|,]", text))
        return any(all((term.lstrip("! ") in _ON_LINUX) != term.startswith("!") for term in both) for both in terms)

    for _ in range(10):
        expression = re.sub(r"\(([^()]*)\)", lambda inner: "linux" if flat(inner[1]) else "windows", expression)
    return not expression.strip() or flat(expression)


def absent_submodules(project: Project) -> Iterator[BuildDependency]:
    """Those that are not checked out, so that their headers cannot be seen."""
    tree = project.tree
    text = text_or_nothing(tree.root, ".gitmodules") if paths.holds(tree.files, ".gitmodules") else ""
    for number, line in enumerate(text.split("\n"), 1):
        key, _, value = line.partition("=")
        folder = paths.join(value.strip())
        if key.strip() == "path" and paths.is_within(folder, project.path) and not paths.beneath(tree.files, folder):
            reach = Reach(False, "extra", "submodule")
            yield BuildDependency(
                "submodule", paths.name_of(folder).lower(), Location(".gitmodules", number), reach, source=folder
            )
