"""What a traced step is given besides its command: input files, and answers on a terminal or MCP's requests."""

from dataclasses import replace
from pathlib import Path

from depgap.tracer.ecosystems.job import INPUTS
from depgap.tracer.ecosystems.plugin import Program
from depgap.tracer.rooms.step import Mount, Step
from depgap.tracer.run.exercise import mcp_client, samples
from depgap.tracer.run.exercise.values import is_made_up
from depgap.tracer.run.supply import terminal
from depgap.tracer.run.supply.provisions import Provisions
from depgap.tracer.trace import output_patterns, untrusted
from depgap.tracer.trace.launch import Launch, Transcript
from depgap.tracer.trace.observation import Entry


class Conversation:
    def __init__(self, program: Program, entry: Entry, provisions: Provisions) -> None:
        self._program, self._entry = program, entry
        self._on_terminal = provisions.terminal
        self._transcript = Transcript()

    def added_to(self, step: Step) -> Step:
        job, entry = self._program.job, self._entry
        if self._on_terminal:
            environment = {**step.environment, **terminal.ENVIRONMENT}
            step = replace(step, dialogue=terminal.Answers(self._transcript), terminal=True, environment=environment)
        elif entry.purpose == "run" and not entry.shallow and mcp_client.may_be_server(self._program, entry):
            step = replace(step, dialogue=mcp_client.McpClient(self._transcript, job.request.may_make_up))
        if inputs := (*entry.inputs, *(samples.files() if step.dialogue and job.request.may_make_up else ())):
            folder = job.resources.scratch("inputs")
            for path, content in inputs:
                (folder / path).parent.mkdir(exist_ok=True)
                (folder / path).write_bytes(content)
            step = replace(step, mounts=(*step.mounts, Mount(folder, INPUTS, writable=True)))
        seconds = min(entry.seconds, step.limits.seconds)
        return replace(step, limits=replace(step.limits, seconds=seconds, idle_seconds=entry.idle_seconds))

    def without_codes(self, output: str) -> str:
        """Without what a terminal or an MCP client would have consumed."""
        if self._transcript.serves:
            return mcp_client.MESSAGE.sub("", output)
        return output_patterns.without_codes(output) if self._on_terminal else output

    def recorded_in(self, launch: Launch) -> Launch:
        """Without the program's tries to import a name that was made up for it."""
        transcript = self._completed(launch.trace)
        words = frozenset((*self._entry.made_up, *self._transcript.answers))
        if not transcript and not words:
            return launch
        failures = [one for one in launch.hook.failures if not is_made_up(one.module) and one.module not in words]
        return replace(launch, hook=replace(launch.hook, failures=failures), transcript=transcript, made_up=words)

    def _completed(self, trace: Path) -> Transcript | None:
        """A probe that executes pages or cells logs `found UNIT NAME`, `began NAME` and `failed NAME ERROR`."""
        transcript = self._transcript
        errors: dict[str, str] = {}
        for event in untrusted.events(trace, "parts"):
            match event:
                case ("found", "pages" | "cells" as unit, _):
                    transcript.unit, transcript.total = unit, transcript.total + 1
                case ("began", _):
                    transcript.reached += 1
                case ("failed", name, error) if len(errors) < untrusted.MOST_CLUES:
                    errors.setdefault(error, name)
        transcript.errors |= dict.fromkeys(errors, "")
        transcript.failed += len(set(errors.values()))
        return transcript if self._on_terminal or transcript.serves or transcript.unit else None
