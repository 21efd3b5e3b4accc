"""Reads `[tool.depgap]` and `depgap.toml`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from depgap.static import paths
from depgap.static.formats.toml_file import TomlFile
from depgap.static.model.errors import InputError
from depgap.static.model.findings import RULES
from depgap.static.model.project import Ignore, Settings, Tree
from depgap.static.model.records import Location
from depgap.static.text import text_or_nothing

Normalise = Callable[[str], str]

_KEYS = (
    *("command", "exit-status", "system-packages", "gate", "strict"),
    *("exclude", "shipped", "modules", "ignore", "allow"),
)
_IGNORE_KEYS = ("package", "code", "path", "reason")
_CALLERS_OWN = ("network", "allow-host", "timeout", "room", "env", "mounts", "memory")
CODES = tuple(rule.code for rule in RULES)


def read_settings(tree: Tree, folder: str, outer: Settings, normalise: Normalise) -> Settings:
    """The settings of one folder, on top of those that it inherits from the folders above."""
    inherited = replace(outer, command=(), exit_status=0, system_packages=())
    source = find_settings(tree, folder)
    if source is None:
        return inherited
    toml, at = source
    for key in toml.table(*at):
        if key not in _KEYS:
            raise _unknown("setting", key, _KEYS, toml.locate(*at, key))

    def globs(key: str) -> tuple[str, ...]:
        return tuple(_glob(folder, glob) for glob in toml.strings(*at, key))

    modules = {normalise(name): tuple(toml.strings(*at, "modules", name)) for name in toml.table(*at, "modules")}
    listed = enumerate(toml.array(*at, "ignore"))
    ignores = tuple(_ignore(toml, (*at, "ignore"), index, entry, folder, normalise) for index, entry in listed)
    return Settings(
        command=_command(toml, (*at, "command")),
        exit_status=_count(toml, (*at, "exit-status"), 0),
        system_packages=tuple(toml.strings(*at, "system-packages")),
        gate=_count(toml, (*at, "gate"), outer.gate),
        strict=_switch(toml, (*at, "strict"), outer.strict),
        exclude=outer.exclude + globs("exclude"),
        shipped=outer.shipped + globs("shipped"),
        modules={**outer.modules, **modules},
        ignores=outer.ignores + ignores,
        allowed=outer.allowed if toml.get(*at, "allow") is None else tuple(toml.strings(*at, "allow")),
    )


def find_settings(tree: Tree, folder: str) -> tuple[TomlFile, tuple[str, ...]] | None:
    own, shared = paths.join(folder, "depgap.toml"), paths.join(folder, "pyproject.toml")
    in_shared = None
    if paths.holds(tree.files, shared) and "depgap" in (text := text_or_nothing(tree.root, shared)):
        toml = TomlFile(shared, text)
        in_shared = (toml, ("tool", "depgap")) if toml.get("tool", "depgap") is not None else None
    if not paths.holds(tree.files, own):
        return in_shared
    if in_shared:
        raise InputError(f"both {own} and {shared} hold depgap's settings", "Keep them in one of the two.")
    toml = TomlFile.read(tree.root, own)
    return toml, ("tool", "depgap") if list(toml.data) == ["tool"] else ()


def _unknown(what: str, name: str, known: tuple[str, ...], location: Location) -> InputError:
    from difflib import get_close_matches

    if name in _CALLERS_OWN:
        remedy = "A project cannot widen its own room; give that on the command line."
    elif close := get_close_matches(name, known, n=1) or [key for key in known if key in name]:
        remedy = f"Did you mean `{close[0]}`?"
    else:
        remedy = f"The known ones are {', '.join(known)}."
    return InputError(f"{location}: unknown {what} `{name}`", remedy)


def _glob(folder: str, glob: str) -> str:
    return paths.join(folder, glob.replace("\\", "/").lstrip("/"))


def _count(toml: TomlFile, keys: tuple[str, ...], default: int) -> int:
    value = toml.get(*keys)
    if value is not None and (type(value) is not int or value < 0):
        raise toml.wrong(keys, "a whole number, 0 or more")
    return default if value is None else int(value)


def _switch(toml: TomlFile, keys: tuple[str, ...], default: bool) -> bool:
    value = toml.get(*keys)
    if value is not None and not isinstance(value, bool):
        raise toml.wrong(keys, "true or false")
    return default if value is None else value


def _command(toml: TomlFile, keys: tuple[str, ...]) -> tuple[str, ...]:
    if not isinstance(value := toml.get(*keys), str):
        return tuple(toml.strings(*keys))
    import shlex

    try:
        return tuple(shlex.split(value))
    except ValueError as error:
        raise toml.wrong(keys, "a command whose quotes are closed") from error


def _ignore(toml: TomlFile, keys: tuple[str, ...], index: int, entry: Any, folder: str, normalise: Normalise) -> Ignore:
    if isinstance(entry, str):
        entry = {"code" if looks_like_code(entry) else "package": entry}
    if not isinstance(entry, dict) or not all(isinstance(value, str) for value in entry.values()):
        raise toml.wrong(keys, "an array of package names, codes and tables of strings")
    location = toml.locate(*keys, str(index), *list(entry)[:1])
    for key in entry:
        if key not in _IGNORE_KEYS:
            raise _unknown("ignore field", key, _IGNORE_KEYS, location)
    package, code, path = entry.get("package"), entry.get("code", "").upper(), entry.get("path")
    if not (package or code or path):
        raise InputError(f"{location}: this ignore would silence everything", "Give it a package, a code or a path.")
    if code and code not in CODES:
        raise _unknown("finding code", code, CODES, location)
    return Ignore(
        location, normalise(package) if package else None, code or None, _glob(folder, path) if path else None
    )


def looks_like_code(word: str) -> bool:
    return word[:2].upper() == "DG" and word[2:].isdigit()
