"""Why removing an artifact that nothing names could still break the build or the start."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set

from depgap.static.java import table
from depgap.static.java.catalog import closure
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.knowledge.tables import Names
from depgap.static.model.records import Claim, Import, Package

_USUAL_HOSTS = Names("java/packages", "usual-hosts")


def sole_suppliers(
    claims: Sequence[Claim], idle: Iterable[str], used: Set[str], packages: Mapping[str, Package]
) -> Iterator[tuple[str, str]]:
    """Unused themselves, but what they bring in is used, and comes with nothing else that is."""
    starters = {name for name, package in packages.items() if package.modules == ()}
    kept = closure((c.name for c in claims if c.name in used | starters and c.scope != "dev"), packages)
    for name in idle:
        if needed := next((one for one in closure([name], packages) if one in used and one not in kept), None):
            yield name, f"not used itself, but it brings in {needed}, which is; declare that before removing it"


def from_the_build(family: MultiModuleBuild, idle: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Code that this audit does not see may use it."""
    users = [*family.children, *family.dependents]
    generator = next(filter(None, (module.generator for module in (family.own, *family.children))), None)
    for name in idle:
        if generator:
            yield name, f"the source that {generator} generates may use it"
        elif users and not table.has_trait(name, "util"):
            yield name, f"{users[0].name} gets it from here, and may find it at run time"


def from_the_table(idle: Iterable[str], in_use: Iterable[str], imports: Sequence[Import]) -> Iterator[tuple[str, str]]:
    """Before a build, only the table can tell what may be found at run time."""
    hosts = [name for name in in_use if table.has_trait(name, "host")]
    host = min(hosts, key=lambda name: name not in _USUAL_HOSTS, default=None)
    uses_sql = any(site.module.startswith(("java.sql", "javax.sql")) for site in imports)
    for name in idle:
        artifact = table.ARTIFACTS.get(name)
        if artifact is None or "util" in artifact.traits:
            continue
        if (uses_sql or host) and table.DRIVERS.selecting([name]):
            yield name, "a JDBC driver, which a URL picks at run time"
        elif "found" in artifact.traits:
            yield name, "it is found at run time without being named"
        elif host:
            yield name, f"{host} may pick it up from the class path"
