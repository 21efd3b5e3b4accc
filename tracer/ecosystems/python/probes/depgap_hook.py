"""The import hook. It appends each event at once, since a process may end without warning, and it never raises.

It imports only what the interpreter has already loaded or built in, so that a project's own `json.py` still wins.
tracer/trace/hook_log.py describes the log's format.
"""

import builtins
import os
import sys
from _json import encode_basestring_ascii as quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any
else:
    Any = object

_LOG = "/trace/hook"
_STANDARD = os.path.dirname(os.__file__) + "/"
_INSTALLED = "/site-packages/"
_LONGEST_TEXT = 2000
_DEEPEST_CALLER = 30
_WEB_FRAMEWORKS = ("flask", "quart", "starlette", "django.core.handlers.")

_written: "set[tuple[object, ...]]" = set()
_held: "tuple[int, tuple[int, ...]] | None" = None  # the log's descriptor, with its inode and device
_bootstrap: Any = sys.modules["_frozen_importlib"]
_real_import = builtins.__import__
_real_import_by_name = _bootstrap._gcd_import
# Kept now: gevent and test doubles replace these later.
_open, _write, _fstat, _stat, _access = os.open, os.write, os.fstat, os.stat, os.access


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


def _asker() -> "tuple[str, int]":
    frame: FrameType | None = sys._getframe(1)
    while frame and _is_machinery(frame.f_code.co_filename):
        frame = frame.f_back
    return (frame.f_code.co_filename, frame.f_lineno) if frame else ("", 0)


def _during_startup() -> bool:
    """Whether `site` is still reading .pth files. It is the outermost code then, and it sets this flag last."""
    if not getattr(sys.modules["site"].__spec__, "_initializing", False):
        return False
    # It ends by importing sitecustomize, which may be the project's own code.
    file = _file_of("sitecustomize")
    return file is None or file.startswith(_STANDARD)


def _record_ask(name: str, members: Any) -> None:
    asker, line = _asker()
    if (asker.startswith(_STANDARD) and _INSTALLED not in asker) or _during_startup():
        return
    file = _file_of(name)
    if file is None:  # a namespace: its members say who is meant
        for member in members or ():
            member_file = _file_of(f"{name}.{member}")
            if member_file:
                _log("ask", f"{name}.{member}", member_file, asker, line)
    elif _INSTALLED in file:
        package_folder = file[: file.index(_INSTALLED)] + _INSTALLED + name.rpartition(".")[0].replace(".", "/") + "/"
        if not asker.startswith(package_folder):
            _log("ask", name, file, asker, line)


def _file_of(name: str) -> "str | None":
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
    _log("fail", name, asker, line, error, origin)


def _record_lookup(kind: str, name: str) -> None:
    """Who looked for it in vain, and the project's own line that led there."""
    frames: list[tuple[str, int]] = []
    frame: FrameType | None = sys._getframe(1)
    while frame and len(frames) < _DEEPEST_CALLER:
        file = frame.f_code.co_filename
        if file.startswith("<frozen importlib") and not frames:
            return
        if file != __file__ and not file.startswith("<") and (_INSTALLED in file or not file.startswith(_STANDARD)):
            frames.append((file, frame.f_lineno))
        frame = frame.f_back
    if frames:
        _log(kind, name, frames[0][0], *next((place for place in frames if _INSTALLED not in place[0]), frames[0]))


def _record_absent(path: Any) -> None:
    name = os.fsdecode(path)
    if _INSTALLED not in name and not name.startswith((_STANDARD, "/trace/")) and not name.endswith((".py", ".pyc")):
        _record_lookup("absent", os.path.abspath(name))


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
    if name.startswith(("argparse", "click", "typer")):
        _quietly(_watch_parsers)
    if watched and name.startswith(_WEB_FRAMEWORKS):
        _quietly(_watch_requests)
    return module


def _import_by_name(name: str, package: "str | None" = None, level: int = 0) -> Any:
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
    _hide_own_frame(error)


def _hide_own_frame(error: BaseException) -> None:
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


def _probe(name: str) -> Any:
    """A module that lies beside this one."""
    if name not in sys.modules:
        sys.path.append(os.path.dirname(__file__))
        try:
            _real_import(name)
        finally:
            sys.path.pop()
    return sys.modules[name]


def _watch_parsers() -> None:
    if sys.argv[-1] == "--help":
        _probe("depgap_parsers").watch()


def _watch_requests() -> None:
    _probe("depgap_http").watch(_log)


class _LastFinder:
    """Sees what every other finder has passed on, also for libraries that only probe with `find_spec`."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        _quietly(lambda: _log("miss", name, _asker()[0]))

    @staticmethod
    def invalidate_caches() -> None:
        pass


def _watch_variables() -> None:
    read = type(os.environ).__getitem__

    def read_variable(self: Any, name: Any) -> Any:
        try:
            return read(self, name)
        except KeyError as error:
            caller = sys._getframe(1)
            if caller.f_code.co_name != "setdefault" and not (
                caller.f_code.co_name == "get" and caller.f_locals.get("default")
            ):
                _quietly(_record_lookup, "unset", os.fsdecode(name))
            _hide_own_frame(error)
            raise

    type(os.environ).__getitem__ = read_variable  # type: ignore[method-assign]


class _WatchedStat:
    """`os.stat`, behind every test for a file. It is no function, since pathlib keeps it as a class attribute."""

    __name__ = __qualname__ = "stat"
    __module__ = "os"

    def __call__(self, path: Any, **options: Any) -> Any:
        try:
            return _stat(path, **options)
        except OSError as error:
            if isinstance(error, FileNotFoundError):
                _quietly(_record_absent, path)
            _hide_own_frame(error)
            raise

    def __reduce__(self) -> str:
        return "stat"


def _watch_file_tests() -> None:
    os.stat = _WatchedStat()
    for capable in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if _stat in capable:
            capable.add(os.stat)


def _watch_stdin() -> None:
    raw: Any = sys.stdin.buffer.raw  # type: ignore[union-attr]

    def watch(method: str, record: Any, *event: str) -> None:
        real = getattr(raw, method)

        def watched(*arguments: object) -> Any:
            _quietly(record, *event)
            return real(*arguments)

        setattr(raw, method, watched)

    watch("readinto", _log, "stdin", "read")
    watch("readall", _log, "stdin", "read")
    if not raw.isatty():
        watch("isatty", _record_lookup, "notty", "stdin")


def _on_load(file: object) -> None:
    if isinstance(file, str) and _INSTALLED in file:
        _log("startup" if _during_startup() else "load", file)


def _on_open(file: object, _mode: object, flags: int) -> None:
    if isinstance(file, (str, os.PathLike)):
        path = str(file)
        if _INSTALLED in path and "__pycache__" not in path and not path.endswith(".py") and os.path.isfile(path):
            _log("startup" if _during_startup() else "data", path)
        elif path == "/dev/tty":
            _log("stdin", "prompt")
        elif _INSTALLED not in path and not flags & os.O_CREAT and not _access(path, os.F_OK):
            _record_absent(path)


def _on_connect(_: object, address: object) -> None:
    if isinstance(address, tuple):
        _log("connect", address[0], address[1])


_WATCHERS: "dict[str, Any]" = {
    "exec": lambda code: _on_load(code.co_filename),
    "import": lambda name, file, *_: _on_load(file),
    "open": _on_open,
    "builtins.input": lambda _: _log("stdin", "prompt"),
    "subprocess.Popen": lambda program, *_: _log("spawn", os.fsdecode(program)),
    "os.exec": lambda program, *_: _log("spawn", os.fsdecode(program)),
    "socket.getaddrinfo": lambda host, port, *_: _log("connect", os.fsdecode(host), port or 0),
    "socket.gethostbyname": lambda host: _log("connect", os.fsdecode(host), 0),
    "socket.connect": _on_connect,
}


def _audit(event: str, arguments: "tuple[object, ...]") -> None:
    if event in _WATCHERS:
        _quietly(_WATCHERS[event], *arguments)


def install() -> None:
    builtins.__import__ = _import
    _bootstrap._gcd_import = _import_by_name
    sys.meta_path.append(_LastFinder)
    if hasattr(sys, "addaudithook"):  # before 3.8, only strace sees files, programs and connections
        sys.addaudithook(_audit)
    for watch in (_watch_variables, _watch_file_tests, _watch_stdin):
        _quietly(watch)
