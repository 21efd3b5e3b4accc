"""Which of a project's files a room does not get, and which failures that may have caused."""

import hashlib
import os
import re
import tempfile
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from depgap.static import paths
from depgap.static.git_index import repository_of
from depgap.static.knowledge.tables import Patterns
from depgap.static.model.project import Project, Tree
from depgap.static.text import text_or_nothing
from depgap.tracer.ecosystems.install_failures import NO_CREDENTIAL
from depgap.tracer.run.workspace import credential_files
from depgap.tracer.run.workspace.host_git import ask, object_ids
from depgap.tracer.trace.observation import PASSED, UNDECIDED, Crash, Observation, undecided

# The audit is about these, and the installer is told to use them.
_LOCK_FILE = re.compile(r"(\.lock|lock\.(json|yaml|toml)|shrinkwrap\.json)$")
_MODULE = (".py", ".js", ".cjs", ".mjs", ".ts", ".tsx", ".jsx", ".java", ".kt")
_MAY_READ_FILES = (*_MODULE, ".c", ".cc", ".cpp", ".sh", ".gradle", ".kts", ".properties", "package.json", "Procfile")
_NO_FILE_WOULD_HELP = re.compile(r"\b(Syntax|Indentation)Error\b")
_ONLY_SOURCE_WOULD_HELP = re.compile(r"\b(Name|Reference|Import)Error\b")
_WANTS_GIT = Patterns("knowledge/output", "wants-git")
_CLIMBS = re.compile(r"(?<![\w./])(?:\.\./)+\w(?:[\w./-]*\w)?")
_REFUSED = Patterns("knowledge/output", "refused")


@dataclass(frozen=True, slots=True)
class Withheld:
    credentials: tuple[str, ...]
    ignored: tuple[str, ...]
    rewritten: Mapping[str, bytes]  # installers' settings, without their credentials
    origin: Path

    @classmethod
    def of(cls, tree: Tree, origin: Path, manifests: Container[str]) -> "Withheld":
        """`origin` is the user's folder, of which `tree` may be an edited copy."""
        files = [path for path in tree.files if path not in manifests and not _LOCK_FILE.search(path)]
        secret = {path for path in files if credential_files.is_secret(tree.root, path)}
        # A source distribution was released whole.
        is_released = (origin / "PKG-INFO").is_file() and not (origin / ".git").exists()
        ignored = set() if is_released else _globally_ignored(origin, files)
        tracked = dict(_staged_ids(origin, [*secret, *ignored]))

        credentials = set(filter(credential_files.is_login, files))
        if not is_released:
            credentials |= {path for path in secret if not _is_unchanged(tree.root / path, tracked.get(path, ""))}
        ignored -= tracked.keys() | credentials

        rewritten = {}
        for path in filter(credential_files.is_installer_settings, set(files) - ignored - credentials):
            text = text_or_nothing(tree.root, path)
            if (public := credential_files.without_credentials(path, text)) != text:
                rewritten[os.path.relpath((tree.root / path).resolve(), tree.root.resolve())] = public.encode()
        return cls(tuple(sorted(credentials)), tuple(sorted(ignored)), rewritten, origin)

    def after(self, earlier: "Withheld") -> "Withheld":
        """With what was taken out before the files came to this machine."""
        credentials, ignored = (*earlier.credentials, *self.credentials), (*earlier.ignored, *self.ignored)
        return Withheld(credentials, ignored, {**earlier.rewritten, **self.rewritten}, self.origin)

    @property
    def paths(self) -> frozenset[str]:
        return frozenset((*self.credentials, *self.ignored, *self.rewritten))

    def rest_of(self, tree: Tree) -> Tree:
        left_out = {*self.credentials, *self.ignored}
        return replace(tree, files=tuple(path for path in tree.files if path not in left_out))

    def excuse(self, observation: Observation, project: Project) -> Observation:
        """A failure that the copy may have caused is not the project's."""
        verdict = observation.verdict
        wants_a_file = any(need.kind == "file" for need in verdict.needs)
        if verdict.outcome in PASSED or (verdict.outcome in UNDECIDED and not wants_a_file):
            return observation
        said = f"{verdict.cause}\n{observation.output}"
        path = next((path for path in (*self.credentials, *self.ignored) if _names(said, path)), None)
        if not path and verdict.outcome in ("code-error", "build-failed") and not _NO_FILE_WOULD_HELP.search(said):
            # A loader of settings passes over an absent file, and the program fails later in other words.
            path = self._credentials_in_use(project.tree, only_source=bool(_ONLY_SOURCE_WOULD_HELP.search(said)))
        if path:
            cause = f"it may need {path}, which a room is not given: {verdict.cause}"
            hint = "a room gets no file that git ignores, and no credential that is not committed"
            return replace(observation, verdict=undecided("incomplete", cause, hint))
        if self.rewritten and verdict.outcome in ("install-failed", "build-failed") and _REFUSED.search(said):
            cause = f"{NO_CREDENTIAL}, from {min(self.rewritten)}: {verdict.cause}"
            return replace(observation, verdict=undecided("incomplete", cause))
        if verdict.outcome == "build-failed" and _WANTS_GIT.search(said) and repository_of(self.origin):
            cause = f"the build wants the git repository, which the room lacks: {verdict.cause}"
            return replace(observation, verdict=undecided("incomplete", cause, "audit the top of a plain clone"))
        named = (*_CLIMBS.findall(said), *_modules_above(verdict.crash, project.tree))
        if path := next((path for path in named if self._lies_outside(project.path, path)), None):
            cause = f"it needs {path}, which is outside the audited folder: {verdict.cause}"
            return replace(observation, verdict=undecided("incomplete", cause, "audit a folder that holds both"))
        return observation

    def _lies_outside(self, folder: str, path: str) -> bool:
        """Whether the user has that file, or the source of that module or object, beyond what is copied."""
        target = os.path.normpath(self.origin / folder / path)
        is_inside = Path(target).is_relative_to(self.origin)
        sources = (target.removesuffix(".o") + suffix for suffix in (*_MODULE, ".c", ".cc", ".cpp"))
        return not is_inside and any(map(os.path.exists, (target, *sources)))

    def _credentials_in_use(self, tree: Tree, *, only_source: bool) -> str | None:
        wanted = [path for path in self.credentials if not only_source or credential_files.is_source(path)]
        for source in self.rest_of(tree).files if wanted else ():
            text = text_or_nothing(tree.root, source) if source.endswith(_MAY_READ_FILES) else ""
            if path := next((path for path in wanted if _names(text, path) or _imports(text, path)), None):
                return path
        return None


def _modules_above(crash: Crash | None, tree: Tree) -> list[str]:
    """Where an absent module would lie, if the file that imports it puts a folder above on its search path."""
    if not (crash and crash.location and (module := re.search(r"module named '(\w+)", crash.headline))):
        return []
    folders = _CLIMBS.findall(text_or_nothing(tree.root, crash.location.path))
    return [f"{folder}/{module[1]}" for folder in folders]


def _names(text: str, path: str) -> bool:
    """Whether the text names the file, or the module that it is. A name such as `token` counts only in a path."""
    name = paths.name_of(path)
    stem, suffix = os.path.splitext(name)
    if stem not in text:
        return False
    as_file = rf"(?<![\w.-]){re.escape(name)}" if "." in name else rf"(?:/|: ['\"]){re.escape(name)}"
    as_module = rf"|(?:named|module|name|resolve) ['\"](?:\S*[./])?{re.escape(stem)}['\"]|class {re.escape(stem)}\b"
    return re.search(rf"{as_file}(?![\w-]|\.\w){as_module if suffix in _MODULE else ''}", text) is not None


def _imports(text: str, path: str) -> bool:
    stem, suffix = os.path.splitext(paths.name_of(path))
    if suffix not in _MODULE or stem not in text:
        return False
    word = rf"\b{re.escape(stem)}\b"
    # A class of the same package needs no import.
    pattern = word if suffix in (".java", ".kt") else rf"\b(?:import|from|require)\b[^\n]{{0,200}}{word}"
    return re.search(pattern, text) is not None


def _globally_ignored(origin: Path, files: Sequence[str]) -> set[str]:
    """The walk leaves out the rest of what git ignores. It may not depend on whose machine it is, and this does."""
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore")
    excludes = origin / ((ask(origin, "config", "--path", "core.excludesFile") or "").rstrip("\n") or usual)
    if not excludes.is_file():
        return set()
    # A repository of its own lets git answer for a folder that is in none, or that its own ignores as a whole.
    with tempfile.TemporaryDirectory() as empty:
        ask(origin, "init", "--quiet", "--bare", "--template=", empty)
        where = (f"--git-dir={empty}", f"--work-tree={origin}", "-c", f"core.excludesFile={excludes}")
        found = ask(origin, *where, "check-ignore", "--stdin", "-z", given="".join(f"./{path}\0" for path in files))
    return {path.removeprefix("./") for path in (found or "").split("\0") if path}


def _staged_ids(origin: Path, files: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each file is looked up in its own repository, which may be a submodule."""

    def top_of(path: str) -> str:
        return next((above for above in paths.ancestors(path) if (origin / above / ".git").exists()), ".")

    for top in set(map(top_of, files)):
        for path, name in object_ids(ask(origin / top, "ls-files", "--stage", "-z"), 1).items():
            yield paths.join(top, path), name


def _is_unchanged(file: Path, object_id: str) -> bool:
    """People put their real secrets into a committed `.env`, and never commit that."""
    if not object_id:
        return False
    content = os.fsencode(os.readlink(file)) if file.is_symlink() else file.read_bytes()
    algorithm = "sha1" if len(object_id) == 40 else "sha256"
    versions = (b"blob %d\0%b" % (len(data), data) for data in (content, content.replace(b"\r\n", b"\n")))
    return any(hashlib.new(algorithm, blob).hexdigest() == object_id for blob in versions)
