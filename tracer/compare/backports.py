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
    imported = {site.package for site in analysis.imports}
    # One that is not imported is either phantom or the pin of another package.
    claims = {c.name: c for c in reversed(analysis.claims) if c.name in imported and c.scope in ("runtime", "extra")}
    for name, claim in claims.items():
        if (row := known.get(name)) and _oldest(analysis) >= tuple(map(int, row.since.split("."))):
            language = f"{words.runtime or words.language} {row.since}"
            message = (
                f"the standard library has {row.standard} since {language}, and the project supports nothing older"
            )
            sites = [site.location for site in analysis.imports if site.package == name]
            hint = f"use {row.standard} and remove {name}"
            yield Finding(BACKPORT, "note", message, name, tuple(dict.fromkeys((claim.location, *sites))), hint)


def _oldest(analysis: Analysis) -> Version:
    """Empty when the project sets no lower bound."""
    if analysis.oldest_version:
        return analysis.oldest_version
    bounds = (re.match(r"[\s>=^~v]*(\d+)", choice) for choice in (analysis.language_version or "").split("||"))
    return min((int(bound[1]),) if bound else () for bound in bounds)
