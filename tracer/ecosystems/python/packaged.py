"""Holds the wheel that the install built against the source: which modules and data files it lacks."""

import re
from collections.abc import Iterator

from depgap.static import paths
from depgap.static.model.findings import Finding, Severity
from depgap.static.model.records import Location
from depgap.static.python.declared import Declarations
from depgap.static.python.local import LocalModules
from depgap.static.python.sources import PythonSources
from depgap.static.shipping import non_production_kinds
from depgap.static.text import text_or_nothing
from depgap.tracer.ecosystems.job import Job
from depgap.tracer.ecosystems.packaged import data_used, not_packaged
from depgap.tracer.ecosystems.python.owners import PythonOwners
from depgap.tracer.trace import untrusted

_IN_PACKAGE = re.compile(
    r"__file__|__path__|\bresources\.|\bfiles\(|resource_(?:filename|string|stream)|pkgutil\.|PackageLoader"
    r"|render_template\(|get_template\(|template_name\b|\b_*(?:[A-Z_]*(?:DIR|PATH|ROOT)|HERE|here)\b *[/,]"
)
_STARTED_WHERE_IT_LIES = ("manage.py", "main.py", "app.py", "wsgi.py", "Procfile")
_ASK_GIT_FOR_FILES = re.compile(r"scm|pbr|setuptools-git")  # and a room's copy has no index to ask
_NOT_DATA = (".py", ".pyi", ".pyc", ".pyx", ".pxd")


def is_publishable(job: Job, declared: Declarations) -> bool:
    """An application may have a pyproject.toml too, and is started from its folder."""
    if not declared.buildable or declared.is_published:
        return declared.buildable
    project = job.project
    if declared.is_deployed_application or any(
        "Private ::" in text_or_nothing(project.tree.root, path) for path in project.manifests
    ):
        return False
    starts = [name for name in _STARTED_WHERE_IT_LIES if paths.holds(project.files, paths.join(project.path, name))]
    return not starts or (bool(declared.scripts) and "manage.py" not in starts)


class Wheel:
    def __init__(self, job: Job, declared: Declarations, owners: PythonOwners) -> None:
        self._job, self._declared, self._project = job, declared, job.project
        recorded = (
            path.partition("/site-packages/")[2] for path, owner in owners.installed.items() if owner == owners.own_name
        )
        self._in_wheel = {path for path in recorded if path and ".dist-info/" not in path}
        self._homes = dict(self._find_homes())
        self._packed = {self._source_of(path) for path in self._in_wheel}
        # An extension module may stand in for its source.
        self._stems = {
            paths.join(paths.parent(path), paths.name_of(path).partition(".")[0])
            for path in self._packed
            if path.endswith((".py", ".so"))
        }
        self._manifest = next(
            (path for path in self._project.manifests if path.endswith(("setup.py", "setup.cfg"))),
            self._project.manifests[0],
        )

    def faults(self) -> list[Finding]:
        """An editable install gives no findings, since it has no list of files."""
        if any(path.endswith(".pth") for path in self._in_wheel) and not self._homes:
            return []
        found: dict[str, Finding] = {}
        for path, finding in (*self._imported(), *self._subpackages(), *self._data()):
            if not any(folder in found for folder in (path, *paths.ancestors(path))):
                found[path] = finding
        return list(found.values())

    def _find_homes(self) -> Iterator[tuple[str, str]]:
        """For each top folder or file of the wheel, the source that has the most of its modules."""
        modules = [path for path in self._in_wheel if path.endswith(".py")]
        files = self._project.files
        for top in {path.partition("/")[0] for path in modules}:
            inside = [path.removeprefix(top) for path in modules if path.partition("/")[0] == top]
            roots = (*self._declared.layout.roots, self._project.path, paths.join(self._project.path, "src"))
            homes = [*(paths.join(root, top) for root in roots), *self._declared.layout.contents]
            counts = {home: sum(paths.holds(files, home + path) for path in inside) for home in homes}
            if counts[home := max(homes, key=counts.__getitem__)] * 2 > len(inside):
                yield top, home

    def _source_of(self, path: str) -> str:
        top, slash, rest = path.partition("/")
        return self._homes[top] + slash + rest if top in self._homes else paths.join(self._project.path, path)

    def _module_of(self, file: str) -> str | None:
        """None for a file outside the wheel's packages."""
        inside = (top + file.removeprefix(home) for top, home in self._homes.items() if paths.is_within(file, home))
        name = next(inside, None)
        return name and name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")

    def _lacks(self, file: str) -> bool:
        return file.removesuffix(".py") not in self._stems and untrusted.is_file(self._job.copy, file)

    def _lacks_module(self, file: str, how: str, at: Location, severity: Severity = "error") -> tuple[str, Finding]:
        path = file.removesuffix("/__init__.py")
        name = self._module_of(file) or paths.name_of(path).removesuffix(".py")
        hint = f"have {self._manifest} put {path} in the package"
        return path, not_packaged(f"the module {name} ({path}), {how}", "the wheel", at, hint, severity)

    def _imported(self) -> Iterator[tuple[str, Finding]]:
        local = LocalModules(self._project, self._declared)
        sources = PythonSources(self._project, local, map).own
        from_packages = {(site.location, site.module) for site in self._job.analysis.imports if site.origin != "local"}
        is_for_others = self._declared.is_published or self._declared.scripts
        for script in self._declared.scripts:
            for target in local.files_behind(script.target.partition(":")[0], (), self._project.path):
                if self._lacks(target) and (
                    self._homes or not any(path.endswith((".py", ".so")) for path in self._in_wheel)
                ):
                    yield self._lacks_module(target, f"which the command {script.name} starts", script.location)
        for file in sorted(self._packed.intersection(self._job.analysis.shipped_files)):
            source = sources[file]
            for raw in source.with_relative:
                top = raw.module.partition(".")[0]
                if top and (top not in self._homes and not local.surely(top, self._project.path, shared=False)):
                    continue
                targets = local.files_behind(raw.module, raw.names, self._project.path if top else paths.parent(file))
                at = Location(file, raw.line)
                for target in filter(self._lacks, targets if (at, raw.module) not in from_packages else ()):
                    if source.guard(raw) == "none" and not source.under_main(raw):
                        is_sure = self._module_of(target) or is_for_others
                        yield self._lacks_module(target, "which it imports", at, "error" if is_sure else "warning")

    def _subpackages(self) -> Iterator[tuple[str, Finding]]:
        """Public ones that nothing imports, unless the manifest names them and so leaves them out on purpose."""
        stated = "".join(text_or_nothing(self._project.tree.root, path) for path in self._project.manifests)
        for file in self._project.files:
            module = self._module_of(file) if file.endswith("/__init__.py") else None
            if (
                not module
                or "._" in module
                or not self._lacks(file)
                or paths.matches(file, self._declared.layout.left_out)
            ):
                continue
            inside = module.split(".")[1:]
            is_named = any(
                re.search(rf"[./*'\"]{re.escape(part)}(?:[./]?\*+|/)?['\"\n]", stated) and "exclude" in stated
                for part in inside
            )
            has_parent = paths.join(paths.parent(paths.parent(file)), "__init__") in self._stems
            if inside and has_parent and not is_named and not non_production_kinds("/".join(inside)):
                yield self._lacks_module(file, "which is public in the source", Location(file))

    def _data(self) -> Iterator[tuple[str, Finding]]:
        if any(claim.scope == "build" and _ASK_GIT_FOR_FILES.search(claim.name) for claim in self._declared.claims):
            return
        beneath = (file for home in self._homes.values() for file in paths.beneath(self._project.files, home))
        left_out = [
            file
            for file in beneath
            if file not in self._packed and not file.endswith(_NOT_DATA) and untrusted.is_file(self._job.copy, file)
        ]
        for file in sorted(self._packed.intersection(self._job.analysis.shipped_files)) if left_out else ():
            text = text_or_nothing(self._project.tree.root, file).partition("\nif __name__ ==")[0]
            for path, at in data_used(file, text, _IN_PACKAGE, left_out, self._packed):
                hint = f"list {path} as package data in {self._manifest}"
                yield path, not_packaged(f"{path}, which its code reads", "the wheel", at, hint)
