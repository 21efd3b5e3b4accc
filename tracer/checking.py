"""The static audit: discover, read, join."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from depgap.static.discover import discover, read
from depgap.static.project import Seen
from depgap.tracer.join.audit import Audit
from depgap.tracer.join.judge import Policy, judge, with_stale_ignores


def check(
    path: Path, policy: Policy, manifest: Path | None = None, environment: Path | None = None, all_guards: bool = False
) -> list[Audit]:
    projects = discover(path, manifest)
    in_environment = plain = Seen(all_guards=all_guards, every_site=all_guards or policy.strict, spread=_spread)
    if environment:
        from depgap.static.python.environment import read_environment

        in_environment = replace(plain, installed=read_environment(environment))
    return with_stale_ignores(
        [
            judge(read(project, in_environment if project.ecosystem == "python" else plain), policy)
            for project in projects
        ]
    )


def _spread(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    from depgap.tracer.spreading import spread  # only a large tree pays for the import

    return spread(function, items)
