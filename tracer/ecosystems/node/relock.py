"""Refreshing the lock file with the tool that wrote it."""

from collections.abc import Sequence

from depgap.static import paths
from depgap.static.node.layout import layout_of
from depgap.static.node.locks import LOCK_FILES
from depgap.tracer.ecosystems.job import CannotLock, Job, Logged, Plan
from depgap.tracer.ecosystems.node import install_errors, toolchain
from depgap.tracer.ecosystems.node.install import new_installer, with_managers
from depgap.tracer.ecosystems.node.install_plan import NodeInstallPlan


def relock(job: Job, create: bool) -> Plan[Sequence[str]]:
    layout = layout_of(job.project)
    if not (layout.lock or create):
        return ()
    plan = toolchain.with_node(job, NodeInstallPlan(layout, "", with_dev=True))
    usual = next(name for name, manager in LOCK_FILES.items() if manager == plan.manager and "lock" in name)
    path = plan.own_lock.path if plan.own_lock else paths.join(plan.folder_of(plan.root), usual)
    job.progress(f"writing {path}")
    ready = yield from with_managers(new_installer(job, plan))
    done = ready if isinstance(ready, Logged) else (yield from ready.take(ready.plan.lock_command()))
    if plan.manager == "npm" and not isinstance(ready, Logged) and install_errors.is_peer_conflict(done.result):
        # The install from this lock meets the same conflict, and the run then tells whether it is a new one.
        done = yield from ready.take((*ready.plan.lock_command(), "--force"))
    if not done.result.succeeded:
        said = install_errors.complaint_of(done.result)
        raise CannotLock(f"{path} could not be written: {said} (log: {done.log})")
    return (path,)
