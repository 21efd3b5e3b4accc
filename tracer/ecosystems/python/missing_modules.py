"""From a module that could not be imported to the package that is lacking, if one is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import stdlibs

from depgap.static.model.project import Analysis
from depgap.static.model.records import Import, Location, Package
from depgap.static.python.providers import provider_of
from depgap.tracer.ecosystems.python.owners import PythonOwners
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.observation import PROJECT, MissingPackage

_NO_MODULE = re.compile(r"No module named '?([\w.]+)'?(?!.*is not a package)")
_NO_MEMBER = re.compile(r"cannot import name '(\w+)' from '([\w.]+)' \(unknown location\)")
_ASKED_FOR = re.compile(r"(?:requested|backend|engine|parser)s?:? '?(\w{3,40})")


def _is_most_of(word: str, module: str) -> bool:
    return word in module and 2 * len(word) > len(module)


def module_named_by(text: str) -> str | None:
    if match := _NO_MEMBER.search(text):
        return f"{match[2]}.{match[1]}"
    match = _NO_MODULE.search(text)
    return match[1] if match else None


@dataclass(frozen=True, slots=True)
class MissingModules:
    analysis: Analysis
    installed: Sequence[Package]
    owners: PythonOwners
    python: str

    def is_standard(self, module: str) -> bool:
        return module.partition(".")[0] in stdlibs.stdlib_module_names(self.python)

    def site(self, module: str, location: Location | None) -> Import | None:
        """The import at that place. The error names less of a namespace, and only the last part of an alias."""
        top = module.partition(".")[0]
        sites = [site for site in self.analysis.imports if site.location == location]
        found = [site for site in sites if site.module.partition(".")[0] == top]
        return next(iter(found or [site for site in sites if site.module.endswith(f".{module}")]), None)

    def of_module(self, module: str, origin: str, location: Location | None) -> MissingPackage | None:
        """None when no install would help: the module is local, standard, or gone from an installed package."""
        asker = self.owners.of(origin)
        wanted_by = None if asker == PROJECT else asker
        site = None if wanted_by else self.site(module, location)
        if site:
            package, guessed, module = site.package, site.guessed, site.module
        elif self._is_own_or_standard(module.partition(".")[0]):
            return None
        else:
            package, guessed = provider_of(module, self.installed)
        if package is None or package == self.owners.own_name or any(p.name == package for p in self.installed):
            return None
        return MissingPackage(package, module, location, wanted_by, self._extra(wanted_by, package), guessed)

    def pointed_to(
        self, words: Sequence[str], misses: dict[str, str], location: Location | None
    ) -> MissingPackage | None:
        """Most failed imports are harmless. One counts when the error speaks of something absent and names it."""
        text = "\n".join(words)
        if not output_patterns.ABSENCE.search(text) or output_patterns.DEVICE.search(words[-1]):
            return None
        asked_for = _ASKED_FOR.findall(text)
        named = []
        for module, asker in misses.items():
            if self.owners.of(asker) and (absent := self.of_module(module, asker, location)):
                places = [output_patterns.names(word, text) for word in (module, absent.package)]
                # A backend may be asked for by part of its name, as "xml" stands for lxml.
                if absent.extra and any(_is_most_of(word, module) for word in asked_for):
                    places.append(len(text))
                if found := [place for place in places if place is not None]:
                    named.append((absent.guessed, min(found), absent.package, absent))
        return min(named, key=lambda candidate: candidate[:3])[3] if named else None

    def _is_own_or_standard(self, top: str) -> bool:
        own = (f"/{top}.py", f"/{top}/__init__.py")
        return self.is_standard(top) or any(f"/{file}".endswith(own) for file in self.analysis.project.files)

    def _extra(self, host: str | None, package: str) -> str | None:
        """The smallest extra of the host that brings the package in."""
        extras = next((found.extras for found in self.installed if found.name == host), {})
        fitting = [name for name, needs in extras.items() if any(need.name == package for need in needs)]
        return min(fitting, key=lambda name: (len(extras[name]), name), default=None)
