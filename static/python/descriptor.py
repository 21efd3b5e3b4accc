"""The Python ecosystem."""

import re
from collections.abc import Sequence

from depgap.static.model.descriptor import Descriptor, PackageUrl, Toolchain, Words, lazy
from depgap.static.python.manifests.file_names import SOURCE_SUFFIXES
from depgap.static.python.manifests.find import find_manifests, folder_of
from depgap.static.python.manifests.requirement import normalise

# The last version that has the modules which 3.13 dropped, and has wheels for most old pins.
RUNTIME = Toolchain("python", "3.12")

_is_well_known = lazy("depgap.static.python.names.table", "is_well_known")


def _package_url(name: str, manifests: Sequence[str]) -> PackageUrl:
    return PackageUrl("conda" if manifests and manifests[-1].endswith((".yml", ".yaml")) else "pypi", "", name)


DESCRIPTOR = Descriptor(
    words=Words("Python"),
    suffixes=SOURCE_SUFFIXES,
    find_manifests=find_manifests,
    folder_of=folder_of,
    read=lazy("depgap.static.python.analysis", "read_project"),
    read_environment=lazy("depgap.static.python.environment", "read_environment"),
    program=r"(?m)^(?:app|application)\b[\w :]*= *[\w.]+\(",
    normalise=normalise,
    fold=lambda name: re.sub(r"[-_.]+", "-", name).lower(),
    package_url=_package_url,
    vouches_for=lambda name, guessed: _is_well_known(name),
    # One that has its module's own name never loads, so it is phantom and is not listed here.
    backports={
        "async-timeout": ("asyncio.timeout", (3, 11)),
        "backports-cached-property": ("functools.cached_property", (3, 8)),
        "backports-functools-lru-cache": ("functools.lru_cache", (3, 2)),
        "backports-shutil-which": ("shutil.which", (3, 3)),
        "backports-strenum": ("enum.StrEnum", (3, 11)),
        "backports-zoneinfo": ("zoneinfo", (3, 9)),
        "backports-zstd": ("compression.zstd", (3, 14)),
        "exceptiongroup": ("ExceptionGroup", (3, 11)),
        "funcsigs": ("inspect.signature", (3, 3)),
        "importlib-metadata": ("importlib.metadata", (3, 10)),  # provisional in 3.8 and 3.9
        "importlib-resources": ("importlib.resources.files", (3, 9)),
        "mock": ("unittest.mock", (3, 3)),
        "monotonic": ("time.monotonic", (3, 3)),
        "ordereddict": ("collections.OrderedDict", (3, 1)),
        "pathlib2": ("pathlib", (3, 4)),
        "pickle5": ("pickle protocol 5", (3, 8)),
        "scandir": ("os.scandir", (3, 5)),
        "singledispatch": ("functools.singledispatch", (3, 4)),
        "subprocess32": ("subprocess", (3, 2)),
        "taskgroup": ("asyncio.TaskGroup", (3, 11)),
        "tomli": ("tomllib", (3, 11)),
        "unittest2": ("unittest", (3, 5)),
    },
    runner="depgap.tracer.ecosystems.python.plugin",
    toolchain=RUNTIME,
    callers_registries=lazy("depgap.tracer.ecosystems.python.index", "callers_registries"),
    sample_purl="pkg:pypi/a@1",
    editor="depgap.tracer.repair.edits.python.plan",
    empty_manifest=("requirements.txt", b""),
    options=frozenset({"as-of", "lowest", "test", "extra", "group", "installer", "trace hook", "trace strace", "lock"}),
)
