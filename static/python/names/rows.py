"""How the table spells its records. Most distributions need only their key, which keeps the file small."""

from collections.abc import Iterable

from depgap.static.model.records import Package, Requirement

_UNKNOWN = "?"
_NOTHING = "-"
_OWN_NAME = "~"
_FIELDS = 7

WELL_KNOWN = "!"
ESTABLISHED = "+"
OWNS_ITS_MODULE = "="  # established too

# Distribution names start with a letter or digit, so these keys cannot meet theirs.
NAMESPACES_KEY = "#namespaces"


def module_key(module: str) -> str:
    return f":{module}"


def own_module(name: str) -> str:
    return name.replace("-", "_")


def encode_package(package: Package, standing: str = "") -> str:
    own = own_module(package.name)
    if package.modules is None:
        modules = _UNKNOWN
    elif package.modules == (own,):
        modules = ""
    else:
        modules = " ".join(_OWN_NAME if module == own else module for module in package.modules) or _NOTHING
    fields = (
        modules,
        " ".join(package.serves),
        standing,
        "" if package.requires is None else _encode_needs(package.requires) or _NOTHING,
        ";".join(f"{extra}={_encode_needs(needs)}" for extra, needs in package.extras.items()),
        " ".join(package.backends),
        " ".join(package.commands),
    )
    return "\t".join(fields).rstrip("\t")


def decode_package(name: str, row: str) -> Package:
    modules, serves, _, requires, extras, backends, commands = _fields(row)
    listed = (own_module(name) if module == _OWN_NAME else module for module in (modules or _OWN_NAME).split())
    pairs = (extra.partition("=") for extra in extras.split(";") if extra)
    return Package(
        name,
        "table",
        modules=None if modules == _UNKNOWN else () if modules == _NOTHING else tuple(listed),
        requires=None if not requires else () if requires == _NOTHING else decode_needs(requires),
        extras={extra: decode_needs(needs) for extra, _, needs in pairs},
        backends=tuple(backends.split()),
        serves=tuple(serves.split()),
        commands=tuple(commands.split()),
    )


def standing_of(row: str) -> str:
    return _fields(row)[2]


def decode_needs(text: str) -> tuple[Requirement, ...]:
    """Reads `httpx uvicorn[standard]`."""
    parts = (word.rstrip("]").partition("[") for word in text.split())
    return tuple(Requirement(name, tuple(extras.split(",")) if extras else ()) for name, _, extras in parts)


def _encode_needs(needs: Iterable[Requirement]) -> str:
    return " ".join(f"{need.name}[{','.join(need.extras)}]" if need.extras else need.name for need in needs)


def _fields(row: str) -> list[str]:
    fields = row.split("\t")
    return fields + [""] * (_FIELDS - len(fields))
