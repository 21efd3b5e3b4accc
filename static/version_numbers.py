"""Version numbers, compared in the same way in every ecosystem."""

import re


def numbers(version: str) -> tuple[int, ...]:
    """Major, minor and patch of the first version in the text, without a suffix such as -rc-1."""
    plain = re.search(r"\d{1,9}(\.\d{1,9}){0,2}", version)
    return (*(map(int, plain[0].split(".")) if plain else ()), 0, 0, 0)[:3]
