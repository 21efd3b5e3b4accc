"""Finds the top-level packages and modules that a project's build puts in its distribution."""

from collections.abc import Iterator, Sequence

from depgap.static import paths
from depgap.static.model.project import Tree
from depgap.static.python.declared import BuildLayout
from depgap.static.python.manifests.manifest import PythonManifest
from depgap.static.python.manifests.requirement import normalise
from depgap.static.shipping import may_be_product, non_production_kind

_USUAL_ROOTS = ("src", "lib", "python", "Lib")


def find_layout(tree: Tree, folder: str, metadata: Sequence[PythonManifest], name: str | None) -> BuildLayout:
    sources = [path for path in paths.beneath(tree.files, folder) if path.endswith((".py", ".pyi"))]
    stated = [root for manifest in metadata for root in manifest.import_roots]
    source_root = paths.join(folder, "src")
    roots = [root for root in dict.fromkeys([*stated, source_root]) if root != folder and paths.beneath(sources, root)]
    modules = [module.partition(";")[0].strip() for manifest in metadata for module in manifest.modules]
    if not metadata:
        return BuildLayout(tuple(roots))

    names = {normalise(module.partition(".")[0]) for module in modules} | ({name} if name else set())
    globs = tuple(glob.partition("/**")[0] for manifest in metadata for glob in manifest.contents)
    contents = _listed(sources, globs, {folder, *roots})
    if not contents:
        searched = dict.fromkeys([folder, *roots, *(paths.join(folder, root) for root in _USUAL_ROOTS)])
        contents = [path for root in searched for path in _named(sources, root, names)]
        roots += [root for root in searched if root not in (folder, *roots) and paths.beneath(sorted(contents), root)]
        contents += [path for root in roots for path in _children(sources, root)]
        # Only setuptools goes looking for more packages than the one that bears the project's name.
        is_setuptools = any(manifest.path.endswith(("setup.py", ".cfg")) for manifest in metadata)
        if folder in stated or (is_setuptools and contents and not roots):
            contents += [path for path in _children(sources, folder) if paths.holds(sources, f"{path}/__init__.py")]
    contents = contents or _only_package(sources, folder, name)
    contents = _without_asides(sorted(set(contents)), names)
    return BuildLayout(
        tuple(roots),
        tuple(contents),
        tuple(glob for manifest in metadata for glob in manifest.left_out),
        tuple(program for manifest in metadata for program in manifest.programs),
        tuple(
            sorted({*modules, *(module for path in contents for module in _modules(sources, path, [*roots, folder]))})
        ),
    )


def _listed(sources: list[str], globs: tuple[str, ...], roots: set[str]) -> list[str]:
    """For each source file, the outermost folder below an import root that a glob names."""
    found, last = set(), ""
    for path in sources:
        if not path.startswith(last + "/") and paths.matches(path, globs):
            inward = reversed(paths.upwards(path))
            last = next(part for part in inward if part not in roots and paths.matches(part, globs))
            found.add(last)
    return sorted(found)


def _children(sources: Sequence[str], folder: str) -> list[str]:
    names = {paths.relative(path, folder).partition("/")[0] for path in paths.beneath(sources, folder)}
    return [paths.join(folder, name) for name in sorted(names) if name.removesuffix(".py").isidentifier()]


def _named(sources: list[str], folder: str, names: set[str]) -> Iterator[str]:
    """The packages that are named after the distribution, also below a namespace: `acme-db` as `acme/db`."""
    for child in _children(sources, folder):
        stem = normalise(paths.name_of(child).removesuffix(".py"))
        if stem in names:
            yield child
        elif rest := {name.removeprefix(stem + "-") for name in names if name.startswith(stem + "-")}:
            yield from _named(sources, child, rest)


def _only_package(sources: list[str], folder: str, name: str | None) -> list[str]:
    """One that stands alone and bears a part of the name, as `kiln` does of `python-kiln`."""
    tops = _children([path for path in sources if may_be_product(path, folder)], folder)
    is_alone = len(tops) == 1 and paths.holds(sources, f"{tops[0]}/__init__.py")
    is_named = is_alone and f"-{normalise(paths.name_of(tops[0]))}-" in f"-{name}-"
    return tops if is_named and paths.name_of(tops[0]) not in ("app", "api", "backend", "server") else []


def _without_asides(contents: list[str], names: set[str]) -> list[str]:
    """A build that packs `tests` by accident does not make it shipped; a package may still be called `demo`."""
    kept = [
        path
        for path in contents
        if not non_production_kind(paths.name_of(path)) or normalise(paths.name_of(path)) in names
    ]
    return kept or [path for path in contents if non_production_kind(paths.name_of(path)) != "tests"][:1]


def _modules(sources: list[str], path: str, roots: list[str]) -> Iterator[str]:
    if not path.endswith((".py", ".pyi")) and not paths.holds(sources, f"{path}/__init__.py"):  # a namespace
        for child in _children(sources, path):
            yield from _modules(sources, child, roots)
        return
    root = next(root for root in (*roots, ".") if paths.is_within(path, root))
    yield paths.relative(path, root).removesuffix(".py").removesuffix(".pyi").replace("/", ".")
