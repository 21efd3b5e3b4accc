from depgap.static.model.records import Location
from depgap.tracer.ecosystems.cpp.evidence import read_evidence
from depgap.tracer.ecosystems.cpp.symptoms import examine
from depgap.tracer.trace.strace import Syscalls, read_syscalls


def test_records_are_read_and_links_are_not_followed(tmp_path):
    (tmp_path / "secret").write_text("/\nx: /secret.h\n")
    trace = tmp_path / "trace"
    trace.mkdir()
    (trace / "cc1.link").symlink_to(tmp_path / "secret")
    (trace / "cc1plus.a").write_text("/project/src\na.o: a.cpp ../my\\ file.h \\\n /usr/include/zlib.h\nb.h:\n")
    (trace / "collect2.b").write_text("/project\n/usr/lib/libz.so\n")
    (trace / "binaries").write_bytes(b"needs early\nprogram /etc/app\n\xff\nprogram /project/app\nneeds libz.so.1\n")
    evidence = read_evidence(trace)
    assert evidence.read == {"/project/src/a.cpp", "/project/my file.h", "/usr/include/zlib.h"}
    assert evidence.linked == {"/usr/lib/libz.so"}
    assert [(binary.path, binary.needs) for binary in evidence.binaries] == [("/project/app", ["libz.so.1"])]


def test_a_failed_search_counts_when_the_source_names_the_library_and_no_later_folder_has_it():
    trace = [f'7 openat(AT_FDCWD</>, "/lib/x/{name}", O_RDONLY) = -1 ENOENT' for name in ("libgif.so.7", "libz.so.1")]
    calls = read_syscalls([*trace, '7 openat(AT_FDCWD</>, "/lib/libz.so.1", O_RDONLY) = 3</lib/libz.so.1.3.1>'])
    named = {"libgif.so": Location("main.c", 3), "libz.so": Location("main.c", 4)}
    assert [need.name for need in examine([], True, calls, named).needs] == ["libgif.so.7"]
    assert not examine([], True, calls, {}).needs


def test_an_uncaught_exception_is_the_cause():
    lines = ["terminate called after throwing an instance of 'std::out_of_range'", "  what():  stoi"]
    assert examine(lines, True, Syscalls(), {}).crash.headline == "uncaught std::out_of_range: stoi"
