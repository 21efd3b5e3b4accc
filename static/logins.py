"""The `user:password@` of a URL, which must reach no build, log or report. A password may hold an `@` itself."""

import re

_IN_A_URL = re.compile(r"(?<=://)([^/]*)@")
_IN_A_TEXT = re.compile(r"(?<=://)[^/\s\"\\]+@")


def login_of(url: str) -> str:
    found = _IN_A_URL.search(url)
    return found[1] if found else ""


def without_login(url: str) -> str:
    return _IN_A_URL.sub("", url)


def mask_logins(text: str) -> str:
    """In prose or JSON, where a URL ends at a space or a quote."""
    return _IN_A_TEXT.sub("****@", text)
