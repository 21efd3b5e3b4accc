"""Which Python versions a project may run on, in order of preference."""

import re
from datetime import date

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from depgap.static import paths
from depgap.static.model.project import Project
from depgap.static.model.records import Location
from depgap.static.python.declared import Declarations
from depgap.static.python.descriptor import RUNTIME
from depgap.static.python.manifests.combine import version_files
from depgap.static.text import LOCK_LIMIT, text_or_nothing
from depgap.static.version_numbers import numbers
from depgap.tracer.ecosystems.job import Job
from depgap.tracer.ecosystems.stand_ins import StandIn, nearest_first

DEFAULT = RUNTIME.default
OLDEST = "3.6"  # for uv and the probes
_OLDEST_FOR_PIP = "3.7"  # the pip of an older one cannot install into another environment
_OLDEST_USUAL = "3.8"  # for the tools that follow a lock, and where a project does not ask for an older one
_PATCHES = range(40)


def choose(job: Job, declared: Declarations) -> tuple[list[str], StandIn | None]:
    """The first is used, unless the pinned packages have wheels only for a later entry. Empty for Python 2.

    Each is a minor version, or one release where the project accepts no other.
    """
    oldest = _oldest_for(job, declared)
    if declared.python_version:
        return _named(job, declared.python_version, oldest)
    asked = ",".join(dict.fromkeys(filter(None, (declared.requires_python, _workspace_range(job.project, declared)))))
    usual = _versions_for(asked, oldest, job.request.as_of)
    if usual and (_allows(asked, f"{usual[0]}.0") or _allows(asked, release_of(job, usual[0]))):
        return usual, None
    releases = _releases(job, oldest)
    allowed = [release for release in releases if _allows(asked, release)]
    if allowed:
        best = min(reversed(allowed), key=lambda release: abs(numbers(release)[1] - numbers(DEFAULT)[1]))
        is_any = _allows(asked, f"{minor(best)}.0") and _allows(asked, f"{minor(best)}.99")
        return [minor(best) if is_any else best], None
    bound = max(re.findall(r"\d+(?:\.\d+)*", asked), key=numbers, default=DEFAULT)
    is_python_2 = numbers(bound) <= (3, 0, 0)
    return ([], None) if is_python_2 else _nearest(releases, bound, asked, Location(job.project.manifests[0]))


def _versions_for(asked: str, oldest: str, as_of: date | None) -> list[str]:
    """The minor versions in the project's range that packages have wheels for, going by the calendar."""
    oldest = oldest if as_of and as_of < _spring(numbers(_OLDEST_USUAL)[1]) else _OLDEST_USUAL
    # Python 3.8 came out in October 2019, and one follows each year. Wheels take until about the next spring.
    settled = [
        f"3.{n}" for n in range(date.today().year - 2012, numbers(oldest)[1] - 1, -1) if _spring(n) <= date.today()
    ]
    allowed = [version for version in settled if _allows(asked, f"{version}.99")]
    if as_of:
        allowed = [version for version in allowed if _spring(numbers(version)[1]) <= as_of] or allowed[-1:]
    nearest = sorted(allowed, key=lambda version: abs(numbers(version)[1] - numbers(DEFAULT)[1]))[:1]
    return [*nearest, *(version for version in allowed if version not in nearest)]


def admits(requires_python: str | None, version: str) -> bool:
    """Whether any release of this minor version is in the range."""
    return any(_allows(requires_python, f"{version}.{patch}") for patch in _PATCHES)


def minor(version: str) -> str:
    return ".".join(version.split(".")[:2])


def release_of(job: Job, version: str) -> str:
    """The one that a room has for this version."""
    records = job.resources.toolchain((RUNTIME.spec(version),)).glob("conda-meta/python-[0-9]*.json")
    return next((record.name.split("-")[1] for record in records), f"{minor(version)}.0")


def _workspace_range(project: Project, declared: Declarations) -> str:
    """uv holds a member to the range that all members share, which the lock has."""
    if declared.tool != "uv" or not declared.lock_file or project.script:
        return ""
    stated = re.search(
        r'(?m)^requires-python = "(.*)"', text_or_nothing(project.tree.root, declared.lock_file, LOCK_LIMIT)
    )
    return stated[1] if stated else ""


def _oldest_for(job: Job, declared: Declarations) -> str:
    if declared.tool != "pip":
        return _OLDEST_USUAL
    return _OLDEST_FOR_PIP if job.request.installer == "pip" else OLDEST


def _spring(minor_number: int) -> date:
    return date(2012 + minor_number, 4, 1)


def _allows(requires_python: str | None, release: str) -> bool:
    try:
        return SpecifierSet(requires_python or "").contains(release)
    except InvalidSpecifier:  # pip ignores a range that does not parse
        return True


def _releases(job: Job, oldest: str) -> list[str]:
    final = [release for release in job.resources.releases(RUNTIME.package) if re.fullmatch(r"3\.\d+\.\d+", release)]
    return [release for release in final if numbers(release) >= numbers(oldest)]


def _named(job: Job, version: str, oldest: str) -> tuple[list[str], StandIn | None]:
    if numbers(version)[0] < 3:
        return [], None
    asked, place = _with_patch(job.project, version)
    if asked == version and numbers(oldest) <= numbers(version) <= numbers(DEFAULT):
        return [version], None
    releases = _releases(job, oldest)
    if asked in releases or asked in map(minor, releases):
        return [asked], None
    return _nearest(releases, asked, asked, place)


def _nearest(releases: list[str], bound: str, asked: str, place: Location) -> tuple[list[str], StandIn]:
    minors = dict.fromkeys(map(minor, releases))
    version = minor(bound) if minor(bound) in minors else nearest_first(bound, minors)[0]
    return [version], StandIn(f"Python {version}", f"Python {asked}", place)


def _with_patch(project: Project, version: str) -> tuple[str, Location]:
    """The release, where the file that names this minor version goes on to name one."""
    manifests = [path for path in project.manifests if path.endswith(("Pipfile", ".yml", ".yaml"))]
    named = re.compile(rf"(?m)(?:^|python(?:_full_version|_version)?[-@ =\"']*)({re.escape(version)}(?:\.\d+)?)(?!\d)")
    for path in (*manifests, *version_files(project)):
        text = text_or_nothing(project.tree.root, path) if paths.holds(project.tree.files, path) else ""
        if found := named.search(text):
            return found[1], Location.in_text(path, text, found.start())
    return version, Location(project.manifests[0])
