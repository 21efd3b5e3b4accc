"""Looks inside the jars that would be called phantom for a way in which they could still be found."""

import re
from collections.abc import Iterator, Sequence, Set

from depgap.static.java import jdk, table
from depgap.static.java.catalog import closure, is_starter
from depgap.static.knowledge.tables import Lookup, Names
from depgap.static.model.project import Analysis
from depgap.tracer.ecosystems.java import jars
from depgap.tracer.ecosystems.java.artifacts import Artifacts

_SERVICES = "META-INF/services/"
_REGISTRATIONS = Names("java/loaders", "registrations")
_BINDERS = Lookup("java/loaders", "binders")
_FACADES = Names("java/loaders", "logging-facades")
_PROCESSOR = "javax.annotation.processing.Processor"
_CLIENTS = Lookup("java/loaders", "service-clients")


def find_doubts(installed: Artifacts, analysis: Analysis, suspects: Set[str]) -> dict[str, str]:
    packages = installed.built.packages
    kept = closure((claim.name for claim in analysis.claims if claim.name not in suspects), packages)
    for_runtime = {claim.name for claim in analysis.claims if claim.scope == "runtime"}
    doubts: dict[str, str] = {}
    sought: dict[str, str] = {}
    brought: dict[str, str] = {}  # it may be declared only for a backend that comes with it
    for name in sorted(suspects):
        parts = [part for part in closure([name], packages) if part not in kept and part in installed.contents]
        if reason := next(_ways_in(name, parts, installed, kept, analysis), None):
            doubts[name] = reason
        elif name in for_runtime:
            own = packages[name].modules if name in packages else None
            roots = own or [root for part in parts for root in packages[part].modules or ()]
            clients = (client for service in _services(parts, installed) for client in _jdk_clients(service))
            sought |= dict.fromkeys((*roots, *(() if table.has_trait(name, "util") else clients)), name)
            backends = (part for part in parts if not table.has_trait(part, "util") and part not in _FACADES)
            brought |= {root: name for part in backends for root in packages[part].modules or ()}
    hosts = [name for name in kept if name in installed.files and installed.graph.nodes[name].scope != "test"]
    referring = referred_to(brought | sought, hosts, installed)
    return doubts | {name: f"an optional backend of {host}" for name, host in referring.items()}


def _ways_in(
    name: str, parts: Sequence[str], installed: Artifacts, kept: Set[str], analysis: Analysis
) -> Iterator[str]:
    if is_starter(name):
        yield "a starter, whose contents a framework finds by itself"
    if table.has_trait(name, "util"):
        return
    if table.has_trait(name, "switched"):
        yield "a flag of the JVM, which the project's files need not show, turns it on"
    imported = {site.module for site in analysis.imports}
    for service in _services(parts, installed):
        clients = _jdk_clients(service)
        if service == _PROCESSOR:
            yield "an annotation processor, which the compiler runs"
        elif any(service in installed.built.classes.get(one, ()) for one in kept) or any(
            module.startswith(clients) or module == service.rpartition(".")[0] for module in imported if clients
        ):
            yield f"it provides {service}, which ServiceLoader finds"
    for part in parts:
        held = installed.contents[part]
        for binder, apis in _BINDERS.items():
            yield from (f"a binding that {api} finds" for api in apis if binder in held.classes and api in kept)
        if registration := next((file for file in held.resources if file in _REGISTRATIONS), None):
            yield f"a framework may find it by its {'/'.join(registration.split('/')[:2])}"
        if not held.classes and any(not file.startswith("META-INF/") for file in held.resources):
            yield "it holds files and no code, and a run does not show which are read"


def _services(parts: Sequence[str], installed: Artifacts) -> list[str]:
    files = (file for part in parts for file in installed.contents[part].resources)
    return [file.removeprefix(_SERVICES).partition("$")[0] for file in files if file.startswith(_SERVICES)]


def _jdk_clients(service: str) -> tuple[str, ...]:
    if not jdk.has(service, 8):
        return ()
    return _CLIENTS.get(service) or (service.rpartition(".")[0].removesuffix(".spi"),)


def referred_to(sought: dict[str, str], hosts: Sequence[str], installed: Artifacts) -> dict[str, str]:
    """A library in use whose classes name an artifact can use it, on a path that this run did not take."""
    needles = {form.encode(): name for root, name in sought.items() for form in (root, root.replace(".", "/"))}
    referring = {}
    for host, file in [(name, file) for name in hosts for file in installed.files[name]]:
        for data in jars.class_files(file) if needles else ():
            for name in {name for needle, name in needles.items() if needle in data and _is_whole(needle, data)}:
                referring[name] = host
                needles = {needle: other for needle, other in needles.items() if other != name}
    return referring


def _is_whole(needle: bytes, data: bytes) -> bool:
    """Not the start of a longer word, nor the end of a shaded copy's package."""
    whole = rb"(?<![a-z][./])" + re.escape(needle) + rb"(?![a-z\d])"
    return bool(re.search(whole, data))
