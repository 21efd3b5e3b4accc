"""The part of probe-needs that tries Java's and C++'s probes, with this machine's JDK, Maven, GCC and apt."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from cases import write_project
from needs_probes import Probe, is_seen_in_use, missing_errors, pom_of

from depgap.static.debian import development

SECONDS = 300
_CLASS_PATH = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"


def wrong_java_probes(declared: Sequence[str], probes: Sequence[Probe], folder: Path) -> int:
    # One build resolves them all, since Maven is slow to start.
    lists = {"without": declared} | {f"with{number}": (*declared, one.needed) for number, one in enumerate(probes)}
    modules = "".join(f"<module>{name}</module>" for name in lists)
    poms = {f"{name}/pom.xml": pom_of(listed, name) for name, listed in lists.items()}
    write_project(
        folder, poms | {"pom.xml": pom_of((), "all", f"<packaging>pom</packaging><modules>{modules}</modules>")}
    )
    subprocess.run(["mvn", "-B", "-q", _CLASS_PATH, "-Dmdep.outputFile=class-path"], cwd=folder, check=True)
    wrong = 0
    for number, probe in enumerate(probes):
        before, after = (_java_failure(probe, folder / name) for name in ("without", f"with{number}"))
        is_named = missing_errors(probe, folder / f"project-{number}") == [probe.name]
        words = after or (before if is_named else "check does not name it") or "passes without it"
        wrong += _report(bool(before) and not after and is_named, probe, words)
    return wrong


def _java_failure(probe: Probe, module: Path) -> str:
    """The first line of the error; empty when the program passes."""
    write_project(module, {"Main.java": probe.code, **probe.files})
    class_path = f".:{(module / 'class-path').read_text()}"
    for argv in (["javac", "-cp", class_path, "Main.java"], ["java", "-cp", class_path, "Main"]):
        done = subprocess.run(argv, cwd=module, capture_output=True, text=True, timeout=SECONDS)
        if done.returncode:
            lines = (line for line in done.stderr.split("\n") if "rror" in line or "Exception" in line)
            return next(lines, "failed").removeprefix('Exception in thread "main" ')[:110]
    return ""


def wrong_cpp_probes(declared: Sequence[str], probes: Sequence[Probe], folder: Path) -> int:
    """The preprocessor must ask for a header of the needed package, which spares compiling and installing it."""
    root = _unpacked(declared, folder)
    libraries = ":".join(map(str, root.glob("usr/lib/*-linux-gnu")))
    environment = {"PATH": f"{root}/usr/bin:{os.environ['PATH']}", "LD_LIBRARY_PATH": libraries}
    wrong = 0
    for number, probe in enumerate(probes):
        work = write_project(folder / str(number), {"main.cpp": probe.code, **probe.files})
        if probe.files:
            plugin = _output(["sh", "-c", "command -v grpc_cpp_plugin"], work, environment).strip()
            options = ["--cpp_out=.", "--grpc_out=.", f"--plugin=protoc-gen-grpc={plugin}"]
            subprocess.run(["protoc", *options, *probe.files], cwd=work, env=environment, check=True)
        listed = _output(["g++", "-M", "-MG", f"-I{root}/usr/include", "main.cpp"], work, environment).split()
        headers = (path.rpartition("/usr/include/")[2] for path in listed)
        header = next((one for one in headers if probe.name in development.with_header(one)), None)
        is_seen = is_seen_in_use(probe, folder / f"project-{number}")
        words = (f"includes {header}" if is_seen else "check sees no use") if header else "includes none of its headers"
        wrong += _report(bool(header) and is_seen, probe, words)
    return wrong


def _unpacked(packages: Sequence[str], folder: Path) -> Path:
    """Those of the packages and their requirements that this machine lacks, in a root of their own."""
    (folder / "partial").mkdir()
    options = ["-o", f"Dir::Cache::archives={folder}", "-o", "Debug::NoLocking=1", "--no-install-recommends"]
    subprocess.run(["apt-get", "install", "-qq", "--download-only", *options, *packages], check=True)
    for archive in folder.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", archive, folder / "root"], check=True)
    return folder / "root"


def _output(argv: Sequence[str], folder: Path, environment: Mapping[str, str]) -> str:
    # The preprocessor fails where a version check lacks its header, and still lists what it was asked for.
    return subprocess.run(argv, cwd=folder, env=environment, capture_output=True, text=True, timeout=SECONDS).stdout


def _report(is_right: bool, probe: Probe, words: str) -> int:
    print(f"{'ok' if is_right else 'WRONG':5}  {probe.name:52}  {words}", flush=True)
    return not is_right
