"""Debian's package lists and file lists, for the scripts that build tables."""

import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path


def download(work: Path, suites: Iterable[str], with_contents: bool = True) -> None:
    """Has apt fetch and verify the lists, from the mirror that it already uses, without touching its own state."""
    (work / "lists/partial").mkdir(parents=True, exist_ok=True)
    mirrors = _output("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)").split()
    mirror = next((uri for uri in mirrors if uri.rstrip("/").endswith("/debian")), None)
    if not mirror:
        raise SystemExit("apt has no Debian mirror here; run this on Debian")
    options = "arch=amd64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg"
    (work / "sources.list").write_text("".join(f"deb [{options}] {mirror} {suite} main\n" for suite in suites))
    contents = "Acquire::IndexTargets::deb::Contents-deb"
    settings = (
        f"{contents}::MetaKey=$(COMPONENT)/Contents-$(ARCHITECTURE)",
        f"{contents}::ShortDescription=Contents-$(ARCHITECTURE)",
        f"{contents}::Description=$(RELEASE) Contents-$(ARCHITECTURE)",
        f"{contents}::KeepCompressed=true",
        f"{contents}::DefaultEnabled={str(with_contents).lower()}",
        "Acquire::Languages=none",
        f"Dir::Etc::SourceList={work}/sources.list",
        "Dir::Etc::SourceParts=-",
        f"Dir::State::Lists={work}/lists",
        f"Dir::Cache={work}",
    )
    subprocess.run(
        ["apt-get", "update", "-qq", "--error-on=any", *(f"-o{setting}" for setting in settings)], check=True
    )


def packages(work: Path, suite: str) -> list[dict[str, str]]:
    """The first line of each field of each package."""
    paragraphs = "".join(_lines(work, f"*_{suite}_main_binary-amd64_Packages*")).split("\n\n")
    return [dict(re.findall(r"(?m)^([\w-]+): (.*)", paragraph)) for paragraph in paragraphs if paragraph.strip()]


def files(work: Path, suite: str, wanted: re.Pattern[str]) -> Iterator[tuple[str, list[str]]]:
    """Each path whose line starts with `wanted`, and the packages that have it. `suite` may be a glob."""
    for line in filter(wanted.match, _lines(work, f"*_{suite}_main_Contents-*")):
        path, owners = line.rsplit(None, 1)
        yield path, [owner.rpartition("/")[2] for owner in owners.split(",")]


def related(package: Mapping[str, str], field: str, *, alternatives: bool = False) -> list[str]:
    """The names in a field such as Depends. Without `alternatives`, the first of each choice."""
    return re.findall(rf"(?:^|{'[,|]' if alternatives else ','} )([a-z0-9][a-z0-9.+-]+)", package.get(field, ""))


def _lines(work: Path, pattern: str) -> Iterator[str]:
    lists = work / "lists"
    paths = sorted(lists.glob(pattern))
    if not paths:
        raise SystemExit(f"no {pattern} in {lists}; run without --offline")
    for path in paths:
        yield from _output("/usr/lib/apt/apt-helper", "cat-file", str(path)).splitlines(keepends=True)


def _output(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8", errors="replace").stdout
