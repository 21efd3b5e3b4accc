"""Finds the distribution that provides a module."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from depgap.static.dotted import prefixes
from depgap.static.knowledge.tables import Lookup
from depgap.static.model.records import Package
from depgap.static.python.manifests.requirement import normalise
from depgap.static.python.names import table
from depgap.static.python.stdlib import is_python_2_only

STAND_INS = Lookup("python/packages", "stand-in-modules")
_MEMBERS = Lookup("python/packages", "telling-members")
_REDIRECTS = Lookup("python/packages", "redirects")
_ADD_ONS = Lookup("python/brings", "unprefixed-add-ons")
_BUILD_OF = re.compile(r"-(?:binary|bin|headless|contrib|cpu|gpu|nightly|cu\d+|cuda|rocm|rf|slim|skinny)\b")
_AFFIXES = re.compile(r"^(?:python3?-|py-?|django-)|(?:-?py|-python3?|-binary|-sdk|-client|-lib)$")


def provider_of(module: str, installed: Sequence[Package] = ()) -> tuple[str, bool]:
    """The distribution's name, and whether that is only a guess."""
    if found := ModuleMap(installed).providers(module):
        return found[0], False
    if stand_ins := STAND_INS.keys_with(top := module.partition(".")[0]):
        return stand_ins[0], False
    if owners := _MEMBERS.keys_with(".".join(module.split(".")[:2])):
        return owners[0], False
    if is_python_2_only(top):
        return normalise(top).strip("-"), False
    if known := table.providers(module):
        # Anybody can publish a module of any name, so an obscure provider under another name proves little.
        best = known[0]
        is_alike = resembles(best, module) or normalise(top).startswith(f"{best}-")  # as webapp2_extras is
        fits = best in map(normalise, prefixes(module)) or (is_alike and table.is_established(best))
        return best, not (fits or table.is_well_known(best) or table.owns_its_module(best))
    return normalise(below_namespace(module)).strip("-") or module, True


def add_on_behind(module: str, best: str, imports: Callable[[str], bool]) -> str | None:
    """In a project that imports the framework, `kronos` means `django-kronos` rather than the `best` provider."""
    top = module.partition(".")[0]
    for framework, favoured in _ADD_ONS.items():
        is_open = not (table.is_well_known(best) or framework in best or is_python_2_only(top))
        if (is_open or top in favoured) and imports(framework):
            package = table.lookup(f"{framework}-{normalise(top)}")
            if package and top in (package.modules or ()):
                return package.name if table.is_established(package.name) or not table.is_established(best) else None
    return None


def redirected(module: str, names: Sequence[str]) -> list[str]:
    """The modules that an import loads under another name: `flask_login` for `flask.ext.login`."""
    parts = module.split(".")
    return [prefix + name for prefix in _REDIRECTS.get(".".join(parts[:2]), ()) for name in parts[2:3] or names]


def may_be_installed(name: str, guessed: bool) -> bool:
    return table.is_well_known(name) or (table.is_established(name) and not guessed)


def is_telling(member: str) -> bool:
    """Whether it shows which of the providers of its top-level module is meant."""
    return bool(_MEMBERS.keys_with(member))


def has_telling_members(top: str) -> bool:
    return any(member.startswith(f"{top}.") for _, members in _MEMBERS.items() for member in members)


def project_of(package: str) -> str:
    """The name that all builds of one project share: `opencv-python` for `opencv-contrib-python-headless`."""
    return _BUILD_OF.sub("", package)


class ModuleMap:
    """Looks modules up among a few packages, in the order that they are given."""

    def __init__(self, packages: Iterable[Package]) -> None:
        self._by_module: dict[str, list[str]] = {}
        for package in packages:
            for module in package.modules or ():
                self._by_module.setdefault(module, []).append(package.name)

    def providers(self, module: str) -> list[str]:
        """Those with the longest matching name."""
        return next((self._by_module[name] for name in prefixes(module) if name in self._by_module), [])

    def members(self, namespace: str) -> list[str]:
        return [
            name for module, names in self._by_module.items() if module.startswith(namespace + ".") for name in names
        ]


def below_namespace(module: str) -> str:
    """The shortest prefix that one distribution owns: `google.cloud.storage` of `google.cloud.storage.blob`."""
    return next((name for name in reversed(list(prefixes(module))) if not table.is_namespace(name)), module)


def resembles(package: str, module: str) -> bool:
    """Whether a package of unknown contents is named as the provider of that module would be."""
    return stem_of(module) in stems_for(package)


@cache
def stem_of(module: str) -> str:
    return normalise(below_namespace(module)).replace("-", "")


def stems_for(package: str) -> tuple[str, str]:
    return package.replace("-", ""), _AFFIXES.sub("", package).replace("-", "")
