import codecs
import subprocess

import pytest

from depgap.tracer.cli.output import write
from depgap.tracer.repair.patch import FileChange, diff_lines


@pytest.mark.parametrize("old", [codecs.BOM_UTF8 + b"flask\r\n", b"flask  # caf\xe9\n", b"flask"])
def test_git_applies_the_patch_of_a_file_with_a_mark_a_legacy_byte_or_no_last_line_end(old, tmp_path):
    (tmp_path / "requirements.txt").write_bytes(old)
    change = FileChange("requirements.txt", old, old + b"\nidna\n")
    write("".join(diff_lines(change)), tmp_path / "fix.patch")
    subprocess.run(["git", "apply", "fix.patch"], cwd=tmp_path, check=True, timeout=60)
    assert (tmp_path / "requirements.txt").read_bytes() == change.new
