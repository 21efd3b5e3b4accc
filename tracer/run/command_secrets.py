"""Finds the credentials in the traced command. The program gets them; logs, reports and stores do not."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise

from depgap.static.logins import ISSUED_TOKEN, MASK, SECRET_NAME, URL, login_of, reads_as_name, spellings, tokens_in

_NAME = rf"{SECRET_NAME}(?:[-_.]?(?:val(?:ue)?|str(?:ing)?|text|literal|b(?:ase)?64|hex|\d+))*"
_NAMED = re.compile(
    rf"{_NAME}[\"']?\s?[=:]\s?(?:(?:Bearer|Basic|Token) )?(\"[^\"]+\"|'[^']+'|[^\s\"'&;]+)|\bBearer ([^\s\"']+)",
    re.IGNORECASE,
)
_SECRET_OPTION = re.compile(rf"(?!--no-)--?[\w.-]*?{_NAME}", re.IGNORECASE)
# These take a secret in one program and a port, a tag or a setting in the next, so the value decides.
_DOUBTFUL_OPTION = re.compile(rf"-[pt]|--?[\w.-]*?{SECRET_NAME}[-_.][\w.-]+", re.IGNORECASE)
_PATH_OR_TEXT = re.compile(r"[.~]*/.*|\$.*|.*(?:\s|://).*|.*\.[a-z]{1,5}", re.DOTALL)
_NUMBER_OR_VERSION = re.compile(
    r"(?i)\d+(?:[a-z]{1,3}|[ext]\d+z?)?|(?:py|python|es|node|java|jdk|v|gpt|llama|utf|sha|md|x|arm|amd|ipv|http|mp|s)\d+"
)
_USER_OPTIONS = ("-u", "--user", "--proxy-user")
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
        if value and _takes_secret(option, value) and not re.fullmatch(r"--.*|-.", value):
            yield f"{option} ", value
        elif option in _USER_OPTIONS and (login := re.fullmatch(r"([\w.@-]+:)(.+)", value)):
            yield login[1], login[2]
    for word in argv:
        name, _, value = word.partition("=")
        if value and _takes_secret(name if name.startswith("-") else f"--{name}", value):
            yield f"{name}=", value
        elif word.startswith(("-p", "-t")) and not reads_as_name(word) and not _is_ordinary(word[2:]):  # `mysql -pX`
            yield word[:2], word[2:]
        if _RANDOM.fullmatch(bare := value or word) and not reads_as_name(bare):
            yield "", bare
        for found in _NAMED.finditer(word):
            value = (found[1] or found[2]).strip("\"'")
            yield found[0][: found[0].rfind(value)], value
        yield from (("", token) for token in re.findall(ISSUED_TOKEN, word))
        for url in re.findall(URL, word):
            user, colon, password = login_of(url).partition(":")
            if password or user:
                yield f"://{user}{colon}" if password else "://", password or user
            yield from (("/", token) for token in tokens_in(url.partition("?")[0]))
        if len(inner := _words(word)) > 1:  # the script of `sh -c`
            yield from _secret_values(inner)


def _takes_secret(option: str, value: str) -> bool:
    return bool(_SECRET_OPTION.fullmatch(option) or (_DOUBTFUL_OPTION.fullmatch(option) and not _is_ordinary(value)))


def _is_ordinary(value: str) -> bool:
    """Whether it reads as a port, a number, a path or plain words."""
    if value.startswith("-") or _PATH_OR_TEXT.fullmatch(value):
        return True
    if "/" in value and all(map(reads_as_name, re.split("[/:]", value))):
        return True
    return all(
        _NUMBER_OR_VERSION.fullmatch(part)
        or (part.isalpha() and (part.islower() or part.isupper() or reads_as_name(part)))
        for part in re.findall(r"[^-_.,:=/*%\[\]]+", value)
    )


def _words(script: str) -> list[str]:
    try:
        return shlex.split(script)
    except ValueError:
        return script.split()
