"""Decides which entries of a Python project a change touches."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from depgap.static import paths
from depgap.static.editor import Editor
from depgap.static.formats.document import Documents
from depgap.static.model.changes import Add, AddExtra, CannotEdit, Cap, Deploy, PackageChange, Remove
from depgap.static.model.project import Analysis
from depgap.static.model.records import Claim
from depgap.static.python.manifests.combine import declared
from depgap.static.python.manifests.edits import choices
from depgap.static.python.manifests.edits.bounds import needs_ceiling
from depgap.static.python.manifests.edits.listing import ListEntry, Listing, NewEntry
from depgap.static.python.manifests.edits.lock_text import like_old_lock
from depgap.static.python.manifests.edits.locks import LOCK_NAMES, locked_versions
from depgap.static.python.manifests.edits.survey import Survey
from depgap.static.python.manifests.file_names import METADATA_FILES
from depgap.static.python.manifests.requirement import normalise


def edit(analysis: Analysis, documents: Documents, change: PackageChange) -> None:
    package = _PackageEditor(analysis, Survey(analysis, documents), change.name)
    others = package.others()
    match change:
        case Add(scope="dev"):
            package.add_for_development(change.version)
        case Add():
            package.add(change)
        case AddExtra():
            package.add_extra(change.extra, change.replaces)
        case Deploy():
            package.deploy(change.claim, change.manifest)
        case Remove():
            package.remove()
        case Cap():
            package.cap(change.below)
    if package.others() != others:
        raise CannotEdit(f"{', '.join(documents.changed())} cannot be edited without disturbing other entries")


class _PackageEditor:
    def __init__(self, analysis: Analysis, survey: Survey, name: str) -> None:
        self._survey = survey
        self._spelling = name
        self._name = normalise(name)
        self._claims = [claim for claim in analysis.claims if claim.name == self._name and claim.scope != "build"]
        self._runtime = [claim for claim in self._claims if claim.scope == "runtime"]

    def others(self) -> Counter[tuple[str, str, str]]:
        entries = ((listing, entry) for listing in self._survey.listings() for entry in listing.entries)
        return Counter(
            (listing.path, entry.label, entry.text)
            for listing, entry in entries
            if self._survey.name_of(entry) != self._name
        )

    def add_for_development(self, version: str | None) -> None:
        if not any(claim.scope in ("runtime", "dev") for claim in self._claims):
            self._survey.for_development().add(NewEntry(self._spelling, version))

    def add(self, change: Add) -> None:
        if self._runtime:
            return

        def is_moved(listing: Listing, entry: ListEntry) -> bool:
            return listing.scope == "dev" and self._survey.can_spare(listing)

        moved = self._find(is_moved)
        # Entries of one list differ by their markers; those of other lists only repeat them.
        wanted = [self._as_written(entry) for listing, entry in moved if listing is moved[0][0]]
        _require_editable(self._survey.for_runtime())
        for one in wanted or [self._new_entry(change)]:
            self._add_for_runtime(one)
        self._each(is_moved, lambda listing, entry: listing.remove(entry))

    def add_extra(self, extra: str, replaces: str) -> None:
        if replaces:
            self._each(
                lambda _, entry: normalise(replaces) in entry.claim.extras,
                lambda listing, entry: listing.rename_extra(entry, replaces, extra),
            )
            return
        if not self._runtime:
            raise CannotEdit(f"{self._name} is not declared for run time")
        if all(normalise(extra) in claim.extras for claim in self._runtime):
            return
        self._require_written()
        self._each(
            lambda _, entry: self._is_runtime(entry) and normalise(extra) not in entry.claim.extras,
            lambda listing, entry: listing.add_extra(entry, extra),
        )

    def deploy(self, claim: Claim, manifest: str) -> None:
        listings = [one for one in self._survey.listings() if one.path == manifest and one.takes_additions]
        if not listings:
            raise CannotEdit(f"depgap does not edit the list in {manifest}")
        _require_editable(listings[0])
        wanted = NewEntry(self._spelling, None, claim.spec, claim.extras, claim.marker, claim.source)
        present = self._find(lambda listing, _: listing.path == manifest and listing.scope == listings[0].scope)
        if claim.exact and paths.name_of(manifest) in METADATA_FILES:
            # A deployment's pin says which version works, and is not for the package's users.
            wanted = replace(wanted, version=claim.spec.lstrip("="), spec=None)
        if not present:
            listings[0].add(wanted)
        elif wanted.spec is not None and all(entry.claim.spec != wanted.spec for _, entry in present):
            listing, entry = present[0]
            listing.rewrite(entry, replace(wanted, extras=tuple(dict.fromkeys((*entry.claim.extras, *claim.extras)))))

    def remove(self) -> None:
        self._require_written()
        self._each(lambda _, entry: self._is_runtime(entry), lambda listing, entry: listing.remove(entry))

    def cap(self, below: str) -> None:
        if not self._runtime:
            target = self._survey.for_runtime()
            _require_editable(target)
            if any(self._survey.name_of(entry) == self._name for entry in target.entries):
                raise CannotEdit(f"{target.path} has {self._name} as optional, and a bound there would not hold")
            self._add_for_runtime(NewEntry(self._spelling, spec=f"<{below}"))
        elif any([needs_ceiling(claim, below) for claim in self._runtime]):  # noqa: C419 (each may refuse)
            self._require_written()
            self._each(
                lambda _, entry: self._is_runtime(entry) and needs_ceiling(entry.claim, below),
                lambda listing, entry: listing.cap(entry, below),
            )

    def _add_for_runtime(self, entry: NewEntry) -> None:
        if deployed := self._survey.deployed_apart(self._name):
            deployed.add(entry)
        self._survey.for_runtime().add(entry)

    def _is_runtime(self, entry: ListEntry) -> bool:
        paths = {claim.location.path for claim in self._runtime}
        return entry.claim.scope == "runtime" and entry.claim.location.path in paths

    def _find(self, test: Callable[[Listing, ListEntry], bool]) -> list[tuple[Listing, ListEntry]]:
        return [
            (listing, entry)
            for listing in self._survey.listings()
            for entry in listing.entries
            if self._survey.name_of(entry) == self._name and test(listing, entry)
        ]

    def _each(self, test: Callable[[Listing, ListEntry], bool], act: Callable[[Listing, ListEntry], None]) -> None:
        """Acts until no entry passes the test. Each edit moves the others, so they are looked up afresh."""
        found = self._find(test)
        while found:
            listing, entry = found[0]
            _require_editable(listing)
            act(listing, entry)
            before, found = len(found), self._find(test)
            if len(found) >= before:
                raise CannotEdit(f"{entry.claim.location}: the entry is written in a way that depgap cannot change")

    def _require_written(self) -> None:
        written = Counter(listing.path for listing, _ in self._find(lambda _, entry: self._is_runtime(entry)))
        for claim in self._runtime:
            written[claim.location.path] -= 1
            if written[claim.location.path] < 0:
                raise CannotEdit(f"{claim.location}: {self._name} is not in a literal list inside the audited folder")

    def _as_written(self, entry: ListEntry) -> NewEntry:
        claim = entry.claim
        return NewEntry(self._spelling, None, claim.spec, claim.extras, claim.marker, claim.source, entry)

    def _new_entry(self, change: Add) -> NewEntry:
        """An entry that stays where it is must still be installable beside the new one."""
        marker = f'python_version >= "{change.since}"' if change.since else None
        wanted = NewEntry(self._spelling, change.version, change.spec, change.extras, marker)
        claim = next((claim for claim in self._claims if claim.spec or claim.source), None)
        if claim is None:
            return wanted
        if claim.exact and "," not in claim.spec:
            return replace(wanted, version=claim.spec.lstrip("="))
        return replace(wanted, spec=claim.spec, source=claim.source)


def _require_editable(listing: Listing) -> None:
    if listing.refusal:
        raise CannotEdit(listing.refusal)


EDITOR = Editor(
    edit,
    choices=choices.choices,
    is_assumed=choices.was_once_everywhere,
    is_sure_provider=choices.is_sure_provider,
    to_verify=choices.to_verify,
    for_good=choices.for_good,
    runtimes=choices.runtimes,
    runtime_file=".python-version",
    early_days=("2018-09-01", "2017-03-01"),
    has_undated=True,
    unusable_until=lambda name: choices.UNUSABLE_UNTIL.get(name, ("",))[0],
    is_library=choices.is_library,
    is_slow_to_build=choices.is_slow_to_build,
    system_libraries=lambda name: choices.DEBIAN_LIBRARIES.get(name, ()),
    obsolete_source=choices.obsolete_source,
    lock_names=LOCK_NAMES,
    like_old_lock=like_old_lock,
    other_locks=lambda project: declared(project).resolved_files,
    locked_versions=locked_versions,
)
