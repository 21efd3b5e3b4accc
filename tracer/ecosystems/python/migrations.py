"""The command that gives a Python project's database its tables."""

import posixpath
import shlex
from collections.abc import Collection

from depgap.tracer.ecosystems.job import COPY
from depgap.tracer.ecosystems.plugin import Migration
from depgap.tracer.ecosystems.python import apps
from depgap.tracer.ecosystems.python.sources import ProjectFiles
from depgap.tracer.trace.observation import Entry

_DEEPEST = 2


def find_migration(sources: ProjectFiles, installed: Collection[str]) -> Migration | None:
    """A tool that only developers install is not installed, and that is no fault."""
    if "django" in installed and (manage := _topmost(sources, "manage.py")):
        line = "python manage.py migrate --noinput"
        models = (file for file in sources.shipped if file.endswith("/models.py"))
        if any(f"{posixpath.dirname(file)}/migrations/0001_initial.py" not in sources.files for file in models):
            # Second, since the tables of apps without migrations may refer to the others.
            return _migration(sources, manage, line, f"{line} && {line} --run-syncdb")
        return _migration(sources, manage, line)
    if settings := _topmost(sources, "alembic.ini"):
        folder = posixpath.dirname(settings)
        is_flasks = "current_app" in sources.text(posixpath.join(folder, "env.py"))
        if is_flasks and "flask-migrate" in installed:
            return _migration(sources, folder, "flask db upgrade", _flask_upgrade(sources, posixpath.basename(folder)))
        if "alembic" in installed:
            # With -m, the folder's own modules can be imported.
            return _migration(sources, settings, "alembic upgrade heads", "python -m alembic upgrade heads")
    if "aerich" in installed and (manifest := _topmost(sources, "pyproject.toml")):
        return _migration(sources, manifest, "aerich upgrade")
    return None


def _flask_upgrade(sources: ProjectFiles, folder: str) -> str:
    line = f"python -m flask db upgrade --directory {shlex.quote(folder)}"
    if ".flaskenv" in sources.files or not (app := apps.find_app(sources)):
        return line
    file = shlex.quote(f"{COPY}/{sources.in_tree(app.path)}")
    return f"FLASK_APP=${{FLASK_APP:-{file}}} {line}"


def _topmost(sources: ProjectFiles, name: str) -> str | None:
    found = (file for file in sources.files if posixpath.basename(file) == name and file.count("/") <= _DEEPEST)
    return min(found, key=lambda file: (file.count("/"), file), default=None)


def _migration(sources: ProjectFiles, beside: str, shown: str, line: str = "") -> Migration:
    folder = f"{COPY}/{sources.in_tree(posixpath.dirname(beside))}"
    return Migration(
        Entry(("env", "-C", folder, "sh", "-c", line or shown), "its migrations", shown, purpose="migrate")
    )
