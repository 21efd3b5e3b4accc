import subprocess

import pytest
from in_process import call


@pytest.fixture(scope="module")
def script():
    return call("completion", "bash").stdout


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("depgap ch", "check"),
        ("depgap run --stdl", "--stdlib-only"),
        ("depgap check --format sa", "sarif"),
        ("depgap run --room d", "docker"),
        ("depgap check --manifest req", "requirements.txt"),
        ("depgap batch ma", "main.py"),
    ],
)
def test_bash_completes(typed, offered, script, shop):
    press_tab = f"""
        COMP_WORDS=({typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        $(complete -p depgap | sed -E 's/.*-F ([^ ]+).*/\\1/')
        echo "${{COMPREPLY[@]}}"
    """
    done = subprocess.run(["bash"], input=script + press_tab, cwd=shop, capture_output=True, text=True, timeout=60)
    assert done.stdout.split() == [offered]
