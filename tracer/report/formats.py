"""The formats that are rendered from project documents alone, so that stored audits can have them too."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from depgap.tracer.report.placed import Placed

# Each is a module of this package with `render(projects) -> str`, imported only when it is asked for.
FORMATS = ("sarif", "github", "junit", "markdown", "cyclonedx")


def render(name: str, projects: "Sequence[Placed]") -> str:
    return str(import_module(f"depgap.tracer.report.{name}").render(projects))
