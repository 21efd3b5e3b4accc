"""`depgap mcp` as a child process of the SDK's own client."""

import json
import os
import subprocess

import psutil
import pytest
from cases import DEPGAP, write_project
from in_process import call

mcp = pytest.importorskip("mcp", reason="the SDK needs Python 3.11")
anyio = pytest.importorskip("anyio")
pytestmark = [pytest.mark.anyio, pytest.mark.service]

SECRET = "outside-secret"


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


def serving(folder, *args):
    server = mcp.StdioServerParameters(command=DEPGAP, args=["mcp", *args], cwd=folder, env=dict(os.environ))
    return mcp.Client(server)


async def answer(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    # The server must never import the project's files in place of its own modules.
    return write_project(tmp_path_factory.mktemp("home") / "served", {"pickle.py": "raise SystemExit(9)\n"})


@pytest.fixture(scope="module")
async def client(served):
    async with serving(served) as client:
        yield client


async def test_check_says_what_to_change_and_no_tool_takes_a_rooms_option(client, served, shop):
    shop = shop.rename(served / "shop")
    tools = {tool.name: set(tool.input_schema["properties"]) for tool in (await client.list_tools()).tools}
    failed = await answer(client, "check", path="shop")
    call("check", served, "--write-baseline")
    passed = await answer(client, "check", path=str(shop), manifest="requirements.txt")
    assert tools == {
        "check": {"path", "manifest", "ecosystems"},
        "run": {"path", "manifest", "command", "ecosystems"},
        "fix": {"path", "manifest", "command", "write", "ecosystems"},
    }
    assert (await client.call_tool("check", {"path": "shop", "ecosystems": ["node"]})).is_error
    assert (await answer(client, "check", path="shop", ecosystems=["python"]))["status"] == "passed"
    assert failed["status"] == "failed"
    assert [(problem["where"], problem["change"], problem["blocking"]) for problem in failed["problems"]] == [
        ("shop/main.py:1", "add idna to requirements.txt", True),
        ("shop/requirements.txt:1", "remove tabulate from requirements.txt", True),
    ]
    assert passed == {"status": "passed", "problems": [], "more_problems": 0}


async def test_each_check_sees_the_files_as_they_are_now_also_after_its_worker_was_killed(client, served):
    root = write_project(served / "edited", {"requirements.txt": "", "main.py": "import idna\n"})
    assert (await answer(client, "check", path="edited"))["status"] == "failed"
    write_project(root, {"requirements.txt": "idna\n"})
    assert (await answer(client, "check", path="edited"))["status"] == "passed"

    (server,) = [child for child in psutil.Process().children() if child.cwd() == str(served)]
    (worker,) = server.children()
    worker.kill()
    with anyio.fail_after(60):
        while worker.status() != psutil.STATUS_ZOMBIE or worker.num_threads() > 1:
            await anyio.sleep(0.01)
    assert (await answer(client, "check", path="edited"))["status"] == "passed"


async def test_nothing_outside_the_folder_is_read(client, served):
    other = write_project(served.with_name("served-2"), {"requirements.txt": f"{SECRET}\n", "main.py": ""})
    (served / "folder").symlink_to(other)
    (served / "linked.txt").symlink_to(other / "requirements.txt")
    write_project(served, {"includes/requirements.txt": "-r ../../served-2/requirements.txt\n", "includes/a.py": ""})
    write_project(served, {"links/requirements.txt": "-r ../linked.txt\n", "links/a.py": ""})
    escapes = [{"path": path} for path in ("..", "../served-2", str(other), "folder", "folder/..", "../absent")]
    escapes += [{"manifest": one} for one in ("linked.txt", "folder/requirements.txt", "../served-2/requirements.txt")]
    for tool in ("check", "run", "fix"):
        for arguments in escapes:
            result = await client.call_tool(tool, arguments)
            assert result.is_error
            assert "lies outside" in result.content[0].text
    for path in (".", "includes", "links", "pickle.py", "a\0b"):
        result = await client.call_tool("check", {"path": path})
        assert SECRET not in result.content[0].text


def test_stdout_holds_only_protocol_a_long_list_is_cut_and_the_servers_policy_holds(shop):
    write_project(shop, {"requirements.txt": "", "main.py": "".join(f"import made_up_{n}\n" for n in range(50))})
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": client},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "check", "arguments": {}}},
    ]
    argv = [DEPGAP, "mcp", shop, "--stdlib-only"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                reply = json.loads(server.stdout.readline())
                assert reply["id"] == message["id"]
        assert server.communicate(timeout=60) == ("", None)
    result = reply["result"]["structuredContent"]
    assert (server.returncode, len(result["problems"]), result["more_problems"]) == (0, 20, 80)
    assert result["problems"][0]["change"].startswith("do without")


@pytest.mark.room
async def test_an_agent_runs_fixes_and_runs_again_in_a_room_that_it_cannot_widen(shop):
    only_loopback = "import idna; assert not open('/proc/net/route').readlines()[1:]"
    async with serving(shop) as client:
        broken = await answer(client, "run")
        shown = await answer(client, "fix")
        assert (shop / "requirements.txt").read_text() == "tabulate\n"
        written = await answer(client, "fix", write=True)
        mended = await answer(client, "run", command=["python", "-c", only_loopback], network=True)
    assert broken["runs"][0]["outcome"] == "missing-dependency"
    assert "No module named 'idna'" in broken["runs"][0]["output"][-1]
    assert (shown["status"], shown["written"], "+idna" in shown["diff"]) == ("failed", False, True)
    assert (written["status"], written["written"]) == ("passed", True)
    assert (mended["status"], mended["runs"][0]["outcome"]) == ("passed", "ok")


@pytest.mark.room
async def test_fix_adds_nothing_that_is_not_allowed(shop):
    async with serving(shop, "--stdlib-only") as client:
        result = await answer(client, "fix", write=True)
    assert result["status"] == "failed"
    assert "idna" not in (shop / "requirements.txt").read_text()


@pytest.mark.room
async def test_a_cancelled_run_leaves_no_process_and_the_server_goes_on(tmp_path):
    root = write_project(tmp_path, {"requirements.txt": "", "sleeper.py": "import time\ntime.sleep(600)\n"})

    def sleepers():
        family = {child.pid for child in psutil.Process().children(recursive=True)}
        everyone = psutil.process_iter(["cmdline"])
        return [one for one in everyone if one.pid in family and (one.info["cmdline"] or [""])[-1] == "sleeper.py"]

    async with serving(root, "--timeout", "600", "--room", "bubblewrap") as client:
        with anyio.fail_after(300):
            async with anyio.create_task_group() as calls:
                calls.start_soon(client.call_tool, "run", {})
                while not (running := sleepers()):
                    await anyio.sleep(0.1)
                assert (await answer(client, "check"))["status"] == "passed"
                calls.cancel_scope.cancel()
            while any(process.is_running() for process in running):
                await anyio.sleep(0.1)
        assert (await answer(client, "run", command=["python", "-V"]))["status"] == "passed"
