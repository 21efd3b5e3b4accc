"""The Python ecosystem."""

import re
from collections.abc import Sequence

from depgap.static.knowledge.tables import Records
from depgap.static.model.descriptor import Backport, Descriptor, PackageUrl, Toolchain, Words, lazy
from depgap.static.python.manifests.file_names import SOURCE_SUFFIXES
from depgap.static.python.manifests.find import find_manifests, folder_of
from depgap.static.python.manifests.requirement import normalise

# The last version that has the modules which 3.13 dropped, and has wheels for most old pins.
RUNTIME = Toolchain("python", "3.12")


def _package_url(name: str, manifests: Sequence[str]) -> PackageUrl:
    return PackageUrl("conda" if manifests and manifests[-1].endswith((".yml", ".yaml")) else "pypi", "", name)


DESCRIPTOR = Descriptor(
    words=Words("Python"),
    suffixes=SOURCE_SUFFIXES,
    find_manifests=find_manifests,
    folder_of=folder_of,
    source_manifests=("setup.py",),
    read=lazy("depgap.static.python.analysis", "read_project"),
    read_environment=lazy("depgap.static.python.environment", "read_environment"),
    root_files=("pyproject.toml",),
    root_of=lazy("depgap.static.python.manifests.lock_choice", "workspace_root"),
    build_files=("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "environment.yml"),
    program=r"(?m)^(?:app|application)\b[\w :]*= *[\w.]+\(|^import (?:streamlit|gradio)\b|^def \w*handler\(event\b",
    normalise=normalise,
    fold=lambda name: re.sub(r"[-_.]+", "-", name).lower(),
    package_url=_package_url,
    vouches_for=lazy("depgap.static.python.providers", "may_be_installed"),
    backports=Records("python/packages", "backports", Backport),
    runner="depgap.tracer.ecosystems.python.plugin",
    toolchain=RUNTIME,
    callers_registries=lazy("depgap.tracer.ecosystems.python.host_index", "callers_registries"),
    sample_purl="pkg:pypi/a@1",
    editor="depgap.static.python.manifests.edits.plan",
    empty_manifest=("requirements.txt", b""),
    options=frozenset({"as-of", "lowest", "test", "extra", "group", "installer", "trace hook", "trace strace", "lock"}),
)
