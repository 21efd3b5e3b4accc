"""A project's JSON document with its folder in the repository, which the other formats are rendered from."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from depgap.static.git_index import repository_of
from depgap.static.model import findings
from depgap.static.model.records import Location
from depgap.tracer.compare.audit import FAILED, INCOMPLETE, VERDICTS, Audit
from depgap.tracer.report.document import Document, finding_document, project_document

_RULE_OF_FAILURE = {
    "install-failed": findings.UNINSTALLABLE,
    "build-failed": findings.BUILD_FAILED,
    "missing-dependency": findings.ABSENT,
    "missing-system": findings.MISSING_SYSTEM,
    "code-error": findings.CODE_ERROR,
}


@dataclass(frozen=True, slots=True)
class Placed:
    document: Document
    name: str  # as a person would call the project
    folder: str = "."  # the audited folder, relative to the top of its repository

    @property
    def title(self) -> str:
        return f"{self.name} ({self.document['ecosystem']})"

    @property
    def verdict(self) -> str:
        return VERDICTS[self.document["exit"]]

    @property
    def findings(self) -> list[Document]:
        """A gate or an ignore can leave a failed run without an error, and a report must still show why it failed."""
        found: list[Document] = self.document["findings"]
        rule = _RULE_OF_FAILURE.get(self.document["outcome"])
        if rule is None or self.document["exit"] != FAILED or any(finding["severity"] == "error" for finding in found):
            return found
        cause = self.document["run"]["cause"] or self.document["outcome"]
        return [finding_document(findings.Finding(rule, "error", f"the run failed: {cause}")), *found]

    def fails(self, finding: Document) -> bool:
        return finding["severity"] in (("error", "warning") if self.document["strict"] else ("error",))

    def locate(self, place: Document) -> Location:
        return Location(posixpath.normpath(posixpath.join(self.folder, place["path"])), place["line"] or 0)

    def places(self, finding: Document) -> list[Location]:
        """Relative to the repository, and never empty: a finding with no place of its own stands at the manifest."""
        manifest = (*self.document["manifests"], self.document["path"])[0]
        return [self.locate(place) for place in finding["locations"] or [{"path": manifest, "line": None}]]


class PlacedFinding(NamedTuple):
    project: Placed
    finding: Document


def place(audits: Sequence[Audit]) -> list[Placed]:
    placed = []
    for audit in audits:
        project = audit.analysis.project
        name = project.script or (project.tree.root.name if project.path == "." else project.path)
        placed.append(Placed(project_document(audit), name, folder_in_repository(project.tree.root)))
    return placed


def unaudited(name: str, cause: str, failed: bool, folder: str = ".") -> Placed:
    """Stands for a project that has no document, such as one whose manifest does not parse."""
    rule = findings.UNREADABLE if failed else findings.UNDECIDED
    finding = findings.Finding(rule, "error" if failed else "note", cause, makes_incomplete=not failed)
    document = {
        "path": ".",
        "ecosystem": "unknown",
        "manifests": [],
        "strict": False,
        "outcome": None,
        "exit": FAILED if failed else INCOMPLETE,
        "layers": {"claimed": [], "imported": [], "installed": None, "runtime": None},
        "metrics": None,
        "findings": [finding_document(finding)],
        "run": None,
    }
    return Placed(document, name, folder)


def folder_in_repository(root: Path) -> str:
    """Outside git, as in a checkout made from an archive, the working folder stands for the repository."""
    top = repository_of(root) or Path.cwd()
    return root.relative_to(top).as_posix() if root.is_relative_to(top) else "."


def gravest_first(projects: Sequence[Placed]) -> list[PlacedFinding]:
    """Readers cut long lists short, so errors must come first."""
    rows = [PlacedFinding(project, finding) for project in projects for finding in project.findings]
    return sorted(rows, key=lambda row: findings.SEVERITIES.index(row.finding["severity"]))
