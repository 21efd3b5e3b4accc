"""The release of Maven that a wrapper names. Maven publishes each to its own registry."""

import re
from pathlib import Path

from depgap.static.version_numbers import numbers
from depgap.tracer.cache import DAY
from depgap.tracer.ecosystems.java import registry, repository
from depgap.tracer.ecosystems.job import Job, Plan
from depgap.tracer.ecosystems.stand_ins import nearest_first
from depgap.tracer.rooms.step import Mount
from depgap.tracer.trace import untrusted

_FOLDER = "org/apache/maven/apache-maven"
_MOST_BYTES = 50_000_000
_MAX_AGE_SECONDS = 30 * DAY


def provide(job: Job, asked: str) -> Plan[Path | None]:
    """Its unpacked folder, or that of the nearest release of the same major version."""
    key = f"{asked} {repository.folder_name(registry.central().url)}"
    if kept := job.resources.kept("maven", key, _MAX_AGE_SECONDS):
        return kept
    job.progress(f"fetching Maven {asked}")
    folder = yield from _unpacked(job, asked)
    if not folder and (nearest := (yield from _nearest(job, asked))):
        folder = yield from _unpacked(job, nearest)
    return job.resources.keep("maven", key, f"Maven {version_in(folder)}", folder) if folder else None


def version_in(folder: Path) -> str:
    return next((jar.stem.removeprefix("maven-core-") for jar in folder.glob("lib/maven-core-[0-9]*.jar")), "")


def _nearest(job: Job, asked: str) -> Plan[str | None]:
    answers = yield from repository.download(job, [f"{_FOLDER}/maven-metadata.xml"], _MOST_BYTES)
    listed = re.findall(r"<version>(\d[\w.-]*)<", "".join(untrusted.lines(answers, "0"))) if answers else []
    # The list is in order of release, so of 4.0.0's candidates the last one counts.
    latest = {numbers(version): version for version in listed if numbers(version)[0] == numbers(asked)[0]}
    return next(iter(nearest_first(asked, latest.values())), None)


def _unpacked(job: Job, version: str) -> Plan[Path | None]:
    archive = f"{_FOLDER}/{version}/apache-maven-{version}-bin.tar.gz"
    answers = yield from repository.download(job, [archive] if "." in version else [], _MOST_BYTES)
    if not answers or not untrusted.is_file(answers, "0"):
        return None
    folder = job.resources.scratch("maven")
    argv = ("tar", "-xzf", "/from/0", "--strip-components=1", "--no-same-owner", "-C", "/to")
    mounts = (Mount(answers, "/from"), Mount(folder, "/to", writable=True))
    done = yield from job.step("fetch", argv, "loopback", mounts=mounts)
    return folder if done.result.succeeded else None
