"""Reads built metadata: a source distribution's PKG-INFO, or an installed package's METADATA."""

import re
from collections.abc import Iterator

from depgap.static import paths
from depgap.static.model.errors import InputError
from depgap.static.model.project import Project
from depgap.static.model.records import Claim, Location
from depgap.static.python.manifests.requirement import extra_scope, normalise, parse_requirement
from depgap.static.text import text_or_nothing

_EXTRA = re.compile(r"""\bextra\s*==\s*["']([^"']+)["']""")


def fields(text: str, wanted: str) -> Iterator[tuple[int, str]]:
    """Each value of a one-line header, with its line. The email package would lose the line."""
    for number, line in enumerate(text.partition("\n\n")[0].split("\n"), 1):
        key, _, value = line.partition(":")
        if key.lower() == wanted.lower():
            yield number, value.strip()


def released_claims(project: Project) -> list[Claim] | None:
    """What the build computed for a source distribution; None for any other folder."""
    tree, path = project.tree, paths.join(project.path, "PKG-INFO")
    if not paths.holds(tree.files, path):
        return None
    text = text_or_nothing(tree.root, path)
    if claims := metadata_claims(path, text):
        return claims
    # Older setuptools wrote the list only into the egg-info folder, and wrote no file for an empty one.
    egg = next((file for file in project.files if file.endswith(".egg-info/PKG-INFO")), None)
    if egg is None:
        return None
    requires = paths.join(paths.parent(egg), "requires.txt")
    return egg_claims(requires, text_or_nothing(tree.root, requires))


def metadata_claims(path: str, text: str) -> list[Claim]:
    return [
        claim for number, value in fields(text, "Requires-Dist") for claim in _claims(value, Location(path, number))
    ]


def egg_claims(path: str, text: str) -> list[Claim]:
    """An egg's requires.txt, whose sections are named `[extra:marker]`."""
    claims, condition = [], ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("["):
            extra, _, marker = line.strip("[]").partition(":")
            tests = [f"({marker})"] * bool(marker) + [f'extra == "{extra}"'] * bool(extra)
            condition = " ; " + " and ".join(tests) if tests else ""
        elif line:
            claims += _claims(line + condition, Location(path, number))
    return claims


def _claims(text: str, at: Location) -> list[Claim]:
    extras = _EXTRA.findall(text)
    # The extra becomes the claim's group, and whatever else the marker says stays.
    plain = re.sub(rf"(?:;|\band)\s*\(?{_EXTRA.pattern}\)?\s*$", "", text)
    try:
        if not extras:
            return [parse_requirement(text, at, "runtime")]
        return [parse_requirement(plain, at, extra_scope(extra), normalise(extra)) for extra in extras]
    except InputError:  # old releases hold ranges that no longer parse, but the name is still good
        name = re.match(r"[\w.-]+", text)
        group = normalise(extras[0]) if extras else None
        return [Claim(normalise(name[0]), extra_scope(group) if group else "runtime", at, group=group)] if name else []
