"""Version bounds: a new one in the style of its neighbours, and a ceiling on one that exists."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from depgap.static.model.changes import CannotEdit
from depgap.static.model.records import Claim

CLAUSE = r"(===?|[~!<>]=|[<>^~=])(\s*)(v?\d[\w.*+!-]*)"


class _Style(NamedTuple):
    operator: str | None  # None for no bound, and empty for Poetry's bare version
    space: str = ""  # after the operator
    digits: int = 0  # how many parts of the version are given, where that changes the meaning
    wildcard: bool = False
    ceiling: bool = False


def bound_like(written: Iterable[str], version: str | None, default: str = ">=") -> str:
    """A bound on `version` in the commonest style among the written ones."""
    styles = Counter(style for bound in written if (style := _style(bound.strip())))
    operators = Counter(style.operator for style in styles.elements())
    style = max(styles, key=lambda one: (operators[one.operator], styles[one]), default=_Style(default))
    if version is None or style.operator is None:
        return ""
    parsed = _version(version)
    # A local part such as +cpu is one index's own.
    text = parsed.public
    if style.digits and not (parsed.is_prerelease or parsed.epoch):
        text = ".".join(map(str, (*parsed.release, 0, 0)[: style.digits])) + ".*" * style.wildcard
    bound = f"{style.operator}{style.space}{text}"
    if style.ceiling and not parsed.epoch:
        bound += f",<{style.space}" + (str(parsed.major + 1) if parsed.major else f"0.{parsed.minor + 1}")
    return bound


def needs_ceiling(claim: Claim, below: str) -> bool:
    """Whether the claim allows `below` or later. Raises CannotEdit when it allows nothing else."""
    limit = _version(below)
    if claim.source:
        raise CannotEdit(f"{claim.location}: {claim.name} comes from {claim.source}, which takes no version bound")
    clauses = [
        (operator, text, _version(text.removesuffix(".*"))) for operator, _, text in re.findall(CLAUSE, claim.spec)
    ]
    if any(version >= limit for operator, _, version in clauses if operator in ("==", "===", "~=", ">=", ">")):
        raise CannotEdit(f"{claim.location}: {claim.name}{claim.spec} allows no version below {below}")
    return not any(_stays_below(*clause, limit) for clause in clauses)


def with_ceiling(bound: str, below: str) -> str:
    """The written bound, with its own ceiling lowered or a new one after it."""
    clauses = list(re.finditer(CLAUSE, bound))
    if ceiling := next((clause for clause in clauses if clause[1] in ("<", "<=")), None):
        return f"{bound[: ceiling.start()]}<{ceiling[2]}{below}{bound[ceiling.end() :]}"
    if not clauses:
        return f"<{below}" if bound.strip() in ("", "*") else f"{bound},<{below}"
    comma = ", " if ", " in bound or clauses[-1][2] else ","
    return f"{bound[: clauses[-1].end()]}{comma}<{clauses[-1][2]}{below}{bound[clauses[-1].end() :]}"


def _stays_below(operator: str, text: str, version: Version, limit: Version) -> bool:
    if operator == "~=" or (operator == "==" and text.endswith("*")):
        *same, last = version.release[:-1] if operator == "~=" else version.release
        return Version(".".join(map(str, [*same, last + 1]))) <= limit
    return version <= limit if operator == "<" else operator in ("<=", "==", "===") and version < limit


def _style(bound: str) -> _Style | None:
    """None for a bound that only rules versions out, which says nothing about how one is asked for."""
    if bound in ("", "*"):
        return _Style(None)
    clauses = re.findall(CLAUSE, bound) if not bound[0].isdigit() else [("", "", re.split(r"[\s,|]", bound)[0])]
    for operator, space, version in clauses:
        digits = len(re.findall(r"(?:^|\.)\d", version))
        if operator in (">", ">="):
            return _Style(">=", space, ceiling=any(clause[0] == "<" for clause in clauses))
        if operator in ("~=", "~", "=") or (operator in ("==", "") and version.endswith("*")):
            return _Style(operator, space, digits, version.endswith("*"))
        if operator in ("==", "===", "^", ""):
            return _Style(operator[:2], space)
    return None


def _version(text: str) -> Version:
    try:
        return Version(text)
    except InvalidVersion as error:
        raise CannotEdit(f"{text!r} is not a version") from error
