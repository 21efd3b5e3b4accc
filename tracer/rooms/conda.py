"""Installs conda-forge specs with py-rattler. `toolchains` runs this as a program.

A process of its own can be stopped at any point, which rattler's threads cannot.
Arguments: the prefix, its path in a room, the download cache, the most bytes to download, then the specs.
Or, to list a package's releases: --releases, the download cache and its name.
After a failure, the last line of output is JSON.
"""

import asyncio
import json
import os
import re
import shutil
import sys
from pathlib import Path

import rattler
from rattler import exceptions

from depgap.tracer.cache.inventory import sha256_of
from depgap.tracer.rooms import recipe
from depgap.tracer.rooms.step import NoSuchPackage

_CHANNEL = "conda-forge"
_REQUEST_SECONDS = 900


def _parsed(spec: str) -> rattler.MatchSpec:
    plain = spec.removeprefix(f"{_CHANNEL}::")
    # A spec can name a file, a URL or another channel, and this process has the host's network and files.
    if re.search(r"[/\\:]|\b(channel|url)\s*=|\.(conda|tar\.bz2)$", plain):
        raise NoSuchPackage(f"{spec!r} is not a package of {_CHANNEL}", (spec,))
    try:
        return rattler.MatchSpec(plain)
    except (exceptions.InvalidMatchSpecError, exceptions.PackageNameMatcherParseError) as error:
        raise NoSuchPackage(f"{spec!r} is not a conda spec: {error}", (spec,)) from error


def _room_system() -> list[rattler.GenericVirtualPackage]:
    """The room's system, not the host's: its own glibc, and no GPU."""
    machine = os.uname().machine
    facts = [
        ("__unix", "0", "0"),
        ("__linux", "5.10", "0"),
        ("__glibc", recipe.GLIBC, "0"),
        ("__archspec", "1", machine),
    ]
    return [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString(build))
        for name, version, build in facts
    ]


def _is_intact(package: Path) -> bool:
    """rattler links an unpacked package as it finds it."""
    try:
        json.loads((package / "info/index.json").read_bytes())
        for listed in json.loads((package / "info/paths.json").read_bytes())["paths"]:
            path = package / listed["_path"]
            if listed["path_type"] == "softlink":
                path.readlink()
            elif "sha256" in listed and sha256_of(path).hex() != listed["sha256"]:
                return False
    except (OSError, ValueError, LookupError):
        return False
    return True


def _connect(downloads: Path) -> tuple[rattler.Client, rattler.Gateway, str]:
    client = rattler.Client.default_client(timeout=_REQUEST_SECONDS)
    gateway = rattler.Gateway(cache_dir=downloads / "repodata", client=client)
    return client, gateway, os.environ.get("DEPGAP_CONDA_CHANNEL") or _CHANNEL


async def _list_releases(downloads: Path, package: str) -> None:
    _, gateway, channel = _connect(downloads)
    platforms = [rattler.Platform.current(), rattler.Platform("noarch")]
    found = await gateway.query([channel], platforms, [_parsed(package)], recursive=False)
    versions = sorted({record.version for records in found for record in records})
    print("\n", *versions, flush=True)


async def _install(prefix: Path, target: str, downloads: Path, most_bytes: int, specs: list[str]) -> None:
    parsed = [_parsed(spec) for spec in specs]
    client, gateway, channel = _connect(downloads)

    async def solve(wanted: list[rattler.MatchSpec]) -> list[rattler.RepoDataRecord]:
        return await rattler.solve([channel], wanted, gateway=gateway, virtual_packages=_room_system())

    try:
        records = await solve(parsed)
    except exceptions.SolverError as error:
        alone = await asyncio.gather(*(solve([spec]) for spec in parsed), return_exceptions=True)
        absent = [spec for spec, found in zip(specs, alone, strict=True) if isinstance(found, exceptions.SolverError)]
        if absent:
            raise NoSuchPackage(f"{_CHANNEL} has no installable {', '.join(absent)}", tuple(absent)) from error
        reason = "\n".join(str(error).splitlines()[:12])
        raise NoSuchPackage(f"these {_CHANNEL} packages do not fit together: {reason}", tuple(specs)) from error
    for record in records:
        package = downloads / "packages" / re.sub(r"\.(conda|tar\.bz2)$", "", record.file_name)
        if package.is_dir() and not _is_intact(package):
            shutil.rmtree(package, ignore_errors=True)
    if (size := sum(record.size or 0 for record in records)) > most_bytes:
        raise ValueError(f"the download would take {size / 1024**3:.1f} GiB, which is above the limit")
    await rattler.install(
        records,
        target_prefix=prefix,
        alternative_target_prefix=target,
        cache_dir=downloads / "packages",
        client=client,
        execute_link_scripts=False,
        show_progress=False,
    )


def main() -> None:
    failure = None
    try:
        match sys.argv[1:]:
            case ["--releases", downloads, package]:
                asyncio.run(_list_releases(Path(downloads), package))
            case [prefix, target, downloads, most_bytes, *specs]:
                asyncio.run(_install(Path(prefix), target, Path(downloads), int(most_bytes), specs))
    except NoSuchPackage as error:
        failure = {"message": error.message, "names": error.names}
    except Exception as error:  # rattler's errors share no base class
        failure = {"message": str(error), "names": ()}
    if failure:
        print(f"\n{json.dumps(failure)}", flush=True)
    os._exit(1 if failure else 0)  # rattler's threads can crash an interpreter that is shutting down


if __name__ == "__main__":
    main()
