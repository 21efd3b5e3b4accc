"""The import hook. It appends each event at once, since a process may end without warning, and it never raises.

It imports only what the interpreter has already loaded or built in, so that a project's own `json.py` still wins.
Each line is a JSON array of strings:

    load    FILE                                   code from the environment was executed
    startup FILE                                   the same, but only because a .pth file asked
    data    FILE                                   another file of the environment was opened
    ask     MODULE FILE ASKER LINE                 an import succeeded, whether or not it loaded anything
    fail    MODULE ASKER LINE TYPE NAME TEXT FILE  an import raised; FILE is where
    miss    MODULE ASKER                           no finder had it
    nolib   NAME                                   ctypes found no such library
    spawn   PROGRAM
    connect HOST PORT
"""

from __future__ import annotations

import builtins
import os
import sys
from _json import encode_basestring_ascii as quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_LOG = "/trace/hook"
_STANDARD = os.path.dirname(os.__file__) + "/"
_INSTALLED = "/site-packages/"
_LONGEST_TEXT = 2000

_written: set[tuple[object, ...]] = set()
_held: tuple[int, tuple[int, ...]] | None = None  # the log's descriptor, with its inode and device
_bootstrap: Any = sys.modules["_frozen_importlib"]
_real_import = builtins.__import__
_real_import_by_name = _bootstrap._gcd_import
# Kept now: gevent and test doubles replace these later.
_open, _write, _fstat = os.open, os.write, os.fstat


def _log(*event: object) -> None:
    if event in _written:
        return
    _written.add(event)
    line = "[" + ",".join(quoted(str(field)[:_LONGEST_TEXT]) for field in event) + "]\n"
    try:
        _write(_descriptor(), line.encode())
    except OSError:
        return


def _descriptor() -> int:
    """Kept open, since strace stops the program at every open. The program may have closed or reused the number."""
    global _held
    try:
        if _held and _fstat(_held[0])[1:3] == _held[1]:
            return _held[0]
    except OSError:
        pass
    descriptor = _open(_LOG, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_CLOEXEC, 0o666)
    _held = descriptor, _fstat(descriptor)[1:3]
    return descriptor


def _is_machinery(file: str) -> bool:
    return file == __file__ or file.startswith(("<frozen importlib", _STANDARD + "importlib/"))


def _asker() -> tuple[str, int]:
    frame: FrameType | None = sys._getframe(1)
    while frame and _is_machinery(frame.f_code.co_filename):
        frame = frame.f_back
    return (frame.f_code.co_filename, frame.f_lineno) if frame else ("", 0)


def _during_startup() -> bool:
    """Whether `site` is still reading .pth files. It is the outermost code then, and it sets this flag last."""
    return bool(getattr(sys.modules["site"].__spec__, "_initializing", False))


def _record_ask(name: str, members: Any) -> None:
    asker, line = _asker()
    if (asker.startswith(_STANDARD) and _INSTALLED not in asker) or _during_startup():
        return
    file = _file_of(name)
    if file is None:  # a namespace: its members say who is meant
        for member in members or ():
            if member_file := _file_of(f"{name}.{member}"):
                _log("ask", f"{name}.{member}", member_file, asker, line)
    elif _INSTALLED in file:
        package_folder = file[: file.index(_INSTALLED)] + _INSTALLED + name.rpartition(".")[0].replace(".", "/") + "/"
        if not asker.startswith(package_folder):
            _log("ask", name, file, asker, line)


def _file_of(name: str) -> str | None:
    # Not by attribute: that would set off a lazy module.
    try:
        file = object.__getattribute__(sys.modules[name], "__dict__").get("__file__")
    except (KeyError, AttributeError):
        return None
    return file if isinstance(file, str) else None


def _record_failure(name: str, error: BaseException) -> None:
    asker, line = _asker()
    origin, trace = asker, error.__traceback__
    while trace:
        if not _is_machinery(trace.tb_frame.f_code.co_filename):
            origin = trace.tb_frame.f_code.co_filename
        trace = trace.tb_next
    _log("fail", name, asker, line, type(error).__name__, getattr(error, "name", None) or "", str(error), origin)


def _quietly(record: Any, *arguments: Any) -> None:
    try:  # noqa: SIM105  contextlib is not loaded yet
        record(*arguments)
    except Exception:
        pass


def _import(name: str, globals: Any = None, locals: Any = None, fromlist: Any = None, level: int = 0) -> Any:
    # Native code and pickle pass an empty list, under whichever Python frame happens to be on top.
    watched = not level and not (fromlist == [] and globals is locals is not None)
    try:
        module = _real_import(name, globals, locals, fromlist, level)
    except BaseException as error:
        _on_failure(name, error, watched)
        raise
    if watched:
        _quietly(_record_ask, name, fromlist)
    if name == "ctypes.util" or (name == "ctypes" and "ctypes.util" in sys.modules):
        _quietly(_watch_library_search, sys.modules["ctypes.util"])
    return module


def _import_by_name(name: str, package: str | None = None, level: int = 0) -> Any:
    watched = not level and sys._getframe(1).f_code.co_name != "_call_with_frames_removed"
    try:
        module = _real_import_by_name(name, package, level)
    except BaseException as error:
        _on_failure(name, error, watched)
        raise
    if watched:
        _quietly(_record_ask, name, ())
    return module


def _on_failure(name: str, error: BaseException, watched: bool) -> None:
    if watched and isinstance(error, (ImportError, OSError)):
        _quietly(_record_failure, name, error)
    # The program's traceback should not show the hook's own frame.
    _quietly(error.with_traceback, error.__traceback__ and error.__traceback__.tb_next)


def _watch_library_search(module: Any) -> None:
    search = module.find_library

    def find_library(name: str) -> Any:
        found = search(name)
        if found is None:
            _log("nolib", name)
        return found

    if search.__module__ != __name__:
        module.find_library = find_library


class _LastFinder:
    """Sees what every other finder has passed on, also for libraries that only probe with `find_spec`."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        _quietly(lambda: _log("miss", name, _asker()[0]))

    @staticmethod
    def invalidate_caches() -> None:
        pass


def _on_load(file: object) -> None:
    if isinstance(file, str) and _INSTALLED in file:
        _log("startup" if _during_startup() else "load", file)


def _on_open(file: object, *_: object) -> None:
    if isinstance(file, (str, os.PathLike)):
        path = str(file)
        if _INSTALLED in path and "__pycache__" not in path and not path.endswith(".py") and os.path.isfile(path):
            _log("startup" if _during_startup() else "data", path)


def _on_connect(_: object, address: object) -> None:
    if isinstance(address, tuple):
        _log("connect", address[0], address[1])


_WATCHERS: dict[str, Any] = {
    "exec": lambda code: _on_load(code.co_filename),
    "import": lambda name, file, *_: _on_load(file),
    "open": _on_open,
    "subprocess.Popen": lambda program, *_: _log("spawn", os.fsdecode(program)),
    "os.exec": lambda program, *_: _log("spawn", os.fsdecode(program)),
    "socket.getaddrinfo": lambda host, port, *_: _log("connect", os.fsdecode(host), port or 0),
    "socket.gethostbyname": lambda host: _log("connect", os.fsdecode(host), 0),
    "socket.connect": _on_connect,
}


def _audit(event: str, arguments: tuple[object, ...]) -> None:
    if event in _WATCHERS:
        _quietly(_WATCHERS[event], *arguments)


def install() -> None:
    builtins.__import__ = _import
    _bootstrap._gcd_import = _import_by_name
    sys.meta_path.append(_LastFinder)
    sys.addaudithook(_audit)
