"""What the install left in the room."""

from dataclasses import dataclass, replace

from packaging.utils import canonicalize_name

from depgap.static.model.project import RuntimeFacts
from depgap.static.model.records import Claim, Location, Package
from depgap.static.python.declared import Declarations
from depgap.static.python.environment import file_owners, read_environment
from depgap.tracer.ecosystems.job import Job
from depgap.tracer.ecosystems.python.owners import PythonOwners
from depgap.tracer.ecosystems.python.venv import VENV, Venv
from depgap.tracer.rooms.step import TOOLCHAIN
from depgap.tracer.trace import untrusted


@dataclass(frozen=True, slots=True)
class Environment:
    venv: Venv
    packages: tuple[Package, ...]  # without the project itself
    own: Package | None
    owners: PythonOwners
    seen: RuntimeFacts


def inspect_environment(job: Job, declared: Declarations, venv: Venv) -> Environment:
    prefixes = {VENV: venv.folder}
    if venv.over_conda:
        prefixes = {TOOLCHAIN: job.resources.toolchain(venv.toolchain), **prefixes}
    packages = {package.name: package for folder in prefixes.values() for package in read_environment(folder)}
    files = {
        f"{prefix}/{path}": owner for prefix, folder in prefixes.items() for path, owner in file_owners(folder).items()
    }
    own = packages.pop(_own_name(declared, venv, job), None)
    editable = {claim.source: claim.name for claim in declared.claims if claim.source and "://" not in claim.source}
    # An editable install has no modules in its record, and is no metapackage for that.
    for name in set(editable.values()) & packages.keys():
        packages[name] = replace(packages[name], modules=packages[name].modules or None)
    installed = tuple(packages[name] for name in sorted(packages))
    return Environment(
        venv,
        installed,
        own,
        PythonOwners(job.project, own.name if own else None, files, editable, frozenset(job.project.files)),
        RuntimeFacts(
            installed, built_claims=_built_claims(job, declared, own), language_version=venv.version, all_guards=True
        ),
    )


def _own_name(declared: Declarations, venv: Venv, job: Job) -> str:
    """A setup.py may compute its name; the installer records which distribution came from the project's folder."""
    if declared.name or not declared.buildable:
        return declared.name or ""
    for record in (venv.folder / venv.site_packages).glob("*.dist-info/direct_url.json"):
        if any(
            f'"file://{job.cwd}"' in line for line in untrusted.lines(venv.folder, str(record.relative_to(venv.folder)))
        ):
            return canonicalize_name(record.parent.name.partition("-")[0])
    return ""


def _built_claims(job: Job, declared: Declarations, own: Package | None) -> tuple[Claim, ...] | None:
    if declared.complete or own is None:
        return None
    place = Location(job.project.manifests[0])
    claims = [Claim(need.name, "runtime", place, extras=need.extras) for need in own.requires or ()]
    for extra, needs in own.extras.items():
        claims += [Claim(need.name, "extra", place, group=extra, extras=need.extras) for need in needs]
    return tuple(claims)
