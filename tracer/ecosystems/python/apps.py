"""ASGI and WSGI apps. Run as a script such a file exits 0 having done nothing, so a server starts it."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass

from depgap.tracer.ecosystems.python.sources import ProjectFiles

_ASGI = ("FastAPI", "Starlette", "Litestar", "Quart", "ASGIApp", "get_asgi_application")
_WSGI = ("Flask", "Bottle", "get_wsgi_application")
_APP = re.compile(rf"^(\w+)\s*(?::[^=\n]+)?=\s*(?:\w+\.)*({'|'.join((*_ASGI, *_WSGI))})\(", re.MULTILINE)
_MADE_APP = re.compile(r"^(app|application)\s*(?::[^=\n]+)?=\s*(?:\w+\.)*(?:create|make|get|build)_app\w*\(", re.M)
_FACTORY = re.compile(r"^def (create_app)\((?:\)|[^,)=]+=)", re.MULTILINE)
_STARTS_ITSELF = re.compile(r"^(?:\w+\.)*(?:run|serve|serve_forever)\(", re.MULTILINE)
_LIKELY_NAMES = ("main", "app", "asgi", "wsgi", "server", "run", "api", "application", "__init__")
_DEEPEST = 3

_SERVERS = {
    True: {
        "uvicorn": ("uvicorn", "{target}"),
        "hypercorn": ("hypercorn", "{target}"),
        "daphne": ("daphne", "{target}"),
        "granian": ("granian", "--interface", "asgi", "{target}"),
    },
    False: {
        "gunicorn": ("gunicorn", "{target}"),
        "waitress": ("waitress-serve", "--listen=127.0.0.1:8000", "{target}"),
        "flask": ("env", "FLASK_APP={target}", "flask", "run"),
    },
}


@dataclass(frozen=True, slots=True)
class App:
    path: str
    name: str
    is_asgi: bool
    is_factory: bool = False

    @property
    def kind(self) -> str:
        return "ASGI" if self.is_asgi else "WSGI"


def find_app(sources: ProjectFiles) -> App | None:
    packages = {site.package for site in sources.analysis.imports if site.shipped}
    is_asgi = bool(packages & {"fastapi", "starlette", "litestar", "quart"})
    if not is_asgi and not packages & {"flask", "bottle", "django", "python-socketio"}:
        return None
    paths = sorted((path for path in sources.shipped if path.count("/") <= _DEEPEST), key=_likelihood)
    for path in paths:
        if match := _APP.search(sources.text(path)):
            return App(path, match[1], match[2] in _ASGI)
        if match := _MADE_APP.search(sources.text(path)):
            return App(path, match[1], is_asgi)
    return next((App(path, "create_app", is_asgi, True) for path in paths if _FACTORY.search(sources.text(path))), None)


def starts_itself(app: App, sources: ProjectFiles) -> bool:
    return sources.has_main_guard(app.path) or bool(_STARTS_ITSELF.search(sources.text(app.path)))


def server_command(app: App, module: str, installed: Collection[str]) -> tuple[str, ...] | None:
    server = next((name for name in _SERVERS[app.is_asgi] if name in installed), None)
    if server is None:
        return None
    target, flags = f"{module}:{app.name}", []
    if app.is_factory:
        if flag := {"uvicorn": "--factory", "granian": "--factory", "waitress": "--call"}.get(server):
            flags = [flag]
        else:
            target += "()"
    *head, last = (part.format(target=target) for part in _SERVERS[app.is_asgi][server])
    return (*head, *flags, last)


def _likelihood(path: str) -> tuple[int, int, str]:
    stem = posixpath.basename(path).removesuffix(".py")
    return _LIKELY_NAMES.index(stem) if stem in _LIKELY_NAMES else len(_LIKELY_NAMES), path.count("/"), path
