"""CMake variables. Each word remembers where it was written, so that a claim can name that line."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from depgap.static.cpp.cmake.syntax import Argument
from depgap.static.model.records import Location

UNKNOWN = "\ufffc"  # stands for text that only running CMake would give
ROOT = "/<root>"  # the audited folder

_REFERENCE = re.compile(r"\$(ENV|CACHE)?\{([^${}]*)\}")
_MOST_WORDS = 5000
_LONGEST_WORD = 20_000
_DEEPEST_REFERENCE = 8


class Word(NamedTuple):
    text: str
    location: Location
    quoted: bool = False
    certain: bool = True  # False when it joined its list under a condition that could not be decided


class CmakeValue(NamedTuple):
    words: tuple[Word, ...]
    certain: bool = True  # False when it was set under a condition that could not be decided

    @property
    def text(self) -> str:
        return ";".join(word.text for word in self.words)


class Variables(dict[str, CmakeValue]):
    def assign(self, name: str, words: Iterable[Word], certain: bool = True) -> None:
        """An uncertain assignment keeps what was there, since either may hold."""
        if not certain:
            kept = self.words_of(name)
            known = set(kept)
            words = (*kept, *(word._replace(certain=False) for word in words if word not in known))
        self[name] = CmakeValue(tuple(dict.fromkeys(words))[:_MOST_WORDS], certain)

    def assign_text(self, name: str, text: str) -> None:
        self[name] = CmakeValue((Word(text, Location("")),))

    def words_of(self, name: str) -> tuple[Word, ...]:
        return self[name].words if name in self else ()

    def expand(self, arguments: Sequence[Argument], path: str, for_condition: bool = False) -> list[Word]:
        words: list[Word] = []
        for argument in arguments:
            here = Location(path, argument.line)
            whole = _REFERENCE.fullmatch(argument.text)
            if whole and not whole[1] and whole[2] in self and not argument.quoted and not for_condition:
                words += [
                    Word(w.text, w.location if w.location.path else here, False, w.certain)
                    for w in self[whole[2]].words
                ]
            elif argument.quoted:
                words.append(Word(self._substitute(argument.text, for_condition), here, True))
            else:
                words += [
                    Word(text, here) for text in self._substitute(argument.text, for_condition).split(";") if text
                ]
        return words[:_MOST_WORDS]

    def _substitute(self, text: str, for_condition: bool) -> str:
        def value_of(reference: re.Match[str]) -> str:
            value = None if reference[1] == "ENV" else self.get(reference[2])
            return value.text[:_LONGEST_WORD] if value and (value.certain or not for_condition) else UNKNOWN

        for _ in range(_DEEPEST_REFERENCE):
            text, count = _REFERENCE.subn(value_of, text[:_LONGEST_WORD], count=200)
            if not count:
                break
        return text[:_LONGEST_WORD]
