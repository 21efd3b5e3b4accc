"""Which Node a project gets: the one that it asks for, or else the nearest that conda-forge has."""

from dataclasses import replace

from depgap.static.node.descriptor import RUNTIME
from depgap.static.node.versions import satisfies
from depgap.static.version_numbers import numbers
from depgap.tracer.ecosystems.job import Job, Resources
from depgap.tracer.ecosystems.node.install_plan import NodeInstallPlan
from depgap.tracer.ecosystems.stand_ins import StandIn, nearest_first
from depgap.tracer.rooms.step import NoSuchPackage, RoomError

DEFAULT = int(RUNTIME.default)
_OLDEST = 12  # that the probes run on
# Releases of pnpm before 8.3.1 cannot download on Node 20 and later, apart from the last ones of 7.
_PNPM_FOR_NODE_20 = ("7.33.7", "8.15.9")


def with_node(job: Job, plan: NodeInstallPlan) -> NodeInstallPlan:
    asked, pnpm = plan.asked("node"), plan.asked("pnpm") if plan.manager == "pnpm" else None
    is_old_pnpm = pnpm and not any(satisfies(release, pnpm.range) for release in _PNPM_FOR_NODE_20)
    preferred = 18 if pnpm and is_old_pnpm and numbers(pnpm.range) < (8, 3, 1) else DEFAULT
    plan = replace(plan, node=node_for(asked.range if asked else None, job.resources, preferred))
    try:
        release = installed_release(job.resources, plan.toolchain)
    except NoSuchPackage:  # an old release is still listed when what it was built against has gone
        plan = replace(plan, node=str(plan.node_major))
        release = installed_release(job.resources, plan.toolchain)
    if asked and satisfies(release, asked.range) is False:
        return replace(plan, node_stand_in=StandIn(f"Node {release}", f"Node {asked.range}", asked.location))
    return plan


def node_for(asked: str | None, resources: Resources, preferred: int = DEFAULT) -> str:
    """A major version where its newest release will do, so that projects share a toolchain, or else one release."""
    if not asked or satisfies("0.0.0", asked) is None or _covers(asked, preferred):
        return str(preferred)
    try:
        releases = [release for release in resources.releases(RUNTIME.package) if numbers(release)[0] >= _OLDEST]
    except RoomError:  # the cache may still have its toolchain
        return str(max(numbers(asked)[0], _OLDEST))

    def distance(release: str) -> tuple[int, ...]:
        """Even major versions are the long-term ones."""
        major = numbers(release)[0]
        return major % 2, abs(major - preferred), -major

    if fitting := [release for release in reversed(releases) if satisfies(release, asked)]:
        best = min(fitting, key=distance)
        is_whole_major = satisfies(f"{numbers(best)[0]}.999.0", asked)
    else:
        best = next(iter(nearest_first(asked, releases)), RUNTIME.default)
        is_whole_major = numbers(best)[0] != numbers(asked)[0]
    return str(numbers(best)[0]) if is_whole_major else best


def _covers(asked: str, major: int) -> bool:
    return all(satisfies(f"{major}.{minor}.0", asked) for minor in (0, 999))


def installed_release(resources: Resources, specs: tuple[str, ...]) -> str:
    records = (resources.toolchain(specs) / "conda-meta").glob(f"{RUNTIME.package}-*.json")
    return next((record.name.split("-")[1] for record in records), "")
