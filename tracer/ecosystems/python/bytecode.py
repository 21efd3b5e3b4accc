"""Bytecode that audits share. Only files that some run has loaded are compiled, which is a small part of a package."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from packaging.utils import canonicalize_name

from depgap.tracer.cache import inventory
from depgap.tracer.ecosystems.job import PROBES, Job, Plan
from depgap.tracer.ecosystems.python.interpreter import OLDEST
from depgap.tracer.ecosystems.python.owners import source_of
from depgap.tracer.ecosystems.python.probes.compile_sources import header, stored_name
from depgap.tracer.ecosystems.python.venv import VENV, Venv
from depgap.tracer.rooms.step import TOOLCHAIN, Mount
from depgap.tracer.trace.untrusted import is_plain

_STORE = "/opt/depgap/bytecode"
_LIST = "/opt/depgap/lists"
_LARGEST_SOURCE = 16 * 1024**2


def add_bytecode(job: Job, venv: Venv) -> None:
    """For an environment that no foreign code has touched yet."""
    store = _store(job, venv)
    for record in (venv.folder / venv.site_packages).glob("*.dist-info"):
        _place(venv, store, _loaded_before(store, canonicalize_name(record.name.partition("-")[0])))


def keep_bytecode(job: Job, venv: Venv, loaded: Iterable[str], owners: Mapping[str, str]) -> Plan[None]:
    """Compile what a run had to compile for itself."""
    if not venv.was_fetched or venv.version == OLDEST:  # that one only takes bytecode with its source's time stamp
        return
    store = _store(job, venv)
    paths = {path for path in map(source_of, loaded) if path.endswith(".py") and path in owners and path.isprintable()}
    if venv.shares_files:
        paths = {path for path in paths if not _bytecode_of(venv, path).exists()}
    new = [path for path in sorted(paths) if (name := _stored_name(venv, path)) and not (store / name).exists()]
    if new:
        lists = job.resources.scratch("lists")
        (lists / "sources").write_text("\n".join(new), encoding="utf-8")
        yield from job.step(
            "bytecode",
            (f"{TOOLCHAIN}/bin/python", "-I", f"{PROBES}/python/compile_sources.py", f"{_LIST}/sources", _STORE),
            "loopback",
            mounts=(venv.mount(writable=False), Mount(store, _STORE, writable=True), Mount(lists, _LIST), job.probes),
            toolchain=venv.toolchain,
        )
    for package in {owners[path] for path in paths}:
        unlisted = {path for path in paths if owners[path] == package} - _loaded_before(store, package)
        with _loaded_list(store, package).open("a", encoding="utf-8") as file:
            file.write("".join(f"{path}\n" for path in unlisted))
    if venv.shares_files:
        _place(venv, store, paths)
    if venv.is_kept and paths:
        inventory.record(venv.folder)


def _store(job: Job, venv: Venv) -> Path:
    return job.resources.shared(f"bytecode-{venv.version}")


def _loaded_list(store: Path, package: str) -> Path:
    return store / f"{hashlib.sha256(os.fsencode(package)).hexdigest()}.loaded"


def _loaded_before(store: Path, package: str) -> set[str]:
    """Where to look for bytecode. Hashing every file of a package would cost more than it saves."""
    try:
        return set(_loaded_list(store, package).read_text(encoding="utf-8", errors="replace").splitlines())
    except FileNotFoundError:
        return set()


def _place(venv: Venv, store: Path, paths: Iterable[str]) -> None:
    transfer = os.link if venv.shares_files else shutil.copyfile
    for path in paths:
        if name := _stored_name(venv, path, untouched=True):
            target = _bytecode_of(venv, path)
            with suppress(OSError):  # never compiled, pruned since, or already there
                target.parent.mkdir(exist_ok=True)
                content = (store / name).read_bytes()
                if content[4:16] != header(content[16:]):  # Python itself rejects a wrong magic number
                    (store / name).unlink()
                elif not target.exists():
                    transfer(store / name, target)


def _stored_name(venv: Venv, path: str, untouched: bool = False) -> str | None:
    relative = path.removeprefix(f"{VENV}/")
    source = venv.folder / relative
    # Only foreign code makes links, and looking for them costs more than the hashing.
    if relative == path or not (untouched or is_plain(venv.folder, relative)) or not source.is_file():
        return None
    return stored_name(path, source.read_bytes()) if source.stat().st_size < _LARGEST_SOURCE else None


def _bytecode_of(venv: Venv, path: str) -> Path:
    folder, name = os.path.split(path.removeprefix(f"{VENV}/"))
    return venv.folder / folder / "__pycache__" / f"{name[:-3]}.cpython-{venv.version.replace('.', '')}.pyc"
