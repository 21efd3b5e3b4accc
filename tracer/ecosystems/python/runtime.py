"""The runtime layer: the hook's log joined with strace's."""

import posixpath
import re
from collections.abc import Iterator

from depgap.tracer.ecosystems.python.owners import PythonOwners, source_of
from depgap.tracer.ecosystems.python.venv import VENV, Venv
from depgap.tracer.trace import untrusted
from depgap.tracer.trace.hook_log import HookLog
from depgap.tracer.trace.observation import PROJECT, Load
from depgap.tracer.trace.strace import Syscalls

_METADATA = re.compile(r"\.(dist|egg)-info(/|$)|\.pth$|/py\.typed$")
_CODE = re.compile(r"\.(pyc?|so(\.[\d.]+)?)$")
_IMPORTED_BY_PTH = re.compile(r"""(?:\bimport\s+|__import__\(['"])([\w.]+)""")


def runtime_layer(hook: HookLog, syscalls: Syscalls, owners: PythonOwners, venv: Venv) -> tuple[Load, ...]:
    how: dict[str, set[str]] = {}
    for path, kind in _touches(hook, syscalls, venv):
        owner = owners.of(path)
        if owner and owner != PROJECT and not _METADATA.search(path):
            how.setdefault(owner, set()).add(kind)
    askers: dict[str, set[str]] = {}
    for ask in hook.asks:
        owner, asker = owners.of(ask.file), owners.of(ask.asker)
        if owner and asker and owner != asker:
            askers.setdefault(owner, set()).add(asker)
    return tuple(Load(name, tuple(sorted(how[name])), tuple(sorted(askers.get(name, ())))) for name in sorted(how))


def _touches(hook: HookLog, syscalls: Syscalls, venv: Venv) -> Iterator[tuple[str, str]]:
    yield from ((path, "import") for path in hook.files["load"])
    yield from ((ask.file, "import") for ask in hook.asks)
    programs = syscalls.executed | {posixpath.join(f"{VENV}/bin", program) for program in hook.spawned}
    yield from ((path, "exec") for path in programs)

    at_startup = {source_of(path) for path in hook.files["startup"]}
    startup_modules = tuple(_startup_modules(venv))
    for path in (syscalls.read | hook.files["data"]) - programs:
        if source_of(path) not in at_startup and not source_of(path).startswith(startup_modules):
            yield path, "import" if _CODE.search(path) else "data"


def _startup_modules(venv: Venv) -> Iterator[str]:
    """What .pth files import, since strace cannot tell that from use."""
    site = venv.site_packages
    for path in (venv.folder / site).glob("*.pth") if untrusted.is_plain(venv.folder, site) else ():
        for line in untrusted.lines(venv.folder, f"{site}/{path.name}"):
            for module in _IMPORTED_BY_PTH.findall(line):
                stem = f"{VENV}/{site}/{module.replace('.', '/')}"
                yield from (f"{stem}.py", f"{stem}/__init__.py")
