"""What every step of reading a Python project works from."""

from collections.abc import Sequence
from dataclasses import replace

from depgap.static.model.findings import UNKNOWN_CLAIMS
from depgap.static.model.project import Project, RuntimeFacts
from depgap.static.model.records import Claim, Package
from depgap.static.python import stdlib
from depgap.static.python.brings import where_markers_apply
from depgap.static.python.catalog import PythonCatalog
from depgap.static.python.declared import Declarations
from depgap.static.python.local import LocalModules
from depgap.static.python.manifests.combine import declared
from depgap.static.python.resolve import ModuleResolver
from depgap.static.python.shipped import ShippedModules
from depgap.static.python.sources import PythonSources


class PythonContext:
    def __init__(self, project: Project, facts: RuntimeFacts) -> None:
        self.project, self.facts = project, facts
        self.declared = stated = _with_built_claims(declared(project), facts.built_claims)
        # An application runs on the interpreter that it names, and a library on all that it allows.
        is_library = stated.buildable and not stated.is_deployed_application
        self.pinned_version = None if is_library and stated.requires_python else stated.python_version
        self.versions = stdlib.supported_versions(stated.requires_python, facts.language_version or self.pinned_version)
        self.local = LocalModules(project, stated)
        self.sources = PythonSources(project, self.local, facts.parallel_map)
        self.shipped = ShippedModules(project, stated, self.local, self.sources.own, facts.entry_files)
        installed = [package for package in facts.installed if package.name != stated.name]
        if installed:
            allowed = stdlib.supported_versions(stated.requires_python, self.pinned_version)
            installed = where_markers_apply(installed, stated.claims, self.versions[-1], allowed)
        self.catalog = PythonCatalog(stated.packages, installed, project.settings.modules)
        self.resolver = self._resolver_for(stated.claims, installed)
        self.deployed = None
        if stated.deployment:
            from depgap.static.python.deployed_claims import DeployedClaims

            self.deployed = DeployedClaims(self, stated.deployment)
            self.declared = stated = replace(stated, claims=self.deployed.claims)
            self.resolver = self._resolver_for(stated.claims, installed)

    def _resolver_for(self, claims: Sequence[Claim], installed: Sequence[Package]) -> ModuleResolver:
        sources = self.sources.own
        return ModuleResolver(self.project, claims, self.catalog, self.local, sources, self.versions, installed)


def _with_built_claims(stated: Declarations, built: tuple[Claim, ...] | None) -> Declarations:
    """The build's list settles a computed one. A claim that the files also show keeps its own line."""
    if built is None:
        return stated
    names = {claim.name for claim in built if claim.scope == "runtime"}
    kept = [
        replace(claim, scope="dev") if claim.scope == "runtime" and names and claim.name not in names else claim
        for claim in stated.claims
    ]
    known = {(claim.name, claim.scope) for claim in kept}
    added = [claim for claim in built if (claim.name, claim.scope) not in known and claim.name != stated.name]
    findings = tuple(finding for finding in stated.findings if finding.rule is not UNKNOWN_CLAIMS)
    return replace(stated, claims=(*kept, *added), complete=True, findings=findings)
