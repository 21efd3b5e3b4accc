"""What install scripts download from outside the registries, and how an audit does without it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from depgap.static.model.findings import SKIPPED_DOWNLOAD, Finding
from depgap.static.model.records import Claim
from depgap.tracer.ecosystems.job import Request
from depgap.tracer.trace.observation import PROJECT, Crash

_NOWHERE = "http://127.0.0.1:9"  # a closed port on the room's own loopback


@dataclass(frozen=True, slots=True)
class Download:
    packages: tuple[str, ...]  # PROJECT stands for the project's own scripts
    what: str
    switches: Mapping[str, str] = field(default_factory=dict)  # the package's own, which skip it
    missed: str = ""  # a pattern for the words with which it fails without it, where those are known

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


KNOWN = (
    Download(
        ("puppeteer",),
        "a browser",
        {"PUPPETEER_SKIP_DOWNLOAD": "1", "PUPPETEER_SKIP_CHROMIUM_DOWNLOAD": "1"},
        r"Could not find (Chrom|Firefox|expected browser)|Failed to launch (the browser|chrome)|not downloaded",
    ),
    Download(
        ("playwright", "playwright-chromium", "playwright-firefox", "playwright-webkit"),
        "a browser",
        # `playwright install` pays no heed to the first.
        {"PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD": "1", "PLAYWRIGHT_DOWNLOAD_HOST": _NOWHERE},
        r"Executable doesn't exist at|playwright install|Failed to install browsers",
    ),
    Download(("cypress",), "its test runner", {"CYPRESS_INSTALL_BINARY": "0"}, r"Cypress (binary|executable|is inst)"),
    Download(
        ("electron",),
        "its program",
        {"ELECTRON_SKIP_BINARY_DOWNLOAD": "1", "ELECTRON_MIRROR": f"{_NOWHERE}/"},
        r"Electron failed to install|127\.0\.0\.1:9\b",
    ),
    Download(
        ("@prisma/client", "prisma"),
        "its engines",
        # Prisma downloads no engine whose variable names a file, and generates the client without one.
        {
            "PRISMA_QUERY_ENGINE_LIBRARY": "/bin/true",
            "PRISMA_QUERY_ENGINE_BINARY": "/bin/true",
            "PRISMA_SCHEMA_ENGINE_BINARY": "/bin/true",
            "PRISMA_ENGINES_MIRROR": _NOWHERE,
        },
        r"PrismaClientInitializationError|(?i:(query|schema|migration)[ _-]engine)|/bin/true|127\.0\.0\.1:9\b"
        r"|did not initialize yet|\.prisma/client",
    ),
    Download(("chromedriver",), "its program", {"CHROMEDRIVER_SKIP_DOWNLOAD": "true"}, r"(?i)chromedriver.*ENOENT"),
    Download(("@sentry/cli",), "its program", {"SENTRYCLI_SKIP_DOWNLOAD": "1"}, r"sentry-cli.*(ENOENT|not found)"),
    Download(
        ("mongodb-memory-server",),
        "a MongoDB server",
        {"MONGOMS_DISABLE_POSTINSTALL": "1", "MONGOMS_RUNTIME_DOWNLOAD": "false"},
        r"MongoBinary|MongoMemory",
    ),
)


def skipped_by(request: Request) -> tuple[Download, ...]:
    return () if request.network else KNOWN


def switches(request: Request) -> dict[str, str]:
    return {name: value for download in skipped_by(request) for name, value in download.switches.items()}


def script_shell(skipped: Collection[str]) -> str:
    """A shell for npm, pnpm and Yarn 1 that passes over the install scripts of these packages."""
    packages = "".join(f"{name}:*|*/node_modules/{name}) exit;; " for name in skipped if name != PROJECT)
    own = "*/node_modules/*) ;; *) exit;; " if PROJECT in skipped else ""
    folders = f'case "$npm_package_name:$PWD" in {packages}{own}esac'
    return f'#!/bin/sh\ncase "$npm_lifecycle_event" in *install|prepare) {folders};; esac\nexec sh "$@"\n'
