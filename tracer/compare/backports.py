"""Notes a backport where every language version that the project supports has the real thing."""

import re
from collections.abc import Iterator

from depgap.static.model.descriptor import Version
from depgap.static.model.findings import BACKPORT, Finding
from depgap.static.model.project import Analysis
from depgap.static.model.registry import descriptor_of


def find_backports(analysis: Analysis) -> Iterator[Finding]:
    descriptor = descriptor_of(analysis.project.ecosystem)
    known, words = descriptor.backports, descriptor.words
    claims = {c.name: c for c in reversed(analysis.claims) if c.name in known and c.scope in ("runtime", "extra")}
    for name, claim in claims.items():
        standard, since = known[name]
        sites = [site.location for site in analysis.imports if site.package == name]
        # One that is not imported is either phantom or the pin of another package.
        if sites and _oldest(analysis) >= since:
            language = f"{words.runtime or words.language} {'.'.join(map(str, since))}"
            message = f"the standard library has {standard} since {language}, and the project supports nothing older"
            hint = f"use {standard} and remove {name}"
            yield Finding(BACKPORT, "note", message, name, tuple(dict.fromkeys((claim.location, *sites))), hint)


def _oldest(analysis: Analysis) -> Version:
    """Empty when the project sets no lower bound."""
    if analysis.oldest_version:
        return analysis.oldest_version
    bounds = (re.match(r"[\s>=^~v]*(\d+)", choice) for choice in (analysis.language_version or "").split("||"))
    return min((int(bound[1]),) if bound else () for bound in bounds)
