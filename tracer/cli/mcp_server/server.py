"""The MCP server: three tools, whose arguments choose a project and a command and nothing else."""

from functools import partial
from importlib import metadata
from itertools import count
from typing import Annotated, Any, Literal, cast

import anyio
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from depgap.static.model.errors import DepgapError, InputError
from depgap.static.model.registry import ECOSYSTEMS
from depgap.tracer.batch.worker import Worker
from depgap.tracer.cli.mcp_server.answers import CheckVerdict, FixVerdict, RunVerdict
from depgap.tracer.cli.mcp_server.task import ServerOptions, Task
from depgap.tracer.cli.mcp_server.tools import perform
from depgap.tracer.report.lines import printable

_INSTRUCTIONS = """\
depgap finds the packages that a project needs and does not declare, or declares and does not use.
Call check after changing imports or a manifest, and run before calling the work done.
Make each blocking problem's change, or call fix. Do not add ignores or a baseline to get a pass.
Where a package's name is called a guess, confirm it before declaring it: anyone can register a name."""

Folder = Annotated[str, Field(description="The project's folder, relative to the server's.")]
Manifest = Annotated[str | None, Field(description="Judge only this manifest, relative to `path`.")]
Ecosystems = Annotated[list[str] | None, Field(description=f"Audit only these, of {', '.join(ECOSYSTEMS)}.")]
Command = Annotated[list[str] | None, Field(description='Such as ["python", "app.py"]. Found by depgap if left out.')]
Write = Annotated[bool, Field(description="Apply the patch to the files.")]


def build_server(bounds: ServerOptions) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer(
        "depgap", instructions=_INSTRUCTIONS, version=metadata.version("depgap"), log_level="WARNING"
    )
    one_room_at_a_time = anyio.Lock()
    delegate = partial(_delegate, [])

    def task(
        tool: Literal["check", "run", "fix"],
        path: str,
        manifest: str | None,
        ecosystems: list[str] | None,
        command: list[str] | None = None,
        write: bool = False,
    ) -> Task:
        try:
            project = bounds.project(path)
            chosen = bounds.manifest(project, manifest)
            return Task(tool, bounds.narrowed(ecosystems), project, chosen, tuple(command or ()), write)
        except InputError as error:
            raise _tool_error(error) from None

    @server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))
    async def check(
        context: Context, path: Folder = ".", manifest: Manifest = None, ecosystems: Ecosystems = None
    ) -> CheckVerdict:
        """Hold the manifest against the source: missing, unused and forbidden packages. Quick, and runs nothing."""
        return cast(CheckVerdict, await delegate(task("check", path, manifest, ecosystems), context))

    @server.tool(annotations=ToolAnnotations(read_only_hint=not bounds.request.network))
    async def run(
        context: Context,
        path: Folder = ".",
        manifest: Manifest = None,
        command: Command = None,
        ecosystems: Ecosystems = None,
    ) -> RunVerdict:
        """Check, then install only the manifest in a clean sandbox and run a copy of the project there."""
        async with one_room_at_a_time:
            return cast(RunVerdict, await delegate(task("run", path, manifest, ecosystems, command), context))

    @server.tool(annotations=ToolAnnotations(read_only_hint=False, idempotent_hint=True))
    async def fix(
        context: Context,
        path: Folder = ".",
        manifest: Manifest = None,
        command: Command = None,
        write: Write = False,
        ecosystems: Ecosystems = None,
    ) -> FixVerdict:
        """Find a patch to the manifest and try it in a clean sandbox. It adds only well-known packages."""
        async with one_room_at_a_time:
            return cast(FixVerdict, await delegate(task("fix", path, manifest, ecosystems, command, write), context))

    return server


async def _delegate(idle: list[Worker], task: Task, context: Context) -> Any:
    """Keeps one worker for the next call, since starting one takes many times as long as checking a small project."""
    worker = idle.pop() if idle else Worker()
    if not worker.alive:
        worker.stop()
        worker = Worker()
    try:
        worker.give(partial(perform, task))
        for step in count(1):
            await anyio.wait_readable(worker.connection)
            if not isinstance(answer := worker.connection.recv(), str):
                break
            await context.report_progress(step, message=printable(answer))
        if task.tool == "check" and not idle:  # one that opened rooms remembers facts about the machine
            idle.append(worker)
    except (EOFError, ConnectionError):
        raise ToolError("depgap failed; the server's stderr has the details") from None
    finally:
        if worker not in idle:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(worker.stop)
    if isinstance(answer, DepgapError):
        raise _tool_error(answer)
    return answer


def _tool_error(error: DepgapError) -> ToolError:
    return ToolError(printable(f"{error.message}. {error.remedy}".strip()))
