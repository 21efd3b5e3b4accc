import codecs
import re
import subprocess

import pytest

from depgap.tracer.cli.output import write
from depgap.tracer.repair.patch import FileChange, diff_lines
from depgap.tracer.report.fix import diff_without_commands


@pytest.mark.parametrize("old", [codecs.BOM_UTF8 + b"flask\r\n", b"flask  # caf\xe9\n", b"flask"])
def test_git_applies_the_patch_of_a_file_with_a_mark_a_legacy_byte_or_no_last_line_end(old, tmp_path):
    (tmp_path / "requirements.txt").write_bytes(old)
    change = FileChange("requirements.txt", old, old + b"\nidna\n")
    write("".join(diff_lines(change)), tmp_path / "fix.patch")
    subprocess.run(["git", "apply", "fix.patch"], cwd=tmp_path, check=True, timeout=60)
    assert (tmp_path / "requirements.txt").read_bytes() == change.new


@pytest.mark.parametrize(
    ("path", "old", "is_readable"),
    [
        ("requirements.txt", b"# ##[error]a\nrq\nflask\n", True),
        ("requirements.txt", b"".join(b"p%d\n" % n for n in range(99)) + b"flask  # ##vso[task.complete]\n", False),
        ("requirements.txt", b"flask  # a\r::error::b\n", False),
        ("##[error]a/requirements.txt", b"flask\n", True),
    ],
    ids=["nearby", "adjacent", "after-a-carriage-return", "in-the-path"],
)
def test_a_patch_shows_no_runner_command_and_still_applies(path, old, is_readable, tmp_path):
    (tmp_path / path).parent.mkdir(exist_ok=True)
    (tmp_path / path).write_bytes(old)
    patch = diff_without_commands([FileChange(path, old, old + b"idna\n"), FileChange("new.txt", None, old)])
    assert not re.search(r"##(vso)?\[|::error", patch)
    assert ("\n+idna\n" in patch) == is_readable
    subprocess.run(["git", "apply"], input=patch.encode(), cwd=tmp_path, check=True, timeout=60)
    assert [(tmp_path / name).read_bytes() for name in (path, "new.txt")] == [old + b"idna\n", old]
