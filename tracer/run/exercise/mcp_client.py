"""Talks to an MCP server on stdio: the handshake, the list of tools, and a call of each."""

import json
import re
import time
from dataclasses import dataclass
from typing import Any

from depgap.static.formats.untyped import as_dict, as_list
from depgap.static.text import text_or_nothing
from depgap.tracer.ecosystems.plugin import Program
from depgap.tracer.rooms.step import Console
from depgap.tracer.run.exercise import samples
from depgap.tracer.run.exercise.values import WORD, value_for
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.launch import Transcript
from depgap.tracer.trace.observation import Entry

MOST_TOOLS = 50
BUDGET_SECONDS = 30  # no tool is called after this
CALL_SECONDS = 10
MESSAGE = re.compile(r'^\{(?=.*"jsonrpc": ?"2\.0").*\n?', re.MULTILINE)

_PATIENCE_SECONDS = 3  # of idleness, after which no answer is expected
_HELLO = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "depgap", "version": "1"}}
_LONGEST_ERROR = 8000


def may_be_server(program: Program, entry: Entry) -> bool:
    """It imports a library for such servers, or has the protocol's words in its own source."""
    analysis, modules = program.job.analysis, program.mcp_server_modules
    if modules and any(site.shipped and f"{site.module}.".startswith(modules) for site in analysis.imports):
        return True
    return any("tools/call" in text_or_nothing(analysis.project.tree.root, file) for file in entry.files)


@dataclass
class McpClient:
    """A dialogue. The handshake does what a look at its ports does for another server, so it is always made."""

    transcript: Transcript
    calls_tools: bool
    _sent: int = 0

    def __call__(self, console: Console) -> bool:
        console.wait(float("inf"), lambda: console.idle_seconds >= 0.1)
        # A program that asks a question would take the handshake for the answer.
        if console.is_over or output_patterns.PROMPT.search(console.unread[-80:].decode(errors="replace")):
            return False
        if not self._request(console, "initialize", _HELLO, float("inf")):
            return False
        self.transcript.serves = "MCP on stdio"
        _send(console, {"method": "notifications/initialized"})
        if self.calls_tools:
            self._call_tools(console)
        return True

    def _call_tools(self, console: Console) -> None:
        transcript, deadline = self.transcript, time.monotonic() + BUDGET_SECONDS
        tools = self._list_tools(console)
        transcript.unit, transcript.total = "tools" if tools else "", len(tools)
        for tool in tools[:MOST_TOOLS]:
            if console.is_over or time.monotonic() > deadline:
                break
            call = {"name": tool.get("name"), "arguments": _arguments(tool.get("inputSchema"))}
            answer = self._request(console, "tools/call", call, CALL_SECONDS)
            result, error = as_dict(answer.get("result")), as_dict(answer.get("error"))
            parts = result.get("content")
            texts = [as_dict(part).get("text") for part in parts] if isinstance(parts, list) else [error.get("message")]
            text = "\n".join(str(text) for text in texts if text)[:_LONGEST_ERROR]
            transcript.reached += not re.search(r"(?i)-32602|validation error|invalid (arguments|param)", text[:200])
            # Many tools catch an error and return its words.
            if error or result.get("isError") or output_patterns.COMPLAINT.search(text[:80]):
                logged = MESSAGE.sub("", console.unread[-_LONGEST_ERROR:].decode(errors="replace"))
                transcript.failed += 1
                transcript.errors[f"{logged}\n{text}"] = f"the tool {str(tool.get('name'))[:60]!r}"

    def _list_tools(self, console: Console) -> list[dict[str, Any]]:
        tools: list[dict[str, Any]] = []
        page: dict[str, Any] = {}
        for _ in range(5):
            result = as_dict(self._request(console, "tools/list", page, CALL_SECONDS).get("result"))
            tools += map(as_dict, as_list(result.get("tools")))
            if not (page := {"cursor": result["nextCursor"]} if result.get("nextCursor") else {}):
                break
        return tools

    def _request(self, console: Console, method: str, params: object, seconds: float) -> dict[str, Any]:
        """The answer; empty if none comes."""
        self._sent += 1
        console.unread.clear()
        _send(console, {"id": self._sent, "method": method, "params": params})
        answer: dict[str, Any] = {}
        read = 0

        def has_ended() -> bool:
            nonlocal read
            start, read = read, console.unread.rfind(b"\n") + 1
            for line in console.unread[start:read].splitlines():
                message = _message(line.decode(errors="replace"))
                if "method" in message and "id" in message:  # a request for roots, a model's answer or a person's
                    _send(console, {"id": message["id"], "error": {"code": -32601, "message": "not supported"}})
                elif "method" not in message and message.get("id") == self._sent:
                    answer.update(message)
            return bool(answer) or console.idle_seconds >= _PATIENCE_SECONDS

        console.wait(seconds, has_ended)
        return answer


def _send(console: Console, message: dict[str, Any]) -> None:
    console.type(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")


def _message(line: str) -> dict[str, Any]:
    """What it logs shares the stream, and may stand before a message on the same line."""
    start = re.search(r'\{\s*"(jsonrpc|id|result|error|method)"', line)
    try:
        return as_dict(json.loads(line[start.start() :])) if start and '"jsonrpc"' in line else {}
    except (ValueError, RecursionError):
        return {}


def _arguments(schema: object) -> dict[str, Any]:
    arguments = dict(as_dict(value_for(schema)))
    for name, value in arguments.items():
        if value == WORD:
            about = as_dict(as_dict(as_dict(schema).get("properties")).get(name)).get("description")
            arguments[name] = samples.text_for(name, "", str(about or "")[:300]) or WORD
    return arguments
