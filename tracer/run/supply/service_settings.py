"""What a project's variables, compose file, settings and source say about its databases."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from depgap.static import paths
from depgap.static.formats import compose
from depgap.static.model.registry import descriptor_of
from depgap.static.shipping import non_production_kinds
from depgap.static.text import MEGABYTE, text_or_nothing
from depgap.tracer.ecosystems.job import Job
from depgap.tracer.run.supply.servers import MONGODB, SERVERS, Server, named_in
from depgap.tracer.trace import untrusted

_URL = re.compile(
    rf"(?<!\w)({'|'.join(server.scheme for server in SERVERS)})(?:\+\w+)?://"
    r"""(?:([^\s:/@'"]{0,200})(?::([^\s/'"]{0,200}))?@)?([\w.-]{0,253})(?::(\d{1,5}))?"""
)
_SETTINGS_FILE = re.compile(r"\.(properties|ya?ml|json|toml|ini|cfg|conf|xml|prisma|sql)$|(^|/)\.env[^/]*$")
_DEFAULT = re.compile(r"\$\{[\w.]{1,100}:-?([^{}]{0,200})\}")
_ANY_DATABASE = re.compile(r"(?i)database|datasource|(?<![a-z])db|sequelize|knex|Pool\(")
_PASSWORD = re.compile(
    r"""(?i)pass(?:word|wd)?\b['"]?\s{0,9}(?:[=:,]|\|\||\?\?)\s{0,9}['"]?([^\s'",;()]+)(?![\w.]*\()"""
)
# A host that is given apart from a URL: in a setting, in libpq's string of settings, or as an argument before the port.
_HOST = re.compile(
    r"""(?i)(?<![\w.])([\w.]{0,60})host(?:=|['"]?\s{0,9}[=:]?\s{0,9}['"])([a-z][\w.-]{0,252})"""
    r"""|(mysql)_real_connect\([^,]{1,99},\s{0,9}"([\w.-]{1,253})"""
)
_HOST_AND_PORT = re.compile(r"""['"]([\w.-]{1,253})['"],\s{0,9}(\d{4,5})\b""")
_MOST_FILES = 1500
_NEARBY = 300


class Address(NamedTuple):
    server: Server
    host: str
    port: int


class ServiceSettings:
    def __init__(self, job: Job, variables: Mapping[str, str]) -> None:
        self._job, self._variables = job, variables

    @cached_property
    def containers(self) -> list[tuple[Server, compose.ComposeService]]:
        found = compose.services_near(self._job.project, self._variables)
        return [(server, one) for one in found if (server := _server_of_image(one.image))]

    @cached_property
    def given(self) -> list[Address]:
        """Those that the program's variables point at."""
        found = [address for value in self._variables.values() for address in _addresses_in(value)]
        found += [address for pair in self._variables.items() for address in self._hosts_in("=".join(pair))]
        values = set(self._variables.values())
        return found + [
            Address(server, one.name, server.ports[0]) for server, one in self.containers if one.name in values
        ]

    @cached_property
    def addresses(self) -> list[Address]:
        found = [Address(server, one.name, server.ports[0]) for server, one in self.containers]
        found += [address for text in self.texts.values() for address in _addresses_in(text)]
        found += [address for text in self.texts.values() for address in self._hosts_in(text)]
        return list(dict.fromkeys((*self.given, *found)))

    @cached_property
    def texts(self) -> dict[str, str]:
        """Its source and settings as far as the room has them, with `${NAME:default}` filled in."""
        job, project = self._job, self._job.project

        def read() -> dict[str, str]:
            suffixes = descriptor_of(project.ecosystem).suffixes
            files = [file for file in project.files if file.endswith(suffixes) or _SETTINGS_FILE.search(file)]
            files.sort(key=lambda file: (bool(non_production_kinds(paths.parent(file))), file.count("/")))
            present = (file for file in files[:_MOST_FILES] if untrusted.is_file(job.copy, file))
            return {file: _DEFAULT.sub(r"\1", text_or_nothing(project.tree.root, file, MEGABYTE)) for file in present}

        return project.tree.remembered(("texts about services", project.ecosystem, project.path), read)

    def server_at(self, port: int) -> Server | None:
        """For a port that no URL has: by the compose file, or by the name and the neighbours of the setting."""
        for server, one in self.containers:
            if re.search(rf"\b{port}\}}?:\d", str(one.settings.get("ports"))[:1000]):
                return server
        setting = re.compile(rf"(?i)(?<![\w.])([\w.]{{0,60}})port\b[^\n\d]{{1,60}}{port}\b")
        for text in (*map("=".join, self._variables.items()), *self.texts.values()):
            for found in setting.finditer(text) if str(port) in text else ():
                if named := self._meant_by(found, text):
                    return named
        return None

    def mongodb_logins(self) -> Iterator[tuple[str, str]]:
        """The likeliest first. A password with no user is for any other user."""
        texts = [text for text in self.texts.values() if MONGODB.is_named_in(text)]
        for text in (*self._variables.values(), *texts):
            logins = (url for url in _URL.finditer(text) if url[1] == MONGODB.scheme and url[2] and url[3])
            yield from ((unquote(url[2]), unquote(url[3])) for url in logins if "{" not in url[2] + url[3])
        for about in ("MONGO", "DB|DATABASE"):
            yield from (("", value) for name, value in self._variables.items() if re.search(f"({about}).*PASS", name))
        yield from (("", found[1]) for text in texts if (found := _PASSWORD.search(text)))

    def _hosts_in(self, text: str) -> Iterator[Address]:
        for found in _HOST.finditer(text) if re.search("host|Host|HOST|mysql_real", text) else ():
            if server := self._meant_by(found, text):
                yield Address(server, found[2] or found[4], server.ports[0])
        for host, port in _HOST_AND_PORT.findall(text):
            yield from (Address(server, host, int(port)) for server in SERVERS if int(port) in server.ports)

    def _meant_by(self, setting: re.Match[str], text: str) -> Server | None:
        """By the start of the setting's name, or by what precedes a bare `host` or `port`."""
        about = setting[0] if setting[1] else text[max(setting.start() - _NEARBY, 0) : setting.end()]
        return named_in(about) or (self._declared_database() if _ANY_DATABASE.search(about) else None)

    def _declared_database(self) -> Server | None:
        names = [claim.name for claim in self._job.analysis.claims]
        declared = [server for server in SERVERS if any(map(server.is_named_in, names))]
        return next((server for server in declared if server.client or server is MONGODB), None)


def _server_of_image(image: str) -> Server | None:
    name = image.partition(":")[0]
    return None if re.search("express|admin|exporter|commander|insight|postgrest", name) else named_in(name)


def _addresses_in(text: str) -> Iterator[Address]:
    for url in _URL.finditer(text) if "://" in text else ():
        server = next(server for server in SERVERS if re.fullmatch(server.scheme, url[1]))
        if "+srv:" not in url[0]:  # its host is only where the real ones are listed
            yield Address(server, url[4] or "localhost", int(url[5] or server.ports[0]))
