"""npm's version ranges: a new one in the style of its neighbours, and a ceiling on one that exists."""

import re
from collections import Counter
from collections.abc import Iterable

from depgap.static.model.changes import CannotEdit
from depgap.static.node.manifest import is_from_registry
from depgap.static.node.versions import satisfies

_STYLE = re.compile(r"(\^|~|>=|)\s*\d+\.\d+\.\d[\w.+-]*|(\^|~|>=)\s*\d[\d.x]*")
_ANY = ("", "*", "x", "latest")


def range_like(written: Iterable[str], version: str | None) -> str:
    """A range on `version` in the commonest style among the written ones; npm's own caret where there are none."""
    styles: Counter[str] = Counter()
    for spec in written:
        if found := _STYLE.fullmatch(spec):
            styles[f"{found[1] or found[2] or ''}{{}}"] += 1
        elif spec in ("*", "latest"):
            styles[spec] += 1
    style = max(styles, key=styles.__getitem__, default="^{}")
    return style.format(version) if version or "{}" not in style else "*"


def with_ceiling(name: str, spec: str, below: str) -> str:
    """The same range where it already stays below."""
    if not is_from_registry(spec):
        raise CannotEdit(f"{name} is declared as {spec}, which takes no version bound")
    alias = found[0] if (found := re.match(r"npm:.+@", spec)) else ""
    parts = [part.strip() for part in spec.removeprefix(alias).split("||")]
    capped = [new for part in parts if (new := _capped(name, part, below))]
    if not capped:
        raise CannotEdit(f"{name}@{spec} allows no version below {below}")
    return spec if capped == parts else alias + " || ".join(capped)


def _capped(name: str, part: str, below: str) -> str | None:
    if part in _ANY:
        return f"<{below}"
    if satisfies("0.0.0", part) is None:
        raise CannotEdit(f"{name}@{part} is a tag, which takes no version bound")
    limit = _numbers(below)
    # A range without alternatives has no gaps, so its own edges and the limit tell on which sides it lies.
    edges = [(0, 0, 0), limit, *map(_numbers, re.findall(r"(?<![\w.+-])v?\d[\w.*+-]*", part))]
    edges += [near for a, b, c in edges for near in ((a, b, c + 1), (a, b + 1, 0), (a + 1, 0, 0))]
    allowed = [edge for edge in edges if satisfies(".".join(map(str, edge)), part)]
    if not any(edge < limit for edge in allowed):
        return None
    if max(allowed) < limit:
        return part
    floor = re.sub(r"^[~^]\s*|^(?=\d\S* - )", ">=", part)
    floor = re.sub(r"\s*<=?\s*\S+| - \S+", "", floor)
    return f"{floor} <{below}".strip()


def _numbers(version: str) -> tuple[int, int, int]:
    major, minor, patch, *_ = (*map(int, re.findall(r"\d+", re.split(r"[-+]", version)[0])), 0, 0, 0)
    return major, minor, patch
