"""Debian's package lists and file lists, for the scripts that build tables."""

import subprocess
from collections.abc import Iterable, Iterator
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


def lines(work: Path, pattern: str) -> Iterator[str]:
    lists = work / "lists"
    paths = sorted(lists.glob(pattern))
    if not paths:
        raise SystemExit(f"no {pattern} in {lists}; run without --offline")
    for path in paths:
        yield from _output("/usr/lib/apt/apt-helper", "cat-file", str(path)).splitlines(keepends=True)


def _output(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8", errors="replace").stdout
