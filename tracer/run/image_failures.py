"""A command from a Dockerfile is run without its image. What fails for that reason is not the project's fault."""

import re
from dataclasses import replace

from depgap.tracer.ecosystems.job import COPY
from depgap.tracer.ecosystems.plugin import Run
from depgap.tracer.run.exercise.faults import is_dependency_fault
from depgap.tracer.trace.observation import undecided

_PATH = re.compile(r"""(?<![\w/:.])/[\w.-]+[\w./-]*|(?<=['"])[\w./-]+(?=['"])""")
_ABOUT_A_FILE = re.compile(r"(?i)no such file|not exist|not found|ENOENT|EACCES|permission|read-only|writ|open|file")
_ROOMS_OWN = (COPY, "/opt/venv", "/opt/depgap", "/opt/toolchain", "/tmp")


def without_image(run: Run) -> Run | None:
    """The run as undecided, if it failed for want of something that its image has."""
    if not (lacking := _lacking(run)):
        return None
    cause = f"{run.entry.reason} needs {lacking}: {run.verdict.cause}"
    return replace(run, verdict=undecided("incomplete", cause, "give a command: depgap run -- COMMAND"))


def _lacking(run: Run) -> str:
    image, verdict = run.entry.image, run.verdict
    if image is None:
        return ""
    # A package that the source imports belongs in the manifest, whatever the image installs.
    imported = {site.package for site in run.analysis.imports}
    absent = [one.package for one in verdict.missing_packages if not one.wanted_by or one.package in run.entry.shown]
    absent = [name for name in absent if name not in imported]
    absent += [need.name for need in verdict.needs if need.kind == "program"]
    if name := next((name for name in absent if name in image.installed | image.made), None):
        return f"{name}, which only its image has"
    crash = verdict.crash
    # Two installed packages that do not fit together would not in the image either.
    names_a_package = crash is not None and any(f"({folder}/" in crash.headline for folder in _ROOMS_OWN[:2])
    # The image would lack a package that the source names, or that the manifest keeps for development, as well.
    named = imported | {claim.name for claim in run.analysis.claims}
    lacking = {one.package for one in verdict.missing_packages} | {one.package for one in verdict.findings}
    names_a_package = names_a_package or (verdict.outcome == "missing-dependency" and not named.isdisjoint(lacking))
    if crash and crash.in_dependency and run.entry.files and not (crash.location or run.imports or names_a_package):
        return "its image to start its server"  # none of the project's code has run, and old servers need old runtimes
    wanted = [need.name for need in verdict.needs[:1] if need.kind in ("file", "folder")]
    is_fault = is_dependency_fault(verdict) or (crash is not None and crash.is_fault)
    if is_fault or not (wanted or verdict.outcome == "code-error"):
        return ""
    for path in wanted or (_PATH.findall(verdict.cause) if _ABOUT_A_FILE.search(verdict.cause) else ()):
        is_outside = path.startswith("/") and not path.startswith(_ROOMS_OWN)
        if is_outside or not image.made.isdisjoint(path.split("/")):
            return "a path that only its image has"
    return "the set-up that only its image has" if image.is_partial and not wanted else ""
