"""Streamlit apps. Run as a script such a file shows nothing, so `streamlit run` starts it."""

import posixpath
import re
from collections.abc import Iterator

from depgap.tracer.ecosystems.job import COPY, PROBES
from depgap.tracer.ecosystems.plugin import Run
from depgap.tracer.ecosystems.python.sources import ProjectFiles
from depgap.tracer.ecosystems.python.venv import PYTHON
from depgap.tracer.trace.observation import Entry

PAGES_SECONDS = 45

_USUAL_NAMES = ("streamlit_app", "app", "main", "home", "dashboard")
_SERVER = re.compile(r"/streamlit/web/(__pycache__/)?bootstrap\.")
_IS_FIRST_PAGE = re.compile(r"\b(set_page_config|navigation)\(")
# Otherwise it asks for an email address, sends statistics and looks up the machine's outside address.
_QUIET = ("--server.headless=true", "--browser.gatherUsageStats=false", "--server.address=127.0.0.1")


def entries(sources: ProjectFiles, other_script: str | None) -> Iterator[Entry]:
    """A script with a conventional name goes first, unless the app has one too."""
    script = _main_script(sources)
    if script and (other_script in (None, script) or _stem(script) in _USUAL_NAMES):
        argv = ("streamlit", "run", script, *_QUIET)
        yield Entry(argv, "the Streamlit app", f"streamlit run {script}", (sources.in_tree(script),))


def pages(sources: ProjectFiles, run: Run) -> Entry | None:
    """Executes the pages of the server that this run started, by whichever command."""
    if not any(map(_SERVER.search, run.launch.hook.files["load"] | run.launch.syscalls.read)):
        return None
    named = [posixpath.relpath(file, sources.project.path) for file in run.entry.files if file.endswith(".py")]
    script = named[0] if named and "streamlit" in run.entry.shown else _main_script(sources)
    if script is None:
        return None
    argv = (PYTHON, f"{PROBES}/python/run_pages.py", f"{COPY}/{sources.in_tree(script)}")
    return Entry(argv, run.entry.reason, f"the pages of {script}", (sources.in_tree(script),), seconds=PAGES_SECONDS)


def _main_script(sources: ProjectFiles) -> str | None:
    importers = {site.location.path for site in sources.analysis.imports if site.package == "streamlit"}

    def likelihood(path: str) -> tuple[bool, bool, int, int, str]:
        place = _USUAL_NAMES.index(_stem(path)) if _stem(path) in _USUAL_NAMES else len(_USUAL_NAMES)
        return not _IS_FIRST_PAGE.search(sources.text(path)), place == len(_USUAL_NAMES), path.count("/"), place, path

    scripts = [
        path
        for path in sources.shipped
        if sources.in_tree(path) in importers and "/pages/" not in f"/{path}" and not path.endswith("__init__.py")
    ]
    # A module that others import, and that sets up no page, is a helper or a component.
    likely = (path for path in scripts if _IS_FIRST_PAGE.search(sources.text(path)) or _stem(path) in _USUAL_NAMES)
    loose = (path for path in scripts if sources.as_module(path)[1] == posixpath.basename(path).removesuffix(".py"))
    unimported = (path for path in loose if sources.as_module(path)[1] not in sources.imported_names)
    return min((*likely, *unimported), key=likelihood, default=None)


def _stem(path: str) -> str:
    return posixpath.basename(path).removesuffix(".py").lower()
