"""What the benchmarks share: projects of their own, interleaved rounds, and the table."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path

DEPGAP = Path(sys.executable).with_name("depgap")
Command = list[str | Path]


class Bench:
    def __init__(self, scratch: Path, rounds: int) -> None:
        self.scratch, self.rounds, self.serial = scratch, rounds, count()

    def project(self, files: dict[str, str]) -> Path:
        root = self.scratch / f"project-{next(self.serial)}"
        unique = {name: f"{text}# {root.name}\n" for name, text in files.items() if name == "main.py"}
        return write_project(root, files | unique)

    def medians(self, *works: Callable[[], float]) -> list[float]:
        """The first round only warms the caches."""
        rounds = [[work() for work in works] for _ in range(self.rounds + 1)][1:]
        return [statistics.median(column) for column in zip(*rounds, strict=True)]


def write_project(root: Path, files: Mapping[str, str]) -> Path:
    root.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def timed(root: Path, *commands: Command) -> float:
    start = time.perf_counter()
    for argv in commands:
        subprocess.run(argv, cwd=root, check=True, capture_output=True)
    return time.perf_counter() - start


def row(work: str, ours: float, peer: str, theirs: float, result: str) -> None:
    print(f"| {work} | {ours:.2f} s | {peer} {theirs:.2f} s | {result} |", flush=True)


def run_chosen(description: str, works: Mapping[str, Callable[[Bench], None]]) -> None:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("works", nargs="*", metavar="WORK", help=f"of {', '.join(works)} (default: all)")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.works) - works.keys():
        parser.error(f"no benchmark for {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.rounds)
        print("| Work | depgap | Peer | Result |\n|---|---|---|---|")
        for name in options.works or works:
            works[name](bench)
