"""The static audit: discover, read, join."""

from pathlib import Path

from depgap.static.discover import discover, read
from depgap.static.project import Seen
from depgap.tracer.join.audit import Audit
from depgap.tracer.join.judge import Policy, judge, with_stale_ignores


def check(
    path: Path, policy: Policy, manifest: Path | None = None, environment: Path | None = None, all_guards: bool = False
) -> list[Audit]:
    projects = discover(path, manifest)
    in_environment = plain = Seen(all_guards=all_guards)
    if environment:
        from depgap.static.python.environment import read_environment

        in_environment = Seen(read_environment(environment), all_guards=all_guards)
    return with_stale_ignores(
        [
            judge(read(project, in_environment if project.ecosystem == "python" else plain), policy)
            for project in projects
        ]
    )
