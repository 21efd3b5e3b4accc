"""Looks through a project's files for the declared packages that no import uses."""

import re
from collections.abc import Iterator, Mapping, Sequence

from depgap.static import paths
from depgap.static.command_files import EDITOR_TASKS, files_above, shared_text
from depgap.static.knowledge.selections import Selection, Selections
from depgap.static.knowledge.tables import Names
from depgap.static.model.project import Project
from depgap.static.model.records import Claim, Location, Mention
from depgap.static.python.catalog import PythonCatalog
from depgap.static.python.context import PythonContext
from depgap.static.python.declared import Declarations
from depgap.static.python.manifests.entry_points import host_of
from depgap.static.python.manifests.file_names import format_of, home_folder
from depgap.static.python.mentions import commands, configuration
from depgap.static.python.mentions.index import MentionIndex
from depgap.static.python.mentions.source_strings import search_source
from depgap.static.python.scanner.scan import SourceFile
from depgap.static.shipping import kinds_above
from depgap.static.text import MEGABYTE, text_or_nothing

LARGEST_SEARCHED = MEGABYTE // 4  # anything larger is data
_BY_CODE = Selections("python/selects", "code")
_BY_IMPORT = Selections("python/selects", "import")
_BY_SUFFIX = Selections("python/selects", "suffix")
_BY_FILE_NAME = Selections("python/selects", "file-name")
_HOLD_TASK_TABLES = Names("python/commands", "task-files")
_HOLD_PYTHON = Names("python/commands", "holds-python")
_TASK_TABLE = re.compile(r"scripts|tasks|tox|taskipy|poe\b|pytest")


def find_mentions(context: PythonContext, unused: Sequence[Claim]) -> dict[str, Mention]:
    """The best evidence for each of the `unused` claims that has any."""
    project, declared, catalog = context.project, context.declared, context.catalog
    sources, shipped = context.sources.own, context.shipped
    found: dict[str, Mention] = {}
    index = MentionIndex((claim.name for claim in unused), catalog, found)
    index.features = _features(index, declared, catalog)
    _search_declarations(index, context, unused)
    _search_kinds_of_source(index, project.files, sources)
    for path in project.files:
        if path not in sources or path.endswith((".conf.py", "_conf.py", "_config.py")):
            _search_file(index, project, path, is_manifest=path in declared.sources)
    for path in files_above(project):  # as a compose file at the top of a monorepo starts its members
        search_file_above(index, path, shared_text(project.tree, path, LARGEST_SEARCHED))

    def unproven(claims: Iterator[Claim]) -> MentionIndex:
        names = (claim.name for claim in claims if claim.name not in found or found[claim.name].kind == "string")
        return MentionIndex(names, catalog, found)

    for_runtime = unproven(claim for claim in unused if claim.scope == "runtime")
    # The other scopes matter only under --strict and can be many, so they get one quick pass.
    others = unproven(claim for claim in unused if claim.name not in for_runtime.names)
    for path, source in sources.items():
        if path in declared.sources and path != project.script:
            continue
        index.note_features(path, source.text)
        if for_runtime.names:
            search_source(for_runtime, path, source, shipped=path in shipped)
        if others.names and (shipped.is_build_file(path) or paths.name_of(path) in ("conf.py", "conftest.py")):
            search_source(others, path, source, shipped=False)
        elif others.names and path in shipped:
            _search_quoted(others, path, source.text)
    return found


def search_code(index: MentionIndex, project: Project, files: Sequence[str], sources: Mapping[str, SourceFile]) -> None:
    """Searches files that are not the project's own, but may run with its packages."""
    _search_kinds_of_source(index, [*files, *sources], sources)
    for path in files:
        if path not in sources:
            _search_file(index, project, path, is_manifest=format_of(path) is not None)
    for path, source in sources.items():
        if paths.name_of(path) != "setup.py":
            search_source(index, path, source, shipped=True)


def search_file_above(index: MentionIndex, path: str, text: str) -> None:
    """A file above the project also speaks of other projects, so only its commands and URLs count."""
    name = paths.name_of(path)
    configuration.search_urls(index, path, text)
    if name == "pyproject.toml":
        commands.search_script(index, path, _task_tables(text), any_key=True)
    else:
        _search_commands(index, path, text, any_key=commands.runs_things(name) and name != "tox.ini")


def _search_commands(index: MentionIndex, path: str, text: str, *, any_key: bool) -> None:
    if paths.name_of(path) == "package.json":  # its other keys are the names of npm packages
        scripts = re.search(r'"scripts"\s*:\s*\{(?:[^"}]|"(?:[^"\\]|\\.)*")*', text)
        text = "\n" * text.count("\n", 0, scripts.start()) + scripts[0] if scripts else ""
    index.note_features(path, text)
    if not index.may_be_in(text):
        return
    if path.endswith(EDITOR_TASKS):
        commands.search_editor_tasks(index, path, text)
    else:
        commands.search_script(index, path, text, any_key=any_key)


def _features(index: MentionIndex, declared: Declarations, catalog: PythonCatalog) -> list[Selection]:
    rows = _BY_CODE.selecting(index.names)
    present = catalog.closure(declared.claims) if rows else {}
    return [row for row in rows if row.holds_beside(present)]


def _search_declarations(index: MentionIndex, context: PythonContext, unused: Sequence[Claim]) -> None:
    project, declared = context.project, context.declared
    has_code = not context.shipped.may_be_metapackage and any(file in context.shipped for file in context.sources.own)
    at = Location(project.manifests[0])
    for script in declared.scripts:
        index.note(index.by_module(script.target.partition(":")[0]), "command", script.location)
    for group, module in declared.plugins:
        index.note([*index.by_word(host_of(group)), *index.by_module(module)], "plugin", at)
    commands.search_words(index, project.settings.command, at)
    for claim in unused:
        home = home_folder(claim.location.path)
        if not has_code and (declared.name or claim.source in project.neighbours):
            index.note([claim.name], "setting", claim.location)  # a metapackage: its list is what it ships
        elif home != project.path and home in project.neighbours:
            index.note([claim.name], "string", claim.location)  # that file's own project may need it


def _search_kinds_of_source(index: MentionIndex, files: Sequence[str], sources: Mapping[str, SourceFile]) -> None:
    """Use that a file's suffix, its name or its import of a standard module shows."""
    for name, path in _BY_SUFFIX.for_files(files):
        index.note(index.names & {name}, "command", Location(path))
    for row in _BY_FILE_NAME.selecting(index.names):
        if file := next((file for file in files if re.search(row.pattern, paths.name_of(file))), None):
            index.note(index.names.intersection(row.packages), "command", Location(file))
    standard = {module for row in _BY_IMPORT.selecting(index.names) for module in row.keys}
    for path, source in sources.items():
        for raw in source.imports if standard else ():
            if raw.module in standard:
                names = index.names.intersection(_BY_IMPORT.packages(raw.module))
                index.note(names, "plugin", Location(path, raw.line))


def _search_file(index: MentionIndex, project: Project, path: str, *, is_manifest: bool) -> None:
    name = paths.name_of(path)
    is_script = commands.runs_things(name)
    is_settings = configuration.is_configuration(name) or name == ".pre-commit-config.yaml"
    if paths.parent(path) == project.path and (is_settings or name.endswith(".py")):
        configuration.search_file_name(index, path)
    if name.endswith(".spec"):  # PyInstaller's, which lists the modules that only computed imports load
        _search_quoted(index, path, text_or_nothing(project.tree.root, path, LARGEST_SEARCHED))
    holds_python = name.lower() in _HOLD_PYTHON
    if not (is_script or is_settings or holds_python or "." not in name or name in _HOLD_TASK_TABLES):
        return
    kinds = kinds_above(path, project.path)
    if not is_script and {"tests", "data", "vendored"} & set(kinds):
        return

    text = text_or_nothing(project.tree.root, path, LARGEST_SEARCHED)
    if holds_python:
        configuration.search_imports(index, path, text)
    if is_script or text.startswith("#!"):
        configuration.search_urls(index, path, text)
        if name == "tox.ini":
            configuration.search_tool_tables(index, path, text)
        _search_commands(index, path, text, any_key=name != "tox.ini")
    elif is_settings and (is_manifest or format_of(path) in ("pyproject", "setup.cfg")):
        configuration.search_tool_tables(index, path, text)
        _search_commands(index, path, _task_tables(text), any_key=True)
    elif name.lower() in _HOLD_TASK_TABLES:
        _search_commands(index, path, _task_tables(text), any_key=True)
    elif is_settings:
        configuration.search_urls(index, path, text)
        index.note_features(path, text)
        if index.may_be_in(text):
            _search_settings(index, path, text)


def _search_settings(index: MentionIndex, path: str, text: str) -> None:
    name = paths.name_of(path)
    if path.endswith(EDITOR_TASKS):
        commands.search_editor_tasks(index, path, text)
    elif not name.endswith(".json"):
        commands.search_script(index, path, text, any_key=False)
    # In a pipeline's definition, the other values are the names of jobs, images and things to install.
    if not re.search(r"^(?:jobs|stages|services|repos|pipelines|dependencies):", text, re.M):
        configuration.search_values(index, path, text)


def _task_tables(text: str) -> str:
    """The text with every line blanked but those of the tables that hold commands."""
    lines, keep = [], False
    for line in text.split("\n"):
        if header := re.match(r"\[+([\w.\"'-]+)\]+\s*$", line):
            keep = not header[1].startswith(("project", "options")) and _TASK_TABLE.search(header[1]) is not None
        lines.append(line if keep and not header else "")
    return "\n".join(lines)


def _search_quoted(index: MentionIndex, path: str, text: str) -> None:
    for quote in "\"'":
        for word in sorted(index.words.intersection(text.split(quote))):
            line = text.count("\n", 0, max(text.find(quote + word + quote), 0)) + 1
            index.note(index.by_word(word), "string", Location(path, line))
