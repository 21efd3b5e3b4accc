"""What a JVM's output says about why it stopped."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise

from depgap.static.java import jdk, table
from depgap.static.java.resolve import coined_name
from depgap.static.java.source import maker_of, package_of
from depgap.static.knowledge.selections import Selections
from depgap.static.model.findings import DEV_ONLY, Finding
from depgap.static.model.project import Analysis
from depgap.static.model.records import Location, Package
from depgap.tracer.ecosystems.java.artifacts import Artifacts
from depgap.tracer.ecosystems.plugin import Symptoms
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.observation import Crash, MissingPackage, Need

_FRAME = re.compile(r"\s+(?:at (?:\S+/)?([\w.$]+)\.[\w$<>]+\(([\w.]+):?(\d*)|at |\.\.\. \d+ )")
_EXCEPTION = re.compile(r'(?:Exception in thread "[^"]*" |Caused by: |)((?:[a-z]\w*\.)+[\w$]*(?:Exception|Error)\b.*)')
_ABSENT_CLASS = re.compile(
    r"(?:NoClassDefFoundError|ClassNotFoundException): (?!Could not initialize)([\w.$/]+)"
    r"|(?:Cannot|Failed to) load driver class:? ([\w.]+)|Unable to load class (?:named )?\[([\w.]+)\]"
)
_BARE_CLASS = re.compile(r".*\b(?:[Ee]rror|[Ff]ailed|not found)\b.*: ((?:[a-z]\w*\.){2,}[A-Z]\w*)$")
_BY_ERROR = Selections("java/selects", "error")
_FAULT = re.compile(r"NoSuch(Method|Field)Error|AbstractMethodError|IncompatibleClassChangeError|ClassVersionError")
_ABSENT_MEMBER = re.compile(r"NoSuch(?:Method|Field)Error: (?:Class |'\S+ )?((?:[a-z]\w*\.)+[A-Z][\w$]*)")
_UNSET = re.compile(r"Could not resolve placeholder '([^']+)'|Failed to configure a DataSource: '(url)'")
_NO_ARGUMENT = re.compile(r"ArrayIndexOutOfBoundsException: (Index 0 out of bounds for length 0|0$)")
_NOT_BOUND = re.compile(r"javax\.naming\.(?:NameNotFound|NoInitialContext|Naming)Exception: (.*)")
_NO_PROGRAM = re.compile(r'Cannot run program "([^"]+)".*error=2,')
ANNOUNCEMENT = re.compile(r"Picked up JAVA_TOOL_OPTIONS:.*\n?")


@dataclass(frozen=True, slots=True)
class RunContext:
    analysis: Analysis
    installed: Artifacts
    on_class_path: Set[str]


def examine(lines: Sequence[str], failed: bool, listening: bool, context: RunContext) -> Symptoms:
    said = [line for line in lines if not _FRAME.match(line)]
    thrown = [found[1] for line in said if (found := _EXCEPTION.match(line))]
    # Libraries log the optional classes that they miss. A trace that ends the output is different.
    gave_up = failed or (not listening and bool(lines) and bool(_FRAME.match(lines[-1])))
    words = [] if listening else [*output_patterns.last_words(said, gave_up), *(thrown[-5:] if gave_up else ())]
    if not gave_up and not listening:
        survived = {line for line, following in pairwise(lines) if _FRAME.match(following)}
        words = [line for line in words if line not in survived]
        words += [
            line for line in said[-3:] if "No suitable driver" in line and not output_patterns.NON_FATAL.search(line)
        ]
    place = _own_frame(lines, context.analysis)
    missing_packages = list({absent.package: absent for absent in _missing_artifacts(words, place, context)}.values())[
        -1:
    ]
    withheld = [
        claim for absent in missing_packages for claim in context.analysis.claims if claim.name == absent.package
    ]
    findings = [
        Finding(DEV_ONLY, "error", f"declared as {claim.group}, so the run does not have it", claim.name,
                (claim.location,), f"declare {claim.name} for run time")
        for claim in withheld
        if claim.scope == "runtime"
    ]  # fmt: skip
    needs = [Need("program", found[1], "crash", place) for line in words if (found := _NO_PROGRAM.search(line))][:1]
    crash = None
    if failed and (headline := _boot_report(said) or "".join(thrown[-1:])):
        kind = "".join(thrown[-1:]).partition(":")[0].rpartition(".")[2]
        crash = Crash(kind, headline, place, bool(_FAULT.search(headline)), lacking_in=_lacking_in(lines, context))
    needs += _unset_inputs(words, lines) if failed else ()
    return Symptoms(words, crash, () if findings else tuple(missing_packages), tuple(needs), tuple(findings))


def _lacking_in(lines: Sequence[str], context: RunContext) -> Package | None:
    """The artifact whose class lacks a method or a field that its caller was compiled against."""
    built = context.installed.built
    named = [found[1] for line in lines[-300:] if (found := _ABSENT_MEMBER.search(line))][-1:]
    holders = (
        package
        for name, package in built.packages.items()
        if named and named[0].partition("$")[0] in built.classes.get(name, ())
    )
    return next(holders, None)


def _missing_artifacts(words: Sequence[str], place: Location | None, context: RunContext) -> Iterator[MissingPackage]:
    text = "\n".join(words)
    for line in words:
        drivers = table.drivers(line) if re.search("No suitable driver|Failed to get driver instance", line) else []
        if drivers and context.on_class_path.isdisjoint(drivers):
            yield MissingPackage(drivers[0], line[line.index("jdbc:") :].split(":/")[0][:40].split(";")[0], place)
    named = [found[found.lastindex or 0] for found in _ABSENT_CLASS.finditer(text)]
    # A handler that prints only the message of a ClassNotFoundException leaves the bare name.
    named += [found[1] for line in words if (found := _BARE_CLASS.match(line)) and table.providers(found[1])]
    for name in (name.replace("/", ".").partition("$")[0] for name in named):
        if absent := _provider_of(name, place, context):
            yield absent
    for name in (name for row in _BY_ERROR.matching(text) for name in row.modules):
        if context.on_class_path.isdisjoint(known := table.providers(name)):
            yield MissingPackage(known[0], package_of(name), place, wanted_by="an API without its implementation")


def _provider_of(name: str, place: Location | None, context: RunContext) -> MissingPackage | None:
    """None when no further artifact would help: the class is the project's, or its library is there without it."""
    classes = context.installed.built.classes
    holders = [artifact for artifact, held in classes.items() if name in held]
    known = holders or table.providers(name)
    if jdk.has(name, context.installed.built.release) or not context.on_class_path.isdisjoint(known):
        return None
    if known:
        return MissingPackage(known[0], name, place)
    package = package_of(name)
    folder = f"/{maker_of(name).replace('.', '/')}/"
    is_own = "." not in name or any(folder in f"/{path}" for path in context.analysis.project.files)
    if is_own or any(package in classes.get(artifact, ()) for artifact in context.on_class_path):
        return None
    return MissingPackage(coined_name(name), name, place, guessed=True)


def _own_frame(lines: Sequence[str], analysis: Analysis) -> Location | None:
    """The innermost of the project's own frames in the last trace that has one."""
    files = {path.rpartition("/")[2]: path for path in analysis.project.files}
    place, is_settled = None, False
    for line in lines:
        frame = _FRAME.match(line)
        if not frame:
            is_settled = False
        elif not is_settled and frame[3] and (path := files.get(frame[2])):
            folder = frame[1].rpartition(".")[0].replace(".", "/")
            if path.removesuffix(frame[2]).rstrip("/").endswith(folder):
                place, is_settled = Location(path, int(frame[3][:9])), True
    return place


def _boot_report(said: Sequence[str]) -> str:
    """Spring Boot explains some failures in place of a trace."""
    if "APPLICATION FAILED TO START" not in said or "Description:" not in said[:-1]:
        return ""
    return said[said.index("Description:") + 1].strip()


def _unset_inputs(words: Sequence[str], lines: Sequence[str]) -> Iterator[Need]:
    if unset := _UNSET.search("\n".join(words)):
        yield Need("variable", unset[1] or "SPRING_DATASOURCE_URL", "crash")
    if named := _NOT_BOUND.search("\n".join(lines[-300:])):
        yield Need("unavailable", f"it wants a resource that its container is to provide: {named[1]}", "crash")
    if any(_NO_ARGUMENT.search(line) and ".main(" in following for line, following in pairwise(lines)):
        yield Need("arguments", shown_by="crash")
