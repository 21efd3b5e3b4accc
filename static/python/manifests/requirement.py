"""Turns one requirement, as PEP 508 or pip spells it, into a claim."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from depgap.static import paths
from depgap.static.model.errors import InputError
from depgap.static.model.records import Claim, Location, Requirement, Scope

WORKSPACE = "workspace:"  # stands for a claim's source until the member of that name is found

_NAME = r"[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?"
_CLAUSE = r"(?:(?:==|!=)\s*\d+(?:\.\d+)*(?:\.\*)?|[<>]=?\s*\d+(?:\.\d+)*|~=\s*\d+(?:\.\d+)+)"
_TEST = (
    r"""(?:python_(?:full_)?version|sys_platform|platform_system|os_name)\s*(?:[=!<>]=|[<>])\s*(?:"[\w.]+"|'[\w.]+')"""
)
# Nearly every real line has this shape, and importing packaging's parser costs a third of a small check.
_COMMON = rf"(?a)({_NAME})\s*(?:\[({_NAME}(?:\s*,\s*{_NAME})*)\])?\s*({_CLAUSE}(?:\s*,\s*{_CLAUSE})*)?"
_COMMON_MARKER = rf"\s*;\s*({_TEST}(?:\s+(?:and|or)\s+{_TEST})*)"
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://|file:|git\+")
_ARCHIVES = (".whl", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".zip")
_PROJECT_ROOT = r"^(?:file:/*)?(?:\$\{PROJECT_ROOT\}|\{root:uri\})/?"  # PDM's and Hatch's spellings
_DEVELOPMENT = (
    r"dev|devel|develop|development|(unit)?tests?|testing|pytest|docs?|documentation|lint|linting|linters?|typing"
    r"|typecheck|typechecking|mypy|ci|coverage|cov|benchmarks?|bench|tox|nox|qa|rtd|readthedocs|precommit|e2e"
)


def normalise(name: str) -> str:
    """The PEP 503 form of a name."""
    return re.sub(r"[-_.]+", "-", name).lower()


def names_development(name: str) -> bool:
    return any(re.fullmatch(_DEVELOPMENT, word) for word in re.split(r"[^a-z2]+|(?<!e)2", name.lower()))


def extra_scope(extra: str) -> Scope:
    is_for_others = re.fullmatch(
        r"devenv|types?|check|cover|examples?|demos?|tutorials?|release|publish", extra.lower()
    )
    return "dev" if names_development(extra) or is_for_others else "extra"


def is_exact(spec: str) -> bool:
    return any(clause.startswith("==") and not clause.endswith("*") for clause in spec.split(","))


def parse_requirement(
    text: str, location: Location, scope: Scope, group: str | None = None, folder: str = "."
) -> Claim:
    """A path is taken from `folder`. The name is empty when only the files at the claim's source can tell it."""
    text = text.strip()
    target = re.split(r"[;\[]", text, maxsplit=1)[0].strip()
    if _URL.match(text) or text.startswith((".", "{root", "${PROJ")) or ("@" not in target and _is_path(target)):
        return _unnamed(text, location, scope, group, folder)
    url = None
    if common := re.fullmatch(_COMMON + _COMMON_MARKER if ";" in text else _COMMON, text):
        name, marker = common[1], common[4] if ";" in text else None
        extras, clauses = re.findall(_NAME, common[2] or ""), re.sub(r"\s", "", common[3] or "").split(",")
    else:
        from packaging import requirements

        try:
            parsed = requirements.Requirement(text)
        except (requirements.InvalidRequirement, RecursionError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{location}: {text[:80]!r} is not a requirement: {cause}", _remedy(text)) from error
        name, url, marker = parsed.name, parsed.url, str(parsed.marker) if parsed.marker else None
        extras, clauses = list(parsed.extras), [str(clause) for clause in parsed.specifier]
    spec = ",".join(sorted(set(clauses)))
    return Claim(
        normalise(name),
        scope,
        location,
        spec,
        group,
        tuple(sorted({normalise(extra) for extra in extras})),
        marker.replace("'", '"') if common and marker else marker,
        source_from(url, folder) if url else None,
        is_exact(spec),
    )


def source_from(target: str, folder: str) -> str:
    """A URL as it is, and a local path relative to the audited folder."""
    target = re.sub(_PROJECT_ROOT, "./", target)
    if target.startswith("file:") and not target.startswith("file://"):
        target = target.removeprefix("file:")
    return target if is_url(target) else paths.join(folder, target.partition("#")[0].replace("\\", "/"))


def source_in_table(entry: Mapping[str, Any], folder: str) -> str | None:
    """From the keys that Poetry, Pipenv, uv and Pixi give a dependency that does not come from an index."""
    if "git" in entry:
        revision = next((f"@{entry[key]}" for key in ("rev", "ref", "tag", "branch") if entry.get(key)), "")
        return f"git+{str(entry['git']).removeprefix('git+')}{revision}"
    target = entry.get("path") or entry.get("file") or entry.get("url")
    return source_from(str(target), folder) if target else None


def needs_of(claims: Iterable[Claim]) -> tuple[Requirement, ...]:
    return tuple(sorted({Requirement(claim.name, claim.extras) for claim in claims if claim.name}))


def is_url(source: str) -> bool:
    return _URL.match(source) is not None


def name_from_source(source: str) -> str:
    """An archive's name says what it holds, and a repository or folder is usually named after its package."""
    address = re.split(r"[#?]", source, maxsplit=1)[0].rstrip("/")
    if subdirectory := re.search(r"[#&]subdirectory=([^&]+)", source):
        address = subdirectory[1].rstrip("/")
    elif not address.endswith(".whl"):
        address = re.sub(r"(://[^/]+/[^@]+)@.*|/(?:-/)?(?:archive|tarball|zipball)/.*", r"\1", address)
    stem = re.sub(r"(?:-v?\d.*)?(?:\.whl|\.tar\.\w+|\.tgz|\.zip)$|\.git$", "", paths.name_of(address))
    return normalise(stem)


def _is_path(target: str) -> bool:
    return not re.search(r"[<>=]|\s", target) and ("/" in target or "\\" in target or target.endswith(_ARCHIVES))


def _unnamed(text: str, location: Location, scope: Scope, group: str | None, folder: str) -> Claim:
    target, *marker = re.split(r"\s;|;\s" if is_url(text) else ";", text, maxsplit=1)
    target = target.strip()
    brackets = re.search(r"\[([^\]]*)\](?=$|&)", target)
    if brackets:
        target = target.replace(brackets[0], "")
    egg = re.search(rf"[#&]egg=({_NAME})", target)
    return Claim(
        normalise(re.sub(r"-\d+\.[\w.]+$", "", egg[1])) if egg else "",
        scope,
        location,
        group=group,
        extras=tuple(sorted(map(normalise, re.findall(_NAME, brackets[1])))) if brackets else (),
        marker=marker[0].strip() if marker else None,
        source=source_from(target, folder),
    )


def _remedy(text: str) -> str:
    if "\0" in text or "\ufffd" in text:
        return "Save the file as UTF-8."
    if not text.isascii() and not text.isprintable():
        return "It holds an invisible character, such as a non-breaking space. Type the line again."
    if re.match(r"(?:python3? -m )?pip3? install", text):
        return "List only the packages, one on each line, without the command."
    if re.fullmatch(rf"{_NAME}\s*=\s*\d.*", text):
        return "Pin a version with `==`."
    return "Write one requirement, such as `requests>=2.31`; a comment starts with `#`."


def with_source(claim: Claim, source: Any, folder: str) -> Claim:
    if isinstance(source, list) and source:  # one for each platform
        source = source[0]
    if not isinstance(source, dict):
        return claim
    if source.get("workspace"):
        return replace(claim, source=WORKSPACE)
    return replace(claim, source=source_in_table(source, folder) or claim.source)
