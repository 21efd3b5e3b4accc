"""A package that is declared for development breaks nothing where the deployment installs those too."""

from dataclasses import replace

from depgap.static.model.findings import DEV_ONLY, Finding
from depgap.static.model.project import Analysis


def as_deployed(finding: Finding, analysis: Analysis) -> Finding:
    at = analysis.deploys_development
    is_for_development = any(claim.name == finding.package and claim.scope == "dev" for claim in analysis.claims)
    if at is None or finding.rule != DEV_ONLY or finding.severity != "error" or not is_for_development:
        return finding
    if finding.locations[:1] and finding.locations[0].path == at.path:
        return finding  # an earlier stage of the image needs it, and lacks it
    return replace(finding, severity="warning", message=f"{finding.message}; it works because {at} installs those too")
