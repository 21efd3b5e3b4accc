"""What each tool does. This runs in a worker process, so that a cancelled call can be stopped like a command."""

from dataclasses import replace

from depgap.static.model.errors import DepgapError
from depgap.tracer.audit.static_audit import check
from depgap.tracer.cli.mcp_server import answers
from depgap.tracer.cli.mcp_server.task import Task
from depgap.tracer.compare.baseline import Baseline
from depgap.tracer.rooms.step import Progress


def perform(task: Task, progress: Progress) -> answers.CheckVerdict | DepgapError:
    try:
        return _answer(task, progress)
    except DepgapError as error:
        return DepgapError(error.message, error.remedy)  # a subclass may not survive pickling
    except OSError as error:
        return DepgapError(str(error))


def _answer(task: Task, progress: Progress) -> answers.CheckVerdict:
    bounds = task.bounds
    folder = task.project.relative_to(bounds.folder).as_posix()
    baseline = Baseline.found_in(task.project, bounds.policy, above=bounds.folder)
    if task.tool == "check":
        audits = check(task.project, bounds.policy, task.manifest, ceiling=bounds.folder)
        return answers.verdict([*map(baseline.apply, audits)], folder)

    from depgap.tracer.audit.full_audit import Runner
    from depgap.tracer.cache import Cache
    from depgap.tracer.fix.folder import fix_folder

    request = replace(bounds.request, command=task.command)
    runner = Runner(request, bounds.policy, bounds.room_name, Cache.default(), progress)
    if task.tool == "run":
        audits = runner.audit_all(task.project, task.manifest, ceiling=bounds.folder)
        return answers.run_verdict([*map(baseline.apply, audits)], folder)
    patch = fix_folder(runner, task.project, task.manifest, lock=False, write=task.write, ceiling=bounds.folder)
    return answers.fix_verdict(patch, patch.root.relative_to(bounds.folder).as_posix())
