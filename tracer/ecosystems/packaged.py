"""What a built package lacks of the files that its own code uses."""

import re
from collections.abc import Collection, Iterable, Iterator

from depgap.static import paths
from depgap.static.model.findings import NOT_PACKAGED, Finding, Severity
from depgap.static.model.records import Location

_QUOTED_PATH = re.compile(r"""(?<=['"`])(?:\$?\{[\w.]*\})?([\w./-]{3,200}?)(?=['"`]|(?<=/)\$?\{)""")
# As in `${name}.html`, `name + ".html"` and `*.html`.
_SUFFIX_OF_ANY_NAME = re.compile(r"""(?:[}*]|\+ *['"])(\.\w+)['"`]""")
_FOR_DEVELOPERS = re.compile(r"(?i)(^|[._-])(tests?|spec|example|sample|draft|dev|local|old)[._-]")
_COMMENT = re.compile(r"\s*(?:#|//|\*|>>>)")
_NOT_DATA = (".md", ".rst", ".c", ".h", ".cc", ".cpp", ".hpp", ".map", ".lock")


def not_packaged(what: str, package: str, at: Location, hint: str, severity: Severity = "error") -> Finding:
    return Finding(NOT_PACKAGED, severity, f"{package} lacks {what}", None, (at,), hint)


def data_used(
    file: str, text: str, starts_in_package: re.Pattern[str], left_out: Collection[str], packed: Iterable[str]
) -> Iterator[tuple[str, Location]]:
    """The files and folders that are left out, and that the code names near a path into its own package.

    A name alone may mean a file of the user's, of which the repository has an example.
    """
    data = [path for path in left_out if not path.endswith(_NOT_DATA) and not paths.name_of(path).startswith(".")]
    if not data or not starts_in_package.search(text):
        return
    have = {folder for path in packed for folder in (path, *paths.ancestors(path))}
    absent = {folder for path in data for folder in (path, *paths.ancestors(path))} - have
    lines = text.split("\n")
    for number, line in enumerate(lines):
        for name in () if _COMMENT.match(line) else _QUOTED_PATH.findall(line[:2000]):
            ending = "/" + re.sub(r"^[./]*/|/$", "", name)
            if packed_as := [path for path in have if f"/{path}".endswith(ending)]:
                named = _rest_of_folder(packed_as[0], data, line[:2000]) if len(packed_as) == 1 else []
            else:
                named = sorted(path for path in absent if f"/{path}".endswith(ending))
            if named and starts_in_package.search("\n".join(lines[max(number - 2, 0) : number + 1])):
                yield named[0], Location(file, number + 1)


def _rest_of_folder(folder: str, left_out: Iterable[str], line: str) -> list[str]:
    """The files that a partly packed folder lacks, of the kind whose name this line computes or matches."""
    suffixes = tuple(_SUFFIX_OF_ANY_NAME.findall(line))
    inside = (path for path in left_out if paths.parent(path) == folder and path.endswith(suffixes))
    return sorted(path for path in inside if not _FOR_DEVELOPERS.search(paths.name_of(path)))
