"""Works out the import names of each distribution."""

import keyword
import re
from collections import Counter

from packaging.utils import canonicalize_name

from python_names.corrections import Corrections
from python_names.debian import DebianFacts
from python_names.pypi import Listed

_MEMBERS_OF_A_NAMESPACE = 3
# An obscure release with more than this has packaged its whole work tree by accident.
_MAX_OBSCURE_MODULES = 12
_GOOGLE_API_VERSIONS = ("", "_v1", "_v2", "_v1beta1")


class ModuleNames:
    def __init__(
        self, listing: dict[str, Listed], debian: dict[str, DebianFacts], ranks: dict[str, int], fixes: Corrections
    ) -> None:
        self._listing = listing
        self._debian = debian
        self._ranks = ranks
        self._fixes = fixes
        self.namespaces = fixes.namespaces | self._evident_namespaces()
        self._shared = self.namespaces | fixes.hosts
        self._by_prefix: dict[str, str] = {canonicalize_name(module): module for module in sorted(self._shared)}
        self._by_prefix.update({prefix: module for prefix, (module,) in fixes.prefixes.items()})

    def _evident_namespaces(self) -> set[str]:
        """A top-level name that several `name.member` distributions share, and that no popular one owns."""
        members: Counter[str] = Counter()
        for listed in self._listing.values():
            root, dot, _ = listed.spelling.partition(".")
            members[root] += bool(dot and root in listed.modules)
        owned = {
            module
            for name in self._ranks.keys() & self._listing.keys()
            for module in self._listing[name].modules
            if not name.startswith(f"{canonicalize_name(module)}-") or "." not in self._listing[name].spelling
        }
        owned.update(module for facts in self._debian.values() for module in facts.modules)
        return {
            root
            for root, count in members.items()
            if count >= _MEMBERS_OF_A_NAMESPACE
            and root not in owned
            and root not in self._fixes.junk | self._fixes.hosts
        }

    def of(self, name: str) -> tuple[str, ...] | None:
        if name in self._fixes.modules:
            return tuple(self._fixes.modules[name])
        listed = self._listing.get(name, Listed(name))
        packaged = self._debian[name].modules if name in self._debian else set()
        found = {module for module in map(_dotted, listed.modules) if self._is_importable(module, name)}
        found |= self._trusted(packaged, found, name)
        roots = {module for module in found if module in self._shared and self._is_member(name, module)}
        if roots or not found:
            found -= roots
            if not any(module.partition(".")[0] in self._shared for module in found):
                found |= self._from_name(name, listed.spelling, roots)
        found.update(self._fixes.more_modules.get(name, ()))
        found = {module for module in found if module.rpartition(".")[0] not in found}
        if found and all(module.startswith("_") for module in found):
            found.add(name.replace("-", "_"))  # the listing saw the extension and missed the package around it
        if not found and name.endswith("-stubs"):
            found = {name.removesuffix("-stubs").replace("-", "_") + "-stubs"}
        if not found or (name not in self._ranks and len(found) > _MAX_OBSCURE_MODULES):
            return None
        return tuple(sorted(found))

    def _trusted(self, packaged: set[str], listed: set[str], name: str) -> set[str]:
        """Debian has real file lists, where the listing may have guessed. An obscure name may be another project's."""
        usable = {module for module in packaged if self._is_importable(module, name)}
        below = {module for module in usable if module.partition(".")[0] in self._shared}
        if listed and name not in self._ranks:
            return below
        return below | {module.partition(".")[0] for module in usable - below}

    def _is_member(self, name: str, shared: str) -> bool:
        return shared in self.namespaces or name.removeprefix("apache-").startswith(canonicalize_name(shared) + "-")

    def _is_importable(self, module: str, name: str) -> bool:
        parts = module.removesuffix("-stubs").split(".")
        if not module.isascii() or not all(part.isidentifier() and not keyword.iskeyword(part) for part in parts):
            return False
        if canonicalize_name(module) in (name, name.removeprefix("python-")):
            return True
        is_junk = parts[0].lower() in self._fixes.junk or parts[-1] in ("tests", "conftest")
        return not is_junk and not re.fullmatch(r"__\w+__|test_\w+|\w+(?:_tests|__mypyc)", parts[-1])

    def _from_name(self, name: str, spelling: str, roots: set[str]) -> set[str]:
        """Below a namespace the listing stops, but members are named after their modules."""
        first = spelling.partition(".")[0]
        if "." in spelling and (first in roots or first in self._shared):
            dotted = spelling.replace("-", "_")
            return {dotted, dotted.lower()} if self._is_importable(dotted, name) else set()
        words = name.split("-")
        for length in range(len(words) - 1, 0, -1):
            parent = self._by_prefix.get("-".join(words[:length]))
            # With no listed module the name is the only evidence, which is enough for the well-known families alone.
            if parent and (
                parent.partition(".")[0] in roots
                or (not roots and parent in self._fixes.namespaces | self._fixes.hosts)
            ):
                members = {f"{parent}.{joint.join(words[length:])}" for joint in _joints(parent)}
                if parent == "google.cloud":
                    members = {member + version for member in members for version in _GOOGLE_API_VERSIONS}
                return {member for member in members if self._is_importable(member, name)}
        return set()


def _joints(parent: str) -> tuple[str, ...]:
    """How the words of a member's name may be joined. These families follow no single rule."""
    if parent.startswith("google"):
        return ("_", "")
    return ("_", "", ".") if parent.startswith(("azure", "opentelemetry")) else ("_",)


def _dotted(module: str) -> str:
    """A backslash shows a folder that a .pth file puts on the import path; a slash, a package."""
    return module.rpartition("\\")[2].replace("/", ".")
