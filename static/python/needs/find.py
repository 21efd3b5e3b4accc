"""Reads the table both ways: what a project needs without importing it is in use if declared, and missing if not."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from depgap.static.dotted import prefixes
from depgap.static.memo import per_instance
from depgap.static.model.records import Guard, Implied, Import, Location
from depgap.static.python.context import PythonContext
from depgap.static.python.names import table
from depgap.static.python.needs.programs import modules_run, plug_in_hosts
from depgap.static.python.needs.servers import SERVER_EXTRAS, ServerExtra, started_packages
from depgap.static.python.needs.supply import Supply
from depgap.static.python.needs.table import NeedRow, needs_of
from depgap.static.python.needs.text import ProjectText
from depgap.static.python.reach import PythonReach
from depgap.static.python.roles import holds_development_settings
from depgap.static.python.scanner.scan import RawImport
from depgap.static.python.scanner.skim import is_module_name

if TYPE_CHECKING:
    from depgap.static.python.needs.evidence import EvidenceSearch, Trigger


class ImpliedNeeds:
    def __init__(self, context: PythonContext, imports: Sequence[Import], reach: PythonReach) -> None:
        self._reach = reach
        self._context, self._sources, self._shipped = context, context.sources.own, context.shipped
        self._supply = Supply(context, imports)
        self._claimed = {claim.name for claim in context.declared.claims}
        self._imported = {site.package for site in imports if site.package}
        self._imported_for_users = {site.package for site in imports if site.package and site.shipped}
        self._foreign = {site.module.partition(".")[0] for site in imports if site.origin != "local"}
        self._hosts: dict[str, str] = {}  # the package behind each module
        self._importers: dict[str, set[str]] = {}
        for site in imports:
            for module in prefixes(site.module) if site.package else ():
                self._hosts.setdefault(module, site.package or "")
                self._importers.setdefault(module, set()).add(site.location.path)
        for claim in context.declared.claims:
            package = context.catalog.get(claim.name) if claim.scope == "runtime" else None
            for module in (package and package.modules) or ():
                self._hosts.setdefault(module, claim.name)
        self._rows = needs_of(self._hosts)
        self._text = ProjectText(context, {use[1:] for row in self._rows for use in row.uses if use[0] == "."})

    def find(self) -> tuple[Implied, ...]:
        found: list[Implied] = []
        for row in self._rows:
            if not row.beside or not self._supply.present.isdisjoint(row.beside):
                named = " ".join((*row.uses, *row.imports))
                hosts = sorted(self._hosts.keys() & row.hosts, key=lambda one: (f"{one}." not in named, one))
                host = row.beside[0] if row.beside else self._hosts[hosts[0]]
                found += self._for_modules(row, host) if row.modules else self._for_dotted_paths(row, host)
        for name, at, reason, has_groups in started_packages(self._context.project):
            is_installed = has_groups and name in self._claimed
            declare, unless = SERVER_EXTRAS.get(name, ServerExtra())
            if self._context.project.manifests and not is_installed and not self._supply.covers(unless, "", [name]):
                found.append(Implied((name,), at, reason, declare, doubt=self._supply.doubt("")))
        return tuple(dict.fromkeys([*found, *self._for_programs()]))

    def _for_programs(self) -> Iterator[Implied]:
        """Only warnings, since the environment may well have a program that no manifest names."""
        for name, module, at in modules_run(self._context):
            # An application that runs pip is installing for itself, and has it.
            if name not in self._imported_for_users and (name != "pip" or self._context.declared.is_published):
                reason, guard = f"the code runs `python -m {module}`", self._guard(at, module)
                yield Implied((name,), at, reason, "", guard, doubt="the environment may have it anyway")
        for name, at in plug_in_hosts(self._context):
            if name not in self._imported_for_users:
                yield Implied((name,), at, f"the project is a plug-in for {name}", doubt="its users may have it anyway")

    def _for_modules(self, row: NeedRow, host: str) -> Iterator[Implied]:
        if not self._candidates(row):
            return
        packages = [name for module in row.modules for name in self._context.resolver.packages_behind(module)]
        packages = list(dict.fromkeys([*filter(None, [row.package.partition("[")[0]]), *packages]))
        # Code that imports the package itself says how much it needs it.
        is_met = not self._imported_for_users.isdisjoint(packages) or self._supply.covers(row.unless, host, packages)
        shows_use = not (self._claimed - self._imported).isdisjoint(packages)
        if is_met and not shows_use:
            return
        hosts = (one.name for one in self._context.declared.claims if one.scope == "runtime" and not one.source)
        declare = f"{host}[{row.extra}]" if row.extra and host in hosts else row.package
        for evidence in self._evidence(row, everywhere=shows_use):
            need = Implied(tuple(packages), evidence.at, "", declare, "fallback")
            yield need if is_met else self._judged(need, evidence, row, host)
            if is_met:
                return

    def _for_dotted_paths(self, row: NeedRow, host: str) -> Iterator[Implied]:
        for evidence in self._evidence(row, everywhere=False):
            path, file = evidence.value.text if evidence.value else "", evidence.at.path
            if not is_module_name(path):
                continue
            _, answer = next(self._context.resolver.answers(path, (), file, self._sources[file]))
            top, doubt = path.partition(".")[0], ""
            if answer.package is None or self._supply.covers((), "", [answer.package]):
                continue
            if answer.origin == "missing":
                # It may be the project's own, on a path that a setting adds, or come with a package of a similar name.
                is_sure = not answer.guessed and table.is_well_known(answer.package)
                is_named = any(top.replace("_", "") in name.replace("-", "") for name in self._claimed)
                if self._context.local.has_any(top) or is_named or (answer.guessed and self._claimed - self._known):
                    continue
                doubt = "" if is_sure else "the package name is a guess"
            yield self._judged(Implied((answer.package,), evidence.at, "", doubt=doubt), evidence, row, host)

    @cached_property
    def _installed(self) -> set[str]:
        return self._context.catalog.installed_with(list(self._context.declared.claims))

    @cached_property
    def _known(self) -> set[str]:
        return {name for name in self._claimed if (package := self._context.catalog.get(name)) and package.modules}

    def _judged(self, need: Implied, evidence: Trigger, row: NeedRow, host: str) -> Implied:
        from depgap.static.python.scanner.conditions import strongest

        value, module = evidence.value, (*row.modules, "")[0]
        guard = self._guard(evidence.at, module)
        if evidence.is_only_caught and guard in ("fallback", "raises"):
            guard = "none"
        if guard == "none":
            file, raw = evidence.at.path, RawImport(module, (), evidence.at.line, True)
            guard = self._reach.guard(file, self._sources[file], raw, need.packages[0])
        guards: list[Guard] = [guard, "fallback" if evidence.is_retried else "none"]
        if value and value.at.path in self._sources and (row.sets or value.at.path != evidence.at.path):
            guards.append(self._guard(value.at, module))
        if value and value.for_development:
            guards.append("debug")
        # Django reads its settings whatever the project imports.
        is_idle = row.sets and host not in ("django", *self._imported) and not self._is_named(row.hosts)
        doubt = f"nothing imports {host}" if is_idle else self._supply.doubt(host, need.packages[0])
        if self._context.declared.is_published and host not in self._installed:
            doubt = doubt or f"the library may leave {host} to its users"
        if self._context.declared.is_published and evidence.is_base_class:
            doubt = doubt or "only for users of the subclass"
        return replace(
            need,
            location=value.at if value and (row.schemes or row.sets) else evidence.at,
            reason=f"{host} needs it for {_described(evidence, row)}",
            guard=strongest(guards),
            doubt=(value and value.doubt) or need.doubt or doubt,
        )

    def _is_named(self, modules: Sequence[str]) -> bool:
        """As an installed app is."""
        spellings = (f"{quote}{module}{end}" for module in modules for quote in "\"'" for end in (quote, "."))
        return any(map(self._text.files_with, spellings))

    def _guard(self, at: Location, module: str) -> Guard:
        """As for an import of the module at that place. Tests, examples and old migrations show only use."""
        source, raw = self._sources[at.path], RawImport(module, (), at.line, True)
        if at.path not in self._shipped or "/migrations/" in at.path or not self._shipped.reaches(at.path, source, raw):
            return "fallback"
        guard = source.guard(raw, self._context.versions)
        if guard == "typing":
            return "fallback"
        return "debug" if guard == "none" and holds_development_settings(at.path) else guard

    def _candidates(self, row: NeedRow) -> list[tuple[str, str]]:
        """Each name of the row with each file that spells it. Only these files are parsed."""
        found = [(use.rpartition(".")[2], file) for use in row.uses for file in self._files_for(use, row.hosts)]
        found += [("", file) for module in row.imports for file in self._files_for(module, row.hosts, is_call=False)]
        return list(
            dict.fromkeys([*found, *((name, file) for name in row.sets for file in self._text.files_with(name))])
        )

    @per_instance
    def _files_for(self, glob: str, hosts: tuple[str, ...], *, is_call: bool = True) -> list[str]:
        *words, name = re.findall(r"\w+", glob)
        if not words:
            return self._text.files_calling(name)
        files = {file for host in hosts if host.startswith(words[0]) for file in self._importers.get(host, ())}
        endings = (f"{name}(", f"{name} as ") if is_call and name[0].islower() else (name,)
        texts = ((file, self._sources[file].text) for file in sorted(files & self._sources.keys()))
        return [file for file, text in texts if any(one in text for one in endings) and all(w in text for w in words)]

    def _evidence(self, row: NeedRow, *, everywhere: bool) -> Iterator[Trigger]:
        for name, file in self._candidates(row):
            if not (everywhere or file in self._shipped) or not self._may_have_value(row, file):
                continue
            from depgap.static.python.needs.evidence import Trigger

            for raw in self._sources[file].imports if not name else ():
                spelled = {*prefixes(raw.module), *(f"{raw.module}.{member}" for member in raw.names)}
                yield from (Trigger(one, Location(file, raw.line)) for one in row.imports if one in spelled)
            try:
                if name in row.sets:
                    yield from self._search.settings(row, name, file)
                if any(use.endswith(f".{name}") for use in row.uses):
                    imports_host = any(file in self._importers.get(module, ()) for module in row.hosts)
                    yield from self._search.uses(row, name, file, imports_host=imports_host)
            except RecursionError:  # a generated expression
                continue

    def _may_have_value(self, row: NeedRow, file: str) -> bool:
        text = self._sources[file].text
        if row.is_async:
            return "async def" in text
        if row.schemes:
            is_bare = any(f"{quote}{scheme}{quote}" in text for scheme in row.schemes for quote in "\"'")
            return is_bare or self._text.may_hold_url(row.schemes, file)
        keywords = [name for name in row.arguments if not name.isdigit()]
        if keywords and len(keywords) == len(row.arguments) and not any(name in text for name in keywords):
            return False
        words = (max(glob.split("*"), key=len) for glob in row.values if not glob.startswith("!"))
        return not row.values or any(self._text.may_spell(word, file) for word in words)

    @cached_property
    def _search(self) -> EvidenceSearch:
        from depgap.static.python.needs.evidence import EvidenceSearch
        from depgap.static.python.needs.values import ProjectValues

        return EvidenceSearch(ProjectValues(self._context, self._text), self._foreign.__contains__)


def _described(evidence: Trigger, row: NeedRow) -> str:
    """Never with a whole URL or path, which may hold a password."""
    value = evidence.value
    if value is None or row.values[:1] == ("*",):
        return evidence.what
    if row.schemes:
        return f"{evidence.what} with {value.text.partition('://')[0]}://"
    if suffixes := [glob[1:] for glob in row.values if glob[0] == "*" and value.text.endswith(glob[1:])]:
        return f"{evidence.what} with {suffixes[0]}"
    shown = f"{value.key}=True" if value.text == "True" else value.text.partition("://")[0][:80]
    return f"{shown} in {evidence.what}" if evidence.what in row.sets else f"{evidence.what} with {shown}"
