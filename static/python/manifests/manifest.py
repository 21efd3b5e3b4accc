"""What one manifest says. Each format's reader fills one in, and `combine` makes a `Declared` of them."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from depgap.static.formats.spans import Span
from depgap.static.model.records import Claim, Location, Package, Scope
from depgap.static.python.declared import ConsoleScript, Tool

# pip stands for what only a requirements file can say, such as `-e path`.
Notation = Literal["pep508", "pip", "poetry", "pipfile", "conda"]


class ListItem(NamedTuple):
    span: Span
    text: str = ""  # the requirement, or in a table the version
    claim: Claim | None = None  # None for what is no requirement, such as an option or an included group
    keys: tuple[str, ...] = ()  # of its value in a table


class DependencyList(NamedTuple):
    """A list as one file has it, which is what an editor works on."""

    notation: Notation
    scope: Scope
    group: str | None  # the extra, group or file name that says what it is for
    keys: tuple[str, ...]  # the way to it
    items: list[ListItem] | None = None  # None when the first addition would create it
    node: Any = None  # what the format's parser made of it, where the keys are not enough


class PythonManifest:
    def __init__(self, root: Path, path: str, folder: str, scope: Scope = "runtime") -> None:
        self.root, self.path = root, path
        self.folder = folder  # where a relative path to a package starts
        self.scope = scope  # for the formats that cannot state one
        self.is_metadata = False  # it describes a package, as opposed to an environment
        self.claims: list[Claim] = []
        self.lists: list[DependencyList] = []
        self.states_dependencies = False  # it has the run-time list, be that empty
        self.computed: list[Location] = []  # where a list of dependencies is only known by running code
        self.computed_extras: Location | None = None  # where not even the names of its extras can be told
        self.deferred: Location | None = None  # where it leaves the run-time list to the build backend
        self.packages: list[Package] = []
        self.included: list[str] = []  # the requirements files that it pulls in
        self.constraint_files: list[str] = []
        self.constraints: list[Claim] = []
        self.options: list[str] = []
        self.conda_specs: list[str] = []
        self.pip_section: list[Claim] = []  # of a conda file
        self.opaque: list[str] = []  # claims that need not be Python packages at all
        self.compiled = False  # a resolver wrote it
        self.tool: Tool | None = None  # the only installer that understands it

        self.name: str | None = None
        self.buildable: bool | None = None  # None leaves it to the layout
        self.scripts: list[ConsoleScript] = []
        self.plugins: list[tuple[str, str]] = []  # the entry-point group, and the module that it loads
        self.requires_python: str | None = None
        self.python_version: str | None = None

        # Paths and globs, relative to the audited folder.
        self.import_roots: list[str] = []
        self.contents: list[str] = []  # what the build puts in the package
        self.members: list[str] = []  # of the uv workspace that it is the root of
        self.left_out: list[str] = []
        self.programs: list[str] = []  # files that are installed as commands
        self.modules: list[str] = []  # import names that the files alone do not show: mapped folders, extensions

    def blank(self) -> "PythonManifest":
        """For a part of the same file that is read apart."""
        return PythonManifest(self.root, self.path, self.folder)
