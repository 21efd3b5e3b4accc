"""depgap for a user who is not root. Root's tests become one in a mount namespace of their own."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from cases import REPOSITORY
from safety.bench import finish, seed
from safety.registry import buildable, wheel
from safety.test_containment import SNOOP, assert_contained

from depgap.tracer.cache.removal import remove_tree
from depgap.tracer.rooms.docker_engine import Engine

NOBODY = 65534
FORKS = "import os, time\nfor _ in range(8):\n try: os.fork()\n except OSError: pass\ntime.sleep(600)"


def as_nobody(folder, groups):
    """The command that makes this Python, the checkout and a tun node usable for that user, and for it alone."""
    (ranges := folder / "subordinate-ids").write_text(f"{NOBODY}:100000:65536\nnobody:100000:65536\n")
    script = ["mount -t tmpfs tmpfs /dev/net", "mknod -m 666 /dev/net/tun c 10 200"]
    script += [shlex.join(["mount", "--bind", str(ranges), target]) for target in ("/etc/subuid", "/etc/subgid")]
    needed = sorted({Path(path).resolve() for path in (sys.base_prefix, sys.prefix, REPOSITORY)})
    closed = {next((up for up in path.parents[::-1] if not up.stat().st_mode & 1), None) for path in needed} - {None}
    hidden = [(path, folder / f"kept-{n}") for n, path in enumerate(needed) if closed.intersection(path.parents)]
    for path, kept in hidden:
        script.append(shlex.join(["mount", "--bind", "--mkdir", str(path), str(kept)]))
    script += [shlex.join(["mount", "-t", "tmpfs", "tmpfs", str(up)]) for up in closed]
    for path, kept in hidden:
        script.append(shlex.join(["mount", "--bind", "--mkdir", str(kept), str(path)]))
    script.append(f'cd /; exec setpriv --reuid {NOBODY} --regid {NOBODY} --groups {groups} "$@"')
    return ("unshare", "--mount", "sh", "-ec", "\n".join(script), "sh")


@pytest.fixture
def bench(bench, usual_entries):
    if os.geteuid():
        pytest.skip("every other test already runs as such a user")
    folder = Path(tempfile.mkdtemp())
    cache = seed(folder / "cache", usual_entries, link=False)
    engine = Engine.find().address.removeprefix("unix://") if bench.room == "docker" else None
    prefix = as_nobody(folder, os.stat(engine).st_gid if engine else NOBODY)
    subprocess.run(["chown", "-hR", f"{NOBODY}:{NOBODY}", folder], check=True)
    yield replace(
        bench, cache=cache, folder=folder, prefix=prefix, environment=bench.environment | {"HOME": str(folder)}
    )
    remove_tree(folder)


def test_it_derives_an_image_builds_runs_limits_and_clears(bench, registry):
    def audit(files, *options):
        (project := bench.project(files)).chmod(0o755)
        return bench.audit(project, *options, "--", "python", "main.py")

    registry.publish(wheel("honest", {"honest.py": ""}))
    call = f"snoop('/absent', {registry.server_port})"
    files = buildable("built", f"{SNOOP}\nopen('/project/built.json', 'w').write({call})\n")
    files["main.py"] = "import os; os.system('cat built.json; echo; hello; mkdir -m 0 locked')"
    built = audit(files | {"apt.txt": "hello"})
    assert built.verdict == (0, "ok"), built.stdout
    seen, greeting = Path(built.run["log"]).read_text().splitlines()
    assert_contained(json.loads(seen), registry, outbound=True)
    assert greeting == "Hello, world!"

    assert audit({"requirements.txt": "honest", "main.py": "import honest"}).verdict == (0, "ok")
    audit({"main.py": FORKS}, "--max-processes=40").assert_undecided("limit on processes")
    hides = "import os, time\nos.mkdir('d', 0o300)\nfor n in range(200): open(f'd/{n}', 'wb').write(bytes(2**21))"
    audit({"main.py": f"{hides}; time.sleep(0.01)"}, "--max-disk=16M").assert_undecided("limit on disk")

    assert not list(bench.cache.glob("scratch/*"))
    assert {path.lstat().st_uid for path in bench.cache.rglob("*")} == {NOBODY}
    assert finish(bench.call("cache", "clear")).code == 0
    assert not list(bench.cache.glob("entries/*/*"))


def test_its_first_run_builds_the_base(bench):
    if bench.room == "docker":
        pytest.skip("Docker imports the same root")
    remove_tree(bench.cache / "entries/images")
    (project := bench.project({"requirements.txt": "", "main.py": "print('hello')"})).chmod(0o755)
    first = bench.audit(project)
    assert first.verdict == (0, "ok"), first.stdout
    assert {path.lstat().st_uid for path in (bench.cache / "entries/images").rglob("*")} == {NOBODY}


def test_a_low_hard_limit_on_processes_stops_only_the_program_that_reaches_it(bench):
    if bench.room == "docker":
        pytest.skip("the engine starts the processes, under limits of its own")
    limited = replace(bench, prefix=("prlimit", "--nproc=200", *bench.prefix))
    (modest := bench.project({"requirements.txt": "", "main.py": "print('hello')"})).chmod(0o755)
    assert limited.audit(modest).verdict == (0, "ok")
    (greedy := bench.project({"requirements.txt": "", "main.py": FORKS})).chmod(0o755)
    limited.audit(greedy).assert_undecided("limit on processes")
