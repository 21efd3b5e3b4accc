"""What a folder's name says about the code in it, in any ecosystem."""

import re
from functools import lru_cache
from typing import Literal

from depgap.static import paths

NonProductionKind = Literal["tests", "docs", "examples", "helpers", "build", "data", "vendored"]

_NAMES: dict[NonProductionKind, str] = {
    "tests": r"tests?|testing|specs?|e2e|(unit|integration|functional|smoke)_?tests?|test_?(suite|cases|utils|apps?)"
    r"|tests?_.+|.+_tests|benchmarks?|benches|bench|asv_bench|.+_benchmarks?|perf|profiling|fuzz|fuzzing|fuzzers?",
    "docs": r"docs?|documentation|docs?_.+|.+_docs|sphinxext",
    "examples": r"examples?|samples?|demos?|tutorials?|cookbooks?|playground|sandbox|binder|examples?_.+"
    r"|.+_(examples|demos)",
    "helpers": r"scripts?|tools|tooling|ci|dev|dev_?(tools|scripts)|hack|misc|maint|maintenance|maint_tools|release"
    r"|travis|archived?|attic|backups?|backup_.*\d{6}|attached_assets|obsolete|.+_(old|bak)|old_.+",
    "build": r"build|dist|debian|flatpak|packaging|build_?(backend|tools|scripts|support|helpers|utils)"
    r"|.+\.(egg|dist)_info",
    "data": r"fixtures?|.+_fixtures|test_?data|mocks|snapshots|(project_|app_)?templates?|.*\{[{%].*",
    "vendored": r"vendor|vendored|vendors|third_?party|3rd_?party|extern|subprojects|decompiled|vendored_.+",
}
_KINDS = re.compile("|".join(f"(?P<{kind}>{names})" for kind, names in _NAMES.items()))

_TOOL_FILE = (
    r"\..*|.*\.(?:config|conf)\.\w+|(?i:gulpfile|gruntfile|dangerfile)\.\w+|(?:setup|conftest|noxfile|conanfile)\.py"
)

# Written to look into one problem, or kept as a copy, and left beside the program.
SCRATCH_SCRIPT = re.compile(
    r"(?i)(?:(?:debug|check|verify|diagnose|repro)[_-][\w-]+"
    r"|[\w-]+[ ._-](?:old|legacy|deprecated|unused|bak|copy(?: \d)?|\(\d\)|backup[_-]\d[\d_-]*)"
    r"|(?:main|app|index|server|bot)[._-]backup|te?mp\d*|untitled-?\d*|scratch\w*)\.\w+"
)


@lru_cache(maxsize=4096)
def non_production_kind(folder_name: str) -> NonProductionKind | None:
    """Why a folder of this name is not shipped, or None when it is."""
    if folder_name.startswith("."):
        return "helpers" if folder_name.strip(".") else None
    found = _KINDS.fullmatch(folder_name.lower().replace("-", "_").strip("_"))
    return next((kind for kind in _NAMES if found and found[kind]), None)


@lru_cache(maxsize=4096)
def non_production_kinds(folder: str) -> tuple[NonProductionKind, ...]:
    """The reasons along a folder's path, outermost first. Empty for a shipped folder."""
    return tuple(kind for name in folder.split("/") if (kind := non_production_kind(name)))


def kinds_above(file: str, top: str = ".") -> tuple[NonProductionKind, ...]:
    """The same for the folders between `top` and a file."""
    return non_production_kinds(paths.parent(paths.relative(file, top)))


def is_foreign(file: str, top: str = ".") -> bool:
    """Whether it lies among fixtures, templates or somebody else's code."""
    return not {"data", "vendored"}.isdisjoint(kinds_above(file, top))


def may_be_product(file: str, top: str = ".") -> bool:
    """Whether neither its folder nor its name, such as eslint.config.js, sets a source file aside."""
    return not kinds_above(file, top) and not re.fullmatch(_TOOL_FILE, paths.name_of(file))
