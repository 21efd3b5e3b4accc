"""A value of the right type for a variable, from its name and the lines that use it. None of them leads anywhere."""

import re
from typing import NamedTuple

from depgap.static.knowledge.tables import Patterns, Rows
from depgap.static.model.project import Analysis
from depgap.tracer.run.exercise.values import WORD as WORD

_LOGIN = f"{WORD}:{WORD}"
_DATABASE_URL = re.compile(
    r"(DATABASE|DB|SQL|POSTGRES|POSTGRESQL|PG|DATASOURCE|JDBC|DIRECT)_?(URL|URI|DSN)|CONNECTION_STRING"
)
_ESSENTIAL = re.compile(
    r"(KEY|TOKEN|SECRET|PASSWORD|PASS|SALT)$"
    r"|(DATABASE|DB|MONGO\w*|POSTGRES|MYSQL)_(UR[LI]|HOST|NAME|USER\w*|PORT|DB|DATABASE)$"
)


class _Value(NamedTuple):
    reason: str
    pattern: str
    value: str = ""  # or else what the pattern's group holds


class _Driver(NamedTuple):
    reason: str
    pattern: str
    scheme: str
    port: int = 0
    dialect: str = ""


_BY_NAME = Rows("knowledge/values", "by-name", _Value)
_BY_USE = Rows("knowledge/values", "by-use", _Value)
_SOUNDS_LIKE = Rows("knowledge/values", "sounds-like", _Value)
_DRIVERS = Rows("knowledge/values", "drivers", _Driver)
_NO_VALUE = Patterns("knowledge/values", "no-value")
_DATABASE_DRIVERS = Patterns("knowledge/values", "any-driver")
_TAKES_DIALECT = Patterns("knowledge/values", "takes-dialect")
_TAKES_JDBC = Patterns("knowledge/values", "takes-jdbc")


def value_for(name: str, analysis: Analysis, uses: str) -> str:
    name = name.upper().replace(".", "_")
    if "MONGO" not in name and _DATABASE_URL.search(name):
        return _database_url(analysis)
    if re.fullmatch(r"(\w+_)?(DB|DATABASE)_PORT", name) and "MONGO" not in name:
        return str(_driver(analysis)[2] or 5432)
    for table, text in ((_BY_NAME, name), (_BY_USE, uses), (_SOUNDS_LIKE, name)):
        for row in table:
            if found := re.search(row.pattern, text):
                return row.value or found[found.lastindex or 0]
    return WORD


def can_be_made_up(name: str) -> bool:
    return not _NO_VALUE.search(name)


def is_essential(name: str) -> bool:
    """By its name, few programs do without it. Others may switch on a feature that nobody asked for."""
    return bool(_ESSENTIAL.search(name))


def is_database_driver(package: str) -> bool:
    return _DATABASE_DRIVERS.search(package)


def is_database_url(value: str) -> bool:
    return value.startswith(("postgresql", "mysql", "sqlite", "mongodb", "jdbc:"))


def _database_url(analysis: Analysis) -> str:
    scheme, dialect, port = _driver(analysis)
    names = {claim.name for claim in analysis.claims}
    if any(map(_TAKES_JDBC.search, names)):
        return f"jdbc:{scheme}://localhost:{port}/{WORD}" if port else f"jdbc:h2:mem:{WORD}"
    scheme += dialect if any(map(_TAKES_DIALECT.search, names)) else ""
    login = "" if scheme == "mongodb" else f"{_LOGIN}@"
    return f"{scheme}://{login}localhost:{port}/{WORD}" if port else f"{scheme}:////tmp/{WORD}.db"


def _driver(analysis: Analysis) -> tuple[str, str, int]:
    names = [claim.name for claim in analysis.claims if claim.scope == "runtime"]
    names += [extra for claim in analysis.claims for extra in claim.extras]
    for driver in _DRIVERS:
        if any(re.search(driver.pattern, name) for name in names):
            return driver.scheme, driver.dialect, driver.port
    return "sqlite", "", 0
