"""The modules that a URL or a framework's setting selects without naming them."""

import re
from collections.abc import Iterator

from depgap.static.knowledge.selections import Selections

_BY_SCHEME = Selections("python/selects", "url")
_BY_DRIVER = Selections("python/selects", "url-driver")
_BY_TEXT = Selections("python/selects", "text")
_URL = re.compile(r"(?<![\w+])([a-z][a-z0-9_+]*)://")


def selected_modules(text: str) -> Iterator[str]:
    for scheme in _URL.findall(text) if "://" in text else ():
        first, *drivers = scheme.split("+")
        if not drivers or first == "db":  # Celery's db+postgresql needs both SQLAlchemy and the driver
            yield from _BY_SCHEME.modules(first)
        for driver in drivers:
            yield from _BY_DRIVER.modules(driver) or _BY_SCHEME.modules(driver) or [driver]
    for setting in _BY_TEXT.keys_in(text):
        yield from _BY_TEXT.modules(setting)
