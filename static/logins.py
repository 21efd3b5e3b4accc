"""Finds the credentials in a URL, which must reach no build, log or report."""

import re
from binascii import b2a_base64
from urllib.parse import quote, unquote

MASK = "****"
# What a build gets for a registry whose address is itself the credential. Nothing listens there, so the installer
# stops with an error that says why, and does not fall back on a public registry.
WITHHELD_URL = "https://localhost:9/token-withheld"
URL = r"\b[a-z][a-z+]{1,15}://[^\s\"'<>]+"
# The end of the name of an option, variable, header or property that holds a credential.
SECRET_NAME = (
    r"(?:token|secret|passw(?:or)?d|passphrase|(?<![a-z])(?:pass|pwd?|pat|key|auth|dsn|jwt|sig|creds)|credentials?|cookie"
    r"|bearer|signature|authorization|(?:api|access|secret|private|signing|license|auth)key)"
)
# The prefixes that issuers put on tokens so that scanners find them, and a JSON web token.
ISSUED_TOKEN = (
    r"\b(?:(?:gh[pousr]|github_pat|hf|npm|gsk|[sr]k_live|[sr]k_test)_|(?:sk|glpat|xox[a-z]|pypi)-|AKIA|AIza|eyJ)"
    r"(?=[\w.-]*[A-Z\d])[\w.-]{16,}"
)

_IN_A_URL = re.compile(r"(?<=://)([^/]*)@")  # a password may hold an `@` itself
_IN_A_TEXT = re.compile(r"(?<=://)[^/\s\"\\]+@")
# A piece of a name that a person chose, such as `maven2`, `ThirdParty`, `el8`, `EU` or `2024`.
_WORD = r"(?:[a-z]{1,15}|[A-Z][a-z]{2,15})(?:[A-Z][a-z]{2,15})*\d{0,3}|[A-Z]{1,7}\d?|PyPI|SNAPSHOTS?|RELEASES|\d{0,10}"
_SHORTEST_TOKEN = 8
_BEFORE_A_TOKEN = ("t", "auth", "priv", "token", "tokens", "key")


def login_of(url: str) -> str:
    found = _IN_A_URL.search(url)
    return found[1] if found else ""


def without_login(url: str) -> str:
    return _IN_A_URL.sub("", url)


def mask_logins(text: str) -> str:
    """In prose or JSON, where a URL ends at a space or a quote."""
    return _IN_A_TEXT.sub(f"{MASK}@", text)


def tokens_in(url: str) -> list[str]:
    """The values in a registry's query, and the parts of its path that do not read as names."""
    if not (found := re.search(r"://[^/?#]*([^?#]*)\??([^#]*)", without_login(url))):
        return []
    tokens = [pair.partition("=")[2] or pair for pair in found[2].split("&") if pair]
    parts = found[1].split("/")
    for before, part, after in zip(parts, parts[1:], [*parts[2:], ""], strict=False):
        if "_packaging" in (before, after):  # Azure Artifacts may name a project and a feed by GUID
            continue
        is_marked = before in _BEFORE_A_TOKEN or re.search("(?i)token|secret", part)
        if (
            len(part) >= _SHORTEST_TOKEN
            and (is_marked or not reads_as_name(unquote(part)))
            and not part.startswith("$")
        ):
            tokens.append(part)
    return tokens


def reads_as_name(text: str) -> bool:
    return all(re.fullmatch(_WORD, word) for word in re.split(r"[-_.+@~]", text))


def public_url(url: str) -> str:
    """A registry's address as foreign code may see it."""
    return WITHHELD_URL if tokens_in(url) else without_login(url)


def login_secrets(user: str, password: str) -> set[str]:
    """A login as a tool or a server might repeat it."""
    basic = b2a_base64(f"{unquote(user)}:{unquote(password)}".encode(errors="replace"), newline=False).decode()
    return {*spellings(password or user), basic} if user or password else set()


def url_secrets(url: str) -> set[str]:
    user, _, password = login_of(url if "://" in url else f"://{url}").partition(":")
    return login_secrets(user, password).union(*map(spellings, tokens_in(url)))


def spellings(secret: str) -> set[str]:
    return {secret, unquote(secret), quote(unquote(secret), safe="", errors="replace")}
