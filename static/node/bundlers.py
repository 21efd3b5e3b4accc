"""Which bundlers a project's scripts call."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from depgap.static.knowledge.tables import Names, Records
from depgap.static.node import tools
from depgap.static.node.calls import Call, calls_in
from depgap.static.node.manifest import Manifest
from depgap.static.node.scripts import Script, is_front_end
from depgap.static.node.workspace import Workspace


class BundlesWhen(NamedTuple):
    given: str
    unless: str = ""


_BUNDLES_WHEN = Records("node/commands", "bundles-when", BundlesWhen)
_WORKSPACE_BUNDLERS = Names("node/commands", "workspace-bundlers")
_ALWAYS_BUNDLES = Names("node/commands", "always-bundles")
_ABOUT_SOMETHING_ELSE = re.compile(r"\b(docs?|demo|examples?|test|bench|storybook|playground)\b")


def called_bundlers(workspace: Workspace, manifest: Manifest, scripts: Sequence[Script]) -> set[str]:
    """A member with no build script of its own is built by its workspace's root."""
    calls = [call for script in scripts if not _ABOUT_SOMETHING_ELSE.search(script.name) for call in script.calls]
    if workspace.root is not manifest and "build" not in manifest.scripts:
        calls += calls_in(workspace.root.scripts.get("build", ""))
        calls += [Call(name) for name in workspace.root.names & _WORKSPACE_BUNDLERS]
    return {call.program for call in calls if _bundles(call)}


def _bundles(call: Call) -> bool:
    if when := _BUNDLES_WHEN.get(call.program):
        return when.given in call.arguments[: None if when.given[0] == "-" else 1] and when.unless not in call.arguments
    return call.program in tools.BUNDLERS or call.program in _ALWAYS_BUNDLES or is_front_end(call)
