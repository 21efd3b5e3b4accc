"""What is different about each project since it was last audited."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass

from depgap.static import paths
from depgap.static.grouping import grouped
from depgap.static.model.registry import descriptors
from depgap.tracer.batch.results import INCONCLUSIVE, ResultRow, versions_of

KINDS = ("broken", "worse", "mended", "running", "better", "moved", "undecided", "added", "removed")


@dataclass(frozen=True, slots=True)
class Move:
    package: str
    before: str | None  # None when it was not installed
    after: str | None

    def __str__(self) -> str:
        return f"{self.package} {self.before or '(absent)'} → {self.after or '(absent)'}"


@dataclass(frozen=True, slots=True)
class Change:
    kind: str
    project: str
    ecosystem: str = ""
    since: int | None = None  # the run that it is compared with
    before: str | None = None
    after: str | None = None
    new_problems: Sequence[str] = ()
    gone_problems: Sequence[str] = ()
    same_source: bool = False
    moved: Sequence[Move] = ()  # only when the source is unchanged, so that they may be the cause
    cause: str = ""


def changes_of(rows: Iterable[ResultRow], earlier: Iterable[ResultRow], removed: Iterable[str] = ()) -> list[Change]:
    by_target = grouped(sorted(earlier, key=lambda row: -row.run), lambda row: row.target)
    found = [Change("removed", name) for name in removed]
    parts: set[tuple[str, str, str]] = set()
    loose: dict[str, list[str]] = {}
    folders: dict[tuple[str, str], list[str]] = {}
    for row in rows:
        folders.setdefault((row.target, row.ecosystem), []).extend(row.folders)
        loose.setdefault(row.target, []).extend(row.loose)
        past = [old for old in by_target.get(row.target, ()) if _is_same_project(old, row)]
        parts.update((old.target, old.part, old.ecosystem) for old in past)
        if row.outcome != "pending" and (change := _change(row, past)):
            found.append(change)
    for history in by_target.values():
        latest = (old for old in history if old.run == history[0].run)
        for old in (old for old in latest if (old.target, old.part, old.ecosystem) not in parts):
            lost = Change("broken", old.name, old.ecosystem, old.run, old.outcome, "no-manifest", ["no-manifest"])
            is_lost = _lost_manifest(old, loose.get(old.target, ())) or _was_taken_over(
                old, folders.get((old.target, old.ecosystem), ())
            )
            found.append(lost if is_lost else Change("removed", old.name, old.ecosystem))
    return sorted(found, key=lambda change: (KINDS.index(change.kind), change.project))


def moves(before: Set[str], after: Set[str]) -> Iterator[Move]:
    """Between two sets of `name version`. Packages that changed version come before those that came or went."""
    old, new = _by_name(before - after), _by_name(after - before)
    if old.keys() != new.keys():  # npm may hold a package twice, so a copy that stayed is worth showing
        names = old.keys() | new.keys()
        old, new = (_by_name({pin for pin in pins if pin.partition(" ")[0] in names}) for pins in (before, after))
    for name in sorted(old.keys() | new.keys(), key=lambda name: (name not in old or name not in new, name)):
        yield Move(name, old.get(name), new.get(name))


def _by_name(pins: Set[str]) -> dict[str, str]:
    copies = grouped(sorted(pins), lambda pin: pin.partition(" ")[0])
    return {name: ", ".join(pin.partition(" ")[2] for pin in same) for name, same in copies.items()}


def _is_same_project(old: ResultRow, new: ResultRow) -> bool:
    """A row without a document stands for everything in its target."""
    return old.claimed is None or new.claimed is None or (old.part, old.ecosystem) == (new.part, new.ecosystem)


def _lost_manifest(old: ResultRow, loose: Sequence[str]) -> bool:
    """Whether it had a manifest, and its code is now among the files that have none."""
    descriptor = descriptors().get(old.ecosystem)
    if old.claimed is None or descriptor is None:
        return False
    now, before = (
        any(paths.is_within(file, old.part) and file.endswith(descriptor.suffixes) for file in files)
        for files in (loose, old.loose)
    )
    return now and not before


def _was_taken_over(old: ResultRow, folders: Sequence[str]) -> bool:
    """Whether the folders of a project that has gone are still there, and now belong to a project around it."""
    own = [folder for folder in folders if paths.is_within(folder, old.part)]
    return any(paths.is_within(before, now) for now in own for before in old.folders)


def _change(row: ResultRow, past: Sequence[ResultRow]) -> Change | None:
    """`past` is newest first. An inconclusive run neither hides an old problem nor makes it look new."""
    if not past:
        return Change("added", row.name, row.ecosystem, after=row.outcome, new_problems=row.problems, cause=row.cause)
    old = next((one for one in past if one.outcome not in INCONCLUSIVE), past[0])
    known = dict.fromkeys(problem for one in past for problem in one.problems)
    new = [problem for problem in row.problems if problem not in known]
    new += ["no-manifest"] if _lost_manifest(past[0], row.loose) else []
    gone = [] if row.outcome in INCONCLUSIVE else [problem for problem in known if problem not in row.problems]
    same_source = bool(row.source) and row.source == old.source
    resolved = next((one for one in past if one.versions and one.source == row.source), None)
    moved = []
    if resolved and row.versions and row.versions != resolved.versions:
        moved = list(moves(versions_of(resolved), versions_of(row)))

    if new:
        kind = "worse" if known else "broken"
    elif gone and not row.problems:
        kind = "mended"  # reports say "fixed"; this is the documented value in JSON
    elif row.standing == "passed" and old.standing != "passed":
        kind = "running"
    elif row.standing == "undecided" and past[0].standing != "undecided":
        kind = "undecided"
    elif gone:
        kind = "better"
    elif moved:
        kind = "moved"
    else:
        return None
    return Change(
        kind, row.name, row.ecosystem, old.run, old.outcome, row.outcome, new, gone, same_source, moved, row.cause
    )
