"""The caller's own package index, from the configuration of pip, uv, PDM and Pipenv."""

import configparser
import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import tomli

from depgap.static.logins import login_secrets, without_login
from depgap.static.model.errors import InputError
from depgap.tracer.ecosystems.python.package_index import EMPTY_INDEX, FOLDERS, Index, from_uv_settings, netrc_logins
from depgap.tracer.rooms.step import Mount


def host_index() -> Index:
    """Variables win over files, and pip's settings over uv's. Every extra index counts, wherever it is named."""
    pip = _pip_files()
    variables = {name[4:].lower().replace("_", "-"): value for name, value in os.environ.items() if name[:4] == "PIP_"}
    pip |= {name: value for name, value in variables.items() if value}
    from_pip = Index(
        EMPTY_INDEX if _is_on(pip.get("no-index")) else pip.get("index-url"),
        () if _is_on(pip.get("no-index")) else tuple(pip.get("extra-index-url", "").split()),
        tuple(pip.get("trusted-host", "").split()),
        tuple(pip.get("find-links", "").split()),
    )
    from_uv = from_uv_settings(_uv_variables(), Path().absolute(), _with_login)
    is_pips_first = not from_uv.url or variables.get("index-url") or variables.get("no-index")
    found = (replace(from_uv, url=None) if is_pips_first else from_uv).over(from_pip)
    for path in _uv_files():
        found = found.over(from_uv_settings(_toml(path), path.parent, _with_login))
    found = found.over(_pdm_index())
    if strategy := os.environ.get("UV_INDEX_STRATEGY"):
        found = replace(found, in_order=strategy != "unsafe-best-match")
    return _with_folders(found)


def callers_registries() -> tuple[list[str], set[str]]:
    secrets = {secret for user, word in netrc_logins().values() for secret in login_secrets(user, word)}
    try:
        return host_index().urls, secrets
    except InputError:  # a file that does not parse stops only the audits that need it
        return [], secrets


def _is_on(value: str | None) -> bool:
    return (value or "").lower() in ("1", "true", "yes", "on")


def _user_config() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _system_configs() -> list[Path]:
    return [Path(folder) for folder in (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":") if folder]


def _pip_files() -> dict[str, str]:
    named = os.environ.get("PIP_CONFIG_FILE", "")
    if named == os.devnull:
        return {}
    parser = configparser.RawConfigParser()
    standard = [
        *(folder / "pip/pip.conf" for folder in _system_configs()),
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


def _uv_variables() -> dict[str, Any]:
    """In the shape of a uv.toml."""

    def named(text: str) -> dict[str, str]:
        found = re.fullmatch(r"([\w.-]+)=(.*)", text)
        return {"name": found[1], "url": found[2]} if found else {"url": text}

    get = os.environ.get
    return {
        "index": [*map(named, get("UV_INDEX", "").split()), {**named(get("UV_DEFAULT_INDEX", "")), "default": True}],
        "index-url": get("UV_INDEX_URL"),
        "extra-index-url": get("UV_EXTRA_INDEX_URL", "").split(),
        "find-links": [place.strip() for place in get("UV_FIND_LINKS", "").split(",") if place.strip()],
        "allow-insecure-host": get("UV_INSECURE_HOST", "").split(),
    }


def _uv_files() -> list[Path]:
    """The one that wins comes first."""
    if named := os.environ.get("UV_CONFIG_FILE"):
        files = [Path(named).absolute()]
    else:
        files = [folder / "uv/uv.toml" for folder in (_user_config(), *_system_configs(), Path("/etc"))]
    return [file for file in files if file.is_file() and (named or not _is_on(os.environ.get("UV_NO_CONFIG")))]


def _with_login(name: str, url: str) -> str:
    prefix = f"UV_INDEX_{re.sub('[^A-Z0-9]', '_', name.upper())}"
    return _url_with(url, os.environ.get(f"{prefix}_USERNAME", ""), os.environ.get(f"{prefix}_PASSWORD", ""))


def _url_with(url: str, user: str, password: str) -> str:
    login = f"{quote(user, safe='')}:{quote(password, safe='')}"
    return without_login(url).replace("://", f"://{login}@", 1) if user or password else url


def _pdm_index() -> Index:
    def url_of(table: Mapping[str, Any]) -> str:
        return _url_with(*(str(table.get(key, "")) for key in ("url", "username", "password")))

    path = _user_config() / "pdm/config.toml"
    main = _toml(path).get("pypi", {}) if path.is_file() else {}
    others = [url_of(table) for table in main.values() if isinstance(table, dict)]
    url = os.environ.get("PDM_PYPI_URL") or os.environ.get("PIPENV_PYPI_MIRROR") or url_of(main)
    return Index(url or None, tuple(filter(None, others)))


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomli.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, OSError) as error:
        raise InputError(f"{path} does not parse: {error}") from error


def _with_folders(index: Index) -> Index:
    """Places on this machine's disk get an address in the room. A list of links that is empty is dropped."""
    folders: dict[str, Mount] = {}

    def in_room(place: str) -> str:
        if place == EMPTY_INDEX or ("://" in place and not place.startswith("file://")):
            return place
        path = Path(unquote(place.removeprefix("file://")) if "://" in place else os.path.expanduser(place)).absolute()
        folder = path.parent if path.is_file() else path
        if not folder.is_dir() or not os.listdir(folder):
            return EMPTY_INDEX
        # Digits only, so that the name is never taken for a token.
        target = f"{FOLDERS}/{int.from_bytes(hashlib.sha256(os.fsencode(folder)).digest()[:4], 'big')}"
        folders[target] = Mount(folder, target)
        return f"file://{target}/{path.name if path.is_file() else ''}"

    extra_urls, links = (
        tuple(url for url in map(in_room, places) if url != EMPTY_INDEX)
        for places in (index.extra_urls, index.find_links)
    )
    url = index.url and in_room(index.url)
    return replace(index, url=url, extra_urls=extra_urls, find_links=links, folders=tuple(folders.values()))
