"""The verdict on a project's build script."""

import re
from collections.abc import Sequence

from depgap.static import paths
from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.static.node.workspace import root_of
from depgap.tracer.ecosystems import install_failures
from depgap.tracer.ecosystems.job import COPY
from depgap.tracer.ecosystems.node import install_errors
from depgap.tracer.ecosystems.node.owners import NodeOwners
from depgap.tracer.ecosystems.node.symptoms import Examiner
from depgap.tracer.ecosystems.plugin import Run
from depgap.tracer.trace.hook_log import HookLog
from depgap.tracer.trace.observation import UNDECIDED, Verdict

_PLACE_IN_OUTPUT = re.compile(r"([\w./@-]+\.\w+)[(:](\d{1,7})[,:]\d")
_TYPE_ERROR = re.compile(r"(?m)\bTS\d{4,5}: |^Type error: |svelte-check found [1-9]|error.{0,12}\bts\(\d+\)")
_SYNTAX_OR_SETTINGS = re.compile(r"\bTS(1(00[2359]|10[89]|12[678]|13[4-6]|16[01]|43[45])|5\d{3}|6053|1700[28]|18003): ")


def fails_on_types(lines: Sequence[str]) -> bool:
    """TypeScript's other errors are about syntax or its own settings, and leave nothing to run."""
    text = "\n".join(lines)
    return bool(_TYPE_ERROR.search(text)) and not _SYNTAX_OR_SETTINGS.search(text)


def compiled_neighbour(unresolved: str, project: Project) -> str | None:
    """The manifest of a project that is installed apart, and in whose files the compiler could not find a module."""
    for file, _ in _PLACE_IN_OUTPUT.findall(unresolved):
        path = file.removeprefix(f"{COPY}/") if file[0] == "/" else paths.join(project.path, file)
        owner = paths.nearest_above(path, project.neighbours) if paths.holds(project.tree.files, path) else None
        if owner and owner != project.path and root_of(project) == project.path:
            return project.neighbours[owner][0]
    return None


def explain(built: Run, owners: NodeOwners) -> Verdict:
    result, verdict, lines = built.launch.result, built.verdict, built.launch.lines
    if result.succeeded:
        return verdict if verdict.missing_packages else Verdict("ok")
    if result.ending != "exited":
        return install_errors.not_the_projects(result, "the build") or verdict
    # A compiler reports many faults, and sums them up last.
    unresolved = "\n".join(line for line in lines if "Cannot" in line or "esolve" in line)
    if other := compiled_neighbour(unresolved, built.analysis.project):
        return Verdict("incomplete", f"its build reads the source of {other}, whose packages are not installed with it")
    named = Examiner(built.analysis, owners).named_by(unresolved, HookLog(), None)
    if missing_packages := tuple({absent.package: absent for absent in (*named, *verdict.missing_packages)}.values()):
        return Verdict(
            "missing-dependency",
            f"the build needs {missing_packages[0].package}, which is not installed",
            missing_packages,
        )
    is_compile_error = any(re.search(r"error TS\d+|Failed to compile|error during build", line) for line in lines)
    if any(need.kind == "unavailable" for need in verdict.needs):
        return verdict
    if verdict.outcome in ("missing-system", *UNDECIDED) and not is_compile_error:
        return verdict
    if install_errors.is_out_of_reach(lines) and not fails_on_types(lines):  # a compiler may fetch fonts
        return install_errors.not_the_projects(result, "the build") or verdict
    complaint = install_errors.complaint(lines)
    folder = f"{COPY}/{built.analysis.project.path}".removesuffix("/.")
    named_places = ((file.removeprefix("./"), int(line)) for file, line in _PLACE_IN_OUTPUT.findall(complaint))
    places = (owners.locate(file if file[0] == "/" else f"{folder}/{file}", line) for file, line in named_places)
    place = next(filter(None, places), verdict.crash and verdict.crash.location)
    return install_failures.build_failed(
        f"the project does not build: {complaint}", place or Location(built.analysis.project.manifests[0])
    )
