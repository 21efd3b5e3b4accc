"""The hook's part for web frameworks: it lists the live routes, and logs the errors that depgap's requests meet.

It is loaded once a framework is, and leaves alone every request that lacks depgap's header.
"""

import inspect
import json
import linecache
import os
import re
import sys
import threading
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any

_ROUTER = "application/x-depgap-routes"
_APPS = {
    "flask.app": "Flask",
    "quart.app": "Quart",
    "starlette.applications": "Starlette",
    "django.core.handlers.wsgi": "WSGIHandler",
    "django.core.handlers.asgi": "ASGIHandler",
}
_FRAMEWORKS = ("flask.", "quart.", "werkzeug.", "starlette.", "fastapi.", "django.", "rest_framework.")
# Where a framework turns an error that nobody caught into an answer.
_LAST_RESORTS = ("wsgi_app", "full_dispatch_request", "inner", "__call__", "wrapped_app")
_LAST_RESORT_FILES = ("flask/app.py", "quart/app.py", "handlers/exception.py", "/errors.py", "/_exception_handler.py")
_METHODS = ("get", "post", "put", "patch", "delete")
_FIELD_TABLES = ("base_fields", "_declared_fields", "model_fields")
_NARROW_HANDLER = re.compile(r"\s*except\b(?!\s*:|.*\b(Base)?Exception\b)")

# Python 3.6 has neither context variables nor a way to trace a frame without its lines.
_request: Any = sys.version_info >= (3, 7) and __import__("contextvars").ContextVar("depgap", default="")
_own_modules: "set[str]" = set()
_log: Any = None


def watch(log: Any) -> None:
    global _log
    _log = log
    for module, name in list(_APPS.items()):
        app = getattr(sys.modules.get(module), name, None)
        if app:
            del _APPS[module]
            call = app.__call__
            app.__call__ = _asgi(call) if inspect.iscoroutinefunction(call) else _wsgi(call)


def _wsgi(call: Any) -> Any:
    def __call__(self: Any, environ: Any, start_response: Any) -> Any:
        if _ROUTER in environ.get("HTTP_ACCEPT", ""):
            start_response("200 OK", [("Content-Type", _ROUTER)])
            return [_describe(self)]
        _begin(environ.get("HTTP_DEPGAP_REQUEST", ""))
        return call(self, environ, start_response)

    return __call__


def _asgi(call: Any) -> Any:
    async def __call__(self: Any, scope: Any, receive: Any, send: Any) -> Any:
        headers = dict(scope.get("headers") or ())
        if _ROUTER.encode() in headers.get(b"accept", b""):
            await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", _ROUTER.encode())]})
            return await send({"type": "http.response.body", "body": _describe(self)})
        _begin(headers.get(b"depgap-request", b"").decode("latin-1"))
        return await call(self, scope, receive, send)

    return __call__


def _describe(app: Any) -> bytes:
    """Whatever was listed before a framework of an unknown shape got in the way."""
    found: dict[str, Any] = {"routes": [], "openapi": {}}
    try:
        if hasattr(app, "get_response"):
            settings = sys.modules["django.conf"].settings
            hosts = [host.lstrip(".") for host in settings.ALLOWED_HOSTS]
            found["host"] = hosts[0] if hosts and not {"*", "localhost"}.intersection(hosts) else ""
            routes = _django_routes(sys.modules["django.urls"].get_resolver().url_patterns, "/")
        else:
            routes = _routes(app, "", found["openapi"])
        for method, path, view in routes:
            found["routes"].append([method.upper(), path, *_handler(view, method.lower())])
    except Exception:
        pass
    return json.dumps(found, default=str).encode()


def _routes(app: Any, prefix: str, documents: "dict[str, Any]") -> "Iterator[tuple[str, str, Any]]":
    if hasattr(app, "url_map"):
        for rule in app.url_map.iter_rules():
            if rule.endpoint.rpartition(".")[2] != "static":
                view = app.view_functions.get(rule.endpoint)
                yield from ((method, prefix + rule.rule, view) for method in rule.methods or ("",))
        return
    if hasattr(app, "openapi"):
        try:  # noqa: SIM105
            documents[prefix] = app.openapi()
        except Exception:
            pass
    if not hasattr(app, "routes") and hasattr(app, "app"):  # middleware
        yield from _routes(app.app, prefix, documents)
    for route in getattr(app, "routes", ()):
        view, path = getattr(route, "endpoint", None), prefix + getattr(route, "path", "")
        if hasattr(route, "effective_route_contexts"):  # FastAPI keeps an included router as one entry
            for inner in route.effective_route_contexts():
                yield from ((method, prefix + inner.path, inner.endpoint) for method in inner.methods or ())
        elif view is None:
            yield from _routes(getattr(route, "app", None), path, documents)
        elif hasattr(route, "methods") and not getattr(view, "__module__", "").startswith("fastapi."):
            yield from ((method, path, view) for method in route.methods or _methods_of(view))


def _django_routes(patterns: Any, prefix: str) -> "Iterator[tuple[str, str, Any]]":
    for entry in patterns:
        path = prefix + str(entry.pattern).lstrip("^")
        if not hasattr(entry, "url_patterns"):
            view = entry.callback
            methods = getattr(view, "actions", None) or _methods_of(getattr(view, "view_class", None))
            yield from ((method, path, view) for method in methods)
        elif entry.app_name == "admin":  # its other pages all lead here
            yield "get", f"{path}login/", None
        else:
            yield from _django_routes(entry.url_patterns, path)


def _methods_of(view_class: Any) -> "list[str]":
    return [method for method in _METHODS if hasattr(view_class, method)] or [""]


def _handler(view: Any, method: str) -> "list[str]":
    """Its source, then the fields of the forms that it names. Decorators and classes are looked through."""
    owner = getattr(view, "view_class", None) or getattr(view, "cls", None) or view
    waiting = [view, getattr(owner, (getattr(view, "actions", None) or {}).get(method, method), None)]
    named = [vars(one).get("form_class") for one in getattr(owner, "__mro__", ())]
    source = ""
    for function in waiting:
        function = getattr(function, "__func__", function)
        if not inspect.isfunction(function) or len(waiting) > 40:
            continue
        try:
            waiting += [cell.cell_contents for cell in function.__closure__ or ()]
            if not function.__globals__["__name__"].startswith(_FRAMEWORKS):
                named += map(function.__globals__.get, function.__code__.co_names)
                source += inspect.getsource(function.__code__)
        except (OSError, ValueError, KeyError):
            continue
    forms = [one for one in named if type(one) is not type and issubclass(type(one), type)]
    fields = [name for form in forms for table in _FIELD_TABLES for name in getattr(form, table, None) or ()]
    fields += [name for form in forms for name, value in vars(form).items() if type(value).__name__ == "UnboundField"]
    return [source[:10000], *fields]


def _begin(number: str) -> None:
    """Only a tracer sees an error that the project's own code catches. It costs nothing until the first request."""
    if not number or not _request:
        return
    if not _own_modules:
        _own_modules.update(name for folder in (".", "src") if os.path.isdir(folder) for name in os.listdir(folder))
        getattr(threading, "settrace_all_threads", threading.settrace)(_on_call)
    _request.set(number)
    sys.settrace(_on_call)


def _is_own(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    _, installed, rest = file.partition("/site-packages/")
    return rest.partition("/")[0] in _own_modules if installed else not file.startswith(("/opt/", "<"))


def _on_call(frame: FrameType, event: str, _: object) -> Any:
    code = frame.f_code
    if code.co_name in _LAST_RESORTS and code.co_filename.endswith(_LAST_RESORT_FILES):
        fate = "uncaught"
    elif code.co_name != "<module>" and _is_own(frame):
        fate = "caught"
    else:
        return None
    frame.f_trace_lines = False
    return _Watcher(fate)


class _Watcher:
    """Of one frame. An `except` that names the error shows that the project expects it."""

    def __init__(self, fate: str) -> None:
        self._fate = fate
        self._error: BaseException | None = None
        self._is_narrow = False

    def __call__(self, frame: FrameType, event: str, argument: Any) -> "_Watcher":
        try:
            if event == "exception" and _request.get():
                self._on_error(frame, argument[1], argument[2])
            elif event == "line":
                self._on_line(frame)
        except Exception:
            pass
        return self

    def _on_error(self, frame: FrameType, error: BaseException, trace: Any) -> None:
        if isinstance(error, (StopIteration, StopAsyncIteration)) or not isinstance(error, Exception):
            return
        error.__traceback__ = error.__traceback__ or trace
        root = _behind(error)
        if root:
            _note(root, self._fate if root is error else "caught")
        if root is error and self._fate == "caught":
            self._error, self._is_narrow, frame.f_trace_lines = error, False, True

    def _on_line(self, frame: FrameType) -> None:
        line = linecache.getline(frame.f_code.co_filename, frame.f_lineno)
        if line.lstrip().startswith("except"):
            self._is_narrow = bool(_NARROW_HANDLER.match(line))
        elif not line.lstrip().startswith(("with ", "async with ")):
            frame.f_trace_lines = False
            if self._is_narrow and self._error:
                _note(self._error, "expected")


def _behind(error: "BaseException | None") -> "BaseException | None":
    """The error that a handler turned into an answer, or into an error of the project's own."""
    for _ in range(5):
        if error is None:
            break
        frames = list(traceback.walk_tb(error.__traceback__))
        is_answer = any(kind.__name__ in ("HTTPException", "APIException", "Http404") for kind in type(error).__mro__)
        is_wrapper = (
            error.__context__ and frames and _is_own(frames[-1][0]) and _source(*frames[-1]).startswith("raise")
        )
        if not is_answer and not is_wrapper:
            break
        error = error.__context__
    return error


def _source(frame: FrameType, line: int) -> str:
    return linecache.getline(frame.f_code.co_filename, line).strip()


def _note(error: BaseException, fate: str) -> None:
    text = _printed(error)
    if error.__cause__:
        text = f"{_printed(error.__cause__)}\nThe above exception was the direct cause of this one:\n{text}"
    _log("raised", _request.get(), fate, str(error).partition("\n")[0][:80], text)


def _printed(error: BaseException) -> str:
    """A short traceback: the project's innermost frame, and the innermost of all."""
    frames = [one for one in traceback.walk_tb(error.__traceback__) if "/depgap_" not in one[0].f_code.co_filename]
    frames = [one for one in frames if not one[0].f_code.co_filename.startswith("<")]
    kept = dict.fromkeys([*[one for one in frames if _is_own(one[0])][-1:], *frames[-1:]])
    lines = [f'  File "{frame.f_code.co_filename}", line {n}\n    {_source(frame, n)[:150]}\n' for frame, n in kept]
    return f"Traceback (most recent call last):\n{''.join(lines)}{type(error).__name__}: {str(error)[:500]}"
