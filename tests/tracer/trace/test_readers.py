"""Seeded properties of the readers of untrusted text."""

import json

import pytest
from fuzz_targets import HOOK, STRACE, TARGETS, read_hook, read_output, read_strace
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from depgap.tracer.trace import untrusted


def seeded(examples):
    return settings(
        derandomize=True, database=None, deadline=None, max_examples=examples, suppress_health_check=list(HealthCheck)
    )


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12)
PATHS = st.lists(TEXT | st.sampled_from(['"', ">", "\\", ", O_CREAT", "\n"]), max_size=4).map(
    lambda p: "/" + "".join(p)
)
NAMES = st.from_regex(r"[A-Z][a-z]{1,8}", fullmatch=True)
DAMAGE = st.binary(max_size=8) | st.sampled_from(
    [*(bytes([mark]) for mark in b"\0\xff\n\"'\\[]{}()<>=:,#$@"), b"\\0", b"\\ud800", b"null", b"[" * 2000, b"9" * 5000]
)


def as_strace_prints(path, also=b""):
    """Inside <...> it escapes the angle brackets too."""
    named = {ord("\n"): "\\n", ord("\t"): "\\t", ord('"'): '\\"', ord("\\"): "\\\\"}
    return "".join(named.get(b) or (chr(b) if 32 <= b < 127 and b not in also else f"\\{b:03o}") for b in path.encode())


@seeded(100)
@given(st.lists(st.tuples(PATHS, st.sampled_from(["read", "failed", "written"]))), st.binary())
def test_strace_gives_the_files_that_were_read_whatever_their_names(opens, noise):
    lines = [b"x" + noise.replace(b"\n", b"")]
    for path, how in opens:
        flags = "O_WRONLY|O_CREAT, 0666" if how == "written" else "O_RDONLY"
        result = "-1 ENOENT (No such file)" if how == "failed" else f"3<{as_strace_prints(path, b'<>')}>"
        lines.append(f'7  openat(AT_FDCWD</>, "{as_strace_prints(path)}", {flags}) = {result}'.encode())
    assert read_strace(b"\n".join(lines)).read == {path for path, how in opens if how == "read"}


@seeded(100)
@given(st.lists(st.tuples(PATHS, TEXT, st.integers(0, 99999), st.binary())))
def test_a_damaged_line_of_the_hooks_log_costs_no_other(asks):
    lines = []
    for path, module, number, noise in asks:
        line = json.dumps(["ask", module, path, "/project/a.py", str(number)]).encode()
        lines += [line[: number % len(line)], b"x" + noise.replace(b"\n", b""), line]
    found = [(ask.file, ask.module, ask.line) for ask in read_hook(b"\n".join([*lines, b""])).asks]
    assert found == list(dict.fromkeys(ask[:3] for ask in asks))


@seeded(100)
@given(st.lists(st.tuples(NAMES, NAMES, st.integers(1, 9999), st.booleans()), min_size=1, max_size=5))
def test_a_chain_of_exceptions_comes_back_without_an_earlier_one(raised):
    links = {True: "The above exception was the direct cause", False: "During handling of the above exception"}
    printed = 'Traceback (most recent call last):\n  File "old.py", line 1\nOldError: handled\nand on it went\n'
    for place, (kind, file, line, is_cause) in enumerate(raised, 1):
        printed += f'Traceback (most recent call last):\n  File "/{file}.py", line {line}, in f\n    f()\n'
        printed += f"package.{kind}: why\n" + (f"\n{links[is_cause]}:\n\n" if place < len(raised) else "")
    chain = read_output(printed.encode())
    assert [(one.kind, one.frames) for one in chain] == [(kind, [(f"/{file}.py", n)]) for kind, file, n, _ in raised]
    assert [one.is_cause for one in chain[:-1]] == [one[3] for one in raised[:-1]]


@pytest.mark.parametrize("name", ["manifests", "strace", "hook", "output"])
def test_no_damage_to_a_sample_crashes_its_reader(name):
    target, samples = TARGETS[name]

    @seeded(300)
    @given(st.sampled_from(samples()), st.randoms(use_true_random=False), st.lists(DAMAGE, min_size=1, max_size=3))
    def damaged(sample, chance, damages):
        for damage in damages:
            start = chance.randint(2, len(sample))
            sample = sample[:start] + damage + sample[start + chance.choice([0, 1, 9, len(sample)]) :]
        target(sample)

    damaged()


def test_the_samples_are_read_and_what_no_path_can_hold_is_replaced():
    calls = read_strace(STRACE + rb'1 execve("/a\0", [], 0) = 0')
    assert (calls.read, calls.not_executed) == ({"/project/aé.py"}, {"dot"})
    assert (calls.executed, list(calls.unreached)) == ({"/usr/bin/git", "/a\ufffd"}, [("127.0.0.1", 5432)])
    assert (list(calls.absent), list(calls.refused_writes), calls.read_stdin) == (["/project/in.csv"], ["/data"], True)
    assert read_hook(HOOK + rb'["spawn", "\ud800"]').spawned == {"git", "\ufffd"}


def test_a_huge_trace_takes_bounded_memory(monkeypatch):
    monkeypatch.setattr(untrusted, "_MOST_KEPT_BYTES", 20_000)
    numbers = range(5000)
    calls = read_strace(b"".join(b'1 openat(0, "a", O_RDONLY) = 3</%d>\n' % n for n in numbers))
    log = read_hook(b"".join(b'["load", "/%d"]\n' % n for n in numbers))
    assert 100 < len(calls.read) < 200
    assert 100 < len(log.files["load"]) < 200
