"""The Docker room's images. The base is Debian's slim image, or mmdebstrap's root where no registry answers.

Each has an entry in the cache, with its package database and a record of where it is, so that it ages and is pruned.
"""

import hashlib
import json
import os
import re
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from depgap.tracer.cache import DAY, Cache, built_at
from depgap.tracer.rooms import debian, host, recipe
from depgap.tracer.rooms.ageing import renewed
from depgap.tracer.rooms.derive import BASE_LABEL, MAX_AGE_SECONDS, Packages
from depgap.tracer.rooms.docker_containers import attached, container_of
from depgap.tracer.rooms.docker_engine import Engine
from depgap.tracer.rooms.step import Mount, Progress, RoomError

KIND = "docker-images"
REPOSITORY = "localhost/depgap-room"  # a name that no engine would look for in a public registry
_RECORD = "image.json"
_REGISTRY_SECONDS, _ONLY_REGISTRY_SECONDS = 5, 60
_BUILD_SECONDS = 3600

# The container stays for its snapshot, and ends with depgap's connection.
_INSTALL = '{ "$@" </dev/null 2>&1; echo $? >&2; } & read -r _'


def image_id(entry: Path) -> str:
    return str(record_of(entry)["id"])


def record_of(entry: Path) -> dict[str, Any]:
    return dict(json.loads((entry / _RECORD).read_text()))


def tag_of(entry: Path) -> str:
    """It starts with `tag_prefix`, since several caches may share an engine."""
    return tag_prefix(entry.parent) + _digest(entry.name)


def tag_prefix(entries: Path) -> str:
    return f"{_digest(str(entries))}-"


class DockerImages:
    kind = KIND

    def __init__(self, engine: Engine, cache: Cache, progress: Progress) -> None:
        self._engine = engine
        self._cache = cache
        self._progress = progress
        self._base = os.environ.get("DEPGAP_BASE_IMAGE") or f"debian:{recipe.SUITE}-slim"

    def key(self, added: Packages) -> str:
        return f"{recipe.image_key(added)} {self._base} {self._engine.address}"

    def exists(self, image: Path) -> bool:
        return self._inspect(image_id(image)) is not None

    def sources(self, base: Path) -> str:
        return str(record_of(base)["sources"])

    def build_base(self, image: Path) -> None:
        if self._has_base():
            self._build(f"{REPOSITORY}:{tag_of(image)}")
            self._record(image, self._base, 0)
        else:
            self._import(tag_of(image))
            self._record(image, debian.SOURCES, 0)

    def build_on(self, parent: Path, image: Path, added: Packages, argv: Packages, mounts: Sequence[Mount]) -> None:
        from docker import types

        with self._engine.client(_BUILD_SECONDS) as api:
            access = api.create_host_config(
                mounts=[types.Mount(m.target, str(m.source), type="bind", read_only=True) for m in mounts],
                network_mode="none",
                security_opt=["label=disable"],
                userns_mode="host",
                auto_remove=True,
            )
            command = ["sh", "-c", _INSTALL, "sh", *argv]
            with (
                container_of(api, image_id(parent), command, user="0:0", stdin_open=True, host_config=access) as name,
                attached(api, name) as line,
            ):
                api.start(name)
                said = {"output": b"", "report": b""}
                while not said["report"] and (received := line.receive(_BUILD_SECONDS)):
                    for stream, data in received:
                        said[stream] += data
                if said["report"].strip() != b"0":
                    raise recipe.build_failure(added, said["output"].decode(errors="replace"))
                api.commit(name, REPOSITORY, tag_of(image), pause=False)
        self._record(image, self.sources(parent), record_of(parent)["whole_bytes"])

    def _record(self, entry: Path, sources: str, parent_bytes: int) -> None:
        if not (found := self._inspect(f"{REPOSITORY}:{tag_of(entry)}")):
            raise RoomError("the Docker engine did not keep the room's image", "check the engine's free space")
        self._export_package_database(found["Id"], entry)
        sizes = {"whole_bytes": found["Size"], "own_bytes": max(found["Size"] - parent_bytes, 0)}
        record = {"id": found["Id"], "engine": self._engine.address, "sources": sources, **sizes}
        (entry / _RECORD).write_text(json.dumps(record))

    def _export_package_database(self, image: str, root: Path) -> None:
        with self._engine.client() as api, tempfile.TemporaryFile() as archive:
            with container_of(api, image, ["true"]) as container:
                archive.writelines(api.get_archive(container, "/var/lib/dpkg")[0])
            archive.seek(0)
            (root / "var/lib/dpkg/info").mkdir(parents=True)
            with tarfile.open(fileobj=archive) as files:
                for member in files:
                    wanted = member.name in ("dpkg/status", f"dpkg/info/{Path(member.name).stem}.list")
                    if wanted and (content := files.extractfile(member)):
                        (root / "var/lib" / member.name).write_bytes(content.read())

    def _inspect(self, name: str) -> dict[str, Any] | None:
        from docker.errors import NotFound

        with self._engine.client() as api, suppress(NotFound):
            return dict(api.inspect_image(name))  # type: ignore[no-untyped-call]
        return None

    def _has_base(self) -> bool:
        renewing = self._cache.find(KIND, self.key(())) is not None
        if self._inspect(self._base) and not renewing:
            return True
        try:
            if not debian.has_base(self._cache):
                debian.check()
        except RoomError as lack:
            self._require_base(lack)
            return True
        silence = self._cache.folder("docker") / f"{_digest(self._base)}.unreachable"
        if time.time() - built_at(silence) > DAY:
            try:
                self._pull(_REGISTRY_SECONDS)
            except RoomError as error:
                self._progress(f"could not pull {self._base}: {error.message}")
                silence.touch()
        return self._inspect(self._base) is not None

    def _require_base(self, lack: RoomError) -> None:
        """With no other way to a base, the registry is always asked, and has longer to answer."""
        try:
            self._pull(_ONLY_REGISTRY_SECONDS)
        except RoomError as error:
            if not self._inspect(self._base):
                raise RoomError(
                    f"could not pull {self._base}: {error.message}; and without it, {lack.message}",
                    f"`docker pull {self._base}` after `docker login`, or name a copy in DEPGAP_BASE_IMAGE; "
                    f"or {lack.remedy}",
                ) from None

    def _pull(self, seconds: int) -> None:
        from docker.errors import NotFound

        # A pull has no deadline, so a short question goes first. Podman does not know the question.
        with self._engine.client(seconds) as api, suppress(NotFound):
            api.inspect_distribution(self._base)  # type: ignore[no-untyped-call]
        self._progress(f"pulling {self._base} (once)")
        with self._engine.client(_BUILD_SECONDS) as api:
            for event in api.pull(self._base, stream=True, decode=True):
                if "error" in event:
                    raise RoomError(event["error"])

    def _build(self, name: str) -> None:
        self._progress(f"building {recipe.describe(())} on {self._base} (once)")
        # Docker keeps proxy arguments out of the image's history.
        proxies = {key: value for key, value in host.variables("host").items() if key.lower().endswith("_proxy")}
        with self._engine.client(_BUILD_SECONDS) as api, (recipe.FILES / "Dockerfile").open("rb") as dockerfile:
            events = list(
                api.build(
                    fileobj=dockerfile,
                    tag=name,
                    buildargs={"BASE": self._base, "PACKAGES": " ".join(recipe.packages(())), **proxies},
                    network_mode="host",
                    nocache=True,
                    rm=True,
                    forcerm=True,
                    decode=True,
                    timeout=_BUILD_SECONDS,
                    use_config_proxy=False,
                )
            )
        if any("error" in event for event in events):
            output = "".join(event.get("stream") or event.get("error", "") for event in events)
            raise recipe.build_failure((), re.sub(r"\x1b\[\d*m", "", output))

    def _import(self, tag: str) -> None:
        build = partial(debian.bootstrap, added=(), progress=self._progress)
        key = recipe.image_key(())
        root = renewed(self._cache, debian.KIND, key, BASE_LABEL, MAX_AGE_SECONDS, build, self._progress)
        self._progress(f"importing {recipe.describe(())} into Docker (once)")
        with self._cache.scratch() as scratch:
            archive = scratch / "root.tar"
            # The caller's umask must not hide the image from the room's user.
            owned_by_root = ["--owner=0", "--group=0", "--numeric-owner", "--mode=a+rX"]
            packing = subprocess.run(
                ["tar", "--create", "--file", archive, "--directory", root, *owned_by_root, "."],
                capture_output=True,
                text=True,
                timeout=_BUILD_SECONDS,
            )
            if packing.returncode:
                raise recipe.build_failure((), packing.stderr)
            with self._engine.client(_BUILD_SECONDS) as api:
                api.import_image_from_file(str(archive), repository=f"{REPOSITORY}:{tag}")  # Podman ignores `tag`


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
