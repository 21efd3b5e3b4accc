"""What Debian's package lists and file lists say about Python distributions."""

import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import apt_lists
from packaging.utils import canonicalize_name

# An old release and the next one, because people pin old versions too.
SUITES = ("bookworm", "forky")

_SITE = "usr/lib/python3/dist-packages/"
_METADATA = re.compile(r"([A-Za-z0-9][\w.]*?)(?:-\d[^/]*)?\.(?:dist|egg)-info(?:/|$)")
_CODE = re.compile(r"((?:\w+/)*)(\w+)(?:\.py|(?:\.[\w-]+)?\.so)")
# Debian adds this to every package with a console script, and never with the upstream's meaning.
_PACKAGING_ONLY = frozenset({"python3-pkg-resources"})


@dataclass(slots=True)
class DebianFacts:
    modules: set[str] = field(default_factory=set)
    requires: set[str] | None = None
    optional: set[str] = field(default_factory=set)
    commands: set[str] = field(default_factory=set)
    versions: set[str] = field(default_factory=set)  # upstream's


@dataclass(slots=True)
class _Binary:
    fields: dict[str, str] = field(default_factory=dict)
    distributions: set[str] = field(default_factory=set)
    code: set[tuple[str, str]] = field(default_factory=set)  # folder and module name of each file
    programs: set[str] = field(default_factory=set)


def download(work: Path) -> None:
    apt_lists.download(work, SUITES)
    subprocess.run(["apt-get", "download", "-qq", "wamerican"], cwd=work, check=True)
    subprocess.run(["dpkg-deb", "--extract", max(work.glob("wamerican_*.deb")), work / "words"], check=True)


def read_english_words(work: Path) -> set[str]:
    return set((work / "words/usr/share/dict/american-english").read_text(encoding="utf-8").lower().split())


def read(work: Path) -> dict[str, DebianFacts]:
    facts: dict[str, DebianFacts] = defaultdict(DebianFacts)
    for suite in SUITES:
        binaries = _read_binaries(work, suite)
        by_source = defaultdict(list)
        for name, binary in binaries.items():
            by_source[binary.fields.get("Source", name).split()[0]].append(binary)
        for family in by_source.values():
            _adopt_strays(family)
        for binary in binaries.values():
            _add(facts, binary, binaries)
    return dict(facts)


def _adopt_strays(family: list[_Binary]) -> None:
    """Debian splits the programs and compiled parts of a distribution into packages of their own."""
    owners = [binary for binary in family if binary.distributions]
    if len(owners) != 1:
        return
    names = {owners[0].fields.get("Package"), *owners[0].distributions}
    for stray in family:
        if not stray.distributions and names.intersection(_related(stray, "Depends")):
            owners[0].programs |= stray.programs if stray.fields.get("Architecture") == "all" else set()


def _add(facts: dict[str, DebianFacts], binary: _Binary, binaries: dict[str, _Binary]) -> None:
    def distributions(*relations: str) -> set[str]:
        targets = (binaries.get(name) for relation in relations for name in _related(binary, relation))
        return {name for target in targets if target and (name := _main_distribution(target))}

    main = _main_distribution(binary)
    modules = _modules(binary.code)
    if len(binary.distributions) > 1:
        # A bundle such as python3-azure: only the names tell which module is whose.
        for name in binary.distributions:
            facts[name].modules |= {module for module in modules if canonicalize_name(module) == name}
    elif main:
        facts[main].modules |= modules
    if main:
        fact = facts[main]
        fact.versions.add(binary.fields.get("Version", "").rpartition(":")[2])
        fact.requires = (fact.requires or set()) | distributions("Depends") - {main}
        fact.optional |= distributions("Recommends", "Suggests") - {main}
        fact.commands |= {re.sub(r"^python3-|-?(?:py|python)3$", "", program) for program in binary.programs} - {""}


def _main_distribution(binary: _Binary) -> str | None:
    if len(binary.distributions) == 1:
        return next(iter(binary.distributions))
    name = canonicalize_name(binary.fields.get("Package", "").removeprefix("python3-"))
    return name if name in binary.distributions else None


def _related(binary: _Binary, relation: str) -> list[str]:
    names = apt_lists.related(binary.fields, relation, alternatives=True)
    return [name for name in names if name not in _PACKAGING_ONLY]


def _modules(code: set[tuple[str, str]]) -> set[str]:
    """The outermost packages and modules: dotted, where the folders above have no __init__.py."""
    packages = {folder for folder, module in code if module == "__init__"}
    found = set()
    for folder, module in code:
        parts = folder.split("/")[:-1]
        depth = next((n for n in range(1, len(parts) + 1) if "/".join(parts[:n]) + "/" in packages), None)
        found.add(".".join(parts[:depth] if depth else [*parts, module]))
    return found


def _read_binaries(work: Path, suite: str) -> dict[str, _Binary]:
    binaries: dict[str, _Binary] = defaultdict(_Binary)
    for path, owners in apt_lists.files(work, suite, re.compile(f"{_SITE}|usr/bin/")):
        for owner in owners:
            binary = binaries[owner]
            if path.startswith("usr/bin/"):
                binary.programs.update(re.findall(r"^usr/bin/([\w.-]+)$", path))
            elif metadata := _METADATA.match(path, len(_SITE)):
                binary.distributions.add(canonicalize_name(metadata[1]))
            elif code := _CODE.fullmatch(path, len(_SITE)):
                binary.code.add((code[1], code[2]))
    for fields in apt_lists.packages(work, suite):
        if fields["Package"] in binaries:
            binaries[fields["Package"]].fields = fields
    return dict(binaries)
