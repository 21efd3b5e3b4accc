"""The table of what libraries load on request. docs/python.md describes its fields."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from depgap.static.knowledge.tables import Rows, Strings, matches


class NeedRow(NamedTuple):
    reason: str
    hosts: Strings  # the modules of the libraries that have this need

    # The evidence is any of these three...
    uses: Strings = ()  # globs of qualified names; `.name` is a method that few other libraries have
    sets: Strings = ()  # the names of settings
    imports: Strings = ()
    # ...with a value under one of these positions or keys, which fits a glob or is a URL with one of the schemes...
    arguments: Strings = ()
    values: Strings = ()
    schemes: Strings = ()
    is_first: bool = False  # of a list, only the first item is needed
    is_type: bool = False  # an annotation is evidence too
    is_async: bool = False  # the call decorates a coroutine
    absent: Strings = ()  # ...and with none of these arguments.

    modules: Strings = ()  # any one will do; with none, the value is itself the dotted path that is loaded
    package: str = ""  # what to declare, where that is not the best known provider of the first module
    extra: str = ""  # of the host, to declare in its place where the host is declared
    beside: Strings = ()  # it holds only with one of these packages
    unless: Strings = ()  # packages, or their versions as in `fastapi==0.111.*`, with which nothing is missing

    def fits(self, value: str) -> bool:
        if self.schemes:
            return value.partition("://")[0] in self.schemes
        return matches(value, self.values or ("*",))


NEEDS = Rows("python/needs", "needs", NeedRow)
_HOSTS = re.compile(r"^hosts = '(.*)'", re.M)
_SCHEME = re.compile(r"(?<![\w+])[a-z][a-z0-9_+]*\Z")
_LONGEST_SCHEME = 40


def needs_of(hosts: Collection[str]) -> list[NeedRow]:
    return NEEDS.in_groups(lambda text: any(host in hosts for host in " ".join(_HOSTS.findall(text)).split()))


def schemes_in(text: str) -> Iterator[str]:
    for found in re.finditer("://", text):
        if scheme := _SCHEME.search(text, max(found.start() - _LONGEST_SCHEME, 0), found.start()):
            yield scheme[0]


def selected_modules(text: str) -> Iterator[str]:
    """What a URL or the dotted path of a backend could select, wherever it stands. Enough for use, and no more."""
    by_scheme, by_path = _selectors()
    for scheme in schemes_in(text):
        yield from by_scheme.get(scheme, ())
        if "+" in scheme:  # by convention the name of the driver follows, and Celery puts `db` before a database's URL
            _, rest = scheme.split("+", 1)
            yield from by_scheme.get(rest) or rest.split("+")
    if "django" in text or "backends." in text:
        yield from (module for path, modules in by_path.items() if path in text for module in modules)


@cache
def _selectors() -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    by_scheme: dict[str, list[str]] = {}
    by_path: dict[str, list[str]] = {}
    for row in NEEDS.in_groups(lambda text: "schemes = " in text or "values = 'django." in text or "'storages" in text):
        for scheme in row.schemes:
            by_scheme.setdefault(scheme, []).extend(row.modules)
        for value in row.values:
            if value.count(".") > 1:
                by_path.setdefault(value.strip("*"), []).extend(row.modules)
    return by_scheme, by_path
