"""The caller's own package index. uv does not read pip's configuration, so it is carried over here."""

import configparser
import os
from dataclasses import dataclass
from pathlib import Path

import tomli

from depgap.static.logins import login_secrets, public_url, tokens_in
from depgap.static.model.errors import InputError


@dataclass(frozen=True, slots=True)
class Index:
    url: str | None = None
    extra_urls: tuple[str, ...] = ()
    trusted_hosts: tuple[str, ...] = ()

    def environment(self, with_credentials: bool) -> dict[str, str]:
        """For both installers. Never in argv, which every user of the machine can read."""
        shown = str if with_credentials else public_url
        url = shown(self.url) if self.url else ""
        # An extra index that cannot be used is left out, so that a build still gets what the main one has.
        usable = [extra for extra in self.extra_urls if with_credentials or not tokens_in(extra)]
        extra_urls, hosts = " ".join(map(shown, usable)), " ".join(self.trusted_hosts)
        values = {
            "UV_INDEX_URL": url,
            "PIP_INDEX_URL": url,
            "UV_EXTRA_INDEX_URL": extra_urls,
            "PIP_EXTRA_INDEX_URL": extra_urls,
            "UV_INSECURE_HOST": hosts,
            "PIP_TRUSTED_HOST": hosts,
        }
        return {name: value for name, value in values.items() if value}

    @property
    def urls(self) -> list[str]:
        return [url for url in (self.url, *self.extra_urls) if url]


def netrc_secrets() -> set[str]:
    if not (path := netrc_file()):
        return set()
    import netrc

    try:
        logins = netrc.netrc(path).hosts.values()
    except (netrc.NetrcParseError, OSError, ValueError):
        return set()
    return {secret for user, _, password in logins for secret in login_secrets(user, password or "")}


def host_index() -> Index:
    """Variables win over files, and pip's settings over uv's."""
    pip, uv = _pip_files(), _uv_files()

    def setting(pip_name: str, *uv_names: str) -> str:
        variables = ["PIP_" + pip_name.upper().replace("-", "_"), *uv_names]
        return next(filter(None, map(os.environ.get, variables)), None) or pip.get(pip_name) or uv.get(pip_name, "")

    return Index(
        setting("index-url", "UV_DEFAULT_INDEX", "UV_INDEX_URL") or None,
        tuple(setting("extra-index-url", "UV_EXTRA_INDEX_URL").split()),
        tuple(setting("trusted-host", "UV_INSECURE_HOST").split()),
    )


def callers_registries() -> tuple[list[str], set[str]]:
    try:
        return host_index().urls, netrc_secrets()
    except InputError:  # a file that does not parse stops only the audits that need it
        return [], netrc_secrets()


def netrc_file() -> Path | None:
    path = Path(os.environ.get("NETRC") or Path.home() / ".netrc")
    return path if path.is_file() else None


def _user_config() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _pip_files() -> dict[str, str]:
    named = os.environ.get("PIP_CONFIG_FILE", "")
    if named == os.devnull:
        return {}
    parser = configparser.RawConfigParser()
    standard = [
        "/etc/xdg/pip/pip.conf",
        "/etc/pip.conf",
        Path.home() / ".pip/pip.conf",
        _user_config() / "pip/pip.conf",
    ]
    try:
        parser.read([*map(str, standard), named], encoding="utf-8-sig")
    except (configparser.Error, UnicodeDecodeError) as error:
        # The parser's own message quotes the line, which may hold a password.
        raise InputError("this machine's pip.conf does not parse", "`pip config debug` finds it") from error
    sections = [section for section in ("global", "install") if parser.has_section(section)]
    return {name.replace("_", "-"): value for section in sections for name, value in parser.items(section)}


def _uv_files() -> dict[str, str]:
    found: dict[str, str] = {}
    for path in filter(Path.is_file, (Path("/etc/uv/uv.toml"), _user_config() / "uv/uv.toml")):
        try:
            settings = tomli.loads(path.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            raise InputError(f"{path} does not parse: {error}") from error
        indexes = [index for index in settings.get("index", []) if not index.get("explicit")]
        defaults = [index["url"] for index in indexes if index.get("default")]
        others = [index["url"] for index in indexes if not index.get("default")]
        found["index-url"] = (*defaults, settings.get("index-url", found.get("index-url", "")))[0]
        found["extra-index-url"] = " ".join((*others, *settings.get("extra-index-url", ())))
    return found
