"""Gathers what is known of each package: from an environment first, then the project's own files, then the table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from depgap.static.graph import reachable
from depgap.static.knowledge.tables import Lookup
from depgap.static.model.records import Claim, Location, Package, Requirement
from depgap.static.python.brings import corrected, optional_backends
from depgap.static.python.manifests.requirement import extra_scope, normalise
from depgap.static.python.names import table
from depgap.static.python.providers import STAND_INS

_EXTRA_PREFIXES = Lookup("python/brings", "extra-prefixes")


class PythonCatalog:
    def __init__(
        self, from_files: Iterable[Package], installed: Iterable[Package], modules: Mapping[str, tuple[str, ...]]
    ) -> None:
        """`modules` are the import names that the settings give. Of `from_files`, the later ones know better."""
        self._layers: dict[str, list[Package]] = {}
        for package in (*from_files, *installed):
            self._layers.setdefault(package.name, []).append(package)
        self._modules = modules
        self._known: dict[str, Package | None] = {}

    def get(self, name: str) -> Package | None:
        if name not in self._known:
            package = table.lookup(name)
            package = package and corrected(package)
            for better in self._layers.get(name, ()):
                package = _overlaid(package, better)
            if name in self._modules:
                package = replace(package or Package(name, "project"), modules=self._modules[name])
            if package and package.modules and name in STAND_INS:
                package = replace(package, modules=(*package.modules, *STAND_INS[name]))
            if subject := stub_subject(name):
                package = package or Package(name, "table", modules=(), requires=())
                package = replace(package, serves=package.serves or (subject,))
            self._known[name] = package
        return self._known[name]

    def closure(self, roots: Iterable[Requirement | Claim]) -> dict[str, Package]:
        """The known ones among the roots and all that they bring in, nearest first."""
        needs = (Requirement(root.name, root.extras) for root in roots)
        return {need.name: package for need in reachable(needs, self._brings) if (package := self.get(need.name))}

    def installed_with(self, roots: Sequence[Requirement | Claim]) -> set[str]:
        """The names of the roots, known or not, and of all that they bring in."""
        return {*self.closure(roots), *(root.name for root in roots)}

    def _brings(self, need: Requirement) -> list[Requirement]:
        if (package := self.get(need.name)) is None:
            return []
        if guessed := _named_by_extras(package, need.extras):
            package = self._known[need.name] = replace(package, extras=guessed)
        return [*(package.requires or ()), *(child for extra in need.extras for child in package.extras.get(extra, ()))]


def stub_subject(name: str) -> str | None:
    """The package that a distribution of type stubs describes, going by the two usual ways to name one."""
    subject = name.removeprefix("types-").removesuffix("-stubs")
    return normalise(subject) if subject != name else None


def _named_by_extras(package: Package, extras: tuple[str, ...]) -> dict[str, tuple[Requirement, ...]]:
    """Its extras, where one that is not on record bears a package's name: `kombu[sqlalchemy]` brings in sqlalchemy."""
    named = {}
    for extra in (one for one in extras if one not in package.extras):
        if prefixes := _EXTRA_PREFIXES.get(package.name):
            named[extra] = tuple(Requirement(prefix + extra) for prefix in prefixes if table.lookup(prefix + extra))
        elif package.known_from == "table" and table.is_well_known(extra):
            named[extra] = (Requirement(extra),)
    return {**package.extras, **named} if named else {}


def _overlaid(base: Package | None, better: Package) -> Package:
    if base is None or better.known_from == "project":  # a namesake on the index has nothing to do with it
        return better
    is_installed = better.known_from == "installed"
    # Poetry's lock lists every extra of the very release, which the table may lack.
    offered = [
        Claim(need.name, extra_scope(extra), Location(""), group=extra)
        for extra, needs in better.extras.items()
        for need in needs
        if not is_installed
    ]
    return replace(
        better,
        modules=base.modules if better.modules is None else better.modules,
        requires=base.requires if better.requires is None else better.requires,
        extras=better.extras if is_installed else {**base.extras, **better.extras},
        backends=tuple(sorted({*base.backends, *better.backends, *optional_backends(offered)})),
        serves=tuple(sorted({*base.serves, *better.serves})),
        commands=better.commands if is_installed else base.commands,
    )
