"""Where packages come from, as a room's installers are told."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from depgap.static.formats.untyped import as_dict, as_list
from depgap.static.logins import login_of, public_url, tokens_in, without_login
from depgap.tracer.rooms.step import Mount

FOLDERS = "/opt/depgap/index"
EMPTY_INDEX = f"file://{FOLDERS}/none"
_PACKAGE_FILES = (".whl", ".tar.gz", ".tar.bz2", ".zip", ".html", ".metadata")
_PUBLIC = re.compile(r"https?://pypi\.(python\.)?org(/|$)")
_LOOPBACK = re.compile(r"://(localhost|127\.[\d.]+|\[::1\])(:|/|$)")


@dataclass(frozen=True, slots=True)
class Index:
    url: str | None = None
    extra_urls: tuple[str, ...] = ()
    trusted_hosts: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    explicit_urls: tuple[str, ...] = ()  # only for the packages that are said to come from there
    # As in uv: the first index that has a name is the only one to be asked for it. pip asks them all.
    in_order: bool = False
    folders: tuple[Mount, ...] = ()  # those of its places that are on this machine's disk

    def environment(self, with_credentials: bool) -> dict[str, str]:
        """For every installer. Never in argv, which every user of the machine can read."""
        shown = str if with_credentials else public_url
        url = shown(self.url) if self.url else ""
        # An extra index that cannot be used is left out, so that a build still gets what the main one has. One that
        # comes first stays, or its private names would be asked of the next.
        usable = [extra for extra in self.extra_urls if with_credentials or self.in_order or not tokens_in(extra)]
        links = [shown(place) for place in self.find_links if with_credentials or self.in_order or not tokens_in(place)]
        extra_urls, hosts = " ".join(map(shown, usable)), " ".join(self.trusted_hosts)
        values = {
            **dict.fromkeys(("UV_INDEX_URL", "PIP_INDEX_URL", "PDM_PYPI_URL", "PIPENV_PYPI_MIRROR"), url),
            "UV_EXTRA_INDEX_URL": extra_urls,
            "PIP_EXTRA_INDEX_URL": extra_urls,
            "UV_FIND_LINKS": ",".join(links),
            "PIP_FIND_LINKS": " ".join(links),
            "UV_INSECURE_HOST": hosts,
            "PIP_TRUSTED_HOST": hosts,
            "UV_INDEX_STRATEGY": "first-index" if self.in_order else "unsafe-best-match",
        }
        return {name: value for name, value in values.items() if value}

    @property
    def urls(self) -> list[str]:
        return [url for url in (self.url, *self.extra_urls, *self.find_links, *self.explicit_urls) if url]

    def over(self, other: "Index") -> "Index":
        """Both together, with this one's choices first."""
        return Index(
            self.url or other.url,
            tuple(dict.fromkeys((*self.extra_urls, *other.extra_urls))),
            (*self.trusted_hosts, *other.trusted_hosts),
            tuple(dict.fromkeys((*self.find_links, *other.find_links))),
            (*self.explicit_urls, *other.explicit_urls),
            self.in_order or other.in_order,
            (*self.folders, *other.folders),
        )

    def serving(self, url: str) -> "Index | None":
        """For a package that a lock takes from that index. None when the caller has not configured it."""
        if is_public(url):
            return self
        wanted = without_login(url).rstrip("/")
        own = next((own for own in self.urls if without_login(own).rstrip("/") == wanted), None)
        return Index(own, trusted_hosts=self.trusted_hosts) if own and own not in self.find_links else None

    def for_public_names(self) -> "Index":
        """Without the extra indexes that would turn a build away, which has no credentials and no loopback."""
        logins = netrc_logins()

        def is_closed(url: str) -> bool:
            has_login = login_of(url) or tokens_in(url) or any(f"//{host}" in url for host in logins)
            return bool(has_login or _LOOPBACK.search(url))

        extra_urls = tuple(url for url in self.extra_urls if not is_closed(url))
        return replace(self, extra_urls=extra_urls, in_order=self.in_order and bool(extra_urls))

    def folders_for_build(self, scratch: Callable[[str], Path]) -> Iterator[Mount]:
        """Foreign code gets a folder's packages, and nothing else that lies there."""
        for mount in self.folders:
            if all(name.endswith(_PACKAGE_FILES) for _, _, names in os.walk(mount.source) for name in names):
                yield mount
                continue
            copy = scratch("index")
            for file in mount.source.iterdir():
                if file.name.endswith(_PACKAGE_FILES) and file.is_file():
                    shutil.copyfile(file, copy / file.name)
            yield Mount(copy, mount.target)


def is_public(url: str) -> bool:
    return bool(_PUBLIC.match(url))


def from_uv_settings(
    settings: Mapping[str, Any], folder: Path, url_of: Callable[[str, str], str] = lambda name, url: url
) -> Index:
    """From a uv.toml or `[tool.uv]` that lies in `folder`. `url_of` may add the login that goes with a name."""

    def place(url: object) -> str:
        return str(url) if "://" in str(url) else str(folder / os.path.expanduser(str(url)))

    found = Index()
    for table in (as_dict(settings.get("pip")), settings):
        urls: dict[str, list[str]] = {"flat": [], "explicit": [], "default": [], "extra": []}
        for index in as_list(table.get("index")):
            if isinstance(index, dict) and index.get("url"):
                kind = next((kind for kind in ("explicit", "default") if index.get(kind)), "extra")
                url = url_of(str(index.get("name", "")), place(index["url"]))
                urls["flat" if index.get("format") == "flat" else kind].append(url)
        urls["default"] += [place(table["index-url"])] if table.get("index-url") else []
        urls["extra"] += map(place, as_list(table.get("extra-index-url")))
        if table.get("no-index"):
            urls["default"], urls["extra"] = [EMPTY_INDEX], []
        found = found.over(
            Index(
                next(iter(urls["default"]), None),
                tuple(urls["extra"]),
                tuple(map(str, as_list(table.get("allow-insecure-host")))),
                (*urls["flat"], *map(place, as_list(table.get("find-links")))),
                tuple(urls["explicit"]),
                bool(urls["extra"])
                and table.get("index-strategy", settings.get("index-strategy")) != "unsafe-best-match",
            )
        )
    return found


def netrc_file() -> Path | None:
    path = Path(os.environ.get("NETRC") or Path.home() / ".netrc")
    return path if path.is_file() else None


def netrc_logins() -> dict[str, tuple[str, str]]:
    if not (path := netrc_file()):
        return {}
    import netrc

    try:
        return {host: (user, password or "") for host, (user, _, password) in netrc.netrc(path).hosts.items()}
    except (netrc.NetrcParseError, OSError, ValueError):
        return {}
