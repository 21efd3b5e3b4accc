"""Claims that look right and are not: a misspelling, a bad pair of versions, or an image with too old a Java."""

from collections.abc import Iterator
from dataclasses import replace

from depgap.static.java.built import JavaBuildFacts
from depgap.static.java.deployed import image_too_old
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.java.table import ARTIFACTS
from depgap.static.knowledge.look_alikes import find_look_alikes
from depgap.static.knowledge.tables import Rows
from depgap.static.knowledge.version_pairs import VersionPair, find_incompatible
from depgap.static.model.findings import SHARED_FILES, Finding
from depgap.static.model.project import Analysis

_PAIRS = Rows("java/mistakes", "version-pairs", VersionPair)


def with_mistakes(analysis: Analysis, build: MultiModuleBuild, built: JavaBuildFacts | None) -> Analysis:
    known = set(ARTIFACTS)
    own = (claim for claim in build.own.claims if claim.location.path == build.own.manifest)
    unknown = (claim for claim in own if claim.name not in known and claim.name not in build.namesakes)
    findings = (
        *find_look_alikes(unknown, known.__contains__),
        *find_incompatible(analysis, _PAIRS, takes_newest=False),
        *image_too_old(analysis.project, build.own),
        *(_shared_classes(analysis, built) if built else ()),
    )
    return replace(analysis, findings=(*analysis.findings, *findings))


def _shared_classes(analysis: Analysis, built: JavaBuildFacts) -> Iterator[Finding]:
    """A warning, since the class path's order decides, and that does not change from one build to the next."""
    claims = {claim.name: claim for claim in analysis.claims if claim.scope == "runtime"}
    in_order = [name for name in built.packages if name in claims]
    seen = set()
    for site in analysis.imports:
        is_class = site.shipped and site.package and site.module.rpartition(".")[2][:1].isupper()
        holders = tuple(name for name in in_order if is_class and site.module in built.classes.get(name, ()))[:2]
        if len(holders) == 2 and holders not in seen:
            seen.add(holders)
            message = f"{holders[0]} and {holders[1]} both have {site.module}, and the first on the class path wins"
            places = (claims[holders[1]].location, site.location)
            yield Finding(SHARED_FILES, "warning", message, holders[1], places, f"keep one of {' and '.join(holders)}")
