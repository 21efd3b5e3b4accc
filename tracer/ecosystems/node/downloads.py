"""What install scripts download from outside the registries, and how an audit does without it."""

import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from depgap.static.knowledge.tables import Records, Rows, Strings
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
    complaint: str = ""  # of the script that tried
    reason: str = ""

    @property
    def shown(self) -> str:
        return f"{'the project' if self.packages[0] == PROJECT else self.packages[0]} downloads {self.what}"

    def finding(self, claims: Sequence[Claim]) -> Finding:
        own = [claim for claim in claims if claim.name == self.packages[0]][:1]
        message = f"{self.shown} from outside the registries, and the audit went on without that"
        message += f": {self.complaint}" if self.complaint else ""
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


class SourceBuild(NamedTuple):
    """Debian's packages of the library that it would download."""

    headers: str
    library: str


KNOWN = Rows("node/downloads", "downloads", Download)
SOURCE_BUILDS = Records("node/downloads", "source-builds", SourceBuild)


def skipped_by(request: Request) -> tuple[Download, ...]:
    return () if request.network else tuple(KNOWN)


def switches(request: Request) -> dict[str, str]:
    return {name: value for download in skipped_by(request) for name, value in download.switches.items()}


def skip_scripts(skipped: Collection[str], folder: Path, seen_at: str) -> dict[str, str]:
    """Writes a shell that passes over these packages' install scripts. Returns the variables that put it to use."""
    packages = "".join(
        f"{name}:*|*/node_modules/{name}) exit;; " for name in map(shlex.quote, set(skipped) - {PROJECT})
    )
    own = "*/node_modules/*) ;; *) exit;; " if PROJECT in skipped else ""
    folders = f'case "$npm_package_name:$PWD" in {packages}{own}esac'
    script = f'#!/bin/sh\ncase "$npm_lifecycle_event" in *install|prepare) {folders};; esac\nexec sh "$@"\n'
    (folder / "shell").write_text(script)
    (folder / "shell").chmod(0o755)
    # Yarn takes no other shell, so there each Node program asks that one whether it is to run.
    is_wanted = f"require('child_process').execFileSync('{seen_at}/shell', ['-c', 'echo']).length"
    (folder / "ask.cjs").write_text(f"if (!{is_wanted}) process.exit()\n")
    return {"npm_config_script_shell": f"{seen_at}/shell", "NODE_OPTIONS": f"--require {seen_at}/ask.cjs"}
