"""The part of the cache that lies in Docker engines. Only images that this cache has tagged are ever removed."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from depgap.tracer.cache import Cache
from depgap.tracer.rooms.docker_engine import Engine
from depgap.tracer.rooms.docker_images import KIND, REPOSITORY, record_of, tag_of, tag_prefix
from depgap.tracer.rooms.step import RoomError


def bytes_in_engine(entry: Path) -> int:
    with suppress(OSError, ValueError):  # half-built
        return int(record_of(entry)["own_bytes"]) if entry.parent.name == KIND else 0
    return 0


def engines_of(cache: Cache) -> set[str]:
    addresses = set()
    for entry in (cache.root / "entries" / KIND).glob("*"):
        with suppress(OSError, ValueError):
            addresses.add(record_of(entry)["engine"])
    return addresses


def remove_orphans(cache: Cache, addresses: Iterable[str]) -> None:
    """The images whose entries have gone. An engine that is down keeps its own until a later pruning."""
    entries = cache.root / "entries" / KIND
    for address in addresses:
        with suppress(RoomError), Engine.at(address).client() as api:
            # Listed before the entries are, since an entry's folder is made before its image.
            names = [name for image in api.images(REPOSITORY) for name in image.get("RepoTags") or ()]
            living = {f"{REPOSITORY}:{tag_of(entry)}" for entry in entries.glob("*")}
            for name in names:
                if name.startswith(f"{REPOSITORY}:{tag_prefix(entries)}") and name not in living:
                    with suppress(OSError):  # the SDK's refusal: a container still has it
                        api.remove_image(name)
