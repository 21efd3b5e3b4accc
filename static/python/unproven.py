"""Why a package with no sign of use is a warning and no error: the tables cannot show that nothing loads it."""

from collections.abc import Iterator, Mapping, Sequence

from depgap.static.knowledge.tables import Names
from depgap.static.model.records import Claim, Package
from depgap.static.python.context import PythonContext
from depgap.static.python.embedded_code import INTEGRATED
from depgap.static.python.hosts import Hosts
from depgap.static.python.manifests.file_names import names_feature
from depgap.static.python.names import table
from depgap.static.python.other_installs import as_part, has_list_at_home
from depgap.static.python.reach import MANY_MODULES

_TO_IMPORT = Names("python/loaders", "declared-to-import")
_INTEGRATORS = Names("python/loaders", "integrators")
_OFTEN_REQUIRED = Names("python/loaders", "often-required")
_FRAMEWORKS = Names("python/apps", "frameworks")
_TINY = 10  # modules
_FEW_PACKAGES = 3
_MANY_FILES = 200  # of any kind: the list may hold the tools of a project in another language


def find_unproven(context: PythonContext, used: set[str], packages: Mapping[str, Package]) -> dict[str, str]:
    """Each run-time claim that is in doubt, with the reason. Installed metadata would settle most of them."""
    found = dict(_carriers(context, used)) | dict(_in_doubt(context, used, packages))
    unsure = [claim for claim in context.declared.claims if claim.name in found and claim.name not in used]
    return dict.fromkeys(context.catalog.closure(unsure), "a declared package that may be in use requires it") | found


def _carriers(context: PythonContext, used: set[str]) -> Iterator[tuple[str, str]]:
    """The unused claims without which an undeclared import would stop working."""
    runtime, catalog = [claim for claim in context.declared.claims if claim.scope == "runtime"], context.catalog
    lacking = used - catalog.installed_with([claim for claim in runtime if claim.name in used])
    for claim in runtime if lacking else ():
        if claim.name not in used and (held := lacking & catalog.closure([claim]).keys()):
            yield claim.name, f"it installs {min(held)}, which is used and not declared"


def _in_doubt(context: PythonContext, used: set[str], packages: Mapping[str, Package]) -> Iterator[tuple[str, str]]:
    declared = context.declared
    runtime = [claim for claim in declared.claims if claim.scope == "runtime"]
    in_use = [claim for claim in runtime if claim.name in used]
    modules = sum(file in context.shipped for file in context.sources.own)
    pins = context.catalog.closure(in_use).keys() & {claim.name for claim in runtime if claim.exact} - used
    is_frozen = len(pins) > _FEW_PACKAGES and len(pins) >= len(in_use) and not declared.lock_file
    has_many_users = modules > _TINY or (declared.buildable and len(in_use) > _FEW_PACKAGES)
    has_many_users = has_many_users or len(context.project.files) > _MANY_FILES
    side_lists, parts = _side_lists(context, runtime), dict(_imported_parts(context, in_use, packages))
    part, loader = as_part(context) or Hosts(context).layers, _unknown_loader(in_use, packages)
    if not context.sources.own:
        part = "there is no Python source here, so the list may be for tools"
    elif not has_list_at_home(context.project) and not declared.deployment and 2 * len(in_use) < len(runtime):
        part = "the list lies apart from the code, and may be for code that is elsewhere"
    integrator = min((name for name in used if name in _INTEGRATORS), default=None)
    for claim in runtime:
        name = claim.name
        is_for_import = name in _TO_IMPORT and table.is_well_known(name)
        may_serve_others = modules > MANY_MODULES or not is_for_import
        if loader and (may_serve_others or name in _OFTEN_REQUIRED):
            yield name, loader
        elif part:
            yield name, part
        elif integrator and name in INTEGRATED:
            yield name, f"{integrator} may load it for one of its integrations"
        elif claim.marker and may_serve_others:
            yield name, "it is for some environments only, where another package may load it"
        elif declared.name and claim.location.path.endswith((".yml", ".yaml")):
            yield name, "an environment beside a package's metadata also holds its developers' tools"
        elif is_frozen and claim.exact and may_serve_others:
            yield name, "the list is frozen, and one of those releases may require it"
        elif name in parts:
            yield name, f"{parts[name]} is imported, and may be a part that needs it"
        elif claim.location.path in side_lists:
            yield name, "its list lies beside the main one, and may be for a tool"
        elif has_many_users and not is_for_import:
            yield name, "another package, a deployment's settings or people may use it with no import"


def _imported_parts(
    context: PythonContext, in_use: Sequence[Claim], packages: Mapping[str, Package]
) -> Iterator[tuple[str, str]]:
    """The words in imported modules. A library names a part for what it needs, as in `validators.jsonschema`."""
    tops = {module for claim in in_use if claim.name in packages for module in packages[claim.name].modules or ()}
    raws = (raw for source in context.sources.own.values() for raw in source.imports if "." in raw.module)
    for module, names in sorted({(raw.module, raw.names) for raw in raws if raw.module.partition(".")[0] in tops}):
        yield from ((word.replace("_", "-"), module) for word in (*module.split(".")[1:], *names))


def _side_lists(context: PythonContext, runtime: Sequence[Claim]) -> set[str]:
    """Lists such as `requirements/formatting.txt` beside a plainly named one, unless they are seen to be installed."""
    declared, lists = context.declared, {claim.location.path for claim in runtime}
    deployed = {claim.location.path for claim in declared.deployment.lines} if declared.deployment else set()
    outermost = {path.rpartition(".")[0] for path in declared.requirement_files}  # no other includes them
    named = {path for path in lists if names_feature(path) and path.rpartition(".")[0] in outermost}
    return named - deployed if lists - named else set()


def _unknown_loader(in_use: Sequence[Claim], packages: Mapping[str, Package]) -> str:
    """Says which of the packages in use may load others in ways that the tables lack. Empty if none."""
    names = sorted({claim.name for claim in in_use})
    for name in names:
        is_add_on = name.partition("-")[0] in _FRAMEWORKS  # it seldom needs more than its framework
        if not is_add_on and (name not in packages or packages[name].requires is None):
            return f"what {name} requires or loads is unknown"
    little_known = [name for name in names if not table.is_well_known(name)]
    return f"{little_known[0]} is little known, and may load it unseen" if len(little_known) >= _FEW_PACKAGES else ""
