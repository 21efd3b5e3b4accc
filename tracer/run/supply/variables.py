"""Which variables an attempt gets: the project's own examples first, and made-up values for the rest."""

import re
from collections.abc import Iterator
from dataclasses import replace

from depgap.static import paths
from depgap.static.deployed_commands import main_image
from depgap.static.formats import compose
from depgap.static.formats.dotenv_file import variables_in
from depgap.static.model.project import Project
from depgap.static.model.registry import descriptor_of
from depgap.static.shipping import non_production_kinds
from depgap.static.text import MEGABYTE, text_or_nothing
from depgap.tracer.ecosystems.job import Job
from depgap.tracer.ecosystems.plugin import Program, Run
from depgap.tracer.run.supply.made_up import can_be_made_up, is_essential, value_for
from depgap.tracer.run.supply.provisions import FROM_CALLER, MADE_UP, Provisions, Variable
from depgap.tracer.trace import output_patterns, untrusted
from depgap.tracer.trace.observation import PASSED

EXAMPLE = r"(?:example|sample|template|tmpl|tpl|dist|defaults?)"
_EXAMPLE_FILE = re.compile(rf"(?:.*\.)?env(?:[._-]\w+)?[._-]{EXAMPLE}(?:\.\w+)?|\.?(?:\w+\.)?{EXAMPLE}[._-]env", re.I)
_FOR_DEVELOPMENT = re.compile(r"dev|local|test")
_NAME = re.compile(r"[A-Za-z_][\w.]{0,200}")
# The room and its tracers set these, and a project's files describe another machine.
_THE_ROOMS_OWN = re.compile(
    r"PATH|HOME|LANG|LC_\w+|USER|SHELL|PWD|TMPDIR|TERM|DISPLAY|VIRTUAL_ENV|CLASSPATH|LD_\w+|PYTHON\w*|NODE_\w+|_?JAVA_\w+"
    r"|JDK_\w+|DEPGAP_\w+|UV_\w+|PIP_\w+|POETRY_\w+|SSL_CERT_\w+|\w*_CA_BUNDLE|BASH_ENV|(?i:npm_\w+|\w+_proxy)"
)
_REQUIRED = re.compile(
    r"""environ\[['"]([A-Z]\w+)['"]\](?!\s*=[^=])|\b(?:config|env|env\.\w+|getOrThrow(?:<\w+>)?)\(['"]([A-Z]\w+)['"]\)"""
)
_PLACEHOLDER = re.compile(r"\$\{([A-Z][A-Z\d_]+)\}")
_SETTINGS_FILE = re.compile(r"(^|/)(application|bootstrap)\.(properties|ya?ml)$")
_NAME_IN_OUTPUT = re.compile(r"\b[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\b")
_QUOTED_NAME = re.compile(r"""["']([A-Z][A-Z\d_]+)["']""")
_MOST_FILES = 1500
_MOST_VARIABLES = 300
_LONGEST_VALUE = 4096


def with_variables(program: Program, run: Run, given: Provisions) -> Provisions:
    if not _may_want_variables(program, run):
        return given
    project, request = program.job.project, program.job.request
    examples = from_project(program.job)
    variables = {name: one for name, one in examples.items() if one.value} | dict(given.variables)

    if request.may_make_up or run.entry.purpose == "build":
        needed = _named_by(program, run, set(examples))
        wanted = {name for name in needed if name not in variables}
        if needed and run.verdict.outcome not in PASSED:
            # Asking for them one by one would take an attempt each.
            wanted |= {*_required_by_source(project), *filter(is_essential, examples)} - variables.keys()
        # An example's placeholder that it has refused.
        wanted |= {name for name in needed if name in given.variables and variables[name].source != FROM_CALLER}
        for name in sorted(one for one in wanted if _may_be_set(one) and can_be_made_up(one))[:_MOST_VARIABLES]:
            variables[name] = Variable(value_for(name, run.analysis, _lines_about(project, name)), MADE_UP)
    return replace(given, variables=variables)


def from_project(job: Job) -> dict[str, Variable]:
    """An empty value only names the variable. Of several values, the likeliest for production stays."""
    found: dict[str, Variable] = {}

    def add(variables: dict[str, str], source: str) -> None:
        # A file that the room is not given may hold real secrets.
        for name, value in variables.items() if untrusted.is_file(job.copy, source) else ():
            is_usable = _may_be_set(name) and "\0" not in value and len(value) <= _LONGEST_VALUE
            if is_usable and not (name in found and found[name].value) and len(found) < _MOST_VARIABLES:
                found[name] = Variable(value, source)

    project, root = job.project, job.project.tree.root
    for file in example_files(project):
        add(variables_in(text_or_nothing(root, file, MEGABYTE)), file)
    for service in compose.services_near(project, {name: one.value for name, one in found.items()}):
        if compose.builds(service, project):
            add(service.environment, service.file)
    if image := main_image(project):
        add(image.final.environment, image.file)
    return found


def example_files(project: Project) -> list[str]:
    """In the project's folder, just beneath it, or above it."""
    folders = paths.upwards(project.path)

    def distance(file: str) -> int:
        return folders.index(paths.parent(file)) if paths.parent(file) in folders else len(folders)

    files = [file for file in project.tree.files if "env" in file and _EXAMPLE_FILE.fullmatch(paths.name_of(file))]
    near = [
        file
        for file in files
        if paths.parent(file) in folders
        or (paths.parent(paths.parent(file)) == project.path and paths.holds(project.files, file) and _is_shipped(file))
    ]
    return sorted(
        near, key=lambda f: (distance(f), "prod" not in f, bool(_FOR_DEVELOPMENT.search(paths.name_of(f))), f)
    )


def _may_want_variables(program: Program, run: Run) -> bool:
    """Where the ending is not tied to a variable, a retry still tests whether the project's own settings help."""
    launch, needs = run.launch, run.verdict.needs
    if any(need.kind == "variable" for need in needs):
        return True
    if any(need.kind == "file" and paths.name_of(need.name).startswith(".env") for need in needs):
        return True
    if run.verdict.outcome in PASSED:
        has_erred = bool((run.exercise and run.exercise.errors) or output_patterns.complaints(launch.lines[-30:]))
        return launch.result.ending == "listening" and has_erred and bool(_read_by_project(program, run))
    return (run.verdict.outcome == "needs-service" or _is_unexplained(run)) and (
        not program.logs_lookups
        or bool(_read_by_project(program, run))
        or bool(run.verdict.crash and run.verdict.crash.in_dependency)
    )


def _is_unexplained(run: Run) -> bool:
    """A crash, also one that is undecided only because the attempt had stand-ins."""
    verdict = run.verdict
    return verdict.outcome == "code-error" or (
        verdict.outcome in ("needs-input", "needs-service") and not verdict.needs
    )


def _read_by_project(program: Program, run: Run) -> set[str]:
    """By its own code, or through a settings library if its examples or its source name them."""
    own = [one for one in run.launch.hook.unset_variables if program.is_own_code(one.file)]
    named = set(from_project(program.job))
    if any(one.asker != one.file for one in own):
        named.update(name for text in _sources(program.job.project).values() for name in _QUOTED_NAME.findall(text))
    return {one.name for one in own if one.asker == one.file or one.name in named}


def _named_by(program: Program, run: Run, known: set[str]) -> set[str]:
    """The variables that the attempt wanted. Where none is tied to its ending, those that it cannot do without."""
    needs = [need for need in run.verdict.needs if need.kind == "variable"]
    names = {need.name for need in needs if need.name}
    read = _read_by_project(program, run)
    if needs or run.verdict.outcome == "code-error":
        closing = run.verdict.crash.headline if run.verdict.crash else "\n".join(run.launch.lines[-12:])
        spoken = set(_NAME_IN_OUTPUT.findall(closing))
        names |= spoken if needs and not names else spoken & (known | read)
    if names or (run.verdict.outcome == "needs-service" and not _is_unexplained(run)):
        return names
    required = read.intersection(_required_by_source(program.job.project))
    return required.union(filter(is_essential, read | known if needs else read))


def _required_by_source(project: Project) -> Iterator[str]:
    """Those that are read with no default."""
    for file, text in _sources(project).items():
        if _SETTINGS_FILE.search(file):
            yield from _PLACEHOLDER.findall(text)
        elif "env" in text or "config" in text:
            yield from (first or second for first, second in _REQUIRED.findall(text))


def _lines_about(project: Project, name: str) -> str:
    """They show what type it has. A settings class spells it in lower case, and without the prefix."""
    for word in filter(None, (name, name.lower(), name.lower().partition("_")[2])):
        spelled = re.compile(rf"(?m)^.{{0,200}}\b{re.escape(word)}\b.{{0,200}}")
        if lines := [line for text in _sources(project).values() if word in text for line in spelled.findall(text)[:5]]:
            return "\n".join(lines)
    return ""


def _sources(project: Project) -> dict[str, str]:
    def read() -> dict[str, str]:
        suffixes = descriptor_of(project.ecosystem).suffixes
        files = [file for file in project.files if file.endswith(suffixes) or _SETTINGS_FILE.search(file)]
        shipped = [file for file in files if _is_shipped(paths.relative(file, project.path))][:_MOST_FILES]
        return {file: text_or_nothing(project.tree.root, file, MEGABYTE // 4) for file in shipped}

    return project.tree.remembered(("settings in source", project.ecosystem, project.path), read)


def _is_shipped(file: str) -> bool:
    return not non_production_kinds(paths.parent(file)) and not paths.name_of(file).startswith("test")


def _may_be_set(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and not _THE_ROOMS_OWN.fullmatch(name)
