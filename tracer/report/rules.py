"""What each finding code means and what to do about it."""

from typing import NamedTuple

from depgap.static.model.findings import Severity
from depgap.tracer.report.document import Document
from depgap.tracer.report.lines import printable


class Description(NamedTuple):
    severity: Severity  # the usual one
    title: str
    meaning: str
    help: str


DESCRIPTIONS = {
    "DG101": Description(
        "error",
        "Missing package (needed, not declared)",
        "The project's code needs a package that no manifest declares, so it fails on a machine that has nothing else.",
        "Declare the package. Where its name is a guess, first check that it is the package you mean: anyone can "
        "register a name.",
    ),
    "DG102": Description(
        "error",
        "Missing package that works by luck",
        "The project's code needs a package that is installed only because another dependency requires it.",
        "Declare the package, so that the project keeps working when that dependency drops it.",
    ),
    "DG103": Description(
        "error",
        "Package declared only for development",
        "Shipped code needs a package that is declared only for development or for the build.",
        "Move the package to the run-time dependencies.",
    ),
    "DG104": Description(
        "error",
        "Removed standard module",
        "The code imports a module that the standard library no longer has in a language version which the project "
        "allows.",
        "Move to the module's replacement, declare its backport for those versions, or narrow the range of versions.",
    ),
    "DG105": Description(
        "note",
        "Optional package that no extra offers",
        "A library leaves a package to those of its users who want one integration, and no extra names it.",
        "Offer the package in an extra, or declare it if all users should have it.",
    ),
    "DG201": Description(
        "error",
        "Phantom package (declared, unused)",
        "A declared package is not imported, loaded, run as a command or required by anything in use.",
        "Remove it from the manifest. If it is used in a way that depgap cannot see, add an ignore with the reason.",
    ),
    "DG202": Description(
        "note",
        "Unconfirmed package",
        "Nothing shows that a declared package is used, yet deleting it could break something.",
        "Run `depgap run --test` for more evidence, or check the reason in the message before removing it.",
    ),
    "DG203": Description(
        "note",
        "Backport that the standard library has",
        "Every language version that the project supports already has what this declared package provides.",
        "Use the standard library and remove the package, unless the project needs a newer feature of the backport.",
    ),
    "DG204": Description(
        "error",
        "Wrong package",
        "A declared package has the name of an imported module, and is not the package that the code is written for.",
        "Declare the package that the message names in its place.",
    ),
    "DG205": Description(
        "warning",
        "Name close to a well-known one",
        "A declared name is unknown, and is a slip of the keyboard away from a well-known package. Anyone can "
        "register such a name.",
        "Check the spelling before installing it. If the name is right, add an ignore.",
    ),
    "DG301": Description(
        "error",
        "Uninstallable requirement",
        "The manifest does not install: no such package, no such version, a conflict or a failed build.",
        "Correct the name or loosen the version on the line that is named. Never register or install a guessed name.",
    ),
    "DG302": Description(
        "error",
        "Missing system package",
        "The run needed a program or a shared library that a minimal Debian lacks.",
        "Declare the Debian package in `apt.txt`, in the Dockerfile or under `system-packages` in the settings.",
    ),
    "DG303": Description(
        "error",
        "Failed build",
        "The dependencies installed, and the project itself did not build.",
        "Read the log that the report names. The build may rely on a file that is ignored or was never committed.",
    ),
    "DG304": Description(
        "error",
        "Crash in a clean room",
        "The project crashed for another reason than a missing package, such as an API that the installed version "
        "lacks.",
        "Fix the code. If it used to work, `depgap fix` searches for the release that broke it.",
    ),
    "DG305": Description(
        "note",
        "Undecided run",
        "The run wanted input or a service, ran out of time or could not be tried, so it shows neither success nor a "
        "fault.",
        "Give a command that ends by itself after `--`, or what the message says is lacking.",
    ),
    "DG306": Description(
        "warning",
        "Broken entry point",
        "A start command names a file or a class that does not exist, or an app's server is not declared.",
        "Fix the start command or declare the server.",
    ),
    "DG307": Description(
        "note",
        "Stand-in",
        "The room could not have a tool, a release or a package that the project names, so the nearest one took its "
        "place.",
        "Nothing needs to change. Bear the version in mind when reading the outcome.",
    ),
    "DG308": Description(
        "note",
        "Skipped download",
        "An install script downloads something from outside the registries, and the audit went on without it.",
        "Nothing needs to change. Wherever the project is installed, that host has to be in reach.",
    ),
    "DG309": Description(
        "note",
        "Database not ready",
        "The room's database could not be had or did not get all its tables, and the run went on without that.",
        "Nothing needs to change, unless the same migration fails on a new database of yours.",
    ),
    "DG310": Description(
        "error",
        "File left out of the package",
        "The source uses a module or a data file that the built package lacks, so it works in the repository and not "
        "for its users.",
        "Add the file to what the build packages.",
    ),
    "DG311": Description(
        "error",
        "Extra that does not exist",
        "A requirement asks for an extra that the installed package does not have. The install succeeds and brings "
        "nothing for it.",
        "Correct the extra's name, or remove it.",
    ),
    "DG312": Description(
        "error",
        "Packages that write the same files",
        "Two installed packages write different contents to the same files, so whichever is installed last wins.",
        "Keep one of the two.",
    ),
    "DG313": Description(
        "error",
        "Versions that do not work together",
        "The install has two versions that are known not to work together, although their metadata allows it.",
        "Bound one of the two, as the hint says.",
    ),
    "DG401": Description(
        "warning",
        "Unreadable file",
        "A file could not be read or parsed, so what it imports or declares is unknown.",
        "Fix the file, or list it under `exclude` in the settings.",
    ),
    "DG402": Description(
        "warning",
        "Computed dependency list",
        "The manifest computes some of its dependencies, so reading it cannot tell what is declared.",
        "Run `depgap run`, which reads the list from the build, or state the list plainly.",
    ),
    "DG403": Description(
        "warning",
        "Unused ignore",
        "An ignore in the settings or in a comment matches no finding.",
        "Remove the ignore, so that it cannot hide a later finding.",
    ),
    "DG404": Description(
        "warning",
        "Stale lock file",
        "The lock file disagrees with the manifest, so a strict install fails or installs something else. A note means "
        "that a run did not follow it.",
        "Refresh the lock file with its own tool and commit it.",
    ),
    "DG405": Description(
        "note",
        "Code that was not judged",
        "Some code has a manifest that depgap cannot read, or is a helper with no manifest. Where that is most of the "
        "code, the audit is incomplete.",
        "Give the code a manifest that depgap reads, or audit it with another tool and list it under `exclude` in the "
        "settings.",
    ),
    "DG406": Description(
        "note",
        "Unsupported option",
        "The project's ecosystem cannot honour an option that was given, so the run went without it.",
        "Nothing needs to change. Bear it in mind when reading the outcome.",
    ),
    "DG407": Description(
        "warning",
        "Manifests that disagree",
        "The deployment installs one list of dependencies, and another manifest of the project declares something "
        "else.",
        "Bring the deployed list into line, or generate it from the other.",
    ),
    "DG501": Description(
        "error",
        "Package that is not allowed",
        "The project declares or needs a package that is not on the allow-list.",
        "Do without the package, or ask whoever keeps the list to add it.",
    ),
}


def describe(code: str) -> Description:
    """A stored audit may come from a later release, with codes that this one does not know."""
    return DESCRIPTIONS.get(code) or Description("warning", code, code, "See the finding's message.")


def sentence(finding: Document) -> str:
    """A finding on one line, for a reader who sees no heading above it."""
    subject = f"{finding['package']}: " if finding["package"] else ""
    hint = f" Hint: {finding['hint']}." if finding["hint"] else ""
    known = " It is not new, so it does not fail." if finding["baselined"] else ""
    return printable(f"{describe(finding['code']).title}. {subject}{finding['message'].rstrip('.')}.{hint}{known}")
