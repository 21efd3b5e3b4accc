"""What a batch is asked to audit."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from depgap.static.model.errors import InputError
from depgap.static.model.project import SkippedPath
from depgap.tracer.batch.git import Remote
from depgap.tracer.compare.layers import Policy
from depgap.tracer.ecosystems.job import Request
from depgap.tracer.report.placed import folder_in_repository
from depgap.tracer.rooms.step import RoomName
from depgap.tracer.run.workspace.withheld import Withheld

LABEL_NAME = r"[A-Za-z][A-Za-z0-9_-]*"


@dataclass(frozen=True, slots=True)
class AuditOptions:
    """How to audit. All of it is the caller's: the command line and the list file."""

    request: Request | None = None  # None asks for the static pass alone
    policy: Policy = field(default_factory=Policy)
    room: RoomName | None = None
    manifest: str | None = None  # relative to the project's folder
    seconds: float = 3600  # for the whole audit
    # What the folder lacks, when it was sent to a cluster's worker.
    skipped: tuple[SkippedPath, ...] = ()
    withheld: Withheld | None = None

    @property
    def digest(self) -> str:
        """Of what bears on a verdict. A command may hold a secret, so the terms themselves are never stored."""
        return hashlib.sha256(repr((self.request, self.policy, self.manifest)).encode()).hexdigest()[:16]


@dataclass(frozen=True, slots=True)
class Target:
    name: str  # ties its results together from run to run, once `Store.identify` has settled it
    source: Path | Remote
    terms: AuditOptions
    labels: Mapping[str, str] = field(default_factory=dict)
    named: bool = False  # by the caller, so the name alone says which project it is

    @property
    def folder(self) -> str:
        """Where it lies in its repository, which is how SARIF and annotations name a file."""
        return self.source.folder if isinstance(self.source, Remote) else folder_in_repository(self.source.resolve())


def label_pattern(text: str) -> re.Pattern[str]:
    """`agent/_/task` names the leading folders of a project's name; `{agent}-{trial}` takes one folder apart."""
    folders = []
    for part in text.strip("/").split("/"):
        if part in ("_", "*"):
            folders.append("[^/]+")
            continue
        pieces = re.split(r"\{(.*?)\}", part if "{" in part else f"{{{part}}}")
        folders.append("".join(f"(?P<{p}>[^/]+?)" if i % 2 else re.escape(p) for i, p in enumerate(pieces)))
    try:
        return re.compile("/".join(folders) + "(?:/|$)")
    except re.error:
        raise InputError(
            f"{text} is not a pattern of labels", "Name each label once, as in agent/_/task or {agent}-{trial}/task."
        ) from None
