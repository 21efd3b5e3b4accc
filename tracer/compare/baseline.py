"""The findings that a repository has accepted for now, so that only new ones fail.

An entry names a code, a severity and a package or a file. It holds no line, so it outlasts edits.
"""

import json
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from depgap.static import paths
from depgap.static.model.errors import InputError
from depgap.static.model.findings import NOT_ALLOWED, Finding
from depgap.static.text import read_text
from depgap.tracer.compare.audit import Audit
from depgap.tracer.compare.layers import Policy

FILE_NAME = "depgap-baseline.json"
VERSION = 1
_REWRITE = "fix it, or delete it and run `depgap check --write-baseline`"


class BaselineEntry(NamedTuple):
    project: str  # its folder, or its file for a lone script, relative to the baseline's folder
    ecosystem: str
    code: str
    severity: str
    subject: str


@dataclass(frozen=True, slots=True)
class Baseline:
    folder: Path  # resolved
    entries: frozenset[BaselineEntry] = frozenset()

    @classmethod
    def read(cls, file: Path) -> "Baseline":
        try:
            data = json.loads(read_text(Path(), str(file)))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{file} is not valid JSON: {error}", _REWRITE) from None
        version = data.get("baseline") if isinstance(data, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise InputError(f"{file} is a baseline of version {version}, and this depgap reads {VERSION}", "upgrade")
        try:
            entries = frozenset(
                BaselineEntry(project["path"], project["ecosystem"], *line.split(" ", 2))
                for project in data["projects"]
                for line in project["accepted"]
            )
        except (KeyError, TypeError, AttributeError):
            version = None
        if version != VERSION or not all(isinstance(part, str) for entry in entries for part in entry):
            raise InputError(f"{file} is not a depgap baseline", _REWRITE)
        return cls(file.parent.resolve(), entries)

    @classmethod
    def found_in(cls, folder: Path, policy: Policy, above: Path | None = None) -> "Baseline":
        """The nearest one from `folder` up to `above`, or else an empty one.

        The project wrote it, so it cannot excuse what the caller's allow-list refuses.
        """
        folders = [found for found in (folder, *folder.parents) if found.is_relative_to(above or folder)]
        files = (found / FILE_NAME for found in folders)
        file = next((file for file in files if file.is_file() and not file.is_symlink()), None)
        if file is None:
            return cls(folder)
        baseline = cls.read(file)
        if policy.allowed is None:
            return baseline
        return replace(baseline, entries=frozenset(e for e in baseline.entries if e.code != NOT_ALLOWED.code))

    def text(self) -> str:
        """Sorted, with a line for each finding, so that changes merge and read well."""
        projects = [
            {"path": path, "ecosystem": ecosystem, "accepted": [" ".join(entry[2:]) for entry in entries]}
            for (path, ecosystem), entries in groupby(sorted(self.entries), key=lambda entry: entry[:2])
        ]
        return json.dumps({"baseline": VERSION, "projects": projects}, indent=2) + "\n"

    def rewritten(self, audits: Sequence[Audit], ecosystems: Sequence[str] = ()) -> "Baseline":
        """With the present findings of the audited folder. Entries for the rest, and for other ecosystems, stay."""
        root = audits[0].analysis.project.tree.root
        if audits[0].analysis.project.chosen:
            kept = self.entries - self._for_projects(audits)
        else:
            kept = frozenset(e for e in self.entries if not (self.folder / e.project).resolve().is_relative_to(root))
        kept |= {entry for entry in self.entries if ecosystems and entry.ecosystem not in ecosystems}
        return replace(self, entries=kept | {entry for audit in audits for _, entry in self._entries(audit)})

    def apply(self, audit: Audit) -> Audit:
        """Accepted findings become notes. One that was accepted as a warning and is now an error is new."""
        if not self.entries:
            return audit
        return with_accepted(audit, {finding for finding, entry in self._entries(audit) if self._matches(entry)})

    def no_longer_found(self, audits: Sequence[Audit]) -> int:
        """`check` cannot see what only a run finds, so it does not count those entries."""
        found = {entry._replace(severity="") for audit in audits for _, entry in self._entries(audit, every=True)}
        ran = any(audit.observation for audit in audits)
        entries = (entry for entry in self._for_projects(audits) if ran or not entry.code.startswith("DG3"))
        return sum(entry._replace(severity="") not in found for entry in entries)

    def _matches(self, entry: BaselineEntry) -> bool:
        return entry in self.entries or entry._replace(severity="error") in self.entries

    def _for_projects(self, audits: Sequence[Audit]) -> set[BaselineEntry]:
        audited = {self._project(audit) for audit in audits}
        return {entry for entry in self.entries if entry[:2] in audited}

    def _project(self, audit: Audit) -> tuple[str, str]:
        project = audit.analysis.project
        return self._relative(audit, project.script or project.path), project.ecosystem

    def _relative(self, audit: Audit, path: str) -> str:
        return paths.from_host(audit.analysis.project.tree.root / path, self.folder)

    def _entries(self, audit: Audit, every: bool = False) -> Iterator[tuple[Finding, BaselineEntry]]:
        project = self._project(audit)
        for finding in audit.findings:
            if every or (finding.severity != "note" and not stopped_the_run(finding, audit)):
                place = self._relative(audit, finding.locations[0].path) if finding.locations else finding.message
                yield finding, BaselineEntry(*project, finding.rule.code, finding.severity, finding.package or place)


def with_accepted(audit: Audit, accepted: Set[Finding]) -> Audit:
    known = [
        replace(f, severity="note", makes_incomplete=False, baselined=True) for f in audit.findings if f in accepted
    ]
    return replace(audit, findings=(*(finding for finding in audit.findings if finding not in accepted), *known))


def stopped_the_run(finding: Finding, audit: Audit) -> bool:
    """A failed run is never accepted: it hides whatever lies beyond the failure."""
    if audit.observation is None or (verdict := audit.observation.verdict).passed:
        return False
    lacking = {absent.package for absent in verdict.missing_packages}
    return (finding.severity == "error" and finding in verdict.findings) or finding.package in lacking
