"""The MCP server: three tools, whose arguments choose a project and a command and nothing else."""

import json
import pickle
import sys
from contextlib import suppress
from importlib import metadata
from typing import Annotated, Any, Literal

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from depgap.static.model.errors import InputError
from depgap.tracer.cli.mcp_server.answers import CheckVerdict, FixVerdict, RunVerdict
from depgap.tracer.cli.mcp_server.task import Bounds, Task
from depgap.tracer.report.lines import printable

_INSTRUCTIONS = """\
depgap finds the packages that a project needs and does not declare, or declares and does not use.
Call check after changing imports or a manifest, and run before calling the work done.
Make each blocking problem's change, or call fix. Do not add ignores or a baseline to get a pass.
Where a package's name is called a guess, confirm it before declaring it: anyone can register a name."""
# -P keeps the working folder, which is the audited project, off the import path.
_WORKER = (sys.executable, "-P", "-m", "depgap.tracer.cli.mcp_server.worker")
_MOST_LINE_BYTES = 1 << 20
_CLEAN_UP_SECONDS = 20

Folder = Annotated[str, Field(description="The project's folder, relative to the server's.")]
Manifest = Annotated[str | None, Field(description="Judge only this manifest, relative to `path`.")]
Command = Annotated[list[str] | None, Field(description='Such as ["python", "app.py"]. Found by depgap if left out.')]
Write = Annotated[bool, Field(description="Apply the patch to the files.")]


def build_server(bounds: Bounds) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer(
        "depgap", instructions=_INSTRUCTIONS, version=metadata.version("depgap"), log_level="WARNING"
    )
    one_room_at_a_time = anyio.Lock()

    def task(
        tool: Literal["check", "run", "fix"],
        path: str,
        manifest: str | None,
        command: list[str] | None = None,
        write: bool = False,
    ) -> Task:
        try:
            project = bounds.project(path)
            return Task(tool, bounds, project, bounds.manifest(project, manifest), tuple(command or ()), write)
        except InputError as error:
            raise ToolError(printable(f"{error.message}. {error.remedy}".strip())) from None

    @server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))
    async def check(context: Context, path: Folder = ".", manifest: Manifest = None) -> CheckVerdict:
        """Hold the manifest against the source: missing, unused and forbidden packages. Quick, and runs nothing."""
        return CheckVerdict(**await _delegate(task("check", path, manifest), context))

    @server.tool(annotations=ToolAnnotations(read_only_hint=not bounds.request.network))
    async def run(
        context: Context, path: Folder = ".", manifest: Manifest = None, command: Command = None
    ) -> RunVerdict:
        """Check, then install only the manifest in a clean sandbox and run a copy of the project there."""
        async with one_room_at_a_time:
            return RunVerdict(**await _delegate(task("run", path, manifest, command), context))

    @server.tool(annotations=ToolAnnotations(read_only_hint=False, idempotent_hint=True))
    async def fix(
        context: Context, path: Folder = ".", manifest: Manifest = None, command: Command = None, write: Write = False
    ) -> FixVerdict:
        """Find a patch to the manifest and try it in a clean sandbox. It adds only well-known packages."""
        async with one_room_at_a_time:
            return FixVerdict(**await _delegate(task("fix", path, manifest, command, write), context))

    return server


async def _delegate(task: Task, context: Context) -> Any:
    worker = await anyio.open_process(_WORKER, cwd=task.bounds.folder, stderr=None)
    try:
        assert worker.stdin is not None
        assert worker.stdout is not None
        await worker.stdin.send(pickle.dumps(task))
        await worker.stdin.aclose()
        lines, steps = BufferedByteReceiveStream(worker.stdout), 0
        while "progress" in (message := json.loads(await lines.receive_until(b"\n", _MOST_LINE_BYTES))):
            steps += 1
            await context.report_progress(steps, message=message["progress"])
        await worker.wait()
    except (anyio.IncompleteRead, anyio.BrokenResourceError):
        raise ToolError("depgap failed; the server's stderr has the details") from None
    finally:
        await _end(worker)
    if "error" in message:
        raise ToolError(message["error"])
    return message["result"]


async def _end(worker: Process) -> None:
    with anyio.CancelScope(shield=True), suppress(ProcessLookupError):
        if worker.returncode is None:
            worker.terminate()
            with anyio.move_on_after(_CLEAN_UP_SECONDS):
                await worker.wait()
        if worker.returncode is None:
            worker.kill()
        await worker.aclose()
