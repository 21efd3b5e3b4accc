"""Which absent packages the installed ones would use if they could. Metadata seldom lists all such optional imports."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from depgap.static.model.records import Package
from depgap.tracer.trace import untrusted


def named_in_code(
    absent: Sequence[Package], root: Path, files: Iterable[tuple[str, str]], asking: bytes
) -> Iterator[tuple[str, str]]:
    """Each with the first package that names it. `files` are paths with their owners; `asking` precedes a module."""
    owners = {module.encode(): package.name for package in absent for module in package.modules or ()}
    pattern = re.compile(rb"%b(%b)(?![\w-])" % (asking, b"|".join(map(re.escape, owners))))
    found: set[str] = set()
    for file, host in files if owners else ():
        for name in {owners[module] for module in pattern.findall(untrusted.content(root, file) or b"")} - found:
            found.add(name)
            yield name, host
