"""tkinter imports in a room, and only a window needs a display."""

import pytest
from cases import audit, write_project

pytestmark = pytest.mark.room


@pytest.mark.parametrize(
    ("manifest", "main", "outcome"),
    [
        ("", "import tkinter\nassert tkinter.Tcl().eval('expr 1 + 1') == '2'\n", "ok"),
        ("", "import tkinter\ntkinter.Tk()\n", "needs-service"),
        ("sv-ttk==2.6.0\n", "def ask():\n    import sv_ttk\n", "ok"),
        ("", "import ctypes\nctypes.CDLL('libX11.so.6')\n", "missing-system"),
    ],
    ids=["import", "window", "in the sweep", "the project's own need"],
)
def test_x11_is_there_for_tk_alone(manifest, main, outcome, tmp_path):
    project = audit("run", write_project(tmp_path, {"requirements.txt": manifest, "main.py": main}))
    assert project["outcome"] == outcome
    assert ("libx11-6" in str(project["findings"])) == (outcome == "missing-system")
