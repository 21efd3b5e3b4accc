"""Runs the `depgap` command against a cache and an index of the test's own."""

import json
import os
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import psutil
from cases import DEPGAP, write_project

from depgap.tracer.cache import Cache, marker
from depgap.tracer.rooms.docker_engine import Engine

MANIFESTS = {"pyproject.toml", "package.json", "pom.xml", "Makefile", "CMakeLists.txt"}


def running(word):
    return [process for process in psutil.process_iter(["cmdline"]) if word in (process.info["cmdline"] or ())]


def containers_of(pid):
    with Engine.find().client() as api:
        return api.containers(all=True, filters={"name": f"depgap-{pid}-"})


def package_lists():
    return [done.with_suffix("") for done in Cache.default().root.glob("entries/package-lists/*.done")]


def seed(root, entries, link=True):
    """Copy entries of another cache, so that a test need not build them again."""
    for entry in entries:
        (kind := root / "entries" / entry.parent.name).mkdir(parents=True, exist_ok=True)
        if (kind / entry.name).exists() or not marker(entry).exists():
            continue
        linkable = link and kind.stat().st_dev == entry.stat().st_dev
        subprocess.run(["cp", "-al" if linkable else "-a", entry, kind], check=True)
        subprocess.run(["cp", marker(entry), kind], check=True)
    return root


@dataclass
class Audited:
    code: int
    stdout: str
    stderr: str

    @property
    def report(self):
        assert self.stdout, self.stderr
        return json.loads(self.stdout)["projects"][0]

    @property
    def run(self):
        return self.report["run"]

    @property
    def verdict(self):
        return self.code, self.report["outcome"]

    def assert_undecided(self, cause):
        assert self.verdict == (3, "incomplete"), self.stdout
        assert cause in self.run["cause"]
        assert not [finding for finding in self.report["findings"] if finding["severity"] == "error"]


@dataclass
class Bench:
    room: str
    cache: Path
    folder: Path
    environment: dict[str, str]
    prefix: tuple[str, ...] = ()  # what starts depgap

    def project(self, files):
        manifest = {} if files.keys() & MANIFESTS else {"requirements.txt": ""}
        return write_project(Path(tempfile.mkdtemp(dir=self.folder)), manifest | files)

    def call(self, *arguments):
        return subprocess.Popen(
            [*self.prefix, DEPGAP, *map(str, arguments)],
            env={**os.environ, "DEPGAP_CACHE_DIR": str(self.cache), "DEPGAP_DEBUG": "1", **self.environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # A test run in the background inherits an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def start(self, project, *options):
        project = project if isinstance(project, Path) else self.project(project)
        return self.call("run", project, "--room", self.room, "--format", "json", *options)

    def audit(self, project, *options):
        return finish(self.start(project, *options))

    def written(self):
        """What the steps that are given credentials can write."""
        parts = ("logs", "shared/uv", "shared/npm")
        files = [path for part in parts for path in (self.cache / part).rglob("*") if path.is_file()]
        return b"".join(path.read_bytes() for path in files).decode(errors="replace")


def finish(process):
    with process:
        try:
            streams = process.communicate(timeout=900)
        finally:
            process.kill()
    return Audited(process.returncode, *streams)
