"""Manifests and languages that depgap cannot read, and how much of a tree they are."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from depgap.static import paths
from depgap.static.model.findings import NOT_JUDGED, Finding
from depgap.static.model.project import Project, Tree
from depgap.static.model.records import Location
from depgap.static.model.registry import descriptors
from depgap.static.shipping import is_foreign, kinds_above
from depgap.static.text import text_or_nothing

_OBJECTIVE_C = "Objective-C or MATLAB"  # they share a suffix
# By language: its manifests and its source files. A manifest that starts with a dot is a suffix.
_LANGUAGES = {
    "Go": ("go.mod", ".go"),
    "Rust": ("Cargo.toml", ".rs"),
    "Ruby": ("Gemfile .gemspec", ".rb .erb"),
    "PHP": ("composer.json", ".php"),
    ".NET": (".csproj .fsproj .vbproj packages.config", ".cs .fs .vb .razor .cshtml"),
    "Swift": ("Package.swift Podfile", ".swift"),
    _OBJECTIVE_C: ("", ".m .mm"),
    "Dart": ("pubspec.yaml", ".dart"),
    "Elixir": ("mix.exs", ".ex"),
    "Erlang": ("rebar.config", ".erl"),
    "Haskell": (".cabal stack.yaml", ".hs"),
    "Clojure": ("project.clj deps.edn", ".clj .cljs .cljc"),
    "OCaml": ("dune-project", ".ml"),
    "R": ("DESCRIPTION renv.lock", ".R"),
    "Julia": ("Project.toml", ".jl"),
    "Perl": ("cpanfile Makefile.PL", ".pm"),
    "Lua": (".rockspec", ".lua"),
    "Nim": (".nimble", ".nim"),
    "Zig": ("build.zig", ".zig"),
    "Crystal": ("shard.yml", ".cr"),
    "Elm": ("elm.json", ".elm"),
    "Gleam": ("gleam.toml", ".gleam"),
    "Racket": ("info.rkt", ".rkt"),
    "Ada": ("alire.toml .gpr", ".adb"),
    "D": ("dub.json dub.sdl", ".d"),
    "Fortran": ("fpm.toml", ".f90"),
    "Solidity": ("foundry.toml", ".sol"),
}
# Without their own manifest, such files are a part of another ecosystem's build.
_NEED_A_MANIFEST = ("D", "Fortran", "Solidity")
_ANY_LANGUAGE = ("MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel", "BUILD.bazel", ".buckconfig", "pants.toml")
_HAS_NATIVE_PART = (
    r'gyp|node-addon|cmake-js|scikit.build|mesonpy|ext.modules|"(?:react-native|expo|cordova|@capacitor/core)"'
)
_QMAKE = r"(?m)^\s*(?:SOURCES|HEADERS|SUBDIRS|TEMPLATE|TARGET|QT|CONFIG)\s*[-+*]?=|^\s*include\("


class Unsupported(NamedTuple):
    language: str
    manifests: list[str]
    sources: list[str]  # shipped, and read by nothing


def is_unsupported_manifest(name: str) -> bool:
    names = [*_ANY_LANGUAGE, *(one for manifests, _ in _LANGUAGES.values() for one in manifests.split())]
    names += (one for each in descriptors().values() for one in each.other_builds)
    return bool(_named([name], names)) and not name.endswith(".pro")  # only its text tells qmake's from ProGuard's


def find_unsupported(
    tree: Tree, files: Sequence[str], projects: Sequence[Project], loose: Sequence[str]
) -> list[Unsupported]:
    """`loose` is the source of supported languages that no project has."""
    builds = [*_ANY_LANGUAGE, *(name for descriptor in descriptors().values() for name in descriptor.other_builds)]
    endings = (*builds, *(ending for row in _LANGUAGES.values() for ending in " ".join(row).split()))
    candidates = [file for file in files if file.endswith(endings) and not is_foreign(file)]
    candidates = [
        file for file in candidates if not file.endswith(".pro") or re.search(_QMAKE, text_or_nothing(tree.root, file))
    ]
    if not candidates:
        return []
    found = []
    for language, (manifests, suffixes) in _LANGUAGES.items():
        named = _named(candidates, manifests.split())
        if named or language not in _NEED_A_MANIFEST:
            sources = [file for file in candidates if file.endswith(tuple(suffixes.split()))]
            if sources and language == _OBJECTIVE_C:
                hosts = {project.path for project in projects if _builds_native_code(project)}
                sources = [file for file in sources if paths.nearest_above(file, hosts) is None]
            found.append(Unsupported(language, named, _shipped(sources, named)))
    for descriptor in descriptors().values():
        named = _named(candidates, descriptor.other_builds)
        folders = {paths.parent(file) for file in (*named, *_named(candidates, _ANY_LANGUAGE))}
        folders -= {paths.parent(file) for file in named if _is_back_end(file, projects)}
        sources = [file for file in loose if file.endswith(descriptor.suffixes)]
        built: list[str] = []
        for folder in (one for one in sorted(folders) if paths.nearest_above(one, folders) is None):
            is_nested = paths.nearest_above(folder, {project.path for project in projects}) is not None
            own = paths.beneath(sources, folder)
            built += descriptor.standalone(tree, folder, own) if is_nested else own
        named += _named(candidates, _ANY_LANGUAGE) if built else []
        found.append(Unsupported(descriptor.words.language, named, _shipped(built, named)))
    all_named = {file for one in found for file in one.manifests}
    found.append(Unsupported("", [file for file in _named(candidates, _ANY_LANGUAGE) if file not in all_named], []))
    return [one for one in found if one.manifests or one.sources]


def is_mainly(tree: Tree, unsupported: Sequence[Unsupported], others: Sequence[str]) -> bool:
    """Whether most of the code is unsupported.

    Files and bytes count alike, so that neither one generated file nor many stubs decide it.
    """
    unread = [file for one in unsupported for file in one.sources]
    if not unread:
        return False
    size = _size(tree, unread)
    return len(unread) / (len(unread) + len(others)) + size / (size + _size(tree, others)) > 1


def describe(unsupported: Unsupported) -> str:
    count, language = len(unsupported.sources), unsupported.language
    files = f"{count} {language} files were" if count > 1 else f"1 {language} file was"
    if not unsupported.manifests:
        return f"{language} is not supported, so {files} not judged"
    name = paths.name_of(unsupported.manifests[0])
    return f"{name} is not supported, so {files if count else 'what it declares was'} not judged"


def unsupported_findings(unsupported: Sequence[Unsupported], mainly: bool) -> Iterator[Finding]:
    for one in unsupported:
        places = tuple(map(Location, one.manifests or one.sources[:1]))
        makes_incomplete = mainly and bool(one.sources)
        message = describe(one) + ("; most of the code here was not" if makes_incomplete else "")
        hint = "audit it with another tool, and list it under `exclude` in the settings"
        yield Finding(
            NOT_JUDGED, "warning" if makes_incomplete else "note", message, None, places, hint, makes_incomplete
        )


def _named(files: Sequence[str], names: Sequence[str]) -> list[str]:
    """The files with one of these names or suffixes, the outermost first."""
    suffixes = tuple(name for name in names if name.startswith("."))
    found = (file for file in files if paths.name_of(file) in names or file.endswith(suffixes))
    return sorted(found, key=lambda file: file.count("/"))


def _shipped(files: Sequence[str], manifests: Sequence[str]) -> list[str]:
    """A project such as dev/agent counts, whatever the name of the folder above it says."""
    homes = {paths.parent(file) for file in manifests if kinds_above(file) == ("helpers",)}
    homes = {home for home in homes if not paths.is_hidden(home)}
    return [file for file in files if not kinds_above(file, paths.nearest_above(file, homes) or ".")]


def _builds_native_code(project: Project) -> bool:
    """Whether it reads C, and so Objective-C too, or has a native extension or a mobile app's shell."""
    texts = (text_or_nothing(project.tree.root, manifest) for manifest in project.manifests)
    reads_c = ".c" in descriptors()[project.ecosystem].suffixes
    has_addon = paths.holds(project.files, paths.join(project.path, "binding.gyp"))
    return reads_c or has_addon or any(re.search(_HAS_NATIVE_PART, text) for text in texts)


def _is_back_end(build: str, projects: Sequence[Project]) -> bool:
    """Whether a project's own manifest hands over to it, as a Python extension's does to Meson."""
    pattern = rf"backend\W+{re.escape(paths.name_of(build).partition('.')[0])}"
    hosts = (project for project in projects if paths.is_within(build, project.path))
    return any(
        re.search(pattern, text_or_nothing(host.tree.root, manifest)) for host in hosts for manifest in host.manifests
    )


def _size(tree: Tree, files: Sequence[str]) -> int:
    size = len(files)  # never zero, since the caller divides by it
    for file in files:
        with suppress(OSError):
            size += os.path.getsize(f"{tree.root}/{file}")
    return size
