import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from depgap.tracer.cache import KEPT_LOGS, Cache, CacheError, holds


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DEPGAP_CACHE_DIR", str(tmp_path / "cache"))
    return Cache.default()


def die_in(program):
    preamble = "import os; from depgap.tracer.cache import Cache; cache = Cache.default()\n"
    assert subprocess.run([sys.executable, "-c", preamble + program]).returncode == 9


def test_the_root_is_chosen_by_the_variable_and_is_private(cache, tmp_path):
    assert cache.root == tmp_path / "cache"
    assert cache.root.stat().st_mode & 0o777 == 0o700


def test_an_unusable_root_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(CacheError, match="cannot write to the cache"):
        Cache(tmp_path / "file").folder("uv")


def test_an_entry_is_built_once_however_many_ask(cache):
    built = []

    def build(folder):
        built.append(folder)
        time.sleep(0.1)
        (folder / "content").write_text("whole")

    with ThreadPoolExecutor(4) as pool:
        seen = set(pool.map(lambda _: (cache.entry("kind", "key", build) / "content").read_text(), range(4)))
    assert (seen, len(built)) == ({"whole"}, 1)


def test_any_keys_give_distinct_folders_inside_the_cache(cache):
    keys = ["", "..", "../../out", "a b", "a-b", "x" * 999, "x" * 1000]
    folders = {cache.entry("kind", key, lambda _: None).resolve() for key in keys}
    assert len(folders) == len(keys)
    assert {folder.parent for folder in folders} == {cache.root / "entries/kind"}


def test_a_half_built_entry_is_built_again_from_nothing(cache):
    die_in("cache.entry('kind', 'key', lambda folder: ((folder / 'half').touch(), os._exit(9)))")
    assert os.listdir(cache.entry("kind", "key", lambda folder: (folder / "whole").touch())) == ["whole"]


def test_a_failed_build_leaves_no_entry(cache):
    with pytest.raises(ZeroDivisionError):
        cache.entry("kind", "key", lambda _: 1 / 0)
    assert not cache.find("kind", "key")


def test_use_is_recorded(cache):
    marker = f"{cache.entry('kind', 'key', lambda _: None)}.done"
    os.utime(marker, (0, 0))
    cache.entry("kind", "key", pytest.fail)
    assert os.path.getmtime(marker) > 0


def test_scratch_goes_whatever_was_left_in_it(cache, tmp_path):
    (outside := tmp_path / "outside").mkdir(mode=0o750)
    (outside / "kept").touch()
    nest = "import os\nfor _ in range(3000): os.mkdir('deep'); os.chdir('deep')"
    with cache.scratch() as scratch:
        subprocess.run([sys.executable, "-c", nest], cwd=scratch, check=True)
        for mode in (0o000, 0o500):
            (locked := scratch / f"mode-{mode}").mkdir()
            (locked / "link").symlink_to(outside)
            locked.chmod(mode)
    assert not scratch.exists()
    assert (outside / "kept").exists()
    assert outside.stat().st_mode & 0o777 == 0o750


def test_scratch_of_the_dead_is_swept_and_of_the_living_is_not(cache):
    with cache.scratch() as living:
        die_in("with cache.scratch(): os._exit(9)")
        assert len(os.listdir(living.parent)) == 2
        with cache.scratch() as newer:
            assert set(living.parent.iterdir()) == {living, newer}


def test_logs_are_rotated_only_once_they_are_both_many_and_old(cache):
    with holds.scope():
        folders = [cache.log_folder("my/project") for _ in range(KEPT_LOGS + 5)]
    assert all(folder.is_dir() for folder in folders)
    for folder in folders:
        os.utime(folder, (0, 0))
    assert len(os.listdir(cache.log_folder("next").parent)) == KEPT_LOGS
