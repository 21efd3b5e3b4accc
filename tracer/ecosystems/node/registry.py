"""The caller's own npm registries, proxies and credentials. Its other npm settings stay behind."""

import base64
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from depgap.static.logins import WITHHELD_URL, login_of, tokens_in, without_login
from depgap.static.text import text_or_nothing
from depgap.tracer.rooms import host

_PUBLIC = re.compile(r"(@[\w.-]+:)?registry|(https-)?proxy|noproxy|strict-ssl")
_CREDENTIAL = re.compile(r"//.+:(_authToken|_auth|_password|username)")
_SYSTEM_FILES = ("/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc")


@dataclass(frozen=True, slots=True)
class Registry:
    public: dict[str, str]
    private: dict[str, str]
    certificates: str = ""

    @property
    def secrets(self) -> tuple[str, ...]:
        """Apart from those in `urls`."""
        return tuple(value for key, value in self.private.items() if key.endswith(("Token", "_auth", "_password")))

    @property
    def urls(self) -> list[str]:
        settings = self.public | self.private
        return [url for key, url in settings.items() if key.endswith(("registry", "proxy")) and key != "noproxy"]

    @property
    def hosts(self) -> list[str]:
        return [urlsplit(url).netloc for key, url in (self.public | self.private).items() if key.endswith("registry")]

    def write(self, folder: Path, seen_at: str, with_credentials: bool) -> None:
        """An npmrc, in a folder that the step sees at `seen_at`."""
        settings = self.public | (self.private if with_credentials else {})
        if self.certificates:
            (folder / "ca.pem").write_text(self.certificates)
            settings["cafile"] = f"{seen_at}/ca.pem"
        (folder / "npmrc").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))

    def write_home(self, home: Path, seen_at: str) -> None:
        """Bun and Yarn 2 look only in the home folder. There are no credentials, and the project's settings win."""
        self.write(home, seen_at, with_credentials=False)
        (home / "npmrc").replace(home / ".npmrc")
        scopes = {key[1:].removesuffix(":registry"): url for key, url in self.public.items() if key.startswith("@")}
        for_yarn = {
            "npmRegistryServer": self.public.get("registry"),
            "npmScopes": {scope: {"npmRegistryServer": url} for scope, url in scopes.items()},
            "httpProxy": self.public.get("proxy"),
            "httpsProxy": self.public.get("https-proxy"),
            "unsafeHttpWhitelist": [urlsplit(url).hostname for url in self.public.values() if url.startswith("http:")],
        }
        (home / ".yarnrc.yml").write_text(json.dumps({key: value for key, value in for_yarn.items() if value}))


def parse_npmrc(text: str) -> dict[str, str]:
    pairs = (line.partition("=") for line in text.split("\n") if not line.lstrip().startswith(("#", ";")))
    return {key.strip(): value.strip().strip("\"'") for key, _, value in pairs if key.strip()}


def host_registry() -> Registry:
    """Variables win over the user's file, and that over the system's."""
    variables = {name[11:]: value for name, value in os.environ.items() if name.lower().startswith("npm_config_")}
    variables = {key if key.startswith("//") else key.lower().replace("_", "-"): v for key, v in variables.items() if v}
    settings: dict[str, str] = {}
    for file in (*_SYSTEM_FILES, variables.get("globalconfig"), variables.get("userconfig", Path.home() / ".npmrc")):
        text = text_or_nothing(Path.cwd(), str(file)) if file else ""
        settings |= parse_npmrc(re.sub(r"\$\{(\w+)\??\}", lambda name: os.environ.get(name[1], ""), text))
    settings |= variables

    public = {key: value for key, value in settings.items() if _PUBLIC.fullmatch(key)}
    private = {key: value for key, value in settings.items() if _CREDENTIAL.fullmatch(key)}
    for key, url in list(public.items()):
        if login := login_of(url):
            public[key] = without_login(url)
            if key.endswith("registry"):  # apart from the URL, which npm writes into the lock file
                place = public[key].partition(":")[2].rstrip("/")
                private[f"{place}/:_auth"] = base64.b64encode(unquote(login).encode()).decode()
            else:
                private[key] = url
        if key.endswith("registry") and tokens_in(url):
            private[key], public[key] = public[key], WITHHELD_URL
    return Registry(public, private, host.certificates_in(settings["cafile"]) if "cafile" in settings else "")


def callers_registries() -> tuple[list[str], tuple[str, ...]]:
    registry = host_registry()
    return registry.urls, registry.secrets
