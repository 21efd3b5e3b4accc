from depgap.static.model.records import Package, Requirement
from depgap.static.python.names import rows
from depgap.static.sorted_store import SortedStore, write_store


def test_every_record_is_found_across_blocks(tmp_path):
    records = {f"name{number}": "x\t" * (number % 40) for number in range(3000)}
    write_store(tmp_path / "store", records)
    store = SortedStore(tmp_path / "store")
    assert {key: store.get(key) for key in records} == records
    assert [store.get(key) for key in ("", "a", "name", "name1\tx", "name3000", "z", "é")] == [None] * 7


def test_rows_keep_unknown_apart_from_nothing():
    full = Package(
        "a-b",
        "table",
        modules=("a_b", "c.d"),
        requires=(Requirement("e"), Requirement("f", ("g", "h"))),
        extras={"i": (Requirement("j", ("k",)),), "empty": ()},
        backends=("l",),
        serves=("m",),
        commands=("n",),
    )
    others = [Package("a-b", "table", modules=m, requires=r) for m in (None, (), ("a_b",)) for r in (None, ())]
    for package in (full, *others):
        assert rows.decode_package("a-b", rows.encode_package(package)) == package
