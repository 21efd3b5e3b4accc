"""When the machine fails an audit, nothing is left that a later one would trust, and the project is not blamed."""

import os
import select
import signal
import socket
import socketserver
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace

import psutil
import pytest
from processes import eventually, is_gone
from safety.bench import containers_of, finish, running, seed
from safety.registry import buildable, wheel

from depgap.tracer.rooms.docker_engine import Engine
from depgap.tracer.rooms.docker_images import REPOSITORY, tag_of

PLAIN = wheel("plain", {"plain.py": "WORD = 'whole'"})
USES_PLAIN = {"requirements.txt": "plain", "main.py": "import plain; print(plain.WORD)"}
WAITS = "import subprocess\nsubprocess.run(['sleep', '{mark}'], start_new_session=True)\n"


def assert_recovers(bench, registry, files=USES_PLAIN):
    registry.fault = None
    registry.publish(PLAIN)
    later = bench.audit(files)
    assert (later.verdict, later.run["output"]) == ((0, "ok"), "whole\n"), later.stdout
    assert not [*bench.cache.glob("scratch/*"), *bench.cache.glob("shared/*/visitors/*")]


def interrupt(bench, files, has_begun, ending):
    audit = bench.start(files)
    try:
        eventually(lambda: audit.poll() is not None or has_begun(audit))
        started = psutil.Process(audit.pid).children(recursive=True)
    finally:
        audit.send_signal(ending)
    done = finish(audit)
    assert (done.code, done.stdout) == (130 if ending == signal.SIGINT else -ending, ""), done.stderr
    assert "Traceback" not in done.stderr
    eventually(lambda: all(map(is_gone, started)))
    if bench.room == "docker":
        eventually(lambda: not containers_of(audit.pid))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda ending: ending.name)
def test_a_signal_in_each_stage(bench, registry, mark, ending):
    added = f"{'hello' if ending == signal.SIGINT else 'sensible-utils'}"
    with_image = USES_PLAIN | {"apt.txt": added}

    def is_installing(_):
        return any(added in process.info["cmdline"] for process in running("--no-download"))

    interrupt(bench, with_image, is_installing, ending)
    assert added not in [done.read_text() for done in bench.cache.glob("entries/*images/*.done")]
    registry.fault = "stall"
    interrupt(bench, USES_PLAIN, lambda _: registry.asked, ending)
    for files in (buildable("slow", WAITS.format(mark=mark)), {"main.py": WAITS.format(mark=mark)}):
        interrupt(bench, files, lambda _: running(mark), ending)
        eventually(lambda: not running(mark))
    assert_recovers(bench, registry, with_image if ending == signal.SIGKILL else USES_PLAIN)


def test_damaged_wheels_and_bytecode_are_fetched_again(bench, registry):
    assert_recovers(bench, registry)
    for content in ("", "WORD = 'wrong'"):  # a crash, then a wrong pass from a file of the right size
        for file in bench.cache.glob("shared/uv/cache/archive-*/*/plain.py"):
            file.write_text(content)
        assert_recovers(bench, registry)
    compiled = [file for file in bench.cache.glob("shared/bytecode-*/*") if b"plain.py" in file.read_bytes()]
    assert any(b"whole" in file.read_bytes() for file in compiled)
    for file in compiled:
        file.chmod(0o644)
        file.write_bytes(file.read_bytes().replace(b"whole", b"wrong"))
    assert_recovers(bench, registry)


def test_a_registry_that_fails(bench, registry):
    registry.publish(PLAIN)
    for fault, options, cause in (
        ("5xx", (), "out of reach"),
        ("cut", (), "out of reach"),
        ("stall", ("--install-timeout=2",), "limit on time"),
    ):
        registry.fault = fault
        audit = bench.audit(USES_PLAIN, *options)
        audit.assert_undecided(cause)
        assert not [secret for secret in registry.secrets if secret in bench.written() + audit.stdout + audit.stderr]
    assert_recovers(bench, registry)


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", disk]).returncode:
        pytest.skip("mounting a tmpfs needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk(bench, registry, small_disk):
    (small_disk / "entries").symlink_to(bench.cache / "entries")
    bench = replace(bench, cache=small_disk)
    registry.publish(PLAIN, wheel("large", {"large.py": "", "large.bin": "x" * 60_000_000}))
    swallows = "try: open('/tmp/fill', 'wb').write(bytes(60_000_000))\nexcept OSError: pass"
    bench.audit({"main.py": swallows}).assert_undecided("disk")
    bench.audit({"main.py": "", "data.bin": "x" * 60_000_000}).assert_undecided("No space left")
    bench.audit({"requirements.txt": "large", "main.py": "import large"}).assert_undecided("disk")

    with suppress(OSError):
        (small_disk / "ballast").write_bytes(bytes(60_000_000))
    bench.audit(USES_PLAIN).assert_undecided("space")
    (small_disk / "ballast").unlink()
    assert_recovers(bench, registry)


class Relay(socketserver.ThreadingUnixStreamServer):
    """Stands in for the engine at another address, and can go away as one does."""

    daemon_threads = True

    def __init__(self, path, engine):
        super().__init__(path, None)
        self.engine, self.is_up = engine, True

    def finish_request(self, client, _):
        with socket.socket(socket.AF_UNIX) as engine, suppress(OSError):
            engine.connect(self.engine)
            other = {client: engine, engine: client}
            while self.is_up and engine in other:
                for end in select.select(list(other), [], [], 0.05)[0]:
                    if data := end.recv(1 << 20):
                        other[end].sendall(data)
                    else:
                        other.pop(end).shutdown(socket.SHUT_WR)


@contextmanager
def relayed(address):
    with tempfile.TemporaryDirectory() as folder, Relay(f"{folder}/sock", address.removeprefix("unix://")) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.05,), daemon=True).start()
        yield relay
        relay.shutdown()


def test_an_engine_that_goes_away(bench, registry, mark, usual_entries, tmp_path):
    if bench.room == "bubblewrap":
        audit = bench.start({"main.py": WAITS.format(mark=mark)})
        eventually(lambda: audit.poll() is not None or running(mark))
        [bwrap] = psutil.Process(audit.pid).children()
        bwrap.kill()
        finish(audit).assert_undecided("the room ended before its step did")
        eventually(lambda: not running(mark))
        return assert_recovers(bench, registry)

    bench.cache = seed(tmp_path / "cache", [e for e in usual_entries if e.parent.name != "docker-images"])
    with relayed(Engine.find().address) as relay, Engine.find().client() as api:
        bench.environment["DOCKER_HOST"] = f"unix://{relay.server_address}"
        audit = bench.start({"main.py": WAITS.format(mark=mark)})
        eventually(lambda: audit.poll() is not None or running(mark))
        relay.is_up = False
        finish(audit).assert_undecided("the room ended before its step did")
        eventually(lambda: not running(mark) and not containers_of(audit.pid))
        bench.audit(USES_PLAIN).assert_undecided("does not answer")
        relay.is_up = True
        assert_recovers(bench, registry)

        # Clearing this cache takes its image out of the engine, and leaves those of other caches.
        own, others = (
            {f"{REPOSITORY}:{tag_of(entry)}" for entry in entries if entry.parent.name == "docker-images"}
            for entries in ([e for e in bench.cache.glob("entries/*/*") if e.is_dir()], usual_entries)
        )
        assert own
        assert all(api.inspect_image(name) for name in own)
        assert finish(bench.call("cache", "clear")).code == 0
        left = {name for image in api.images(REPOSITORY) for name in image["RepoTags"] or ()}
        assert (left & own, left & others) == (set(), others)
    return None


def test_concurrent_audits_share_a_cache_that_is_being_cleared(bench, registry, mark, usual_entries, tmp_path):
    bench.cache = seed(tmp_path / "cache", usual_entries)
    registry.publish(PLAIN)
    # Each waits for a signal from the test, and then needs its image, toolchain and packages again.
    main = f"{WAITS.format(mark=mark)}import plain, decimal\nsubprocess.run(['echo', plain.WORD])"
    audits = [bench.start(USES_PLAIN | {"main.py": main}, "--timeout=600") for _ in range(3)]
    eventually(lambda: len(running(mark)) == 3 or any(audit.poll() is not None for audit in audits))
    (unused := bench.cache / "shared/unused").mkdir()
    assert "the rest is in use" in finish(bench.call("cache", "clear")).stdout
    assert not unused.exists()
    for sleeper in running(mark):
        sleeper.kill()
    assert [(done.verdict, done.run["output"]) for done in map(finish, audits)] == [((0, "ok"), "whole\n")] * 3

    bench.environment["DEPGAP_CACHE_LIMIT"] = "1M"
    last = bench.audit(USES_PLAIN)
    assert last.verdict == (0, "ok")
    assert "pruned the cache" in last.stderr
    assert not list(bench.cache.glob("entries/*/*.done"))
    assert os.path.exists(last.run["log"])
