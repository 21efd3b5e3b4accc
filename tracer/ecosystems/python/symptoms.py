"""What a Python run's tracebacks and failed imports say about how it ended."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from depgap.static.model.records import Location
from depgap.static.text import text_or_nothing
from depgap.tracer.compare.missing import DeclaredPackages
from depgap.tracer.ecosystems import system
from depgap.tracer.ecosystems.plugin import Symptoms
from depgap.tracer.ecosystems.python.missing_modules import MissingModules, module_named_by
from depgap.tracer.ecosystems.python.tracebacks import Raised, last_chain
from depgap.tracer.ecosystems.python.venv import VENV
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.hook_log import FailedImport, HookLog
from depgap.tracer.trace.launch import Launch
from depgap.tracer.trace.observation import PROJECT, Crash, MissingPackage, Need

_ALWAYS_A_FAULT = ("SyntaxError", "IndentationError", "TabError", "NameError", "ImportError", "ModuleNotFoundError")
_REMOVED_API = re.compile(
    r"module '[\w.]+' has no attribute|unexpected keyword argument|missing \d+ required|was removed in"
)
_ABSENT_NAME = re.compile(r"cannot import name|has no attribute|No module named|unexpected keyword argument")
_SETTINGS_CLASS = re.compile(r"/pydantic_settings/|pydantic/(v1/)?env_settings")
_VARIABLE_PREFIX = re.compile(r"env_prefix\s*=\s*['\"](\w+)")
_ABSENT_PROGRAM = re.compile(r"No such file or directory: '([\w.+-]+)'")
_ABSENT_PACKAGED_FILE = re.compile(rf"No such file or directory: '{VENV}/")


def examine(launch: Launch, modules: MissingModules) -> Symptoms:
    lines, hook = launch.lines, launch.hook
    chain = last_chain(lines) if launch.failed else []
    words = [line for raised in reversed(chain) for line in raised.lines] or output_patterns.last_words(
        lines, launch.failed
    )
    location = _own_frame(chain, modules)
    last = chain[-1].lines if chain else words
    if chain and chain[-1].kind == "CalledProcessError":
        # It only says that a child failed. The child spoke before it.
        before = lines[: max((n for n, line in enumerate(lines) if "Traceback (most" in line), default=0)][-3:]
        words, last = [*words, *before], [*last, *before]

    found = list(_from_crash(chain, modules, location))
    needs: list[Need] = []
    for failure, place in _unguarded(hook.failures, modules):
        found += filter(None, [package_behind(failure, hook, modules, place)])
        libraries = system.absent_libraries([failure.text], hook.absent_libraries)
        needs += [Need("library", name, location=place) for name in libraries]
    # An error that offers a choice of packages may name one that is installed, and lacks its shared library.
    for failure in hook.failures if chain and not found else ():
        if output_patterns.names(failure.module, "\n".join(last)) is not None:
            libraries = system.absent_libraries(failure.text.splitlines(), hook.absent_libraries)
            needs += [Need("library", name, location=location) for name in libraries]
    if not found and not needs:
        trust_text = launch.failed or "hook" not in launch.tracers
        found += filter(None, [_from_words(last, hook, modules, location, trust_text)])
    if not chain:
        return Symptoms(words, None, tuple(found), tuple(needs))
    if not found:
        needs += _shown_by_crash(chain[-1], location, launch, modules)
    return Symptoms(words, _crash(chain[-1], location, words, modules), tuple(found), tuple(needs))


def tk_lacks_x11(launch: Launch) -> bool:
    """The toolchain's Tk links against libX11, which the base image lacks."""
    errors = [(failure.text, failure.origin) for failure in launch.hook.failures]
    errors += [(raised.lines[0], file) for raised in last_chain(launch.lines) for file, _ in raised.frames]
    return any("libX11.so" in text and "/tkinter/" in file for text, file in errors)


def package_behind(
    failure: FailedImport, hook: HookLog, modules: MissingModules, place: Location | None
) -> MissingPackage | None:
    if module := module_named_by(failure.text):
        return modules.of_module(module, failure.origin, place)
    return modules.pointed_to([failure.text], hook.misses, place)


def _own_frame(chain: Sequence[Raised], modules: MissingModules) -> Location | None:
    frames = (frame for raised in reversed(chain) for frame in reversed(raised.frames))
    return next(filter(None, (modules.owners.locate(*frame) for frame in frames)), None)


def _from_crash(
    chain: Sequence[Raised], modules: MissingModules, location: Location | None
) -> Iterator[MissingPackage]:
    for raised in reversed(chain):
        if raised is not chain[-1] and not raised.is_cause:
            return
        if "Import" in raised.kind or raised.kind == "ModuleNotFoundError":
            module = module_named_by(raised.lines[0])
            files = [file for file, _ in raised.frames if modules.owners.of(file)]
            place = _own_frame([raised], modules) or location
            if module and (missing := modules.of_module(module, files[-1] if files else "", place)):
                yield missing
                return


def _unguarded(failures: Sequence[FailedImport], modules: MissingModules) -> Iterator[tuple[FailedImport, Location]]:
    """The project's imports that failed with no fallback of their own, whoever swallowed the error later."""
    declared = DeclaredPackages(modules.analysis)
    for failure in failures:
        place = modules.owners.locate(failure.asker, failure.line)
        site = modules.site(failure.module, place)
        if place and site and site.package and site.shipped and site.guard != "fallback":
            is_optional = site.package in declared.features and site.package not in declared.runtime
            if not is_optional:
                yield failure, place


def _from_words(
    words: Sequence[str], hook: HookLog, modules: MissingModules, location: Location | None, trust_text: bool
) -> MissingPackage | None:
    if missing := modules.pointed_to(words, hook.misses, location):
        return missing
    # Printed by a child that had no hook, or by `python -m`.
    module = module_named_by("\n".join(words)) if trust_text else None
    return modules.of_module(module, "", location) if module else None


def _shown_by_crash(
    raised: Raised, location: Location | None, launch: Launch, modules: MissingModules
) -> Iterator[Need]:
    headline, innermost = raised.lines[0], raised.frames[-1][0] if raised.frames else ""
    program = _ABSENT_PROGRAM.search(headline)
    if raised.kind == "KeyError" and (innermost == "<frozen os>" or innermost.endswith("/os.py")):
        yield Need("variable", raised.message[0].strip("'"), "crash", location)
    elif raised.kind == "ValidationError" and any(_SETTINGS_CLASS.search(file) for file, _ in raised.frames):
        # It reads all variables at once, and lists the fields that got no valid value.
        source = text_or_nothing(modules.analysis.project.tree.root, location.path) if location else ""
        prefix = "".join(_VARIABLE_PREFIX.findall(source)[:1])
        for name in filter(str.isidentifier, (line.replace(".", "__") for line in raised.message[1:])):
            yield Need("variable", (prefix + name).upper(), "crash")
    elif raised.kind in ("IndexError", "ValueError") and any("argv" in line for line in raised.source):
        yield Need("arguments", "", "crash", location)
    elif (module := module_named_by(headline)) and "." not in module and modules.is_standard(module):
        yield Need("unavailable", f"it needs the standard module {module}, which this platform's Python lacks", "crash")
    elif program and program[1] in map(posixpath.basename, launch.hook.spawned):
        yield Need("program", program[1], "crash", location)


def _crash(raised: Raised, location: Location | None, words: Sequence[str], modules: MissingModules) -> Crash:
    headline = raised.lines[0]
    is_fault = raised.kind in _ALWAYS_A_FAULT and not output_patterns.DEVICE.search("\n".join(raised.lines))
    is_fault = is_fault or bool(_REMOVED_API.search(headline) or _ABSENT_PACKAGED_FILE.search(headline))
    # A faulty handler for a refused connection would never have run with the service up.
    is_fault = is_fault and not output_patterns.first(output_patterns.NETWORK, words[len(raised.lines) :])
    in_dependency = any(modules.owners.of(file) not in (None, PROJECT) for file, _ in raised.frames)
    return Crash(raised.kind, headline, location, is_fault, in_dependency or bool(_ABSENT_NAME.search(headline)))
