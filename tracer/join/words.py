"""The few words in which the ecosystems' findings differ."""

from depgap.static.model.descriptor import Words
from depgap.static.model.registry import descriptor_of
from depgap.static.project import Reading


def words_for(reading: Reading) -> Words:
    return descriptor_of(reading.project.ecosystem).words
