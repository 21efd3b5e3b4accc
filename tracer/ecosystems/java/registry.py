"""The caller's own mirrors, proxy and certificate authorities, in the forms that a JVM understands."""

import base64
import hashlib
import os
import re
import struct
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from urllib.parse import urlsplit

from depgap.static.formats.xml_file import parse_xml
from depgap.static.java.variables import expand
from depgap.static.logins import public_url
from depgap.static.model.errors import InputError
from depgap.static.text import read_text
from depgap.tracer.rooms import host

STORE_PASSWORD = "changeit"  # the JDK's own default; a trust store holds no secret

_VARIABLE = re.compile(r"\$\{env\.(\w+)\}")
_FOLDER = (
    "<id>depgap</id><url>file://{}</url><releases><checksumPolicy>ignore</checksumPolicy></releases>"
    "<snapshots><enabled>false</enabled></snapshots>"
)
_FIRST_REPOSITORY = (
    "<profiles><profile><id>depgap</id><repositories><repository>{0}</repository></repositories>"
    "<pluginRepositories><pluginRepository>{0}</pluginRepository></pluginRepositories></profile></profiles>"
    "<activeProfiles><activeProfile>depgap</activeProfile></activeProfiles>"
)


@dataclass(frozen=True, slots=True)
class Mirror:
    id: str
    url: str
    of: str

    @property
    def serves_central(self) -> bool:
        patterns = {pattern.strip() for pattern in self.of.split(",")}
        return "!central" not in patterns and not patterns.isdisjoint({"central", "*", "external:*"})


def mirrors() -> list[Mirror]:
    """As a build may see them."""
    return [replace(mirror, url=public_url(mirror.url).rstrip("/")) for mirror in _configured_mirrors()]


def mirror_urls() -> list[str]:
    """With their credentials."""
    return [mirror.url for mirror in _configured_mirrors()]


def callers_registries() -> tuple[list[str], set[str]]:
    try:
        return mirror_urls(), set()
    except InputError:  # a file that does not parse stops only the audits that need it
        return [], set()


def central() -> Mirror:
    """Its address is empty when no mirror stands in for it."""
    serving = sorted((mirror for mirror in mirrors() if mirror.serves_central), key=lambda one: one.of != "central")
    return serving[0] if serving else Mirror("central", "", "central")


def default_address(toolchain: Path) -> str:
    """Where Maven goes without a mirror, as its own built-in parent POM says."""
    with zipfile.ZipFile(next(toolchain.glob("opt/maven/lib/maven-model-builder-*.jar"))) as jar:
        pom = parse_xml(jar.read("org/apache/maven/model/pom-4.0.0.xml").decode(), "Maven's built-in POM")
    return pom.value("repositories/repository/url")


def maven_settings(first_repository: str = "") -> str:
    """`first_repository` is a folder in the room, which Maven then asks before any other."""

    def entries(tag: str, *records: Mapping[str, object]) -> str:
        fields = (
            "".join(f"<{key}>{escape(str(value), False)}</{key}>" for key, value in one.items()) for one in records
        )
        return "".join(f"<{tag}>{text}</{tag}>" for text in fields)

    # Maven takes a pattern's parts in order, and stops at an exclusion.
    but = "!depgap," if first_repository else ""
    served = ({"id": one.id, "url": one.url, "mirrorOf": but * ("*" in one.of) + one.of} for one in mirrors())
    listed = entries("mirror", *served)
    proxies = [
        {"id": scheme, "protocol": scheme, "host": name, "port": port, "nonProxyHosts": _unproxied()}
        for scheme, name, port in _proxies()
    ]
    profile = _FIRST_REPOSITORY.format(_FOLDER.format(first_repository)) if first_repository else ""
    return f"<settings><mirrors>{listed}</mirrors><proxies>{entries('proxy', *proxies)}</proxies>{profile}</settings>"


def proxy_options() -> list[str]:
    """A JVM ignores the usual variables."""
    options = [f"-D{scheme}.proxyHost={name} -D{scheme}.proxyPort={port}" for scheme, name, port in _proxies()]
    return [*options, f"-Dhttp.nonProxyHosts={_unproxied()}"] if options else []


def trust_store() -> bytes:
    """The host's authorities as a JKS file. keytool would take a JVM start for each one."""

    def text(value: str) -> bytes:
        return struct.pack(">H", len(value)) + value.encode()

    blocks = [base64.b64decode(block) for block in re.findall(r"BEGIN CERTIFICATE-+([^-]+)", host.certificates())]
    body = struct.pack(">III", 0xFEEDFEED, 2, len(blocks)) + b"".join(
        struct.pack(">I", 2) + text(f"host-{number}") + bytes(8) + text("X.509") + struct.pack(">I", len(der)) + der
        for number, der in enumerate(blocks)
    )
    return body + hashlib.sha1(STORE_PASSWORD.encode("utf-16-be") + b"Mighty Aphrodite" + body).digest()


def _configured_mirrors() -> list[Mirror]:
    """From the caller's settings.xml. Its servers, which hold passwords, are never read."""
    file = Path.home() / ".m2/settings.xml"
    if not file.is_file():
        return []
    return [
        Mirror(mirror.value("id"), expand(mirror.value("url"), _VARIABLE, os.environ.get), mirror.value("mirrorOf"))
        for mirror in parse_xml(read_text(file.parent, file.name), str(file)).all("mirrors/mirror")
        if mirror.value("blocked") != "true"
    ]


def _proxy_variables() -> dict[str, str]:
    return {name.lower(): value for name, value in host.variables("outbound").items()}


def _proxies() -> list[tuple[str, str, int]]:
    values = {scheme: _proxy_variables().get(f"{scheme}_proxy", "") for scheme in ("https", "http")}
    urls = {scheme: urlsplit(value if "//" in value else f"//{value}") for scheme, value in values.items()}
    return [(scheme, url.hostname, url.port or 80) for scheme, url in urls.items() if url.hostname]


def _unproxied() -> str:
    names = [name.lstrip("*.") for name in re.findall(r"[^,\s]+", _proxy_variables().get("no_proxy", ""))]
    return "|".join(["localhost", *(f"{name}|*.{name}" for name in names if name)])
