"""Does one task in a process of its own, so that a cancelled call can be stopped as Ctrl-C stops a command.

The task comes pickled on stdin. Each line of stdout is a JSON object with `progress`, `result` or `error`.
"""

import json
import pickle
import sys
from contextlib import suppress
from dataclasses import replace

from depgap.static.model.errors import DepgapError
from depgap.tracer.audit.static_audit import check
from depgap.tracer.cli.mcp_server import answers
from depgap.tracer.cli.mcp_server.task import Task
from depgap.tracer.compare.baseline import Baseline
from depgap.tracer.report.lines import printable
from depgap.tracer.rooms import interrupts


def perform(task: Task) -> answers.CheckVerdict:
    bounds = task.bounds
    folder = task.project.relative_to(bounds.folder).as_posix()
    baseline = Baseline.found_in(task.project, bounds.policy, above=bounds.folder)
    if task.tool == "check":
        return answers.verdict([*map(baseline.apply, check(task.project, bounds.policy, task.manifest))], folder)

    from depgap.tracer.audit.full_audit import Runner
    from depgap.tracer.cache import Cache
    from depgap.tracer.fix.folder import fix_folder

    request = replace(bounds.request, command=task.command)
    runner = Runner(request, bounds.policy, bounds.room_name, Cache.default(), _progress)
    if task.tool == "run":
        return answers.run_verdict([*map(baseline.apply, runner.audit_all(task.project, task.manifest))], folder)
    return answers.fix_verdict(fix_folder(runner, task.project, task.manifest, lock=False, write=task.write), folder)


def main() -> None:
    interrupts.catch()
    try:
        _send("result", perform(pickle.load(sys.stdin.buffer)).model_dump())
    except DepgapError as error:
        _send("error", printable(f"{error.message}. {error.remedy}".strip()))
    except OSError as error:
        _send("error", printable(str(error)))


def _progress(message: str) -> None:
    _send("progress", printable(message))


def _send(kind: str, value: object) -> None:
    print(json.dumps({kind: value}), flush=True)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main()
