"""What takes the place of a tool, or of a release of it, that a room cannot have."""

from collections.abc import Iterable
from dataclasses import dataclass

from depgap.static.model.findings import STAND_IN, Finding
from depgap.static.model.records import Location
from depgap.static.version_numbers import numbers
from depgap.tracer.trace.observation import Verdict, undecided


@dataclass(frozen=True, slots=True)
class StandIn:
    used: str  # such as "Gradle 8.11.1"
    asked: str
    location: Location | None = None  # where the project asks

    @property
    def note(self) -> Finding:
        places = (self.location,) if self.location else ()
        return Finding(STAND_IN, "note", f"{self.used} stands in for {self.asked}", None, places)

    @property
    def is_far(self) -> bool:
        """False only for the same or a later release of the same major version, which should run the same code."""
        used, asked = numbers(self.used), numbers(self.asked)
        return used < asked or used[0] != asked[0]

    def excuse(self, failure: Verdict) -> Verdict:
        """Makes a failure undecided, since the version that the project asks for might have worked."""
        if failure.passed or failure.is_undecided:
            return failure
        detail = failure.findings[0].message if failure.findings else failure.cause
        cause = failure.cause if detail in failure.cause else f"{failure.cause}: {detail}"
        return undecided("incomplete", f"it fails with {self.used} in place of {self.asked}: {cause}")


def nearest_first(asked: str, releases: Iterable[str]) -> list[str]:
    """Releases of the same major version, then the rest. Within each, later ones lead: they have its features."""
    wanted = numbers(asked)
    ordered = sorted(releases, key=numbers)
    later = [release for release in ordered if numbers(release) >= wanted]
    earlier = [release for release in reversed(ordered) if numbers(release) < wanted]
    return sorted((*later, *earlier), key=lambda release: (release != asked, numbers(release)[0] != wanted[0]))
