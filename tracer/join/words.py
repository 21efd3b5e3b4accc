"""The few words in which the ecosystems' findings differ."""

from typing import NamedTuple

from depgap.static.project import Reading


class Words(NamedTuple):
    named: str = "imported"
    loaded: str = "loaded"
    stopped: str = "run"


_OWN_WORDS = {"cpp": Words("included", "linked against", "build"), "java": Words(stopped="build or the run")}


def words_for(reading: Reading) -> Words:
    return _OWN_WORDS.get(reading.project.ecosystem, Words())
