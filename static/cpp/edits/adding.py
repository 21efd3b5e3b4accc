"""Declares a library: the command that finds it, and the item that links it to the targets that include it."""

import re
from collections.abc import Sequence
from math import inf

from depgap.static import paths
from depgap.static.cpp.dependencies import FOR_DEVELOPMENT
from depgap.static.cpp.edits.calls import CmakeCall, calls_in
from depgap.static.debian.cmake_names import Declaration
from depgap.static.formats.document import Document
from depgap.static.model.changes import Add, CannotEdit
from depgap.static.model.project import Analysis
from depgap.static.shipping import non_production_kinds

_TARGETS = ("add_executable", "add_library", "qt_add_executable", "qt6_add_executable")
_FINDERS = ("find_package", "pkg_check_modules", "pkg_search_module")
_VISIBILITIES = ("PRIVATE", "PUBLIC", "INTERFACE")


def add(analysis: Analysis, files: Sequence[Document], change: Add, declaration: Declaration) -> None:
    """`files` starts with the project's own CMakeLists.txt."""
    targets = _targets_that_need(analysis, files, change)
    if not targets:
        raise CannotEdit(f"{files[0].path} names no target to link {change.name} to")
    # From the end, so that each edit leaves the offsets of the next as they were.
    for target in reversed(targets):
        _link(target, declaration.link.split())
    if change.scope == "runtime":
        _find(files[0], declaration.commands, None)
        return
    # A test's library is looked for only where the test is built.
    firsts = {(target.document.path, target.blocks): target.first for target in reversed(targets)}
    for (path, _), name in firsts.items():
        document = next(document for document in files if document.path == path)
        target = next(call for call in calls_in(document) if call.name in _TARGETS and call.first == name)
        _find(document, declaration.commands, target)


def _targets_that_need(analysis: Analysis, files: Sequence[Document], change: Add) -> list[CmakeCall]:
    """Those that list a file which includes it. A header or a glob may belong to any target of the scope."""
    calls = [call for document in files for call in calls_in(document)]
    targets = [
        call
        for call in calls
        if call.name in _TARGETS
        and len(call.words) > 1
        and {"IMPORTED", "ALIAS"}.isdisjoint(call.texts)
        and not _is_in_routine(call)
    ]
    is_dev = change.scope == "dev"
    of_scope = [target for target in targets if _is_for_development(analysis, target) == is_dev] or targets
    sites = {site.location.path for site in analysis.imports if site.package == change.name}
    listed = [_sources(target, calls) for target in targets]
    needing = [target for target, sources in zip(targets, listed, strict=True) if sites & sources]
    if not sites or sites.difference(*listed):
        needing += of_scope
    return [target for target in targets if any(target is one for one in needing)]


def _is_for_development(analysis: Analysis, target: CmakeCall) -> bool:
    folder = paths.parent(paths.relative(target.document.path, analysis.project.path))
    return bool(non_production_kinds(folder) or FOR_DEVELOPMENT.search(target.first))


def _sources(target: CmakeCall, calls: Sequence[CmakeCall]) -> set[str]:
    """As far as the target's own command and the variables that it names list them."""
    variables = set(re.findall(r"\$\{(\w+)\}", " ".join(target.texts[1:])))
    own = [call for call in calls if call.document is target.document]
    lists = [call for call in own if (call.name, call.first) == ("target_sources", target.first)]
    lists += [call for call in own if call.name == "set" and call.first in variables]
    folder = paths.parent(target.document.path)
    return {
        paths.join(folder, re.sub(r"^\$\{\w+_DIR\}/", "", text)) for call in (target, *lists) for text in call.texts
    }


def _link(target: CmakeCall, items: list[str]) -> None:
    calls = calls_in(target.document)
    target = next(call for call in calls if call.start == target.start)
    links = [call for call in calls if (call.name, call.first) == ("target_link_libraries", target.first)]
    sure = [call for call in links if call.blocks == target.blocks and call.start > target.start]
    items = [item for item in items if not any(item in call.texts for call in sure)]
    # A library's own headers may include it, so its users get it too.
    visibility = "INTERFACE" if "INTERFACE" in target.texts else "PUBLIC" if "library" in target.name else "PRIVATE"
    fitting = [call for call in sure if (_last_visibility(call) == "INTERFACE") == (visibility == "INTERFACE")]
    if items and fitting:
        fitting[0].add_word(" ".join(items))
    elif items:
        # CMake refuses a mix of calls with and without keywords for one target.
        is_plain = any(len(call.words) > 1 and not _last_visibility(call) for call in links)
        name = target.document.text[target.words[0].start : target.words[0].end]
        target.add_below([f"target_link_libraries({' '.join([name, *[visibility] * (not is_plain), *items])})"])


def _last_visibility(call: CmakeCall) -> str | None:
    return next((text for text in reversed(call.texts) if text in _VISIBILITIES), None)


def _find(document: Document, commands: Sequence[str], target: CmakeCall | None) -> None:
    """After the look-ups that are there, and in any case before the first target, or before the given one."""
    calls = calls_in(document)
    blocks = target.blocks if target else ()
    project = min((call.start for call in calls if call.name == "project"), default=-1)
    users = [call for call in calls if call.name in (*_TARGETS, "add_subdirectory") and not _is_in_routine(call)]
    limit = target.start if target else min((call.start for call in users if call.start > project), default=inf)
    # A command that opens a block has the next line inside that block.
    ahead = [call for call in calls if call.start < limit and call.blocks == blocks and not call.opens_block]
    commands = [command for command in commands if not any(_repeats(call, command) for call in ahead)]
    finders = [call for call in ahead if call.name in _FINDERS]
    if commands and ahead:
        (finders or ahead)[-1].add_below(commands, apart=not finders)
    elif commands:
        start = (target or calls[0]).start
        document.insert_above(start, "\n".join(document.indent_at(start) + command for command in commands))


def _is_in_routine(call: CmakeCall) -> bool:
    return any(kind in ("function", "macro") for kind, _ in call.blocks)


def _repeats(call: CmakeCall, command: str) -> bool:
    name, *words = re.findall(r"[^\s()]+", command)
    return call.name == name and set(words) - {"REQUIRED"} <= set(call.texts)
