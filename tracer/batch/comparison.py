"""The difference between two audits of the same projects."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from depgap.tracer.batch.advice import steps_of
from depgap.tracer.batch.changes import moves
from depgap.tracer.batch.results import problems_of
from depgap.tracer.report.document import Document

Side = Mapping[tuple[str, str], Document]  # by name and ecosystem

# The document of a project that could not be read: every layer is unknown.
NOTHING: Document = {
    "outcome": None,
    "exit": 0,
    "findings": [],
    "layers": {"claimed": None, "imported": None, "installed": None, "runtime": None},
}
_ABSENT: Document = {**NOTHING, "layers": {**NOTHING["layers"], "claimed": [], "imported": []}}


@dataclass(frozen=True, slots=True)
class ComparedItem:
    topic: str  # outcome, finding or a layer
    name: str
    before: str | None  # None when it was not there
    after: str | None

    @property
    def change(self) -> str:
        return "added" if self.before is None else "removed" if self.after is None else "changed"


@dataclass(frozen=True, slots=True)
class Comparison:
    project: str
    ecosystem: str
    change: str  # added, removed or changed
    new_problems: list[str]
    gone_problems: list[str]
    items: list[ComparedItem]
    next_steps: list[str]  # for the findings that are new


def compare(old: Side, new: Side) -> list[Comparison]:
    """Only the projects that differ. A line that merely moved is no difference."""
    old, new = _aligned(old, new), _aligned(new, old)
    found = []
    for key in sorted(old.keys() | new.keys()):
        before, after = old.get(key, _ABSENT), new.get(key, _ABSENT)
        change = "added" if key not in old else "removed" if key not in new else "changed"
        was, now = problems_of(before), problems_of(after)
        gained, lost = [one for one in now if one not in was], [one for one in was if one not in now]
        items = list(_items(before, after))
        if items or gained or lost or change != "changed":
            found.append(Comparison(*key, change, gained, lost, items, _steps(before, after)))
    return found


def _steps(old: Document, new: Document) -> list[str]:
    known = {(one["code"], one["severity"], one["package"]) for one in old["findings"]}
    added = (one for one in new["findings"] if (one["code"], one["severity"], one["package"]) not in known)
    return steps_of((one for one in added if one["code"]), new.get("strict", False))


def _aligned(side: Side, other: Side) -> Side:
    """A project that could not be read may not know its ecosystem; it takes that of its namesake."""
    ecosystems = {name: ecosystem for name, ecosystem in other if ecosystem}
    return {(name, ecosystem or ecosystems.get(name, "")): one for (name, ecosystem), one in side.items()}


def _items(old: Document, new: Document) -> Iterator[ComparedItem]:
    if old["outcome"] and new["outcome"] and old["outcome"] != new["outcome"]:
        yield ComparedItem("outcome", "run", old["outcome"], new["outcome"])
    before, after = _findings(old), _findings(new)
    for key in sorted(before.keys() ^ after.keys(), key=lambda key: (key in before, key)):
        yield ComparedItem("finding", key[1], before.get(key), after.get(key))
    was, now = old["layers"], new["layers"]
    # A layer that one side never reached is unknown there, not empty.
    if was["claimed"] is not None and now["claimed"] is not None:
        yield from _differing("claimed", _claims(was["claimed"]), _claims(now["claimed"]))
        yield from _differing("imported", _imports(was["imported"]), _imports(now["imported"]))
    if was["installed"] is not None and now["installed"] is not None:
        pins = ({f"{one['name']} {one['version'] or '?'}" for one in side["installed"]} for side in (was, now))
        yield from (ComparedItem("installed", move.package, move.before, move.after) for move in moves(*pins))
    if was["runtime"] is not None and now["runtime"] is not None:
        yield from _differing("runtime", *({one["name"]: "" for one in side["runtime"]} for side in (was, now)))


def _differing(topic: str, before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[ComparedItem]:
    for name in sorted(before.keys() | after.keys()):
        if before.get(name) != after.get(name):
            yield ComparedItem(topic, name, before.get(name), after.get(name))


def _findings(document: Document) -> dict[tuple[str, str, str, str], str]:
    found = {}
    for finding in document["findings"]:
        first: Document = finding["locations"][0] if finding["locations"] else {"path": "", "line": None}
        place = f"{first['path']}:{first['line']}" if first["line"] else first["path"]
        name = f"{finding['kind']} {finding['package'] or ''}".strip()
        key = (finding["severity"], name, finding["code"], "" if finding["package"] else first["path"])
        found[key] = "  ".join(filter(None, (finding["severity"], finding["code"], place, finding["message"])))
    return found


def _claims(claims: list[Document]) -> dict[str, str]:
    ways: dict[str, set[str]] = {}
    for claim in claims:
        words = [
            f"[{','.join(sorted(claim['extras']))}]" if claim["extras"] else "",
            claim["spec"] or "any version",
            f"if {claim['marker']}" if claim["marker"] else "",
            "" if claim["scope"] == "runtime" else f"({' '.join(filter(None, (claim['scope'], claim['group'])))})",
        ]
        ways.setdefault(claim["name"], set()).add(" ".join(filter(None, words)))
    return {name: "; ".join(sorted(declared)) for name, declared in ways.items()}


def _imports(imported: list[Document]) -> dict[str, str]:
    return {
        entry["name"]: "" if any(site["shipped"] for site in entry["sites"]) else "outside shipped code"
        for entry in imported
        if entry["origin"] in ("declared", "missing")
    }
