"""A project of notebooks. Their magics and shell lines are left out, so `!pip install` installs nothing."""

import json
from collections.abc import Iterable, Iterator
from itertools import pairwise

from depgap.static.python.scanner.notebook import read_notebook
from depgap.static.text import LOCK_LIMIT, text_or_nothing
from depgap.static.wording import some
from depgap.tracer.ecosystems.job import COPY, INPUTS, PROBES
from depgap.tracer.ecosystems.python.sources import ProjectFiles
from depgap.tracer.ecosystems.python.venv import PYTHON
from depgap.tracer.trace.observation import Entry

MOST_NOTEBOOKS = 20


def entries(sources: ProjectFiles, files: Iterable[str]) -> Iterator[Entry]:
    paths = sorted(file for file in files if file.endswith(".ipynb"))[:MOST_NOTEBOOKS]
    cells = {path: _cells(text_or_nothing(sources.project.tree.root, path, LOCK_LIMIT)) for path in paths}
    if paths := [path for path in cells if cells[path]]:
        yield Entry(
            (PYTHON, f"{PROBES}/python/run_notebooks.py", f"{INPUTS}/cells.json"),
            "a notebook" if len(paths) == 1 else f"{len(paths)} notebooks",
            f"the cells of {some(paths, 3)}",
            tuple(paths),
            inputs=(("cells.json", json.dumps({f"{COPY}/{path}": cells[path] for path in paths}).encode()),),
        )


def _cells(document: str) -> list[tuple[int, str]]:
    """Each cell's first line in the file, and its code."""
    try:
        notebook = read_notebook(document)
    except (ValueError, RecursionError):
        return []
    lines = notebook.text.split("\n")
    cells = (
        (start, "\n".join(lines[start - 1 : end - 1])) for start, end in pairwise((*notebook.cells, len(lines) + 1))
    )
    return [(start, code) for start, code in cells if code.strip()]
