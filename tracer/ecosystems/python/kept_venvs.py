"""Environments that outlast an audit. Only the fetch step has filled them, and every step gets them read-only."""

from dataclasses import replace

from depgap.tracer.cache import DAY
from depgap.tracer.ecosystems.job import Job
from depgap.tracer.ecosystems.python.venv import HOOK, Venv, set_hook

_KIND = "python-environments"
_MAX_AGE_SECONDS = 30 * DAY


def may_keep(job: Job, venv: Venv) -> bool:
    """Whether it can be shared: no build will write to it, and this run wants the import hook in it."""
    return venv.shares_files and "hook" in job.request.tracers


def find(job: Job, venv: Venv, contents: str) -> Venv | None:
    """One like `venv`, already filled. `contents` must tell exactly which files it gets."""
    folder = job.resources.kept(_KIND, _key(venv, contents), _MAX_AGE_SECONDS) if may_keep(job, venv) else None
    return replace(venv, folder=folder, is_kept=True) if folder else None


def keep(job: Job, venv: Venv, contents: str) -> Venv:
    if not may_keep(job, venv) or not set_hook(venv, wanted=True):
        return venv
    label = f"an environment for Python {venv.release}"
    return replace(venv, folder=job.resources.keep(_KIND, _key(venv, contents), label, venv.folder), is_kept=True)


def _key(venv: Venv, contents: str) -> str:
    return f"{venv.release} {HOOK} {contents}"
