"""Imports that no declared package is known to provide, and that may lack nothing all the same."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from depgap.static import paths
from depgap.static.command_files import holds_commands
from depgap.static.intent import is_left_to_users, is_named_for, without_affixes
from depgap.static.knowledge.tables import Names
from depgap.static.memo import per_instance
from depgap.static.model.records import Claim, Implied, Import
from depgap.static.python import stdlib
from depgap.static.python.context import PythonContext
from depgap.static.python.hosts import Hosts, has_lambda_handler
from depgap.static.python.manifests.neighbours import Neighbours
from depgap.static.python.manifests.requirement import normalise
from depgap.static.python.named_installs import NamedInstalls
from depgap.static.python.names import table
from depgap.static.python.other_installs import OtherInstalls, has_list_at_home
from depgap.static.python.providers import below_namespace, project_of, resembles, stem_of
from depgap.static.python.reach import FEW_MODULES
from depgap.static.shipping import kinds_above
from depgap.static.text import MEGABYTE, text_or_nothing

_OWN_NAMES = Names("python/names/modules", "junk")
_WRITTEN_BY_USERS = r"conf|setting|secret|cred|key|token|local|env"
_ABOUT_ABSENT_FILES = (".gitignore", ".gitmodules")
_ONLY_IN_PYTHON_3 = r"""[ (]f["']|\basync def |\) -> \S+:\n"""
_FEW_FILES = 10
_MANY_OLD_MODULES = 2  # one may be what a port has missed


class Doubts:
    def __init__(self, context: PythonContext, imports: Sequence[Import]) -> None:
        self._context, self._imports, claims = context, imports, context.declared.claims
        self._runtime = [claim for claim in claims if claim.scope == "runtime"]
        for_users = {claim.name for claim in claims if claim.scope in ("runtime", "extra")}
        unmet = (site for site in imports if site.package not in for_users or site.in_core)
        lacking = [site for site in unmet if site.shipped and site.guard == "none"]
        needed = {site.package for site in lacking if site.package}
        self._absent = needed - context.catalog.installed_with(self._runtime) if needed else set()
        undeclared = {site.package for site in lacking if site.origin == "missing"}
        self._installs, self._hosts = OtherInstalls(context, self._absent & undeclared), Hosts(context)
        self._named = NamedInstalls(context)

    def on_imports(self, suspects: Mapping[str, str], old: Collection[str]) -> Iterator[Import]:
        """`suspects` are the likely providers by module, and `old` the names of Python 2's modules."""
        context = self._context
        for site in self._imports:
            if site.module in suspects:
                site = replace(site, doubt=f"{suspects[site.module]} may provide it")
            elif site.package in old and (len(old) >= _MANY_OLD_MODULES or may_be_for_python_2(context)):
                site = replace(site, doubt="the project is written for Python 2")
            elif site.package and site.shipped and site.guard == "none" and site.package not in old:
                doubt = ""
                if site.origin == "missing":
                    doubt = self._installs.doubt(site.package, site.location.path)
                    doubt = doubt or _doubt(context, site, site.package)
                if not doubt and site.package in self._absent:
                    doubt = self._supplied(site.package, site.module.partition(".")[0], site.location.path)
                doubt = doubt or self._by_an_extra(site.package)
                site = replace(site, doubt=doubt) if doubt else site
            yield site

    def on_needs(self, needs: Sequence[Implied]) -> Iterator[Implied]:
        declared = {claim.name for claim in self._runtime}
        for need in needs:
            if not (need.doubt or declared.intersection(need.packages)):
                package, file = need.packages[0], need.location.path
                need = replace(
                    need, doubt=self._installs.doubt(package, file) or self._supplied(package, package, file)
                )
            yield need

    @per_instance
    def _supplied(self, package: str, module: str, file: str) -> str:
        return (
            self._by_an_extra(package) or self._hosts.doubt(package, file) or self._named.doubt(package, module, file)
        )

    @per_instance
    def _by_an_extra(self, package: str) -> str:
        # The table lacks many extras, and one is often named for what it installs: `fastapi-users[sqlalchemy]`.
        for claim in self._runtime:
            for extra in claim.extras:
                is_add_on = package.partition("-")[0] == claim.name.partition("-")[0] and package.endswith(f"-{extra}")
                if is_add_on or is_named_for(extra, [package]):
                    return f"{claim.name}[{extra}] may be there to install it"
        return ""


def may_be_for_python_2(context: PythonContext) -> bool:
    """Whether a project of some size names no Python 3, and has none of its commonest syntax."""
    sources = context.sources.own.values()
    names_3 = (context.declared.requires_python or context.pinned_version) and context.versions[0] >= (3, 0)
    if names_3 or len(sources) <= _FEW_FILES:
        return False
    return not any(re.search(_ONLY_IN_PYTHON_3, source.text) for source in sources)


def _doubt(context: PythonContext, site: Import, package: str) -> str:
    if "vendored" in kinds_above(site.location.path, context.project.path):
        return "in a copy of another project, which may find it among the other copies"
    if file := _own_namesake(context, site):
        return f"the project's own {file} may be what is imported"
    if file := _copy_in_the_tree(context, site, package):
        return f"{file} may be put on the path, or copied beside this code"
    if site.guessed and site.module.partition(".")[0] in _OWN_NAMES:
        return "each user may be meant to write it" if re.match(_WRITTEN_BY_USERS, site.module) else ""
    if not _is_surely_a_package(context, site, package):
        return "it may be a private, generated or uncommitted module"
    return ""


def _copy_in_the_tree(context: PythonContext, site: Import, package: str) -> str | None:
    """Shared code with no metadata cannot be declared. A function is deployed as a folder, with any such code in it."""
    if table.is_established(package):
        return None
    if package in Neighbours(context.project).folders and not has_lambda_handler(context):
        return None
    files = context.local.files_anywhere(site.module, ())
    return next((file for file in files if file != site.location.path and not kinds_above(file)), None)


def _is_surely_a_package(context: PythonContext, site: Import, package: str) -> bool:
    """Nearly every short name is taken on the index, and a large project has many ways to supply a module."""
    known = context.catalog.get(package)
    if package in Neighbours(context.project).folders:  # an application may build and install it in a script
        is_managed = context.declared.is_published or context.declared.lock_file
        return bool(is_managed) or not _is_named_outside_code(context, site.module.partition(".")[0])
    if known and known.known_from != "table":
        return True
    top = site.module.partition(".")[0]
    if not table.is_well_known(package) and (_is_a_submodule(context, top) or _is_made_by_an_image(context, top)):
        return False
    is_small = len(context.sources.own) <= FEW_MODULES
    if site.guessed:  # a package's build may make the module, and code with no list may live on its host's
        is_application = not context.declared.buildable and has_list_at_home(context.project)
        return is_small and is_application and not _is_named_outside_code(context, site.module.partition(".")[0])
    return is_small or table.is_established(package) or table.is_well_known(package.partition("-")[0])


def _is_made_by_an_image(context: PythonContext, top: str) -> bool:
    """Whether the image copies, clones or builds something into a folder of that name."""
    deployment = context.declared.deployment
    return bool(deployment and deployment.image and re.search(rf"/{top}(?:/|\.git\b|\s)", deployment.image.text))


def _is_a_submodule(context: PythonContext, top: str) -> bool:
    folders = re.findall(r"(?m)^\s*path\s*=\s*(\S+)", text_or_nothing(context.project.tree.root, ".gitmodules"))
    return any(is_named_for(paths.name_of(folder), [top]) for folder in folders)


def _is_named_outside_code(context: PythonContext, top: str) -> bool:
    """As a generated module is in .gitignore or a Makefile, and a private one in the steps of an install."""
    project = context.project
    files = (file for file in project.files if holds_commands(file) or paths.name_of(file) in _ABOUT_ABSENT_FILES)
    texts = (text_or_nothing(project.tree.root, file, MEGABYTE) for file in files)
    return any(top in text for text in texts) or is_left_to_users(project, normalise(top))


def _wraps(context: PythonContext, folder: str, top: str) -> bool:
    """Whether the package in that folder imports another of its own name."""
    sources = context.sources.own
    inside = (sources[file] for file in paths.beneath(context.project.tree.files, folder) if file in sources)
    return any(raw.module.partition(".")[0] == top for source in inside for raw in source.imports)


def likely_providers(imports: Sequence[Import], unused: Sequence[Claim]) -> Iterator[tuple[str, str]]:
    """Undeclared modules, each with an unimported package of a similar name.

    A fork keeps the module under a longer name, and the table may have another release's modules.
    """
    joined = [(claim, claim.name.replace("-", "")) for claim in reversed(unused)]
    for module, package in {site.module: site.package or "" for site in imports if site.origin == "missing"}.items():
        if whole := next((claim.name for claim in unused if _may_hold(claim.name, package)), None):
            yield module, whole
            continue
        if table.is_well_known(package):
            yield from ((module, claim.name) for claim in unused if _may_be_a_fork(claim, package, module))
            continue
        first = normalise(below_namespace(module)).partition("-")[0]
        is_telling = len(first) > 3 and not table.is_well_known(first) and not table.is_namespace(first)
        core = without_affixes(stem_of(module))
        # Any likeness needs one of these two, and they are far cheaper to test on a long list.
        for claim in (claim for claim, name in joined if core in name or first in name):
            is_like = resembles(claim.name, module) or is_named_for(claim.name, [stem_of(module)])
            if is_like or (is_telling and first == claim.name.partition("-")[0]):
                yield module, claim.name
                break


def _may_be_a_fork(claim: Claim, package: str, module: str) -> bool:
    if claim.name.endswith(f"-{stem_of(module)}"):
        return bool(claim.source) or not table.lookup(claim.name)
    return (
        claim.name.startswith(f"{package}-")
        and project_of(claim.name) == package
        and not table.is_well_known(claim.name)
    )


def _may_hold(declared: str, package: str) -> bool:
    """Whether it may be a metapackage with that part, as `pyobjc` is for `pyobjc-framework-cocoa`."""
    if not package.startswith(f"{declared}-"):
        return False
    known = table.lookup(declared)
    return known is None or known.requires is None or known.modules == ()


def from_python_2(imports: Sequence[Import]) -> Iterator[tuple[str, str]]:
    for site in imports:
        if site.origin == "missing" and site.package and stdlib.is_python_2_only(top := site.module.partition(".")[0]):
            yield site.package, f"{top} is a module of Python 2, so port this import to Python 3"


def absent_own_modules(imports: Sequence[Import]) -> Iterator[tuple[str, str]]:
    for site in imports:
        if site.guessed and site.package and (top := site.module.partition(".")[0]) in _OWN_NAMES:
            yield site.package, f"{top} is a usual name for a project's own module, so add its files and no package"


def _own_namesake(context: PythonContext, site: Import) -> str | None:
    """A package of that name, or a module that lies beside the file or has what it imports, unless it is a wrapper."""
    top, sources = site.module.partition(".")[0], context.sources.own
    if not context.local.has_any(top) or site.location.path not in sources:
        return None
    raws = (raw for raw in sources[site.location.path].imports if raw.line == site.location.line)
    names = [name for raw in raws for name in raw.names]
    for file in context.local.files_anywhere(site.module, ()):
        source = sources.get(file)
        if source and file in context.shipped and not any(raw.module == site.module for raw in source.imports):
            defined = re.findall(r"(?m)^(?:class |def |async def )?(\w+) *[(:=]", source.text)
            is_copy = file.endswith("/__init__.py") and bool(source.text.strip())
            fits = set(defined).issuperset(names) if names else paths.parent(file) == paths.parent(site.location.path)
            if fits or (is_copy and not _wraps(context, paths.parent(file), top)):
                return file
    return None
