"""CycloneDX 1.6, in which each component says whether it was claimed, installed and loaded."""

import importlib.metadata
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from packageurl import PackageURL

from depgap.static.model.registry import descriptors
from depgap.tracer.report.document import Document
from depgap.tracer.report.lines import json_text, printable
from depgap.tracer.report.placed import Placed

_MOST_SITES = 100
_PIN = re.compile(r"[=\[v\s]*(\d[\w.+!~:-]*)\]?")


@dataclass(slots=True)
class _Evidence:
    """What the layers hold on one package."""

    claims: list[Document] = field(default_factory=list)
    sites: list[Document] = field(default_factory=list)
    installed: Document | None = None
    loads: list[Document] = field(default_factory=list)
    codes: list[str] = field(default_factory=list)


def render(projects: Sequence[Placed]) -> str:
    """With no serial number and no time, so that the same audit gives the same bytes."""
    applications: list[Document] = []
    libraries: list[Document] = []
    edges: list[Document] = []
    compositions = []
    for number, project in enumerate(projects, 1):
        reference = f"project-{number}"
        packages = _gather(project)
        applications.append(_application(project, reference))
        libraries += (_component(project, reference, name, found) for name, found in packages.items())
        edges += _edges(reference, packages)
        compositions.append({"aggregate": _completeness(project.document), "dependencies": [reference]})

    metadata: Document = {
        "tools": {
            "components": [{"type": "application", "name": "depgap", "version": importlib.metadata.version("depgap")}]
        }
    }
    if len(applications) == 1:
        metadata["component"] = applications.pop()
    bom = {
        "$schema": "http://cyclonedx.org/schema/bom-1.6.schema.json",
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": metadata,
        "components": [*applications, *libraries],
        "dependencies": edges,
        "compositions": compositions,
    }
    return json_text(bom)


def _gather(project: Placed) -> dict[str, _Evidence]:
    layers = project.document["layers"]
    packages: dict[str, _Evidence] = defaultdict(_Evidence)
    for claim in layers["claimed"]:
        packages[claim["name"]].claims.append(claim)
    for imported in layers["imported"]:
        if imported["origin"] in ("declared", "missing"):
            packages[imported["name"]].sites += imported["sites"]
    for package in layers["installed"] or ():
        packages[package["name"]].installed = package
    for load in layers["runtime"] or ():
        for name in filter(None, {load["name"], load["declared_as"]}):
            packages[name].loads.append(load)
    for finding in project.findings:
        if finding["package"] and (finding["package"] in packages or finding["kind"] == "missing"):
            packages[finding["package"]].codes.append(finding["code"])
    return dict(sorted(packages.items()))


def _application(project: Placed, reference: str) -> Document:
    document = project.document
    facts = [("ecosystem", document["ecosystem"]), ("verdict", project.verdict), ("outcome", document["outcome"])]
    name = printable(project.name)
    return {"bom-ref": reference, "type": "application", "name": name, "properties": _properties(facts)}


def _component(project: Placed, reference: str, name: str, found: _Evidence) -> Document:
    layers = project.document["layers"]
    facts = [
        ("claimed", _answer(found.claims)),
        *(("claimed:scope", scope) for scope in sorted({claim["scope"] for claim in found.claims})),
        *(
            ("claimed:range", spec)
            for spec in sorted({claim["spec"] for claim in found.claims if claim["from_registry"]})
        ),
        ("imported", _answer(found.sites)),
        ("installed", "unknown" if layers["installed"] is None else _answer(found.installed)),
        ("loaded", "unknown" if layers["runtime"] is None else _answer(found.loads)),
        *(("finding", code) for code in sorted(set(found.codes))),
    ]
    occurrences = [
        {"location": printable(place.path), **({"line": place.line} if place.line else {})}
        for place in sorted(set(map(project.locate, found.sites)))[:_MOST_SITES]
    ]
    version = printable(_version(found))
    component = {
        "bom-ref": _reference(reference, name),
        "type": "library",
        "name": printable(name),
        "version": version,
        "purl": _purl(project.document, printable(name), version or None, found),
        "scope": _scope(found),
        "properties": _properties(facts),
        "evidence": occurrences and {"occurrences": occurrences},
    }
    return {key: value for key, value in component.items() if value}


def _reference(project: str, name: str) -> str:
    return f"{project}:{name}"


def _version(found: _Evidence) -> str:
    if found.installed:
        return found.installed["version"] or ""
    pins = {pin[1] for claim in found.claims if claim["exact"] and (pin := _PIN.fullmatch(claim["spec"]))}
    return pins.pop() if len(pins) == 1 else ""


def _scope(found: _Evidence) -> str:
    """What the shipped project asks for. It says nothing about use."""
    scopes = {claim["scope"] for claim in found.claims}
    guards = {site["guard"] for site in found.sites if site["shipped"]} - {"typing", "debug"}
    if "runtime" in scopes or found.loads or (found.installed and not scopes):
        return "required"
    if "extra" in scopes or guards == {"fallback"}:
        return "optional"
    return "required" if guards or not (scopes or found.sites) else "excluded"


def _purl(document: Document, name: str, version: str | None, found: _Evidence) -> str | None:
    """None for a package from a path or a URL, which is not the registry's package of that name."""
    if any(not claim["from_registry"] for claim in found.claims):
        return None
    descriptor = descriptors().get(document["ecosystem"])  # a stored audit may be of one that this release lacks
    url = descriptor and descriptor.package_url(name, [claim["path"] for claim in found.claims])
    try:
        return str(PackageURL(url.type, url.namespace or None, url.name, version).to_string()) if url else None
    except ValueError:
        return None


def _edges(project: str, packages: dict[str, _Evidence]) -> Iterator[Document]:
    direct = (name for name, found in packages.items() if found.claims or found.sites or found.codes)
    yield {"ref": project, "dependsOn": [_reference(project, name) for name in direct]}
    for name, found in packages.items():
        # An entry with no edges would state that the package has no dependencies, so an unknown one gets none.
        if found.installed:
            needs = (need for need in found.installed["requires"] if need in packages and need != name)
            yield {"ref": _reference(project, name), "dependsOn": [_reference(project, need) for need in needs]}


def _completeness(document: Document) -> str:
    if document["layers"]["installed"] is None:
        return "incomplete"  # what the claimed packages bring in is not listed
    descriptor = descriptors().get(document["ecosystem"])
    # The layers hold one version of each name.
    return "complete" if descriptor and not descriptor.nests_versions else "unknown"


def _answer(evidence: object) -> str:
    return "true" if evidence else "false"


def _properties(facts: Iterable[tuple[str, str | None]]) -> list[Document]:
    return [{"name": f"depgap:{name}", "value": printable(value)} for name, value in facts if value]
