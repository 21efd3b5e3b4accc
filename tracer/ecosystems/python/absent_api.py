"""Whether an error shows that an installed package lacks what the source asks of it, and which package that is."""

import builtins
import posixpath
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from depgap.static.dotted import prefixes
from depgap.static.model.records import Package
from depgap.static.python.names import table
from depgap.static.python.providers import provider_of
from depgap.tracer.ecosystems.python.missing_modules import MissingModules, module_named_by
from depgap.tracer.ecosystems.python.owners import source_of
from depgap.tracer.ecosystems.python.sources import ProjectFiles
from depgap.tracer.ecosystems.python.tracebacks import last_chain
from depgap.tracer.ecosystems.python.venv import VENV
from depgap.tracer.trace import untrusted
from depgap.tracer.trace.launch import Launch
from depgap.tracer.trace.observation import PROJECT

_ABSENT_FROM_MODULE = re.compile(
    r"cannot import name '(?P<name>\w+)' from '(?P<module>[\w.]+)'"
    r"|No module named '(?P<parent>\w+)[\w.]*\.(?P<child>\w+)'"
    r"|module '(?P<holder>[\w.]+)' has no attribute '(?P<attribute>\w+)'"
)
_REMOVED = re.compile(r"`[\w.]+\.(\w+)` was removed in")
_GONE = re.compile(r"(?:was|has been) (?:re)?moved|no longer supported|APIRemoved")
_ABSENT_MEMBER = re.compile(r"AttributeError: (?:type object )?'(\w+)' (?:object )?has no attribute")
_KEYWORD = re.compile(r"([\w.]+)\(\) got an unexpected keyword argument '(\w+)'")
_ABSENT_FILE = re.compile(
    rf"No such file or directory: '{VENV}/.*/site-packages(/[^']+)'|Template\w*(?:Found|Exist): (\S+)"
)


def lacks_api(lines: Sequence[str], modules: MissingModules) -> bool:
    """The name has to stand in the line that failed, since `getattr` and `**fields` take theirs from a request."""
    chain = last_chain(lines)
    if not chain or not chain[-1].frames:
        return False
    raised, owners = chain[-1], modules.owners
    headline, code = raised.lines[0], "\n".join(raised.source)
    own = [(file, place) for file, line in raised.frames if (place := owners.locate(file, line))]
    files = ProjectFiles(modules.analysis)
    if own:
        text = files.text(posixpath.relpath(own[-1][1].path, files.project.path)).split("\n")
        code += "\n".join(text[own[-1][1].line - 1 : own[-1][1].line + 5])
    if found := _ABSENT_FROM_MODULE.search(headline):
        top = (found["module"] or found["parent"] or found["holder"]).partition(".")[0]
        name = found["name"] or found["child"] or found["attribute"]
        return _is_installed(top, modules) and bool(re.search(rf"\b{name}\b", code))
    if found := _REMOVED.search(headline):
        return f".{found[1]}" in code
    if found := _KEYWORD.search(headline):
        is_standard = any(map(modules.is_standard, re.findall(r"(?<![\w.])(\w+)\.[\w.]+\(", "".join(raised.source))))
        return bool(re.search(rf"\b{found[2]}\s*=", code)) and not is_standard and not _is_defined(found[1], files)
    # Only the built package can lack a file that the source has.
    if (found := _ABSENT_FILE.search(headline)) and own and own[-1][0].startswith(f"{VENV}/"):
        return any(f"/{file}".endswith(found[1] or f"/{found[2]}") for file in files.files)
    return False


def lacking_in(launch: Launch, modules: MissingModules, environment: Path) -> Package | None:
    """The installed package that lacks the name in a run's last error. `environment` is the venv's folder."""
    chain = last_chain(launch.lines)
    if not chain or not chain[-1].frames:
        return None
    headline, owners = chain[-1].lines[0], modules.owners
    owner = None
    if found := _ABSENT_FROM_MODULE.search(headline):
        owner = _owner_of(found["module"] or found["holder"] or module_named_by(headline) or "", modules)
    elif (module := module_named_by(headline)) and not modules.is_standard(module):
        owner = provider_of(module, modules.installed)[0]
    elif _GONE.search(headline):
        owner = owners.of(chain[-1].frames[-1][0])
    elif found := _KEYWORD.search(headline) or _ABSENT_MEMBER.search(headline):
        name = found[1].partition(".")[0]
        if not _is_defined(name, ProjectFiles(modules.analysis)) and not hasattr(builtins, name):
            owner = _definer_of(name, launch.hook.files["load"], modules, environment)
    return next((package for package in modules.installed if package.name == owner), None)


def _owner_of(module: str, modules: MissingModules) -> str | None:
    site = next(
        (path.partition("/site-packages/")[0] for path in modules.owners.installed if "/site-packages/" in path), ""
    )
    stems = (
        f"{site}/site-packages/{name.replace('.', '/')}" for name in prefixes(module) if not table.is_namespace(name)
    )
    return next(
        filter(None, (modules.owners.of(stem + end) for stem in stems for end in (".py", "/__init__.py"))), None
    )


def _definer_of(name: str, loaded: Iterable[str], modules: MissingModules, environment: Path) -> str | None:
    """The message has only the bare name, so no other loaded package may have one like it."""
    defined = re.compile(rb"(?m)^(?:class|def) %s\b" % re.escape(name).encode())
    owners = set()
    for path in map(source_of, loaded):
        if path.startswith(f"{VENV}/") and path.endswith(".py"):
            code = untrusted.content(environment, path.removeprefix(f"{VENV}/")) or b""
            if name.encode() in code and defined.search(code):
                owners.add(modules.owners.of(path))
    return owners.pop() if len(owners) == 1 else None


def _is_installed(top: str, modules: MissingModules) -> bool:
    marks = (f"/site-packages/{top}/", f"/site-packages/{top}.")
    holders = (path for path in modules.owners.installed if marks[0] in path or marks[1] in path)
    return modules.owners.of(next(holders, "")) not in (None, PROJECT)


def _is_defined(function: str, files: ProjectFiles) -> bool:
    """By the project. The message does not say whose function it is."""
    name = function.removesuffix(".__init__").rpartition(".")[2]
    defined = re.compile(rf"(?:def|class) {re.escape(name)}\b")
    return any(defined.search(files.text(path)) for path in files.shipped)
