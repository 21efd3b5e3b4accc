"""Signs that the authors left a package out, or keep one in, on purpose. Each only softens a finding."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache

from depgap.static import paths
from depgap.static.memo import per_tree
from depgap.static.model.project import Project, Tree
from depgap.static.model.records import Claim
from depgap.static.text import MEGABYTE, text_or_nothing

HABIT = 3  # a library that loads so many packages on demand, and requires none of them, does so on purpose

_GUIDE = re.compile(r"(?i)(?:(?:.*/)?readme|install\w*|docs?/.*)\.(?:md|rst|txt)")
_HISTORY = re.compile(r"(?i)change|history|news|release|contribut|develop")
_ADVICE = re.compile(r"(?i)\b(?:install\w*|optional\w*|npm i|env create|(?:yarn|pnpm|uv|poetry) add)\b")
_AFFIXES = re.compile(r"^(?:python|py|node)|(?:python|py|js)$")
_REASON_TO_KEEP = re.compile(
    r"(?i)(?:#|(?<!:)//|<!--).*(?:(?:required|needed|imported|pulled in) by|dep(?:endency)? of|transitive"
    r"|indirect|sub-?dep|\bCVE-|GHSA-|vulnerab|has a pin|work.?around|/(?:issues|pull)/\d|(?:old|new)er versions)"
)
_CODE_BLOCK = re.compile(r"(?m)^[ \t]*```(?:bash|sh|shell|console|zsh)\s*\n((?:(?![ \t]*```).*\n){0,200})")
_TYPED = re.compile(r"(?m)^[ \t]*(?:\$ )?(?:\w+ run |python3? -m )?([\w-]+)")
_MOST_GUIDES = 300
_SHORTEST_PART = 5  # a shorter name may lie inside any word


def is_named_for(label: str, names: Iterable[str]) -> bool:
    """Whether a path or a definition bears one of the names, as `rag_milvus.py` does that of pymilvus."""
    words = re.findall(r"[a-z\d]+", label.lower())
    plain = {re.sub(r"[\W_]", "", name.lower()) for name in names}
    stems = plain | set(map(without_affixes, plain))
    return any(stem in words or (len(stem) >= _SHORTEST_PART and stem in "".join(words)) for stem in stems)


def without_affixes(name: str) -> str:
    return _AFFIXES.sub("", name)


def is_left_to_users(project: Project, package: str, required: Collection[str] = ()) -> bool:
    """Whether the project's guides call the package optional, or say to install it.

    A line that also has a `required` package lists what everyone needs, unless it says otherwise.
    """
    named = re.compile(rf"(?i)(?<![\w/-]){name_pattern(package)}(?![\w-])")
    for line in filter(named.search, _advice(project.tree, project.path).lower().split("\n")):
        if "optional" in line or not any(word in required for word in re.findall(r"\w+(?:[.-]\w+)*", line)):
            return True
    return False


def name_pattern(package: str) -> str:
    """Matches the ways in which people spell it."""
    return re.escape(package).replace(r"\-", "[-_.]")


def guides_say(project: Project, pattern: str) -> bool:
    """Whether a line of the project's guides that is about installing has the pattern."""
    return re.search(pattern, _advice(project.tree, project.path), re.IGNORECASE) is not None


def guides_name(project: Project, package: str) -> bool:
    return re.search(rf"(?i)\b{name_pattern(package)}\b", _guides(project.tree, project.path)) is not None


def guides_import(project: Project, module: str) -> bool:
    """Whether an example in the project's guides imports the module."""
    pattern = rf"(?m)^[ \t>]*(?:from|import) {re.escape(module)}(?![\w.])"
    return re.search(pattern, _guides(project.tree, project.path)) is not None


def typed_commands(project: Project) -> set[str]:
    """The programs that the code blocks of the project's guides start."""
    return set(_TYPED.findall("\n".join(_CODE_BLOCK.findall(_guides(project.tree, project.path)))))


def is_commented_out(project: Project, package: str) -> bool:
    """Whether a manifest has a line for the package that users may switch on."""
    name = name_pattern(package)
    texts = (text_or_nothing(project.tree.root, path, MEGABYTE) for path in project.manifests)
    return any(re.search(rf"""(?im)^[ \t]*#[ \t"']*{name}[ \t]*(?:[\[<=>~;#"']|\r?$)""", text) for text in texts)


def explained_claims(project: Project, claims: Iterable[Claim]) -> Iterator[tuple[str, str]]:
    """Those with a comment, on the line or just above, that says another package needs it or that it is a pin."""
    lines_of = cache(lambda path: ["", *text_or_nothing(project.tree.root, path, MEGABYTE).split("\n")])
    for claim in claims:
        at = claim.location
        lines = lines_of(at.path)
        if 0 < at.line < len(lines):
            above = lines[at.line - 1] if lines[at.line - 1].lstrip().startswith(("#", "//", "<!--")) else ""
            if _REASON_TO_KEEP.search(f"{above[:300]}\n{lines[at.line][:300]}"):
                yield claim.name, f"a comment at {at} gives a reason to keep it"


@per_tree
def _advice(tree: Tree, folder: str) -> str:
    return "\n".join(line for line in _guides(tree, folder).split("\n") if _ADVICE.search(line))


@per_tree
def _guides(tree: Tree, folder: str) -> str:
    inside = (paths.relative(file, folder) for file in tree.files if paths.is_within(file, folder))
    guides = [file for file in inside if _GUIDE.fullmatch(file) and not _HISTORY.search(file)]
    texts = (text_or_nothing(tree.root, paths.join(folder, file), MEGABYTE) for file in guides[:_MOST_GUIDES])
    return "\n".join(texts)
