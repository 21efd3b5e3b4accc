"""Source with no manifest of its ecosystem above it. Applications and shared code become projects; the rest, a note."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from depgap.static import paths
from depgap.static.model.findings import NOT_JUDGED, Finding
from depgap.static.model.project import Analysis, Project, Settings, Tree
from depgap.static.model.records import Claim, Location
from depgap.static.model.registry import descriptor_of
from depgap.static.shipping import is_foreign, kinds_above, non_production_kinds
from depgap.static.text import text_or_nothing

_HELPER_FILE = r"(?i)(?:.*[._-])?(?:tests?|spec|mock|bench|benchmark|example|demo|conftest)(?:[._-].*)?\.\w+|\..*"
_HELPER_FOLDER = (
    r"(?i)(?:^|/)_?(?:scratch|te?mp|old|archived?|legacy|backups?|experiments?|notebooks?|snippets?"
    r"|public|assets|downloads)(?:/|$)"  # the last three are served, and not run
)
_APPLICATION_FOLDER = r"(?i)(?:.*[_-])?(?:back[_-]?end|front[_-]?end|server|client|api|service|worker|bot)"
_END_FOLDER = r"(?i)(?:^|/)(?:back|front)[_-]?end/"  # at any depth
_APPLICATION_FILES = frozenset({"main", "__main__", "app", "server", "manage", "wsgi", "asgi"})
_MOST_SEARCHED = 200
_MOST_PLACES = 20
_MANY_FILES = 150


def projects_without_manifest(
    tree: Tree,
    ecosystem: str,
    files: Sequence[str],
    projects: Sequence[Project],
    hosts: Collection[str],
    settings: Callable[[str], Settings],
) -> list[Project]:
    """The projects without a manifest that `files` make. `hosts` are the folders with a manifest of any kind."""
    descriptor = descriptor_of(ecosystem)
    peers = [project for project in projects if project.ecosystem == ecosystem]
    groups = _by_home(files, hosts, settings)
    found: list[Project] = []
    for home in sorted(groups, key=lambda folder: (folder != ".", folder)):
        if any(paths.is_within(home, outer.path) and not outer.importers for outer in found):
            continue
        below = [peer for peer in peers if peer.shipped and paths.is_within(peer.path, home)]
        inside = [file for folder in groups if paths.is_within(folder, home) for file in groups[folder]]
        own = descriptor.standalone(tree, home, groups[home])
        is_hosted = not set(hosts).isdisjoint(paths.upwards(home))
        is_beside_others = not below and any(paths.is_within(host, home) for host in hosts)
        if not own or ((is_hosted or is_beside_others) and not _is_application(tree, ecosystem, home, own, projects)):
            continue
        importers = below or [peer for peer in peers if _refers_to(peer, home, own)]
        sources = own if importers else descriptor.standalone(tree, home, inside)
        beside = (file for file in paths.beneath(tree.files, home) if paths.parent(file) == home)
        kept = sorted({*sources, *(file for file in beside if not file.endswith(descriptor.suffixes))})
        neighbours = peers[0].neighbours if peers else {}
        found.append(
            Project(
                tree, home, ecosystem, (), tuple(kept), settings(home), neighbours=neighbours, importers=(*importers,)
            )
        )
    return found


def unjudged_finding(ecosystem: str, files: Sequence[str]) -> Iterator[Finding]:
    own = [file for file in files if not is_foreign(file)]
    if own:
        language = descriptor_of(ecosystem).words.language
        counted = f"{len(own)} {language} files have" if len(own) > 1 else f"1 {language} file has"
        message = f"{counted} no manifest and {'were' if len(own) > 1 else 'was'} not judged"
        hint = "give it a manifest, or list it under `shipped` or `exclude` in the settings"
        one_per_folder = sorted({paths.parent(file): file for file in reversed(own)}.values())
        yield Finding(NOT_JUDGED, "note", message, None, tuple(map(Location, one_per_folder[:_MOST_PLACES])), hint)


def sample_without_manifest(project: Project) -> list[str]:
    """Some of the files without a manifest that this project's report names or judges."""
    named = [place.path for finding in project.unread if finding.rule is NOT_JUDGED for place in finding.locations]
    suffixes = descriptor_of(project.ecosystem).suffixes
    return named if project.manifests else [*named, *[file for file in project.files if file.endswith(suffixes)][:1]]


def with_importers_claims(analysis: Analysis, importers: Sequence[Analysis]) -> Analysis:
    """Shared code runs with the packages of the projects that import it, so their claims answer for its imports."""
    providers: dict[str, Claim] = {}
    for importer in importers:
        for claim in importer.claims:
            package = importer.packages.get(claim.name)
            for name in (claim.name, *((package and package.modules) or ())):
                providers.setdefault(name, claim)
    claims, imports = set(), []
    for site in analysis.imports:
        if site.package and (found := providers.get(site.package) or providers.get(site.module.partition(".")[0])):
            claims.add(replace(found, scope="runtime"))
            site = replace(site, origin="declared", package=found.name, guessed=False)
        imports.append(site)
    implied = (name for need in analysis.implied for name in need.packages if name in providers)
    claims.update(replace(providers[name], scope="runtime") for name in implied)
    manifest = importers[0].project.manifests[0]
    return replace(
        analysis,
        claims=tuple(sorted(claims, key=lambda claim: (claim.location, claim.name))),
        imports=tuple(imports),
        packages={name: one for each in (analysis, *importers) for name, one in each.packages.items()},
        hints={site.package: f"add {site.package} to {manifest}" for site in imports if site.package},
        claims_complete=all(importer.claims_complete for importer in importers),
    )


def with_size_doubt(analysis: Analysis) -> Analysis:
    """Nobody forgets the manifest of so much code. It is built some other way, or not at all."""
    project = analysis.project
    if project.manifests or project.importers:
        return analysis
    suffixes = descriptor_of(project.ecosystem).suffixes
    if sum(file.endswith(suffixes) for file in project.files) <= _MANY_FILES:
        return analysis
    doubt = "so much code with no manifest is likely built some other way, or not at all"
    imports = tuple(replace(site, doubt=site.doubt or doubt) for site in analysis.imports)
    implied = tuple(replace(need, doubt=need.doubt or doubt) for need in analysis.implied)
    return replace(analysis, imports=imports, implied=implied)


def _by_home(files: Sequence[str], hosts: Collection[str], settings: Callable[[str], Settings]) -> dict[str, list[str]]:
    """Groups the shipped files by the outermost folder above each that holds no manifest at any depth."""
    taken = {folder for host in hosts for folder in paths.upwards(host)}
    groups: dict[str, list[str]] = {}
    for file in files:
        folder = paths.parent(file)
        home = next((above for above in reversed(paths.ancestors(file)) if above not in taken), folder)
        if paths.name_of(home) == "src":
            home = paths.parent(home)
        own = settings(home)
        is_helper = (
            non_production_kinds(folder)
            or re.search(_HELPER_FOLDER, folder)
            or re.fullmatch(_HELPER_FILE, paths.name_of(file))
        )
        if (not is_helper or paths.matches(file, own.shipped)) and not paths.matches(file, own.exclude):
            groups.setdefault(home, []).append(file)
    return groups


def _is_application(tree: Tree, ecosystem: str, home: str, files: Sequence[str], projects: Sequence[Project]) -> bool:
    """Whether the files are a program, as opposed to a few helper scripts in another language's project."""
    if re.fullmatch(_APPLICATION_FOLDER, paths.name_of(home)):
        return True
    if has_application_file(home, files) or any(re.search(_END_FOLDER, file) for file in files):
        return True
    if any(paths.matches(file, project.settings.shipped) for project in projects for file in files):
        return True
    others = sum(file.endswith(descriptor_of(one.ecosystem).suffixes) for one in projects for file in one.files)
    if len(files) > 2 * others + 2:
        return True
    program = descriptor_of(ecosystem).program
    if program and any(re.search(program, text_or_nothing(tree.root, file)) for file in files[:_MOST_SEARCHED]):
        return True
    return any(_starts(project, ecosystem, files[:_MOST_SEARCHED]) for project in projects if project.shipped)


def has_application_file(home: str, files: Sequence[str]) -> bool:
    at_top = (file for file in files if paths.parent(file) in (home, paths.join(home, "src")))
    return any(paths.name_of(file).partition(".")[0].lower() in _APPLICATION_FILES for file in at_top)


def _starts(project: Project, ecosystem: str, files: Sequence[str]) -> bool:
    """Whether the project's own code hands one of the files to that ecosystem's interpreter."""
    words, suffixes = descriptor_of(ecosystem).words, descriptor_of(project.ecosystem).suffixes
    interpreter = rf"""["'`]{re.escape((words.runtime or words.language).lower())}3?["'` ]"""
    named = rf"""["'`/ ](?:{"|".join(re.escape(paths.name_of(file)) for file in files)})["'`\s]"""
    shipped = [file for file in project.files if file.endswith(suffixes) and not kinds_above(file, project.path)]
    texts = (text_or_nothing(project.tree.root, file) for file in shipped[:_MOST_SEARCHED])
    return any(re.search(interpreter, text) and re.search(named, text) for text in texts)


def _refers_to(project: Project, home: str, files: Sequence[str]) -> bool:
    """Whether the project imports from that folder, or puts it on a search path."""
    own = {part.partition(".")[0] for file in project.files for part in paths.relative(file, project.path).split("/")}
    modules = {paths.relative(file, home).partition("/")[0].partition(".")[0] for file in files} - own
    folder = re.escape(paths.name_of(home))
    names = "|".join(map(re.escape, modules.union(home.split("/")) - own - {"."})) or "(?!)"
    imports = re.compile(rf"\n[ \t]*(?:from|import) +(?:[\w. ]+, *)*(?:{names})\b")
    as_path = re.compile(
        rf"(?m)\.\./(?:[\w.-]+/)*{folder}(?![\w-])|(?:\bpath\b|PATH|^COPY )[^\n]{{0,200}}(?<![\w-]){folder}(?![\w-])"
    )
    suffixes = descriptor_of(project.ecosystem).suffixes
    searched = (file for file in project.files if file.endswith(suffixes) or paths.parent(file) == project.path)
    texts = ("\n" + text_or_nothing(project.tree.root, file) for file in searched)
    return any(imports.search(text) or (re.search(folder, text) and as_path.search(text)) for text in texts)
