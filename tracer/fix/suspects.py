"""Which packages a failure points to."""

import re

from depgap.static.model.changes import Add
from depgap.tracer.repair.verifier import Verification

_LAST_OUTPUT = 6000


def suspects(broken: Verification) -> list[str]:
    """The likeliest first. What the patch adds is only at its newest version, not one that the code was written for."""
    pointed, added = pointed_to(broken), added_packages(broken)
    return list(dict.fromkeys((*(name for name in pointed if name in added), *pointed, *added)))


def pointed_to(broken: Verification) -> list[str]:
    """Named by the error, imported where it was raised, or in its frames."""
    verdict, analysis = broken.verdict, broken.audit.analysis
    headline = verdict.crash.headline if verdict.crash else verdict.cause
    place, output = verdict.crash and verdict.crash.location, broken.observation.output[-_LAST_OUTPUT:]
    named, in_frames = {}, {}
    for package in broken.observation.installed or ():
        words = "|".join(map(re.escape, {package.name, *(package.modules or ())}))
        if found := re.search(rf"(?<![\w./-])({words})(?![\w-])", headline):
            named[package.name] = found.start()
        if frames := list(re.finditer(rf"/({words})(/|\.\w+\b)", output)):
            in_frames[package.name] = -frames[-1].start()
    ranked = [
        *(absent.wanted_by for absent in verdict.missing_packages),
        *broken.audit.packages("uninstallable"),
        *sorted(named, key=named.__getitem__),
        *(site.package for site in analysis.imports if site.location == place),
        *sorted(in_frames, key=in_frames.__getitem__),
    ]
    return [name for name in dict.fromkeys(ranked) if name]


def added_packages(verification: Verification) -> list[str]:
    return [change.name for change in verification.changes if isinstance(change, Add) and change.scope == "runtime"]
