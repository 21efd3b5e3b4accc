"""The bubblewrap room's images, which are plain folders. They share the files that they have in common."""

import os
import shutil
import stat
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from depgap.tracer.cache import Cache
from depgap.tracer.cache.removal import remove_tree
from depgap.tracer.rooms import debian, recipe, seccomp
from depgap.tracer.rooms.derive import Packages
from depgap.tracer.rooms.step import Mount, Progress
from depgap.tracer.rooms.tether import run_tethered

_AS_ROOT = (
    "--unshare-user --unshare-pid --unshare-ipc --unshare-uts --unshare-net --uid 0 --gid 0 --hostname room"
    " --cap-drop ALL --cap-add CAP_DAC_OVERRIDE --cap-add CAP_FOWNER --new-session --die-with-parent --seccomp 9"
)
_WITH_FILTER = 'umask 022; exec env -i "$@" 9<"$0"'


@dataclass(frozen=True, slots=True)
class Roots:
    cache: Cache
    progress: Progress
    bwrap: Sequence[str]  # the command that starts it
    kernel_files: Sequence[str]  # its options for /proc and /dev
    kind = debian.KIND

    def key(self, added: Packages) -> str:
        return recipe.image_key(added)

    def exists(self, image: Path) -> bool:
        return True

    def sources(self, base: Path) -> str:
        return debian.SOURCES

    def build_base(self, image: Path) -> None:
        debian.bootstrap(image, (), self.progress)

    def build_on(self, parent: Path, image: Path, added: Packages, argv: Packages, mounts: Sequence[Mount]) -> None:
        _clone(parent, image)
        with self.cache.scratch() as scratch:
            options = [*_AS_ROOT.split(), "--bind", str(image), "/", *self.kernel_files, "--tmpfs", "/run"]
            options += [word for mount in mounts for word in ("--ro-bind", str(mount.source), mount.target)]
            (scratch / "filter").write_bytes(seccomp.for_dpkg())
            command = ["sh", "-c", _WITH_FILTER, str(scratch / "filter"), *self.bwrap, *options, "--", *argv]
            job = run_tethered("building the image", command, scratch)
        if job.returncode == 0:
            _settle(image)
        elif "returned error exit status" in job.stdout and "No space left" not in job.stdout:
            # A few packages, such as database servers, need a real second user to set themselves up.
            remove_tree(image)
            image.mkdir()
            debian.bootstrap(image, added, self.progress)
        else:
            raise recipe.build_failure(added, job.stdout)


def _clone(parent: Path, image: Path) -> None:
    """dpkg replaces the files that it ships by renaming, so those can be shared. Scripts rewrite others in place."""
    shipped = {f"{parent}{path}" for path in debian.shipped_files(parent) if path.startswith("/usr/")}

    def link_or_copy(source: str, target: str) -> None:
        if source in shipped:
            try:
                return os.link(source, target)
            except OSError:  # a file system without hard links
                pass
        shutil.copy2(source, target)
        return None

    shutil.copytree(parent, image, symlinks=True, copy_function=link_or_copy, dirs_exist_ok=True)


def _settle(image: Path) -> None:
    """Leave files that the caller can copy and remove, and none that would run with the caller's rights."""
    for folder, folders, files in os.walk(image):
        for path in (f"{folder}/{name}" for name in (*folders, *files)):
            mode = os.lstat(path).st_mode
            if stat.S_ISDIR(mode) or stat.S_ISREG(mode):
                wanted = mode & ~(stat.S_ISUID | stat.S_ISGID) | (stat.S_IRWXU if stat.S_ISDIR(mode) else stat.S_IRUSR)
                if wanted != mode:
                    os.chmod(path, stat.S_IMODE(wanted))
            elif not stat.S_ISLNK(mode):
                os.unlink(path)
