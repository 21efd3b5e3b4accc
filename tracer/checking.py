"""The static audit: discover, read, join."""

from pathlib import Path

from depgap.static.discover import discover, read
from depgap.static.project import Seen
from depgap.tracer.join.audit import Audit
from depgap.tracer.join.judge import Policy, judge, with_stale_ignores


def check(path: Path, policy: Policy, manifest: Path | None = None, environment: Path | None = None) -> list[Audit]:
    projects = discover(path, manifest)
    in_environment = Seen()
    if environment:
        from depgap.static.python.environment import read_environment

        in_environment = Seen(installed=read_environment(environment))
    return with_stale_ignores(
        [
            judge(read(project, in_environment if project.ecosystem == "python" else Seen()), policy)
            for project in projects
        ]
    )
