"""Finds the credentials in the traced command. The program gets them; logs, reports and stores do not."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise

from depgap.static.logins import MASK, SECRET_NAME, URL, login_of, reads_as_name, spellings, tokens_in

_NAMED = re.compile(
    rf"{SECRET_NAME}[\"']?\s?[=:]\s?(?:(?:Bearer|Basic|Token) )?(\"[^\"]+\"|'[^']+'|[^\s\"'&;]+)|\bBearer ([^\s\"']+)",
    re.IGNORECASE,
)
_SECRET_OPTION = re.compile(rf"(?!--no-)--?[\w.-]*?{SECRET_NAME}", re.IGNORECASE)
_USER_OPTIONS = ("-u", "--user", "--proxy-user")
# The prefixes that issuers put on tokens so that scanners find them, and a JSON web token.
_ISSUED = re.compile(
    r"\b(?:(?:gh[pousr]|github_pat|hf|npm|gsk|[sr]k_live|[sr]k_test)_|(?:sk|glpat|xox[a-z]|pypi)-|AKIA|AIza|eyJ)"
    r"(?=[\w.-]*[A-Z\d])[\w.-]{16,}"
)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\w[\w-]{19,}")
_WORD_OR_FILE = re.compile(r"[a-z]{1,8}|\d{1,5}|.{1,3}|[\w./-]+\.[a-z]{1,4}")


def command_secrets(argv: Sequence[str]) -> dict[str, str]:
    """Each piece of text that gives away a credential of the command, and what is shown in its place."""
    masks = {}
    for before, value in _secret_values(argv):
        # A password such as `postgres` is also a word that errors use, so it is masked only where it is given.
        context = before if _WORD_OR_FILE.fullmatch(value) else ""
        for spelling in (*spellings(value), value.replace("'", "'\"'\"'")):
            masks[context + spelling] = context + MASK
    return masks


def _secret_values(argv: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each value, after the text that leads up to it."""
    for option, value in pairwise(argv):
        if _SECRET_OPTION.fullmatch(option) and value and not re.fullmatch(r"--.*|-.", value):
            yield f"{option} ", value
        elif option in _USER_OPTIONS and (login := re.fullmatch(r"([\w.@-]+:)(.+)", value)):
            yield login[1], login[2]
    for word in argv:
        name, _, value = word.partition("=")
        if value and _SECRET_OPTION.fullmatch(f"-{name}"):
            yield f"{name}=", value
        if _RANDOM.fullmatch(bare := value or word) and not reads_as_name(bare):
            yield "", bare
        for found in _NAMED.finditer(word):
            value = (found[1] or found[2]).strip("\"'")
            yield found[0][: found[0].rfind(value)], value
        yield from (("", token) for token in _ISSUED.findall(word))
        for url in re.findall(URL, word):
            user, colon, password = login_of(url).partition(":")
            if password or user:
                yield f"://{user}{colon}" if password else "://", password or user
            yield from (("/", token) for token in tokens_in(url.partition("?")[0]))
        if len(inner := _words(word)) > 1:  # the script of `sh -c`
            yield from _secret_values(inner)


def _words(script: str) -> list[str]:
    try:
        return shlex.split(script)
    except ValueError:
        return script.split()
