"""ASGI and WSGI apps. Run as a script such a file exits 0 having done nothing, so a server starts it."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from depgap.static.deployed_commands import deployed_commands, main_image
from depgap.static.knowledge.tables import Lookup, Names, Records, Strings
from depgap.static.model.records import Package
from depgap.static.python.manifests.combine import declared
from depgap.static.text import text_or_nothing
from depgap.tracer.ecosystems.python.sources import ProjectFiles

_APP = r"(?m)^(\w+)\s*(?::[^=\n]+)?=\s*(?:\w+\.)*({constructors})\("
_MADE_APP = re.compile(r"^(app|application)\s*(?::[^=\n]+)?=\s*(?:\w+\.)*(?:create|make|get|build)_app\w*\(", re.M)
_FACTORY = re.compile(r"^def (create_app)\((?:\)|[^,)=]+=)", re.MULTILINE)
_STARTS_ITSELF = re.compile(r"^(?:\w+\.)*(?:run|serve|serve_forever)\(", re.MULTILINE)
_GUIDE = re.compile(r"(?i)readme[\w.]*|makefile|justfile|(?:docker-)?compose\.ya?ml")
_LIKELY_NAMES = ("main", "app", "asgi", "wsgi", "server", "run", "api", "application", "__init__")
_DEEPEST = 3


class AppServer(NamedTuple):
    interface: str
    command: Strings
    factory: Strings = ()  # without such a flag, it takes `module:create_app()`


_SERVERS = Records("python/apps", "servers", AppServer)
_CONSTRUCTORS = Lookup("python/apps", "constructors")
_FRAMEWORKS = Names("python/apps", "frameworks")
_ASGI_FRAMEWORKS = Names("python/apps", "asgi-frameworks")
_COMMANDS = Lookup("python/apps", "server-commands")
_HOST_ADAPTERS = Names("python/apps", "host-adapters")
_HOST_FILES = Names("python/apps", "host-files")


@dataclass(frozen=True, slots=True)
class App:
    path: str
    name: str
    is_asgi: bool
    is_factory: bool = False

    @property
    def kind(self) -> str:
        return "ASGI" if self.is_asgi else "WSGI"


def find_manage_py(sources: ProjectFiles, own: Package | None) -> str | None:
    """A library's site for trying it out lies outside the package that it builds."""
    nested = [path for path in sources.shipped if path.endswith("/manage.py") and path.count("/") <= _DEEPEST]
    if own and own.modules:
        nested = [path for path in nested if path.partition("/")[0] in ("src", *own.modules)]
    found = ("manage.py", *sorted(nested, key=lambda path: (path.count("/"), path)))
    return next((path for path in found if path in sources.files and "django" in sources.text(path)), None)


def find_app(sources: ProjectFiles) -> App | None:
    packages = {site.package for site in sources.analysis.imports if site.shipped}
    is_asgi = not _ASGI_FRAMEWORKS.isdisjoint(packages)
    if _FRAMEWORKS.isdisjoint(packages):
        return None
    paths = sorted((path for path in sources.shipped if path.count("/") <= _DEEPEST), key=_likelihood)
    for path in paths:
        if match := re.search(_APP.format(constructors="|".join(_CONSTRUCTORS)), sources.text(path)):
            return App(path, match[1], "ASGI" in _CONSTRUCTORS[match[2]])
        if match := _MADE_APP.search(sources.text(path)):
            return App(path, match[1], is_asgi)
    return next((App(path, "create_app", is_asgi, True) for path in paths if _FACTORY.search(sources.text(path))), None)


def starts_itself(app: App, sources: ProjectFiles) -> bool:
    return sources.has_main_guard(app.path) or bool(_STARTS_ITSELF.search(sources.text(app.path)))


def server_command(app: App, module: str, installed: Collection[str]) -> tuple[str, ...] | None:
    server = next((row for name, row in _SERVERS.items() if row.interface == app.kind and name in installed), None)
    if server is None:
        return None
    flags = server.factory if app.is_factory else ()
    target = f"{module}:{app.name}{'()' if app.is_factory and not flags else ''}"
    *head, last = (part.format(target=target) for part in server.command)
    return (*head, *flags, last)


def likely_server(app: App, sources: ProjectFiles) -> str:
    """The package of the one that the project's deployment or guide starts, or else of the usual one."""
    texts = [command for command, _ in deployed_commands(sources.project)]
    guides = sorted(path for path in sources.files if _GUIDE.fullmatch(path))
    texts += [text_or_nothing(sources.project.tree.root, sources.in_tree(path)) for path in guides]
    for text in texts if app.is_asgi else ():
        if named := re.search(rf"(?<![\w-])({'|'.join(_COMMANDS)})(?![\w-])", text):
            return _COMMANDS[named[1]][0]
    return "uvicorn" if app.is_asgi else "gunicorn"


def may_be_served_by_others(sources: ProjectFiles, installed: Collection[str]) -> bool:
    """By a host, by the project's image, by the users of a package, or by a server in a group or an extra."""
    if not _HOST_ADAPTERS.isdisjoint(installed) or not _HOST_FILES.isdisjoint(sources.files):
        return True
    image = main_image(sources.project)
    words = set(re.findall(r"\w+", f"{image.final.image} {image.setup_text}")) if image else set()
    words.update(claim.name for claim in sources.analysis.claims)
    return not words.isdisjoint(_SERVERS) or declared(sources.project).is_published


def _likelihood(path: str) -> tuple[int, int, str]:
    stem = posixpath.basename(path).removesuffix(".py")
    return _LIKELY_NAMES.index(stem) if stem in _LIKELY_NAMES else len(_LIKELY_NAMES), path.count("/"), path
