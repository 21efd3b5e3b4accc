"""Holds the code to the list that is deployed, where the project has another manifest beside it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Protocol

from depgap.static import paths
from depgap.static.docker_image import sources_of
from depgap.static.graph import reachable
from depgap.static.knowledge.tables import Lookup, Names
from depgap.static.model.findings import MANIFESTS_DISAGREE, Finding, NotDeployed, Severity
from depgap.static.model.project import Analysis, Project
from depgap.static.model.records import Claim
from depgap.static.python.catalog import PythonCatalog
from depgap.static.python.declared import Declarations, Deployment
from depgap.static.python.local import LocalModules
from depgap.static.python.manifests.file_names import METADATA_FILES
from depgap.static.python.resolve import ModuleResolver
from depgap.static.python.shipped import ShippedModules
from depgap.static.python.sources import PythonSources
from depgap.static.text import text_or_nothing

_LOADS_BY_SETTINGS = Names("python/deploying", "start-by-settings")
_APP_VARIABLES = Lookup("python/deploying", "app-variables")


class _ProjectParts(Protocol):
    project: Project
    declared: Declarations
    catalog: PythonCatalog
    local: LocalModules
    sources: PythonSources
    shipped: ShippedModules
    resolver: ModuleResolver


class DeployedClaims:
    def __init__(self, context: _ProjectParts, deployment: Deployment) -> None:
        self._context, self._deployment = context, deployment
        self._listed = {claim.name: claim for claim in (*deployment.lines, *deployment.literal)}
        self._lines = {claim.location for claim in deployment.lines}
        self._brought = context.catalog.closure(self._listed.values())
        runtime = [claim for claim in context.declared.claims if claim.scope == "runtime"]
        self._others = [claim for claim in runtime if not self._is_deployed(claim)]
        asked = () if context.declared.is_published else deployment.extras
        self._from_extras = [one for one in context.declared.claims if one.scope == "extra" and one.group in asked]
        self._keeps_development = deployment.installs_development and not context.declared.is_published
        met = sum(map(self._is_met, self._others))
        # A workflow that names a few of the project's packages installs them for a script of its own.
        if not (deployment.image or deployment.files) and 2 * met < len(self._others):
            self._deployment = deployment = replace(deployment, is_whole=False)
        # Lists with nothing in common are for different programs.
        self._is_compared = deployment.is_whole and met > 0
        absent = [claim for claim in self._others if not claim.marker and not self._is_met(claim)]
        self._absent = absent if self._is_compared or (deployment.is_whole and self._started) else []
        self._lacking = {claim.name for claim in self._absent if self._is_needed(claim.name)}

    @property
    def claims(self) -> tuple[Claim, ...]:
        """The declared claims, without those that the deployed program needs and the deployed list lacks."""
        stated = self._context.declared.claims
        kept = (claim for claim in stated if claim.scope != "runtime" or claim.name not in self._lacking)
        return tuple(replace(claim, scope="runtime") if claim in self._from_extras else claim for claim in kept)

    def added_to(self, analysis: Analysis) -> Analysis:
        at, manifest = self._deployment.at, self._deployment.manifest
        hints = {name: f"add {name} to {manifest}, which is what {at} installs" for name in self._lacking}
        findings = (*analysis.findings, *self._not_deployed(), *self._only_deployed(analysis))
        return replace(
            analysis,
            findings=findings,
            deploys_development=at if self._keeps_development else None,
            hints={**analysis.hints, **hints},
            doubts={**dict(self._doubts(analysis)), **analysis.doubts},
        )

    def _is_deployed(self, claim: Claim) -> bool:
        return claim in self._deployment.literal or claim.location in self._lines

    def _is_met(self, claim: Claim) -> bool:
        """Whether the deployment installs it, a package with the same modules, or all of a metapackage's contents."""
        if claim.name in self._listed or claim.name in self._brought:
            return True
        package = self._context.catalog.get(claim.name)
        if package and package.modules == () and package.requires:
            return all(need.name in self._brought for need in package.requires)
        modules = set((package and package.modules) or ())
        return any(modules.intersection(other.modules or ()) for other in self._brought.values())

    def _is_needed(self, name: str) -> bool:
        """An image may run only a part of the code, such as the server and not the training scripts."""
        importers, image = self._importers.get(name, set()), self._deployment.image
        if image and re.search(rf"\bpy\w*-{re.escape(name)}\b", image.setup_text):  # the system's build of it
            return False
        if not importers:
            return bool(self._started) and any(name in package.backends for package in self._brought.values())
        return not importers.isdisjoint(self._started)

    @cached_property
    def _importers(self) -> dict[str, set[str]]:
        context = self._context
        found: dict[str, set[str]] = {}
        for file, source in context.sources.own.items():
            for raw in source.imports if file in context.shipped else ():
                for _, answer in context.resolver.answers(raw.module, raw.names, file, source):
                    found.setdefault(answer.package or "", set()).add(file)
        return found

    @cached_property
    def _started(self) -> set[str]:
        """The files that the image's command or a Lambda handler leads to. Any other workflow deploys them all."""
        context = self._context
        sources = context.sources.own

        def imported(file: str) -> list[str]:
            raws = sources[file].with_relative if file in sources else ()
            return [
                one for raw in raws for one in context.local.files_behind(raw.module, raw.names, paths.parent(file))
            ]

        found = set(reachable(self._entry_files(), imported))
        is_all = self._deployment.image is None and not found
        is_all = is_all or any(paths.name_of(file) in _LOADS_BY_SETTINGS for file in found)
        return set(sources) if is_all else found

    def _entry_files(self) -> Iterator[str]:
        context, image = self._context, self._deployment.image
        if image is None:
            yield from (file for file, source in context.sources.own.items() if source.has_lambda_handler)
            return
        stage, files = image.final, context.project.tree.files

        def in_tree(word: str) -> list[str]:
            found = (
                *sources_of(image.places(stage), paths.join(stage.workdir, word)),
                paths.join(context.project.path, paths.name_of(word)),
            )
            return [file for file in found if paths.holds(files, file)][:1]

        words = _words(stage.argv)
        scripts = [file for word in words if word.endswith(".sh") for file in in_tree(word)]
        words += _words([text_or_nothing(image.tree.root, file) for file in scripts])
        for program, (variable, default) in _APP_VARIABLES.items():
            if program in words:
                words += _words([stage.environment.get(variable, default)])
        folder = (*sources_of(image.places(stage), stage.workdir), context.project.path)[0]
        for word in words:
            if word.endswith(".py"):
                yield from in_tree(word)
            elif re.fullmatch(r"\w+(?:\.\w+)*(?::[\w.]+)?", word):
                yield from context.local.files_behind(word.partition(":")[0], ("__main__",), folder)

    def _not_deployed(self) -> Iterator[Finding]:
        at, manifest = self._deployment.at, self._deployment.manifest
        what = "a list of its own" if manifest == at.path else manifest
        hint = f"bring {manifest} into line with {{}}"
        for claim in self._others if self._deployment.is_whole else ():
            pin = self._listed.get(claim.name)
            if claim in self._absent:
                message = f"declared in {claim.location.path}, but {at} installs {what}, which lacks it"
            elif pin and pin.exact and not claim.marker and not pin.marker and not _admits(claim.spec, pin.spec):
                message = f"{claim.location.path} asks for {claim.spec}, but {at} installs {pin.spec}"
            else:
                continue
            detail = NotDeployed(claim, manifest)
            places = (claim.location, pin.location if pin else at)
            yield Finding(
                MANIFESTS_DISAGREE,
                "warning",
                message,
                claim.name,
                places,
                hint.format(claim.location.path),
                detail=detail,
            )

    def _only_deployed(self, analysis: Analysis) -> Iterator[Finding]:
        """What the code imports and the package's metadata lacks. The users of a published package get only that."""
        declared = self._context.declared
        stated = [
            claim for claim in analysis.claims if not self._is_deployed(claim) and claim.scope in ("runtime", "extra")
        ]
        files = [claim.location.path for claim in stated if paths.name_of(claim.location.path) in METADATA_FILES]
        if not files or self._deployment.is_read_by_metadata:
            return
        names, brought = {claim.name for claim in stated}, self._context.catalog.closure(stated)
        sites = {site.package: site for site in reversed(analysis.imports) if site.shipped}
        for name, claim in self._listed.items():
            if name in sites and name not in names and claim in analysis.claims:
                source = self._context.sources.own.get(sites[name].location.path)
                raws = [raw for raw in (source.imports if source else ()) if raw.line == sites[name].location.line]
                is_plain = source and any(source.guard(raw) == "none" for raw in raws)
                # A module that neither the image nor the package loads by itself may be an optional plug-in.
                started = () if claim in self._deployment.literal else self._started  # such a list is for one program
                is_core = any(file in started or file.endswith("__init__.py") for file in self._importers.get(name, ()))
                is_broken = declared.is_published and is_plain and is_core and name not in brought
                severity: Severity = "error" if is_broken else "warning"
                message = f"imported, and deployed from {claim.location.path}, but {files[0]} lacks it"
                places = (claim.location, sites[name].location)
                yield Finding(
                    MANIFESTS_DISAGREE,
                    severity,
                    message,
                    name,
                    places,
                    f"add {name} to {files[0]}",
                    detail=NotDeployed(claim, files[0]),
                )

    def _doubts(self, analysis: Analysis) -> Iterator[tuple[str, str]]:
        """Why an unimported package may stay: images install tools, and a frozen list has development ones."""
        own = {claim.name for claim in self._others}
        reason = f"{self._deployment.at} installs it, perhaps as a tool"
        if own:
            tools = self._context.catalog.closure(claim for claim in analysis.claims if claim.scope == "dev")
            yield from ((name, reason) for name in self._listed if name in tools and name not in own)
        yield from ((claim.name, reason) for claim in self._from_extras if claim.name not in own)
        listed = own | {claim.name for claim in self._deployment.lines}
        yield from ((claim.name, reason) for claim in self._deployment.literal if claim.name not in listed)


def _words(texts: Sequence[str]) -> list[str]:
    return re.findall(r"[\w./:-]+", re.sub(r"(?m)^\s*#.*", "", "\n".join(texts)))


def _admits(spec: str, pin: str) -> bool:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet
    from packaging.version import InvalidVersion

    try:
        return spec == pin or SpecifierSet(spec).contains(pin.lstrip("="), prereleases=True)
    except (InvalidSpecifier, InvalidVersion):
        return True
