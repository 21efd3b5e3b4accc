"""Claims that look right and are not: a misspelling, a bad pair of versions, or one that the image leaves out."""

from dataclasses import replace

from depgap.static.command_files import may_be_deployed
from depgap.static.knowledge.look_alikes import find_look_alikes
from depgap.static.knowledge.tables import Rows
from depgap.static.knowledge.version_pairs import VersionPair, find_incompatible
from depgap.static.model.project import Analysis
from depgap.static.node.catalog import NodeCatalog
from depgap.static.node.layout import Layout
from depgap.static.node.specifiers import BUILT_INS
from depgap.static.node.well_known import is_well_known, well_known_names

_PAIRS = Rows("node/mistakes", "version-pairs", VersionPair)


def with_mistakes(analysis: Analysis, layout: Layout, catalog: NodeCatalog) -> Analysis:
    if layout.project.shipped and may_be_deployed(layout.project.tree):
        from depgap.static.node.deployed import with_deployment

        analysis = with_deployment(analysis, layout, catalog)
    members = {member.name for member in layout.workspace.members}
    # Making the set costs as much as a dozen searches of the list.
    is_known = well_known_names().__contains__ if len(layout.manifest.claims) > 12 else is_well_known
    unknown = [
        claim
        for claim in layout.manifest.claims
        if not (
            is_known(claim.name) or claim.name in members or claim.name in BUILT_INS or claim.spec.startswith("npm:")
        )
    ]
    findings = (
        *find_look_alikes(unknown, lambda name: name in well_known_names()),
        *find_incompatible(analysis, _PAIRS),
    )
    return replace(analysis, findings=(*analysis.findings, *findings))
