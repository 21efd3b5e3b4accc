"""What a room needs of the host: Linux and, for a step with a network, its certificates, proxies and names."""

import os
import re
import sys
from pathlib import Path

from depgap.tracer.rooms.step import Network, RoomError

CA_BUNDLE = "/etc/ssl/certs/ca-certificates.crt"
_CA_VARIABLES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "PIP_CERT",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
)
_SYSTEM_BUNDLES = (CA_BUNDLE, "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem")
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy")
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")


def require_linux() -> None:
    """An engine's virtual machine is not enough, since toolchains are installed on the host and mounted."""
    if sys.platform != "linux":
        system = {"win32": "Windows", "darwin": "macOS"}.get(sys.platform, sys.platform)
        inside = "inside WSL 2, or " if sys.platform == "win32" else ""
        remedy = f"run depgap {inside}in its container (images/depgap.Dockerfile); `depgap check` works here"
        raise RoomError(f"a room needs Linux, and this is {system}", remedy)


def certificates() -> str:
    """Every authority that the host trusts."""
    return certificates_in(*filter(None, map(os.environ.get, _CA_VARIABLES)), *_SYSTEM_BUNDLES)


def certificates_in(*paths: str) -> str:
    """A private key kept in the same file stays behind."""
    found = dict.fromkeys(block for path in dict.fromkeys(paths) for block in _CERTIFICATE.findall(_read(path)))
    return "".join(f"{block}\n" for block in found)


def variables(network: Network) -> dict[str, str]:
    if network == "loopback":
        return {}
    proxies = {name: value for name, value in os.environ.items() if name.lower() in _PROXY_VARIABLES}
    if network != "host":
        proxies = {name: re.sub(r"^(\w+://)?.*@", r"\1", value) for name, value in proxies.items()}
    return dict.fromkeys(_CA_VARIABLES, CA_BUNDLE) | proxies


def known_hosts(network: Network) -> str:
    if network == "loopback":
        return ""
    entries = (line.partition("#")[0].strip() for line in _read("/etc/hosts").splitlines())
    return "".join(f"{e}\n" for e in entries if e and (network == "host" or not e.startswith(("127.", "::1"))))


def resolver(name_server: str | None = None) -> str:
    """The host's resolv.conf, with `name_server` in place of its own."""
    settings = _read("/etc/resolv.conf")
    if name_server is None:
        return settings
    kept = [line for line in settings.splitlines() if line.startswith(("search", "domain", "options"))]
    return "\n".join([f"nameserver {name_server}", *kept, ""])


def _read(path: str) -> str:
    try:
        return Path(path).read_text(encoding="ascii", errors="ignore")
    except OSError:
        return ""
