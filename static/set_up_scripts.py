"""The shell scripts that people run to set a project up or start it, which may install what its manifest lacks."""

import re
from collections.abc import Iterator

from depgap.static import paths
from depgap.static.model.project import Project
from depgap.static.text import MEGABYTE, text_or_nothing

_SCRIPT = (
    r"(?i)(?:[\w-]*[_-])?(?:install|setup|bootstrap|entrypoint|start|run|launch|deploy)(?:[_-][\w-]*)?"
    r"\.(?:sh|bat|cmd|ps1)"
)
# An install for tests or CI is what hides a missing package.
_FOR_DEVELOPMENT = r"(?i)(?<![a-z])(?:dev|tests?|ci|lint|docs)(?![a-z])"


def set_up_commands(project: Project) -> Iterator[tuple[str, str]]:
    """Each such file with each of its command lines, without comments and messages."""
    for file in project.files:
        is_script = re.fullmatch(_SCRIPT, paths.name_of(file))
        if is_script and not re.search(_FOR_DEVELOPMENT, paths.relative(file, project.path)):
            text = re.sub(r"\\\r?\n", " ", text_or_nothing(project.tree.root, file, MEGABYTE))
            yield from ((file, line) for line in text.split("\n") if not re.match(r"\s*(?:#|echo\b|REM\b)", line))
