"""Takes out a library: the command that finds it, and every item that refers to what that command sets."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from depgap.static.cpp.cmake.syntax import Argument
from depgap.static.cpp.debian_names import component_packages
from depgap.static.cpp.declared import Dependency
from depgap.static.cpp.dependencies import BuildDependency
from depgap.static.cpp.edits.calls import CmakeCall, calls_in, cut
from depgap.static.debian.cmake_names import FINDABLE
from depgap.static.formats.document import Document
from depgap.static.model.changes import CannotEdit

_RESULTS = (
    r"_(?:(?:STATIC|SSL|CRYPTO|GLU?)_)?(?:(?:LINK_)?LIBRAR(?:Y|IES)|LIBS|(?:INCLUDE|LIBRARY)_?DIRS?|DEFINITIONS"
    r"|(?:C|LD)FLAGS\w*|FOUND|VERSION\w*)"
)
# The commands whose arguments are a plain list, with how many come before that.
_LISTS = {
    **dict.fromkeys(("link_libraries", "include_directories", "link_directories", "add_definitions"), 0),
    **dict.fromkeys(("add_compile_options", "add_compile_definitions", "add_link_options"), 0),
    **dict.fromkeys(("target_link_libraries", "target_include_directories", "target_link_directories"), 1),
    **dict.fromkeys(("target_compile_options", "target_compile_definitions", "target_link_options", "set"), 1),
    "list": 2,
}
_KEYWORDS = re.compile(r"PRIVATE|PUBLIC|INTERFACE|SYSTEM|BEFORE|AFTER|REQUIRED|QUIET|IMPORTED_TARGET|GLOBAL|COMPONENTS")


@dataclass
class _Removal:
    calls: list[CmakeCall] = field(default_factory=list)
    words: list[Argument] = field(default_factory=list)
    references: list[str] = field(default_factory=list)  # patterns for the targets and variables that go


def remove(files: Sequence[Document], going: Sequence[Dependency], staying: Sequence[Dependency]) -> None:
    calls = [call for document in files for call in calls_in(document)]
    removal = _Removal()
    for dependency in going:
        at = dependency.want.location
        here = [call for call in calls if call.document.path == at.path and call.spans_line(at.line)]
        is_shared = any(other.want is dependency.want for other in staying)
        if not any([_mark(call, dependency, removal, is_shared=is_shared) for call in here]):  # noqa: C419
            raise CannotEdit(f"{at}: {dependency.claim.name} is not declared by a plain command of its own")
    for call in reversed(calls):
        for start, end in _cuts(call, removal):
            cut(call.document, start, end)


def _mark(call: CmakeCall, dependency: Dependency, removal: _Removal, *, is_shared: bool) -> bool:
    """Notes what of this command declares the dependency, and says whether anything does."""
    want = dependency.want
    if want.kind == "find_package" and call.name == "find_package" and call.first == want.name:
        return _mark_components(call, dependency, removal) if is_shared else _mark_package(call, want, removal)
    if want.kind == "pkg-config" and call.name in ("pkg_check_modules", "pkg_search_module"):
        modules = [word for word in call.words[1:] if not _KEYWORDS.fullmatch(word.text)]
        own = [word for word in modules if re.split(r"[<>= ]", word.text)[0] == want.name]
        if own and (own == modules or call.name == "pkg_search_module"):
            removal.calls.append(call)
            removal.references += [f"PkgConfig::{re.escape(call.first)}", re.escape(call.first) + _RESULTS]
        removal.words += own
        return bool(own)
    if want.kind in ("library", "header") and call.name in ("find_library", "find_path") and want.name in call.texts:
        removal.calls.append(call)
        removal.references.append(re.escape(call.first))
        return True
    spelling = re.compile(r"(?:-l)?{0}|(?:\S*/)?lib{0}\.(?:a|so)|\w+::{0}".format(re.escape(want.name)))
    items = call.words[_LISTS[call.name] :] if call.name in _LISTS and want.kind == "library" else []
    removal.words += (own := [word for word in items if spelling.fullmatch(word.text)])
    return bool(own)


def _mark_package(call: CmakeCall, want: BuildDependency, removal: _Removal) -> bool:
    links = FINDABLE[want.name].link.split() if want.name in FINDABLE else []
    namespaces = {want.name, *(link.partition("::")[0] for link in links if "::" in link)}
    removal.calls.append(call)
    removal.references += [rf"{re.escape(namespace)}::[\w+-]+" for namespace in sorted(namespaces)]
    removal.references += [re.escape(want.name) + _RESULTS]
    removal.references += [re.escape(link.strip("${}")) for link in links if "::" not in link]
    return True


def _mark_components(call: CmakeCall, dependency: Dependency, removal: _Removal) -> bool:
    """For one of the parts that Debian packages apart, such as a library of Boost."""
    want = dependency.want

    def is_it(component: str) -> bool:
        alone = BuildDependency(want.kind, want.name, want.location, components=(component,))
        return dependency.claim.name in component_packages(alone)

    own = [word for word in call.words[1:] if word.text in want.components and is_it(word.text)]
    removal.words += own
    if own and len(own) == len(want.components):
        removal.words += [word for word in call.words if word.text == "COMPONENTS"]
    removal.references += [re.escape(f"{want.name}::{word.text}") for word in own]
    return bool(own)


def _cuts(call: CmakeCall, removal: _Removal) -> Iterator[tuple[int, int]]:
    """From the end, so that each cut leaves the offsets of the next as they were."""
    reference = "|".join(removal.references) or "(?!)"
    first = _LISTS.get(call.name, len(call.words))
    is_removed = any(call is one for one in removal.calls)
    words = []
    for index, word in enumerate(() if is_removed else call.words):
        if any(word is one for one in removal.words) or (
            index >= first and re.fullmatch(rf"(?i)(?:{reference})|\$\{{(?:{reference})\}}", word.text)
        ):
            words.append(word)
        elif call.name != "message" and re.search(rf"(?i)(?<![\w/.-])(?:{reference})(?![\w/.-])", word.text):
            raise CannotEdit(f"{call.document.path}:{word.line}: {call.name}() still relies on {word.text}")
    rest = [word for word in call.words[first:] if word not in words and not _KEYWORDS.fullmatch(word.text)]
    if is_removed or (words and not rest and call.name in _LISTS and call.name != "set"):
        yield call.start, call.end
    else:
        yield from ((word.start, word.end) for word in reversed(words))
