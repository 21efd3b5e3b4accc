"""Claims that look right and are not: a misspelling, a bad pair of versions, or an image with too old a Java."""

from dataclasses import replace

from depgap.static.java.deployed import image_too_old
from depgap.static.java.multi_module import MultiModuleBuild
from depgap.static.java.table import ARTIFACTS
from depgap.static.knowledge.look_alikes import find_look_alikes
from depgap.static.knowledge.tables import Rows
from depgap.static.knowledge.version_pairs import VersionPair, find_incompatible
from depgap.static.model.project import Analysis

_PAIRS = Rows("java/mistakes", "version-pairs", VersionPair)


def with_mistakes(analysis: Analysis, build: MultiModuleBuild) -> Analysis:
    known = set(ARTIFACTS)
    own = (claim for claim in build.own.claims if claim.location.path == build.own.manifest)
    unknown = (claim for claim in own if claim.name not in known and claim.name not in build.siblings)
    findings = (
        *find_look_alikes(unknown, known.__contains__),
        *find_incompatible(analysis, _PAIRS, takes_newest=False),
        *image_too_old(analysis.project, build.own),
    )
    return replace(analysis, findings=(*analysis.findings, *findings))
