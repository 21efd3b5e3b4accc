"""Finds the lists of one Python project, and the one that a new entry belongs in."""

import re
from collections.abc import Iterator

from depgap.static import paths
from depgap.static.formats.document import Documents
from depgap.static.formats.layouts import RowLayout
from depgap.static.model.changes import CannotEdit
from depgap.static.model.project import Analysis
from depgap.static.model.records import SCOPES, Scope
from depgap.static.python.manifests.combine import declared, read_all
from depgap.static.python.manifests.edits.conda import conda_listings
from depgap.static.python.manifests.edits.dockerfile import dockerfile_listings
from depgap.static.python.manifests.edits.listing import ListEntry, Listing
from depgap.static.python.manifests.edits.setup_cfg import setup_cfg_listings
from depgap.static.python.manifests.edits.setup_py import setup_py_listings
from depgap.static.python.manifests.edits.strings import StringListing
from depgap.static.python.manifests.edits.toml_formats import toml_listings
from depgap.static.python.manifests.file_names import Format, format_of_chosen, scope_of_file
from depgap.static.python.manifests.formats import parse_manifest
from depgap.static.python.manifests.neighbours import Neighbours
from depgap.static.shipping import non_production_kinds

_METADATA: tuple[Format, ...] = ("pyproject", "setup.cfg", "setup.py")
# Among development lists of the same name, a tool's own comes before an extra.
_DEVELOPMENT_KEYS = ("dependency-groups", "pdm", "uv", "rye", "group", "poetry", "hatch")
_DEVELOPMENT_NAMES = (r"dev|devel|develop|development", r"local", r"(unit)?tests?|testing|pytest")


class Survey:
    def __init__(self, analysis: Analysis, documents: Documents) -> None:
        self._analysis = analysis
        self._project = analysis.project
        self._documents = documents
        self._neighbours = Neighbours(analysis.project)
        self._manifests = {manifest.path: manifest for manifest in read_all(self._project, [])}
        stated = declared(self._project)
        self._copies, self._literal = stated.copies, stated.deployment.literal if stated.deployment else []
        self._deployment = stated.deployment
        self._commands = {claim.location.path for claim in self._literal if "Dockerfile" in claim.location.path}
        self._included = [path for manifest in self._manifests.values() for path in manifest.included]

    def listings(self) -> list[Listing]:
        """As the documents stand now."""
        found: list[Listing] = []
        seen: set[str | None] = {None}
        for path in sorted({*self._manifests, *self._included, *self._commands}, key=self._precedence):
            if (real := self._documents.real_path(path)) not in seen and path not in self._copies:
                seen.add(real)
                listings = sorted((one for one in self._listings_in(path) if one.scope != "build"), key=_order_in_file)
                for listing in listings:
                    listing.refusal = self._refusal(path)
                found += listings
        return found

    def name_of(self, entry: ListEntry) -> str:
        return self._neighbours.named(entry.claim).name

    def for_runtime(self) -> Listing:
        claimed = {claim.location.path for claim in self._analysis.claims if claim.scope == "runtime"}
        listings = [one for one in self.listings() if one.scope == "runtime" and one.takes_additions]
        if self._is_left_to_pixi(claimed, listings):
            raise CannotEdit("the list for run time is in Pixi's tables, which depgap does not edit")
        if claimed:
            # A file that only includes others takes entries too, but one that the metadata overrules does not.
            includers = {path for path, one in self._manifests.items() if claimed.intersection(one.included)}
            listings = [one for one in listings if one.path in claimed or (one.path in includers and one.exists)]
        elif any(one.is_metadata and one.computed for one in self._manifests.values()):
            listings = [one for one in listings if one.exists and format_of_chosen(one.path) == "setup.py"]
        if not listings:
            where = ", ".join(sorted(claimed) or self._project.manifests)
            raise CannotEdit(f"{where}: the list for run time is computed, absent or outside the audited folder")
        return min(listings, key=self._runtime_rank)

    def deployed_apart(self, name: str) -> Listing | None:
        """The list that is installed in place of the one for run time, if it lacks this package."""
        deployment, main = self._deployment, self.for_runtime()
        if not deployment or not deployment.is_whole or deployment.is_read_by_metadata:
            return None
        deployed = (*deployment.lines, *deployment.literal)
        names = {claim.name for claim in deployed}
        is_same_list = main.path in (*deployment.files, *(claim.location.path for claim in deployed))
        # Lists with nothing in common are for different programs.
        if is_same_list or name in names or names.isdisjoint(map(self.name_of, main.entries)):
            return None
        found = (one for one in self.listings() if one.path == deployment.manifest and one.takes_additions)
        return next((one for one in found if not one.refusal), None)

    def for_development(self) -> Listing:
        listings = [one for one in self.listings() if one.scope == "dev" and one.takes_additions and not one.refusal]
        ranked = [(not one.exists, rank, one) for one in listings if (rank := _development_rank(one)) is not None]
        if not ranked:
            raise CannotEdit("the project has no list for development, such as a requirements-dev.txt")
        return min(ranked, key=lambda row: row[:2])[2]

    def can_spare(self, listing: Listing) -> bool:
        """Whether those who install this development list get the run-time one too."""
        if listing.refusal:
            return False
        if format_of_chosen(listing.path) not in ("requirements", "conda"):
            return True
        relative = paths.relative(listing.path, self._project.path)
        manifest = self._manifests.get(listing.path)
        # A list for the docs, or a conda environment, is often installed alone.
        stands_alone = format_of_chosen(listing.path) == "conda" or "docs" in non_production_kinds(
            paths.parent(relative)
        )
        return scope_of_file(relative) == "dev" and (not stands_alone or bool(manifest and manifest.included))

    def _is_left_to_pixi(self, claimed: set[str], listings: list[Listing]) -> bool:
        """A first entry in the package's own list would overrule those tables."""
        kinds = {format_of_chosen(path) for path in claimed or self._project.manifests}
        is_in_pyproject = bool(claimed) and kinds == {"pyproject"} and not any(one.entries for one in listings)
        return kinds == {"pixi"} or is_in_pyproject

    def _listings_in(self, path: str) -> Iterator[Listing]:
        document = self._documents.open(path)
        kind = format_of_chosen(path) if path in self._manifests else "requirements"
        if kind == "dockerfile" or path in self._commands:
            yield from dockerfile_listings(document, self._literal)
            return
        if kind == "setup.py":
            yield from setup_py_listings(document)
            return
        folder = self._project.path
        manifest = parse_manifest(self._project.tree.root, path, document.legible, kind, self._scope_of(path), folder)
        if kind == "requirements":
            listed = manifest.lists[0]
            yield StringListing(document, listed, RowLayout(document, [item.span for item in listed.items or ()]))
        elif kind == "setup.cfg":
            yield from setup_cfg_listings(document, manifest)
        elif kind == "conda":
            yield from conda_listings(document, manifest)
        else:
            yield from toml_listings(document, manifest, kind)

    def _scope_of(self, path: str) -> Scope:
        scopes = {claim.scope for claim in self._analysis.claims if claim.location.path == path}
        by_name = "runtime" if self._project.chosen else scope_of_file(paths.relative(path, self._project.path))
        return next((scope for scope in SCOPES if scope in scopes), by_name)

    def _refusal(self, path: str) -> str | None:
        if not paths.is_within(path, self._project.path):
            return f"{path} lies outside this project, and others may rely on it"
        if path in self._manifests and self._manifests[path].compiled:
            return f"{path} is generated, and the file that it is made from is not in the project"
        return None

    def _precedence(self, path: str) -> tuple[int, str]:
        kind = format_of_chosen(path)
        return _METADATA.index(kind) if kind in _METADATA else len(_METADATA), path

    def _runtime_rank(self, listing: Listing) -> tuple[bool | int, ...]:
        relative = paths.relative(listing.path, self._project.path)
        is_metadata = format_of_chosen(listing.path) in _METADATA
        is_read_by_metadata = any(one.is_metadata and listing.path in one.included for one in self._manifests.values())
        is_base = listing.path in self._included and re.search(r"\b(?:base|common|core)\b", relative.replace("_", "-"))
        return (
            listing.refusal is not None,
            not listing.exists,
            not listing.entries,
            not (is_metadata or is_read_by_metadata),
            not is_base,
            relative not in ("requirements.txt", "requirements.in"),
            -self._included.count(listing.path),
        )


def _order_in_file(listing: Listing) -> tuple[int, bool]:
    ranks = (rank for rank, key in enumerate(_DEVELOPMENT_KEYS) if key in listing.keys)
    return -1 if listing.scope == "runtime" else next(ranks, len(_DEVELOPMENT_KEYS)), "tests_require" in listing.keys


def _development_rank(listing: Listing) -> tuple[int, int] | None:
    """Lower for a likelier home; None for a list with another purpose, such as the docs."""
    words = re.findall(r"[a-z]+", (listing.group or "").lower())
    ranks = (n for n, pattern in enumerate(_DEVELOPMENT_NAMES) if any(re.fullmatch(pattern, word) for word in words))
    rank = next(ranks, None)
    return None if rank is None else (rank, not listing.entries)
