"""What the benchmarks of `depgap run` share: projects of their own, interleaved rounds, and the table."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

DEPGAP = Path(sys.executable).with_name("depgap")
HEADER = "| Work | depgap | Peer | Result |\n|---|---|---|---|"


class Bench:
    def __init__(self, scratch: Path, rounds: int) -> None:
        self.scratch, self.rounds, self.serial = scratch, rounds, count()

    def project(self, files: dict[str, str]) -> Path:
        root = self.scratch / f"project-{next(self.serial)}"
        root.mkdir()
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text + (f"# {root.name}\n" if name == "main.py" else ""))
        return root

    def medians(self, *works: Callable[[], float]) -> list[float]:
        """The first round only warms the caches."""
        rounds = [[work() for work in works] for _ in range(self.rounds + 1)][1:]
        return [statistics.median(column) for column in zip(*rounds, strict=True)]


def timed(root: Path, *commands: list[str | Path]) -> float:
    start = time.perf_counter()
    for argv in commands:
        subprocess.run(argv, cwd=root, check=True, capture_output=True)
    return time.perf_counter() - start


def row(work: str, ours: float, peer: str, theirs: float, result: str) -> None:
    print(f"| {work} | {ours:.2f} s | {peer} {theirs:.2f} s | {result} |", flush=True)
