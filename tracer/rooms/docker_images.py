"""The Docker room's images: built on Debian's slim image, or imported from mmdebstrap where no registry answers."""

import hashlib
import os
import re
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from depgap.tracer.cache import Cache
from depgap.tracer.rooms import debian, host, recipe
from depgap.tracer.rooms.docker_engine import Engine
from depgap.tracer.rooms.step import Progress, RoomError

REPOSITORY = "localhost/depgap-room"  # a name that no engine would look for in a public registry
_REGISTRY_SECONDS = 5
_SILENCE_KEPT_SECONDS = 24 * 3600
_BUILD_SECONDS = 3600


class DockerImages:
    def __init__(self, engine: Engine, cache: Cache, progress: Progress) -> None:
        self._engine = engine
        self._cache = cache
        self._progress = progress
        self._base = os.environ.get("DEPGAP_BASE_IMAGE") or f"debian:{recipe.SUITE}-slim"

    def provide(self, system_packages: Iterable[str]) -> str:
        """The image's id."""
        added = recipe.additions(system_packages)
        tag = _digest(f"{self._base} {recipe.image_key(added)}")
        name = f"{REPOSITORY}:{tag}"
        if image := self._find(name):
            return image
        from filelock import FileLock

        with FileLock(self._cache.folder("docker") / f"{tag}.lock"):
            if not self._find(name):
                if self._has_base():
                    self._build(added, name)
                else:
                    self._import(added, tag)
        if image := self._find(name):
            return image
        raise RoomError(f"the Docker engine did not keep {recipe.describe(added)}", "check the engine's free space")

    def package_database(self, system_packages: Iterable[str]) -> Path:
        image = self.provide(system_packages)

        def export(root: Path) -> None:
            with self._engine.client() as api, tempfile.TemporaryFile() as archive:
                container = api.create_container(image, ["true"], labels={"depgap": "export"})["Id"]
                try:
                    archive.writelines(api.get_archive(container, "/var/lib/dpkg")[0])
                finally:
                    api.remove_container(container, force=True)
                archive.seek(0)
                (root / "var/lib/dpkg/info").mkdir(parents=True)
                with tarfile.open(fileobj=archive) as files:
                    for member in files:
                        wanted = member.name in ("dpkg/status", f"dpkg/info/{Path(member.name).stem}.list")
                        if wanted and (content := files.extractfile(member)):
                            (root / "var/lib" / member.name).write_bytes(content.read())

        return self._cache.entry("package-databases", image, export)

    def _find(self, name: str) -> str | None:
        from docker.errors import NotFound

        with self._engine.client() as api, suppress(NotFound):
            return str(api.inspect_image(name)["Id"])  # type: ignore[no-untyped-call]
        return None

    def _has_base(self) -> bool:
        if self._find(self._base):
            return True
        silence = self._cache.folder("docker") / f"{_digest(self._base)}.unreachable"
        if silence.exists() and time.time() - silence.stat().st_mtime < _SILENCE_KEPT_SECONDS:
            return False
        with suppress(RoomError):
            self._pull()
        if self._find(self._base):
            return True
        silence.touch()
        return False

    def _pull(self) -> None:
        from docker.errors import NotFound

        # A pull has no deadline, so a short question goes first. Podman does not know the question.
        with self._engine.client(_REGISTRY_SECONDS) as api, suppress(NotFound):
            api.inspect_distribution(self._base)  # type: ignore[no-untyped-call]
        self._progress(f"pulling {self._base} (once)")
        with self._engine.client(_BUILD_SECONDS) as api:
            api.pull(self._base)

    def _build(self, added: tuple[str, ...], name: str) -> None:
        self._progress(f"building {recipe.describe(added)} on {self._base} (once)")
        # Docker keeps proxy arguments out of the image's history.
        proxies = {key: value for key, value in host.variables("host").items() if key.lower().endswith("_proxy")}
        with self._engine.client(_BUILD_SECONDS) as api, (recipe.FILES / "Dockerfile").open("rb") as dockerfile:
            events = list(
                api.build(
                    fileobj=dockerfile,
                    tag=name,
                    buildargs={"BASE": self._base, "PACKAGES": " ".join(recipe.packages(added)), **proxies},
                    network_mode="host",
                    rm=True,
                    forcerm=True,
                    decode=True,
                    timeout=_BUILD_SECONDS,
                    use_config_proxy=False,
                )
            )
        if any("error" in event for event in events):
            output = "".join(event.get("stream") or event.get("error", "") for event in events)
            raise recipe.build_failure(added, re.sub(r"\x1b\[\d*m", "", output))

    def _import(self, added: tuple[str, ...], tag: str) -> None:
        root = debian.provide_root(added, self._cache, self._progress)
        self._progress(f"importing {recipe.describe(added)} into Docker (once)")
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
                raise recipe.build_failure(added, packing.stderr)
            with self._engine.client(_BUILD_SECONDS) as api:
                api.import_image_from_file(str(archive), repository=REPOSITORY, tag=tag)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
