from depgap.static.records import Location
from depgap.tracer.ecosystems.cpp.attempt import examine, unopened_libraries
from depgap.tracer.ecosystems.cpp.evidence import read_evidence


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


def test_a_library_found_later_on_the_path_was_not_absent():
    trace = [f'7 openat(AT_FDCWD</>, "/lib/x/{name}", O_RDONLY) = -1 ENOENT' for name in ("libz.so.1", "libgif.so.7")]
    assert unopened_libraries(trace, {"libz.so.1.3.1"}) == ["libgif.so.7"]


def test_a_failed_search_counts_only_when_the_source_names_the_library():
    named = {"libgif.so": Location("main.c", 3)}
    assert examine("", True, ["libgif.so.7"], (), named).absent_system[0].package == "libgif7"
    assert not examine("", True, ["libgif.so.7"], (), {}).absent_system


def test_an_uncaught_exception_is_the_cause():
    output = "terminate called after throwing an instance of 'std::out_of_range'\n  what():  stoi\n"
    assert examine(output, True, (), (), {}).crash == "uncaught std::out_of_range: stoi"
