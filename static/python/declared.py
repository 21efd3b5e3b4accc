"""What the Python manifests of one project say, whatever their format."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from depgap.static.model.findings import Finding
from depgap.static.model.records import Claim, Location, Package

if TYPE_CHECKING:
    from depgap.static.docker_image import DockerImage

Tool = Literal["pip", "uv", "poetry", "pdm", "pipenv", "pylock", "conda"]


@dataclass(frozen=True, slots=True)
class ConsoleScript:
    name: str
    target: str  # module:function
    location: Location
    extras: tuple[str, ...] = ()


class BuildLayout(NamedTuple):
    """What a project's package holds. Paths are relative to the audited folder."""

    roots: tuple[str, ...] = ()  # folders on the import path, besides the project's own
    contents: tuple[str, ...] = ()  # its top-level packages and modules; empty when they cannot be told
    left_out: tuple[str, ...] = ()  # globs
    programs: tuple[str, ...] = ()  # files that are installed as commands
    modules: tuple[str, ...] = ()  # its import names


@dataclass
class Deployment:
    """What a Dockerfile or a deploy workflow installs."""

    at: Location  # of its first install
    image: "DockerImage | None" = None  # None for a workflow
    files: list[str] = field(default_factory=list)  # the project's requirements files that it installs
    literal: list[Claim] = field(default_factory=list)  # what its commands name themselves
    extras: list[str] = field(default_factory=list)  # of the project's own package; `*` stands for all
    installs_metadata: bool = False  # through `pip install .`, `uv sync` and the like
    installs_development: bool = False
    installs_absent_list: bool = False  # one that is no file of the tree
    other_lists: list[str] = field(default_factory=list)  # files that it installs and that were not read as manifests
    lines: tuple[Claim, ...] = ()  # of the files, with what they include
    constraints: tuple[Claim, ...] = ()
    options: tuple[str, ...] = ()
    is_read_by_metadata: bool = False  # the package takes its own list from one of the files
    is_whole: bool = True  # the files and the literal list are all that the program gets

    @property
    def manifest(self) -> str:
        """The file to which a package has to be added."""
        return (*self.files, self.at.path)[0]


@dataclass(frozen=True, slots=True)
class Declarations:
    claims: tuple[Claim, ...] = ()
    complete: bool = True  # False when a manifest computes part of its list
    findings: tuple[Finding, ...] = ()
    packages: tuple[Package, ...] = ()  # from lock files, compiled output and path dependencies

    name: str | None = None  # the project's own distribution, normalised
    buildable: bool = False  # its metadata makes it a package that can be built and installed
    scripts: tuple[ConsoleScript, ...] = ()
    layout: BuildLayout = BuildLayout()  # noqa: RUF009
    plugins: tuple[tuple[str, str], ...] = ()  # each entry-point group, and the module that it loads
    sources: tuple[str, ...] = ()  # every file that was read as a manifest, an include or a lock
    resolved_files: tuple[str, ...] = ()  # compiled or frozen lists, which only pin what another manifest declares
    copies: tuple[str, ...] = ()  # the manifests that only pin what another one declares
    opaque: tuple[str, ...] = ()  # conda claims that need not be Python packages
    workspace_tools: frozenset[str] = frozenset()  # what the root of its workspace declares for development
    deployment: Deployment | None = None
    is_published: bool = False  # a workflow uploads it, or it has classifiers for an index
    is_deployed_application: bool = False

    requires_python: str | None = None  # a PEP 440 range
    python_version: str | None = None  # major.minor, when one interpreter is named

    # How the run-time claims are installed. Paths are relative to the audited folder.
    tool: Tool = "pip"  # other than pip only for a lock file, a conda file or sources that only that tool reads
    lock_file: str | None = None
    requirement_files: tuple[str, ...] = ()  # for `pip install -r`; none when package metadata is the claim
    requirement_lines: tuple[Claim, ...] = ()  # everything that those files list, compiled pins included
    beside_files: tuple[Claim, ...] = ()  # those of the lines that no such file lists
    constraints: tuple[Claim, ...] = ()
    installer_options: tuple[str, ...] = ()  # in-file options such as --index-url, --pre and --hash
    conda_specs: tuple[str, ...] = ()  # a conda file's own entries, without python and pip
