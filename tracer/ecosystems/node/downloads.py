"""What install scripts download from outside the registries, and how an audit does without it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from depgap.static.knowledge.tables import Rows, Strings
from depgap.static.model.findings import SKIPPED_DOWNLOAD, Finding
from depgap.static.model.records import Claim
from depgap.tracer.ecosystems.job import Request
from depgap.tracer.trace.observation import PROJECT, Crash


@dataclass(frozen=True, slots=True)
class Download:
    packages: Strings  # PROJECT stands for the project's own scripts
    what: str
    switches: Mapping[str, str] = field(default_factory=dict)  # the package's own, which skip it
    missed: str = ""  # a pattern for the words with which it fails without it, where those are known
    reason: str = ""

    @property
    def shown(self) -> str:
        return f"{'the project' if self.packages[0] == PROJECT else self.packages[0]} downloads {self.what}"

    def finding(self, claims: Sequence[Claim]) -> Finding:
        own = [claim for claim in claims if claim.name == self.packages[0]][:1]
        message = f"{self.shown} from outside the registries, and the audit went on without that"
        hint = "--network lets it download" if self.switches else ""
        return Finding(SKIPPED_DOWNLOAD, "note", message, None, tuple(claim.location for claim in own), hint)

    def explains(self, output: str, crash: Crash | None, loaded: Collection[str]) -> bool:
        """Whether a failure may be for want of it."""
        if self.missed:
            return bool(re.search(self.missed, output))
        if any(f"node_modules/{name}/" in output for name in self.packages):
            return True
        is_own_fault = crash is not None and crash.is_fault and "Cannot find module" not in crash.headline
        return not is_own_fault and any(name == PROJECT or name in loaded for name in self.packages)


KNOWN = Rows("node/downloads", "downloads", Download)


def skipped_by(request: Request) -> tuple[Download, ...]:
    return () if request.network else tuple(KNOWN)


def switches(request: Request) -> dict[str, str]:
    return {name: value for download in skipped_by(request) for name, value in download.switches.items()}


def script_shell(skipped: Collection[str]) -> str:
    """A shell for npm, pnpm and Yarn 1 that passes over the install scripts of these packages."""
    packages = "".join(f"{name}:*|*/node_modules/{name}) exit;; " for name in skipped if name != PROJECT)
    own = "*/node_modules/*) ;; *) exit;; " if PROJECT in skipped else ""
    folders = f'case "$npm_package_name:$PWD" in {packages}{own}esac'
    return f'#!/bin/sh\ncase "$npm_lifecycle_event" in *install|prepare) {folders};; esac\nexec sh "$@"\n'
