"""Installs what the deployment installs, where that is not what the package's metadata says."""

from dataclasses import replace

from depgap.static.model.records import Claim
from depgap.static.python.declared import Declarations
from depgap.tracer.ecosystems.job import Job
from depgap.tracer.ecosystems.python.variation import with_locked_versions


def as_deployed(job: Job, declared: Declarations) -> tuple[Job, Declarations]:
    deployment = declared.deployment
    if deployment is None or (declared.is_published and declared.buildable) or declared.tool == "conda":
        return job, declared
    groups = {
        claim.group: claim.scope for claim in declared.claims if claim.group and claim.location.path.endswith(".toml")
    }
    extras = [group for group in groups if group in deployment.extras]
    development = ["dev"] if job.analysis.deploys_development and groups.get("dev") == "dev" else []
    request = job.request
    job = replace(
        job, request=replace(request, extras=(*request.extras, *extras), groups=(*request.groups, *development))
    )

    # Separate commands may ask for versions that one command cannot have together.
    in_files = {claim.name for claim in deployment.lines}
    literal = {claim.name: claim for claim in deployment.literal if claim.name not in in_files}.values()
    listed = (*deployment.lines, *literal)
    if not listed:
        return job, declared
    names = {claim.name for claim in listed}
    imported = {site.package for site in job.analysis.imports}
    # The sweep also imports code that the image never runs, so what that code has declared stays.
    others: list[Claim] = [
        claim
        for claim in job.analysis.claims
        if claim.scope == "runtime" and claim.name not in names and (claim.name in imported or not deployment.is_whole)
    ]
    if declared.tool != "pip" and not deployment.files:
        declared = with_locked_versions(declared) if deployment.installs_metadata else declared
    is_short = any(claim.scope == "runtime" and claim not in job.analysis.claims for claim in declared.claims)
    return job, replace(
        declared,
        tool="pip",
        lock_file=None,
        buildable=declared.buildable and not is_short,  # installing the package would bring what the image lacks
        requirement_files=tuple(deployment.files),
        requirement_lines=(*listed, *others),
        beside_files=(*literal, *others) if deployment.files else (),
        constraints=deployment.constraints if deployment.files else declared.constraints,
        installer_options=tuple(deployment.options),
    )
