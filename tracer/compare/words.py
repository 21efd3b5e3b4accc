"""The few words in which the ecosystems' findings differ."""

from depgap.static.model.descriptor import Words
from depgap.static.model.project import Analysis
from depgap.static.model.registry import descriptor_of


def words_for(analysis: Analysis) -> Words:
    return descriptor_of(analysis.project.ecosystem).words
