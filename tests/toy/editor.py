"""What `fix` and `--repair` need."""

import re

from depgap.static.editor import Editor
from depgap.static.model.changes import Add, CannotEdit, Remove


def _edit(analysis, documents, change):
    document = documents.open(analysis.project.manifests[0])
    if isinstance(change, Add):
        document.append(change.name)
    elif isinstance(change, Remove):
        document.remove_lines(*re.search(rf"(?m)^{change.name}$", document.text).span())
    else:
        raise CannotEdit("shelf.txt holds only names")


EDITOR = Editor(_edit)
