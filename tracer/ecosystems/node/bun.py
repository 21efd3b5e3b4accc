"""Whether Bun runs a project, which is more than installing it."""

import re
from collections.abc import Sequence

from depgap.static.formats.untyped import as_dict
from depgap.static.node.layout import Layout
from depgap.static.node.managers import BUN_TYPES
from depgap.static.node.sources import SCRIPTS, TYPESCRIPT
from depgap.static.node.versions import dev_engines
from depgap.static.node.workspace import manager_of

_OWN_API = re.compile(rb"""(?<![\w.])Bun\.\w|(from |require\(|import\()['"]bun(:\w+)?['"]""")


def is_runtime(layout: Layout) -> bool:
    """Whether Bun runs a file that no script starts. Many projects install with Bun and run on Node."""
    manifest = layout.manifest
    if runtimes := dev_engines(manifest, "runtime") or dev_engines(layout.workspace.root, "runtime"):
        return next(iter(runtimes)) == "bun"
    if manager_of(layout.project.tree, layout.workspace) != "bun":
        return False
    if "node" in (engines := as_dict(manifest.data.get("engines"))):
        return False
    files = [file for file in layout.shipped.files if file.endswith(SCRIPTS) and file in layout.shipped]
    is_uncompiled = "build" not in manifest.scripts and any(file.endswith(TYPESCRIPT) for file in files)
    if "bun" in engines or BUN_TYPES & manifest.names or is_uncompiled:
        return True
    return any(_OWN_API.search(layout.sources[file].code) for file in files)


def is_called(layout: Layout, command: Sequence[str], for_tests: bool) -> bool:
    """Whether a command that an audit may run calls Bun."""
    unused = ("bench",) if for_tests else ("bench", "test")
    scripts = (script for script in layout.scripts if not any(word in script.name for word in unused))
    programs = {*command[:1], *(call.program for script in scripts for call in script.calls)}
    return not programs.isdisjoint(("bun", "bunx"))
