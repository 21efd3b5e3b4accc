"""A sorted file of text records in compressed blocks, so that a look-up inflates one block and no more.

The first line lists each block's first key and end offset. The blocks follow, and hold a `key<TAB>value` a line.
"""

import zlib
from bisect import bisect_right
from collections.abc import Mapping
from pathlib import Path

from depgap.static.memo import per_instance

_BLOCK_BYTES = 32_768


class SortedStore:
    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            index = file.readline()
        self._start = len(index)
        entries = index.split()
        self._first_keys = entries[0::2]
        self._offsets = [b"0", *entries[1::2]]

    def get(self, key: str) -> str | None:
        if not key.isascii() or not key.isprintable():
            return None
        number = bisect_right(self._first_keys, key.encode()) - 1
        if number < 0:
            return None
        block = self._block(number)
        start = block.find(b"\n%s\t" % key.encode())
        return None if start < 0 else block[start + len(key) + 2 : block.index(b"\n", start + 1)].decode()

    @per_instance
    def _block(self, number: int) -> bytes:
        start, end = int(self._offsets[number]), int(self._offsets[number + 1])
        with self._path.open("rb") as file:
            file.seek(self._start + start)
            return zlib.decompress(file.read(end - start))


def write_store(path: Path, records: Mapping[str, str]) -> None:
    """Keys are ASCII without white space; values hold no line break."""
    index: list[str] = []
    packed = bytearray()
    block = bytearray()
    keys = sorted(records)
    for key in keys:
        if not block:
            index.append(key)
        block += f"\n{key}\t{records[key]}".encode()
        if len(block) >= _BLOCK_BYTES or key == keys[-1]:
            packed += zlib.compress(block + b"\n", 9)
            index.append(str(len(packed)))
            block.clear()
    path.write_bytes(" ".join(index).encode() + b"\n" + packed)
