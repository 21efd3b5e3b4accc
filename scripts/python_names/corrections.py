"""The model-labelled corrections in static/python/data/names, which outrank every published source."""

from depgap.static.knowledge.tables import Lookup, Names
from depgap.static.model.records import Requirement
from depgap.static.python.names.rows import decode_needs


def _needs(table: Lookup) -> dict[str, tuple[Requirement, ...]]:
    return {key: decode_needs(" ".join(names)) for key, names in table.items()}


def _lists(table: Lookup) -> dict[str, list[str]]:
    return {key: list(names) for key, names in table.items()}


class Corrections:
    def __init__(self) -> None:
        self.namespaces = frozenset(Names("python/names/modules", "namespaces"))
        self.hosts = frozenset(Names("python/names/modules", "hosts"))
        self.junk = frozenset(Names("python/names/modules", "junk"))
        self.look_alikes = frozenset(Names("python/names/modules", "look-alikes"))
        self.established = frozenset(Names("python/names/modules", "established"))
        self.programmers_words = frozenset(Names("python/names/modules", "programmers-words"))
        self.hosted = Names("python/packages", "hosted")
        self.development = Names("python/names/uses", "development")
        self.prefixes = _lists(Lookup("python/names/modules", "prefixes"))
        self.modules = _lists(Lookup("python/names/modules", "modules"))
        self.more_modules = _lists(Lookup("python/names/modules", "more-modules"))
        self.best = _lists(Lookup("python/names/modules", "best"))
        self.backends = _lists(Lookup("python/names/uses", "backends"))
        self.plugins = _lists(Lookup("python/names/uses", "plugins"))
        self.serves = _lists(Lookup("python/names/uses", "serves"))
        self.commands = _lists(Lookup("python/names/uses", "commands"))
        self.required_by = _lists(Lookup("python/names/requires", "required-by"))
        self.not_required = _lists(Lookup("python/names/requires", "not-required"))
        self.requires = _needs(Lookup("python/names/requires", "requires"))
        self.families = _needs(Lookup("python/names/requires", "families"))
        self.extras: dict[str, dict[str, tuple[Requirement, ...]]] = {}
        for key, needs in _needs(Lookup("python/names/requires", "extras")).items():
            name, _, extra = key.removesuffix("]").partition("[")
            self.extras.setdefault(name, {})[extra] = needs
