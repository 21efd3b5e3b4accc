"""Whether a project's declarations could bring in a package that a library needs."""

import re
from collections.abc import Sequence
from functools import cached_property

from depgap.static.knowledge.tables import Lookup, Names, matches
from depgap.static.model.records import Import, Requirement
from depgap.static.python.context import PythonContext
from depgap.static.python.names import table

_REQUIRED_BY = Lookup("python/needs", "required-by")
_OFTEN_REQUIRED = Names("python/needs", "often-required")
_LATEST = 9999


class Supply:
    def __init__(self, context: PythonContext, imports: Sequence[Import]) -> None:
        self._catalog = context.catalog
        self._claims = [claim for claim in context.declared.claims if claim.scope in ("runtime", "extra")]
        self._runtime = [claim for claim in self._claims if claim.scope == "runtime"]
        self._imported = sorted({site.package for site in imports if site.package and site.shipped})

    @cached_property
    def present(self) -> set[str]:
        """What users have once the imports are declared too."""
        return self._catalog.installed_with([*self._claims, *map(Requirement, self._imported)])

    def covers(self, unless: Sequence[str], host: str, packages: Sequence[str]) -> bool:
        if not self.present.isdisjoint(packages) or any(map(self._holds, unless)):
            return True
        requirers = [name for package in packages for name in _REQUIRED_BY.get(package, ())]
        if requirers and any(matches(name, requirers) for name in self.present):
            return True
        return any(name == host for name, _ in self._unknown_extras)

    def doubt(self, host: str, package: str = "") -> str:
        """What could bring the package in unseen."""
        for name, extra in self._unknown_extras:
            return f"{name}[{extra}] may bring it in"
        is_host_explained = host in {"", *self._catalog.closure(self._runtime), *(c.name for c in self._claims)}
        for claim in self._runtime:
            known = self._catalog.get(claim.name)
            is_opaque = claim.name != host and (known is None or known.requires is None)
            # The well-known packages that require a backend are in the table, unless too many do.
            is_listed = table.is_well_known(claim.name) and package not in _OFTEN_REQUIRED
            if is_opaque and (claim.source or not is_host_explained or not is_listed):
                return f"{claim.name} may bring it in"
        return ""

    @cached_property
    def _unknown_extras(self) -> list[tuple[str, str]]:
        found = []
        for claim in self._runtime:
            package = self._catalog.get(claim.name) if claim.extras else None
            # The catalog takes `langchain[openai]` to bring openai, which says nothing of what else it brings.
            if package and package.known_from == "table":
                package = table.lookup(claim.name)
            found += [(claim.name, extra) for extra in claim.extras if not package or extra not in package.extras]
        return found

    def _holds(self, condition: str) -> bool:
        name, spec = re.findall(r"([\w-]+)(.*)", condition)[0]
        if name not in self.present or not spec:
            return name in self.present
        from packaging.specifiers import SpecifierSet

        package = self._catalog.get(name)
        stated = ",".join(claim.spec for claim in self._runtime if claim.name == name)
        version = newest_allowed(f"=={package.version}" if package and package.version else stated)
        return SpecifierSet(spec).contains(".".join(map(str, version)))


def newest_allowed(spec: str) -> tuple[int, ...]:
    """The version that a fresh install would take if every version existed."""
    limits: list[tuple[int, ...]] = [(_LATEST,)]
    for operator, digits, star in re.findall(r"(==|<=|<|~=)\s*(\d{1,9}(?:\.\d{1,9})*)(\.\*)?", spec):
        numbers = [int(part) for part in digits.split(".")]
        if operator == "<":
            while len(numbers) > 1 and not numbers[-1]:
                numbers.pop()
            numbers[-1:] = [max(numbers[-1] - 1, 0), _LATEST]
        elif operator == "~=":
            numbers[-1] = _LATEST
        elif star:
            numbers.append(_LATEST)
        limits.append(tuple(numbers))
    return min(limits)
