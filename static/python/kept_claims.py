"""The reasons outside the code for keeping a package that nothing is seen to use."""

import re
from collections.abc import Iterator, Mapping, Sequence

from depgap.static import paths
from depgap.static.intent import explained_claims, typed_commands
from depgap.static.knowledge.tables import Names
from depgap.static.model.project import Project
from depgap.static.model.records import Claim, Package
from depgap.static.python import stdlib
from depgap.static.python.context import PythonContext
from depgap.static.python.embedded_code import used_by_embedded_code
from depgap.static.python.manifests.file_names import scope_of_file
from depgap.static.python.manifests.requirement import normalise
from depgap.static.python.names import table
from depgap.static.python.other_installs import as_part, has_list_at_home
from depgap.static.text import text_or_nothing

_INSTALLERS = Names("python/deploying", "installers")
_FEW_PACKAGES = 3


def reasons_to_keep(
    context: PythonContext, unused: Sequence[Claim], imported: set[str], packages: Mapping[str, Package]
) -> Iterator[tuple[str, str]]:
    """Each package with a reason, the weaker reasons first."""
    yield from _beside_the_code(context, imported)
    yield from used_by_embedded_code(context, {claim.name for claim in unused if claim.scope == "runtime"}, packages)
    yield from _optional(context.project, unused)
    yield from _for_some_platforms(unused)
    for claim in unused:
        if is_for_an_older_python(context, claim):
            yield claim.name, f"{claim.location} adds it under a condition, which may be for an older Python"
    yield from _little_known(unused, packages)
    yield from _typed_by_people(context.project, unused, packages)
    yield from _installers(unused, imported, packages)
    yield from _kept_by_other_checkers(context.project, unused)
    yield from explained_claims(context.project, unused)


def is_for_an_older_python(context: PythonContext, claim: Claim) -> bool:
    """Whether it is a backport that a branch of setup.py appends, which is the older way to write a marker."""
    at, package = claim.location, context.catalog.get(claim.name)
    if not at.path.endswith("setup.py") or not any(map(stdlib.was_ever_standard, (package and package.modules) or ())):
        return False
    lines = text_or_nothing(context.project.tree.root, at.path).split("\n")
    return any(re.match(r"\s+\w+(?:\.append\(|\.extend\(| \+= )", line) for line in lines[at.line - 1 : at.line])


def _beside_the_code(context: PythonContext, imported: set[str]) -> Iterator[tuple[str, str]]:
    """A list with no program and no import of anything on it is for some tool, if it lies apart from the code."""
    project, claims = context.project, context.declared.claims
    is_apart = as_part(context) or not has_list_at_home(project)
    is_apart = is_apart or (project.has_only_helpers and len(claims) > _FEW_PACKAGES)
    if is_apart and not project.script and not (context.declared.name or context.shipped.has_program):
        for claim in claims if imported.isdisjoint(claim.name for claim in claims) else ():
            yield claim.name, f"no code in {project.path} imports anything on this list, so it may be for a tool"


def _optional(project: Project, claims: Sequence[Claim]) -> Iterator[tuple[str, str]]:
    """An image that installs an optional list makes it no claim about the project's own code."""
    for claim in claims:
        path = claim.location.path
        if claim.scope == "runtime" and not project.chosen and scope_of_file(paths.name_of(path)) == "extra":
            yield claim.name, f"{path} is optional, and may switch on a feature of another package"


def _for_some_platforms(claims: Sequence[Claim]) -> Iterator[tuple[str, str]]:
    """Nobody adds such a marker idly, and the package usually stands in for a part of the system."""
    for claim in claims:
        if any(key in (claim.marker or "") for key in ("sys_platform", "platform_system", "os_name")):
            yield claim.name, "declared for some platforms only, where another package may load it"


def _kept_by_other_checkers(project: Project, claims: Sequence[Claim]) -> Iterator[tuple[str, str]]:
    path = paths.join(project.path, "pyproject.toml")
    text = text_or_nothing(project.tree.root, path) if path in project.manifests else ""
    for tool, settings in re.findall(r"(?m)^\[tool\.(deptry|fawltydeps|creosote)\b.*\n((?:(?!\[).*\n?)*)", text):
        named = set(map(normalise, re.findall(r"[\w.-]+", settings)))
        yield from ((claim.name, f"{path} tells {tool} to keep it") for claim in claims if claim.name in named)


def _little_known(claims: Sequence[Claim], packages: Mapping[str, Package]) -> Iterator[tuple[str, str]]:
    for claim in claims:
        package = packages.get(claim.name)
        has_only_modules = package and package.modules and package.known_from in ("table", "lock")
        if has_only_modules and not table.is_established(claim.name):
            yield claim.name, "it is little known, and may have a command or a plug-in that depgap does not know"


def _typed_by_people(
    project: Project, claims: Sequence[Claim], packages: Mapping[str, Package]
) -> Iterator[tuple[str, str]]:
    for claim in claims:
        commands = packages[claim.name].commands if claim.name in packages else ()
        if commands and (typed := typed_commands(project).intersection(commands)):
            yield claim.name, f"the docs say to run {min(typed)}"


def _installers(
    claims: Sequence[Claim], imported: set[str], packages: Mapping[str, Package]
) -> Iterator[tuple[str, str]]:
    """Packages count on these being there, and so seldom declare them."""
    opaque = sorted(name for name in imported if name not in packages or packages[name].requires is None)
    for claim in claims:
        if claim.name in _INSTALLERS and claim.spec:
            yield claim.name, "it sets the version of a tool that most environments already have"
        elif claim.name in _INSTALLERS and opaque:
            yield claim.name, f"{opaque[0]} may need it without saying so"
        elif claim.name in _INSTALLERS and len(imported) > _FEW_PACKAGES:
            yield claim.name, "one of the packages in use may need it without saying so"
