"""Notes a backport where every language version that the project supports has the real thing."""

import re
from collections.abc import Iterator

from depgap.static.findings import BACKPORT, Finding
from depgap.static.project import Reading
from depgap.static.records import EcosystemName

Version = tuple[int, ...]

# By package: what replaces it, and since when. A backport that has its module's own name never loads, so it is phantom.
_BACKPORTS: dict[EcosystemName, dict[str, tuple[str, Version]]] = {
    "python": {
        "async-timeout": ("asyncio.timeout", (3, 11)),
        "backports-cached-property": ("functools.cached_property", (3, 8)),
        "backports-functools-lru-cache": ("functools.lru_cache", (3, 2)),
        "backports-shutil-which": ("shutil.which", (3, 3)),
        "backports-strenum": ("enum.StrEnum", (3, 11)),
        "backports-zoneinfo": ("zoneinfo", (3, 9)),
        "backports-zstd": ("compression.zstd", (3, 14)),
        "exceptiongroup": ("ExceptionGroup", (3, 11)),
        "funcsigs": ("inspect.signature", (3, 3)),
        "importlib-metadata": ("importlib.metadata", (3, 10)),  # provisional in 3.8 and 3.9
        "importlib-resources": ("importlib.resources.files", (3, 9)),
        "mock": ("unittest.mock", (3, 3)),
        "monotonic": ("time.monotonic", (3, 3)),
        "ordereddict": ("collections.OrderedDict", (3, 1)),
        "pathlib2": ("pathlib", (3, 4)),
        "pickle5": ("pickle protocol 5", (3, 8)),
        "scandir": ("os.scandir", (3, 5)),
        "singledispatch": ("functools.singledispatch", (3, 4)),
        "subprocess32": ("subprocess", (3, 2)),
        "taskgroup": ("asyncio.TaskGroup", (3, 11)),
        "tomli": ("tomllib", (3, 11)),
        "unittest2": ("unittest", (3, 5)),
    },
    "node": {
        "@ungap/structured-clone": ("structuredClone", (17,)),
        "abort-controller": ("AbortController", (16,)),
        "cross-fetch": ("fetch", (18,)),
        "es6-promise": ("Promise", (4,)),
        "isomorphic-fetch": ("fetch", (18,)),
        "node-fetch": ("fetch", (18,)),
        "object-assign": ("Object.assign", (4,)),
        "util.promisify": ("util.promisify", (8,)),
    },
    "java": {
        "org.threeten:threetenbp": ("java.time", (8,)),
        "net.sourceforge.streamsupport:streamsupport": ("java.util.stream", (8,)),
    },
}
_LANGUAGES = {"python": "Python", "node": "Node", "java": "Java"}


def find_backports(reading: Reading) -> Iterator[Finding]:
    known = _BACKPORTS.get(reading.project.ecosystem, {})
    claims = {c.name: c for c in reversed(reading.claims) if c.name in known and c.scope in ("runtime", "extra")}
    for name, claim in claims.items():
        standard, since = known[name]
        sites = [site.location for site in reading.imports if site.package == name]
        # One that is not imported is either phantom or the pin of another package.
        if sites and _oldest(reading) >= since:
            language = f"{_LANGUAGES[reading.project.ecosystem]} {'.'.join(map(str, since))}"
            message = f"the standard library has {standard} since {language}, and the project supports nothing older"
            hint = f"use {standard} and remove {name}"
            yield Finding(BACKPORT, "note", message, name, tuple(dict.fromkeys((claim.location, *sites))), hint)


def _oldest(reading: Reading) -> Version:
    """Empty when the project sets no lower bound."""
    if reading.oldest_version:
        return reading.oldest_version
    bounds = (re.match(r"[\s>=^~v]*(\d+)", choice) for choice in (reading.language_version or "").split("||"))
    return min((int(bound[1]),) if bound else () for bound in bounds)
