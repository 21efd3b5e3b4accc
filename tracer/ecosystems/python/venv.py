"""The room's virtual environment. It is written by hand: that starts no interpreter, and seeds no pip or setuptools."""

import shutil
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import uv
from packaging.specifiers import SpecifierSet

from depgap.static.python.descriptor import RUNTIME
from depgap.tracer.ecosystems.job import PROBES, Job
from depgap.tracer.ecosystems.python.interpreter import minor
from depgap.tracer.rooms.step import SYSTEM_PATH, TOOLCHAIN, Mount
from depgap.tracer.trace.untrusted import is_plain

VENV = "/opt/venv"
PYTHON = f"{VENV}/bin/python"

# "!" sorts first, so the hook is in place before any other .pth file runs. A .pth file, unlike an environment
# variable, also reaches children that start with -I or with an empty environment.
_START_UP_FILE = "!depgap.pth"
HOOK = (
    f"import sys; 'depgap_hook' in sys.modules or (sys.path.insert(0, '{PROBES}/python'), "
    "__import__('depgap_hook').install(), sys.path.pop(0))\n"
)
# With build isolation off, uv would run a source package's build backend on this interpreter. It answers uv's own
# query and dies on anything else, so uv resolves as it always does and no foreign code runs. The query is known by a
# string that is private to uv, so this is used only with tested releases; pyproject.toml states the same range.
_TESTED_UV = SpecifierSet(">=0.9,<0.15")
_REFUSE_BUILDS = (
    "import os, sys; (sys.flags.isolated and b'get_interpreter_info' in open('/proc/self/cmdline', 'rb').read())"
    " or os._exit(86)\n"
)


@dataclass(frozen=True, slots=True)
class Venv:
    folder: Path
    version: str
    toolchain: tuple[str, ...]
    over_conda: bool = False  # the toolchain holds the project's conda packages
    was_fetched: bool = False  # the fetch step filled it, so shared bytecode can be put in
    shares_files: bool = False  # its files are hard links into the shared cache, so foreign code may only read it
    is_kept: bool = False  # other audits use this very folder, which has the hook in place

    @property
    def release(self) -> str:
        """As it was asked for: the minor version, or one release of it."""
        return self.toolchain[0].partition("=")[2]

    @property
    def site_packages(self) -> str:
        return f"lib/python{self.version}/site-packages"

    @property
    def environment(self) -> dict[str, str]:
        # The toolchain's own bin stays off PATH otherwise: it has programs that a clean machine lacks.
        conda = f"{TOOLCHAIN}/bin:" if self.over_conda else ""
        return {
            "VIRTUAL_ENV": VENV,
            "PATH": f"{VENV}/bin:{conda}{SYSTEM_PATH}",
            "PYTHONUNBUFFERED": "1",
            # These come only while compiling, so the output would depend on what bytecode is cached.
            "PYTHONWARNINGS": "ignore::SyntaxWarning",
        }

    def mount(self, writable: bool = True) -> Mount:
        return Mount(self.folder, VENV, writable and not self.shares_files)


def new_venv(job: Job, release: str, conda_specs: tuple[str, ...] = (), home: str = TOOLCHAIN) -> Venv:
    """`release` may be a minor version. `home` is where its interpreter will be mounted."""
    version = minor(release)
    venv = Venv(job.resources.scratch("venv"), version, (RUNTIME.spec(release), *conda_specs), bool(conda_specs))
    (venv.folder / venv.site_packages).mkdir(parents=True)
    (venv.folder / "bin").mkdir()
    for name in ("python", "python3", f"python{version}"):
        (venv.folder / "bin" / name).symlink_to(f"{home}/bin/python{version}")
    (venv.folder / "pyvenv.cfg").write_text(
        f"home = {home}/bin\ninclude-system-site-packages = {str(venv.over_conda).lower()}\n"
    )
    return venv


def private_copy(job: Job, venv: Venv) -> Venv:
    """The same environment with files of its own. The shared bytecode is left behind, since sources may change."""
    folder = job.resources.scratch("venv")
    shutil.copytree(
        venv.folder, folder, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True
    )
    return replace(venv, folder=folder, was_fetched=False, shares_files=False, is_kept=False)


def can_refuse_builds() -> bool:
    """Without this there is no fetch step, and the build step does all of the install."""
    return uv_version() in _TESTED_UV


@cache
def uv_version() -> str:
    """From the name of its record, since importlib.metadata takes longer to import than a step takes to start."""
    records = list(Path(uv.__file__).parent.parent.glob("uv-[0-9]*.dist-info"))
    if len(records) == 1:
        return records[0].stem.partition("-")[2]
    from importlib import metadata

    return metadata.version("uv")


def venv_that_cannot_build(job: Job, version: str) -> Venv:
    venv = new_venv(job, version)
    (venv.folder / venv.site_packages / _START_UP_FILE).write_text(_REFUSE_BUILDS)
    return venv


def set_hook(venv: Venv, wanted: bool) -> bool:
    """False when a build has left something else where the hook belongs."""
    if venv.is_kept:
        return True
    if not is_plain(venv.folder, venv.site_packages):
        return False
    path = venv.folder / venv.site_packages / _START_UP_FILE
    try:
        path.unlink(missing_ok=True)
        if wanted:
            path.write_text(HOOK)
    except OSError:
        return False
    return True
