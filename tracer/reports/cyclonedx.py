"""CycloneDX 1.6, in which each component says whether it was claimed, installed and loaded."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from packageurl import PackageURL

from depgap.tracer.reports.document import Document
from depgap.tracer.reports.lines import printable
from depgap.tracer.reports.placed import Placed, own_version

_MOST_SITES = 100
_PIN = re.compile(r"[=\[v\s]*(\d[\w.+!~:-]*)\]?")


@dataclass(slots=True)
class _Evidence:
    """What the layers hold on one package."""

    claims: list[Document] = field(default_factory=list)
    sites: list[Document] = field(default_factory=list)
    copies: list[Document] = field(default_factory=list)  # npm can install several versions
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
        components = {name: list(_components(project, reference, name, found)) for name, found in packages.items()}
        libraries += (component for copies in components.values() for component in copies)
        edges += _edges(reference, packages, components)
        # Without an install, what the claimed packages bring in is not listed.
        aggregate = "incomplete" if project.document["layers"]["installed"] is None else "complete"
        compositions.append({"aggregate": aggregate, "dependencies": [reference]})

    metadata: Document = {
        "tools": {"components": [{"type": "application", "name": "depgap", "version": own_version()}]}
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
    return json.dumps(bom, indent=2) + "\n"


def _gather(project: Placed) -> dict[str, _Evidence]:
    layers = project.document["layers"]
    packages: dict[str, _Evidence] = defaultdict(_Evidence)
    for claim in layers["claimed"]:
        packages[claim["name"]].claims.append(claim)
    for imported in layers["imported"]:
        if imported["origin"] in ("declared", "missing"):
            packages[imported["name"]].sites += imported["sites"]
    for copy in layers["installed"] or ():
        packages[copy["name"]].copies.append(copy)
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


def _components(project: Placed, reference: str, name: str, found: _Evidence) -> Iterator[Document]:
    layers = project.document["layers"]
    facts = [
        ("claimed", _answer(found.claims)),
        *(("claimed:scope", scope) for scope in sorted({claim["scope"] for claim in found.claims})),
        *(
            ("claimed:range", spec)
            for spec in sorted({claim["spec"] for claim in found.claims if claim["from_registry"]})
        ),
        ("imported", _answer(found.sites)),
        ("installed", "unknown" if layers["installed"] is None else _answer(found.copies)),
        ("loaded", "unknown" if layers["runtime"] is None else _answer(found.loads)),
        *(("finding", code) for code in sorted(set(found.codes))),
    ]
    occurrences = [
        {"location": printable(place.path), **({"line": place.line} if place.line else {})}
        for place in sorted(set(map(project.locate, found.sites)))[:_MOST_SITES]
    ]
    for index, version in enumerate(_versions(found)):
        component = {
            "bom-ref": f"{reference}:{json.dumps(name)[1:-1]}" + (f" ({index + 1})" if index else ""),
            "type": "library",
            "name": printable(name),
            "version": version and printable(version),
            "purl": _purl(project.document, printable(name), version and printable(version), found),
            "scope": _scope(found),
            "properties": _properties(facts),
            "evidence": occurrences and {"occurrences": occurrences},
        }
        yield {key: value for key, value in component.items() if value}


def _versions(found: _Evidence) -> list[str | None]:
    if found.copies:
        return list(dict.fromkeys(copy["version"] for copy in found.copies))
    pins = {pin[1] for claim in found.claims if claim["exact"] and (pin := _PIN.fullmatch(claim["spec"]))}
    return [pins.pop() if len(pins) == 1 else None]


def _scope(found: _Evidence) -> str:
    """What the shipped project asks for. It says nothing about use."""
    scopes = {claim["scope"] for claim in found.claims}
    guards = {site["guard"] for site in found.sites if site["shipped"]} - {"typing"}
    if "runtime" in scopes or found.loads or (found.copies and not scopes):
        return "required"
    if "extra" in scopes or guards == {"fallback"}:
        return "optional"
    return "required" if guards or not (scopes or found.sites) else "excluded"


def _purl(document: Document, name: str, version: str | None, found: _Evidence) -> str | None:
    """None for a package from a path or a URL, which is not the registry's package of that name."""
    if any(not claim["from_registry"] for claim in found.claims):
        return None
    manifests = " ".join(claim["path"] for claim in found.claims)
    if document["ecosystem"] == "python":
        kind, namespace = "conda" if re.search(r"\.ya?ml$", manifests) else "pypi", ""
    elif document["ecosystem"] == "node":
        kind, (namespace, _, name) = "npm", name.rpartition("/")
    elif document["ecosystem"] == "java":
        kind, (namespace, _, name) = "maven", name.rpartition(":")
    elif "vcpkg" in manifests:
        return None
    else:
        kind, namespace = ("conan", "") if "conanfile" in manifests else ("deb", "debian")
    try:
        return str(PackageURL(kind, namespace or None, name, version).to_string())
    except ValueError:
        return None


def _edges(reference: str, packages: dict[str, _Evidence], components: dict[str, list[Document]]) -> Iterator[Document]:
    def references(names: Iterable[str]) -> list[str]:
        return sorted({component["bom-ref"] for name in names for component in components.get(name, ())})

    direct = (name for name, found in packages.items() if found.claims or found.sites or found.codes)
    yield {"ref": reference, "dependsOn": references(direct)}
    for name, found in packages.items():
        # An entry with no edges would state that the package has no dependencies, so an unknown one gets none.
        for version, component in zip(_versions(found), components[name], strict=True) if found.copies else ():
            needs = (need for copy in found.copies if copy["version"] == version for need in copy["requires"])
            yield {"ref": component["bom-ref"], "dependsOn": references(need for need in needs if need != name)}


def _answer(evidence: list[Document]) -> str:
    return "true" if evidence else "false"


def _properties(facts: Iterable[tuple[str, str | None]]) -> list[Document]:
    return [{"name": f"depgap:{name}", "value": printable(value)} for name, value in facts if value]
