"""Notes a backport where every language version that the project supports has the real thing."""

import re
from collections.abc import Iterator

from depgap.static.findings import BACKPORT, Finding
from depgap.static.model.descriptor import Version
from depgap.static.model.registry import descriptor_of
from depgap.static.project import Reading


def find_backports(reading: Reading) -> Iterator[Finding]:
    descriptor = descriptor_of(reading.project.ecosystem)
    known, words = descriptor.backports, descriptor.words
    claims = {c.name: c for c in reversed(reading.claims) if c.name in known and c.scope in ("runtime", "extra")}
    for name, claim in claims.items():
        standard, since = known[name]
        sites = [site.location for site in reading.imports if site.package == name]
        # One that is not imported is either phantom or the pin of another package.
        if sites and _oldest(reading) >= since:
            language = f"{words.runtime or words.language} {'.'.join(map(str, since))}"
            message = f"the standard library has {standard} since {language}, and the project supports nothing older"
            hint = f"use {standard} and remove {name}"
            yield Finding(BACKPORT, "note", message, name, tuple(dict.fromkeys((claim.location, *sites))), hint)


def _oldest(reading: Reading) -> Version:
    """Empty when the project sets no lower bound."""
    if reading.oldest_version:
        return reading.oldest_version
    bounds = (re.match(r"[\s>=^~v]*(\d+)", choice) for choice in (reading.language_version or "").split("||"))
    return min((int(bound[1]),) if bound else () for bound in bounds)
