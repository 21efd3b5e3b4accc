"""depgap for Python callers, such as evaluation harnesses.

Nothing here prints, exits or handles signals. A fault of the project is a result; only bad input or a failure of
depgap's own is an exception.
"""

from depgap.api.audits import Room, check, fix, run
from depgap.api.results import FixReport, ProjectReport, Report
from depgap.static.model.errors import DepgapError, InputError
from depgap.static.model.findings import Finding
from depgap.static.model.records import Location
from depgap.tracer.compare.metrics import Metrics
from depgap.tracer.trace.observation import Outcome

__all__ = [
    "DepgapError",
    "Finding",
    "FixReport",
    "InputError",
    "Location",
    "Metrics",
    "Outcome",
    "ProjectReport",
    "Report",
    "Room",
    "check",
    "fix",
    "run",
]
