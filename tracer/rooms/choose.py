"""Opens the room that works on this machine."""

from depgap.tracer.cache import Cache
from depgap.tracer.rooms.bubblewrap import BubblewrapRoom
from depgap.tracer.rooms.step import Progress, Room, RoomName


def open_room(name: RoomName | None, cache: Cache, progress: Progress) -> Room:
    return BubblewrapRoom(cache, progress)
