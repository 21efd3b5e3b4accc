"""Reads the manifests of one project together, and decides which of them is the claim for run time."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from depgap.static import paths
from depgap.static.intent import guides_say
from depgap.static.model.errors import InputError
from depgap.static.model.findings import UNKNOWN_CLAIMS, Finding, Severity, unreadable_manifest
from depgap.static.model.project import Project
from depgap.static.model.records import SCOPES, Claim, Location, Package, Scope
from depgap.static.python.declared import BuildLayout, Declarations
from depgap.static.python.manifests.delivery import as_shipped, find_deployment, is_published
from depgap.static.python.manifests.file_names import (
    format_of_chosen,
    home_folder,
    names_feature,
    names_frozen_copy,
    scope_of_file,
)
from depgap.static.python.manifests.formats import read_manifest
from depgap.static.python.manifests.lock_choice import choose_lock
from depgap.static.python.manifests.manifest import PythonManifest
from depgap.static.python.manifests.neighbours import Neighbours
from depgap.static.python.manifests.top_level import find_layout
from depgap.static.shipping import kinds_above
from depgap.static.text import text_or_nothing

_Item = TypeVar("_Item")
_MANUAL_BUILDERS = r"(?i)sphinx|mkdocs|pdoc|pydoctor|jupyter.book|quarto|furo|zensical"
_VERSION_FILES = (".python-version", "runtime.txt", ".tool-versions")
_VERSION = r"(?m)^(?:c?python[-@ ]?|pypy)?([23]\.\d+)"


def declared(project: Project) -> Declarations:
    findings: list[Finding] = []
    manifests = list(read_all(project, findings))
    neighbours = Neighbours(project)
    deployment = find_deployment(project, manifests, neighbours)
    unreadable = len(manifests) < sum(_scope(project, path) == "runtime" for path in project.manifests)
    metadata = [manifest for manifest in manifests if manifest.is_metadata]
    name = _first(manifest.name for manifest in metadata)
    unknown = _settle_computed(project, metadata)
    metadata_rules = any(claim.scope == "runtime" for manifest in metadata for claim in manifest.claims)

    lists = [manifest for manifest in manifests if not manifest.is_metadata]
    resolved = [manifest for manifest in lists if _is_resolved_copy(manifest, lists, metadata_rules, project)]
    stated = [manifest for manifest in lists if manifest not in resolved]
    for_runtime = [] if metadata_rules else [one for one in stated if one.scope == "runtime"]
    features = [one for one in stated if names_feature(one.path) and not _repeats(one, metadata)]
    if any(one in features for one in for_runtime) and is_published(project):
        for_runtime = [one for one in for_runtime if one not in features]
    claims = [claim for manifest in metadata for claim in manifest.claims]
    for manifest in stated:
        if deployment and manifest.path in deployment.files:
            claims += (
                replace(claim, scope="runtime") if claim.scope == manifest.scope else claim for claim in manifest.claims
            )
        else:
            aside: Scope = "extra" if manifest in features else "dev"
            claims += manifest.claims if manifest in for_runtime else (_aside(one, aside) for one in manifest.claims)
    claims += deployment.literal if deployment else ()
    unknown += [at for manifest in for_runtime for at in manifest.computed]
    findings += [_computed(at) for at in unknown[:1]]

    named = _distinct(neighbours.named(claim) for claim in claims if claim.source != project.path)
    own = [claim for claim in named if claim.name != name]
    layout = find_layout(project.tree, project.path, metadata, name)
    if any(_lies_apart(claim, project, layout) for claim in own) and is_published(project):
        own = [replace(claim, scope="dev") if _lies_apart(claim, project, layout) else claim for claim in own]
    scripts = tuple(script for manifest in metadata for script in manifest.scripts)
    buildable = _first(manifest.buildable for manifest in metadata)
    installed = _files_to_install(for_runtime, resolved)
    essential = metadata + for_runtime
    tool, lock_file, locked = choose_lock(project, essential, findings)
    by_path = (package for claim in own if claim.source and (package := neighbours.at(claim.source)))
    for_pip = [claim for one in installed for claim in one.claims]
    for_pip += [claim for one in for_runtime for claim in one.pip_section]

    declarations = Declarations(
        claims=tuple(own),
        complete=not unknown and not unreadable,
        findings=tuple(findings),
        packages=(*_graphs(manifests), *locked, *by_path),
        name=name,
        buildable=bool(
            name and layout.contents and (scripts or layout.roots or _has_backend(metadata) or is_published(project))
        )
        if buildable is None
        else buildable,
        scripts=scripts,
        layout=layout,
        plugins=tuple(plugin for manifest in metadata for plugin in manifest.plugins),
        sources=tuple(sorted({*project.manifests, *(path for one in manifests for path in _files_of(one))})),
        resolved_files=tuple(manifest.path for manifest in resolved),
        copies=tuple(manifest.path for manifest in resolved),
        opaque=tuple(package for manifest in manifests for package in manifest.opaque),
        workspace_tools=neighbours.workspace_tools(),
        requires_python=_first(manifest.requires_python for manifest in essential),
        python_version=_first(manifest.python_version for manifest in essential) or _named_version(project),
        tool=tool,
        lock_file=lock_file,
        requirement_files=tuple(manifest.path for manifest in installed),
        requirement_lines=tuple(_distinct(map(neighbours.named, for_pip))),
        constraints=tuple(claim for manifest in installed for claim in manifest.constraints),
        installer_options=tuple(dict.fromkeys(option for one in installed + for_runtime for option in one.options)),
        conda_specs=tuple(spec for manifest in for_runtime for spec in manifest.conda_specs),
        deployment=deployment,
    )
    return as_shipped(declarations, project)


def _scope(project: Project, path: str) -> Scope:
    if project.chosen or format_of_chosen(path) not in ("requirements", "conda", "pipfile"):
        return "runtime"
    relative = paths.relative(path, project.path)
    if _is_filed_with_docs(project, path):
        return "runtime"
    if "/" not in relative or not any(_is_at_home(project, other) for other in project.manifests):
        return scope_of_file(relative)
    # A list in a subfolder, beside manifests at the top, serves a part of the project.
    scope = scope_of_file(relative)
    return "extra" if scope == "runtime" and not _is_at_home(project, path) else scope


def _is_filed_with_docs(project: Project, path: str) -> bool:
    """Whether the project's only list lies among its docs, which tell users to install it, and builds no manual."""
    relative = paths.relative(path, project.path)
    if kinds_above(relative) != ("docs",) or names_feature(path):
        return False
    if sum(format_of_chosen(one) == "requirements" for one in project.manifests) > 1:
        return False
    builds_manual = re.search(_MANUAL_BUILDERS, text_or_nothing(project.tree.root, path))
    return not builds_manual and guides_say(project, rf"-r +(?:\./)?{re.escape(relative)}")


def _lies_apart(claim: Claim, project: Project, layout: BuildLayout) -> bool:
    """Whether it is on the list of a folder beside the package, such as `docker/`, which gives its users nothing."""
    path = claim.location.path
    if claim.scope != "extra" or not layout.contents or path not in project.manifests:
        return False
    return home_folder(path) != project.path and not any(paths.is_within(path, top) for top in layout.contents)


def _is_at_home(project: Project, path: str) -> bool:
    relative = paths.relative(path, project.path)
    return home_folder(relative) == "." and scope_of_file(relative) == "runtime"


def read_all(project: Project, findings: list[Finding]) -> Iterator[PythonManifest]:
    # pyproject.toml first, since what it states overrides setup.cfg and setup.py.
    for path in sorted(project.manifests, key=lambda path: (format_of_chosen(path) != "pyproject", path)):
        scope = _scope(project, path)
        try:
            manifest = read_manifest(project.tree.root, path, scope, project.path)
        except InputError as error:
            if project.shipped and scope == "runtime":
                raise
            findings.append(_unreadable(path, error, project))
        else:
            if scope != "runtime" and format_of_chosen(path) == "pipfile":
                manifest.claims = [_aside(claim) for claim in manifest.claims]
            yield manifest


def _unreadable(path: str, error: InputError, project: Project) -> Finding:
    severity: Severity = "warning" if project.shipped and scope_of_file(paths.name_of(path)) != "runtime" else "note"
    return unreadable_manifest(path, error, severity)


def _computed(at: Location) -> Finding:
    message = "part of the dependency list is only known by running code or fetching a file"
    return Finding(
        UNKNOWN_CLAIMS, "warning", message, None, (at,), "`depgap run` reads the built list", makes_incomplete=True
    )


def _settle_computed(project: Project, metadata: list[PythonManifest]) -> list[Location]:
    """Where a list stays unknown. A source distribution's PKG-INFO holds what its build computed."""
    unknown = [at for manifest in metadata for at in manifest.computed]
    if not any(manifest.states_dependencies for manifest in metadata):
        unknown += [manifest.deferred for manifest in metadata if manifest.deferred]
    unknown += [manifest.computed_extras for manifest in metadata if manifest.computed_extras]
    if not unknown:
        return []
    from depgap.static.python.manifests.core_metadata import released_claims

    built = released_claims(project)
    if built is None:
        return unknown
    known = {(claim.name, claim.scope) for manifest in metadata for claim in manifest.claims}
    metadata[0].claims += [claim for claim in built if (claim.name, claim.scope) not in known]
    return []


def _is_resolved_copy(
    manifest: PythonManifest, lists: list[PythonManifest], metadata_rules: bool, project: Project
) -> bool:
    """Whether it only pins what another manifest declares."""
    if format_of_chosen(manifest.path) != "requirements" or project.chosen:
        return False
    others = [other for other in lists if other is not manifest]
    if any(other.path == manifest.path.removesuffix(".txt") + ".in" for other in others):
        return True
    if manifest.scope != "runtime":
        return False
    peers = [other for other in others if other.scope == "runtime"]
    if any(manifest.path in peer.constraint_files for peer in peers):
        return True
    if any(manifest.path in peer.included for peer in peers):
        return False
    declaring = [peer for peer in peers if not peer.compiled and not names_frozen_copy(peer.path)]
    return (manifest.compiled or names_frozen_copy(manifest.path)) and (metadata_rules or bool(declaring))


def _files_to_install(for_runtime: list[PythonManifest], resolved: list[PythonManifest]) -> list[PythonManifest]:
    files = [manifest for manifest in for_runtime if format_of_chosen(manifest.path) == "requirements"]
    files = [manifest for manifest in files if not any(manifest.path in other.included for other in files)]
    compiled = {manifest.path.removesuffix(".txt") + ".in": manifest for manifest in resolved}
    return [compiled.get(manifest.path, manifest) for manifest in files]


def _graphs(manifests: list[PythonManifest]) -> list[Package]:
    return [package for manifest in manifests for package in manifest.packages]


def _files_of(manifest: PythonManifest) -> list[str]:
    return manifest.included + manifest.constraint_files


def _has_backend(metadata: list[PythonManifest]) -> bool:
    return any(claim.scope == "build" for manifest in metadata for claim in manifest.claims)


def version_files(project: Project) -> list[str]:
    """The files that may name the project's Python, nearest first."""
    return paths.named(project.tree.files, paths.upwards(project.path), _VERSION_FILES)


def _named_version(project: Project) -> str | None:
    for path in version_files(project):
        if found := re.search(_VERSION, text_or_nothing(project.tree.root, path)):
            return found[1]
    return None


def _repeats(manifest: PythonManifest, metadata: list[PythonManifest]) -> bool:
    """Whether it lists most of the package's own dependencies, as a list of their newest or oldest versions does."""
    own = {claim.name for one in metadata for claim in one.claims if claim.scope == "runtime"}
    return 2 * len(own.intersection(claim.name for claim in manifest.claims)) > len(own)


def _aside(claim: Claim, scope: Scope = "dev") -> Claim:
    """A claim of a list that is not what users install."""
    return replace(claim, scope=scope, is_aside=True) if claim.scope == "runtime" else claim


def _distinct(claims: Iterable[Claim]) -> list[Claim]:
    """A line that several manifests include counts once, in its most important scope."""
    best: dict[tuple[Location, str, str, str | None], Claim] = {}
    for claim in sorted(claims, key=lambda claim: SCOPES.index(claim.scope)):
        extra = claim.group if claim.location.path.endswith((".toml", ".py", ".cfg")) else None
        best.setdefault((claim.location, claim.name, claim.spec, extra), claim)
    return sorted(best.values(), key=lambda claim: claim.location)


def _first(values: Iterable[_Item | None]) -> _Item | None:
    return next((value for value in values if value is not None), None)
