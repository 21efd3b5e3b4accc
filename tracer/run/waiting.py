"""The verdict on an attempt that stopped for want of something, with the step that would get it further."""

from collections.abc import Sequence
from dataclasses import replace

from depgap.static.knowledge.tables import Lookup
from depgap.static.wording import some
from depgap.tracer.ecosystems.job import Request
from depgap.tracer.trace.observation import Need, NeedKind, Outcome, Verdict, undecided

_GIVE_COMMAND = "give a full command after --, or set `command` in the project's depgap settings"
# The outcome, what it wants where that has a name, and what it wants otherwise.
_WORDING: dict[NeedKind, tuple[Outcome, str, str]] = {
    "arguments": ("needs-input", "", "it wants arguments"),
    "variable": ("needs-input", "it wants the environment variable {}", "it wants a key or a setting"),
    "file": ("needs-input", "it wants the file {}", "it wants a file"),
    "terminal": ("needs-input", "", "it wants a terminal or stdin"),
    "service": ("needs-service", "it wants to reach {}", "it wants a network"),
    "display": ("needs-service", "it wants {}", "it wants a display or a device"),
    "folder": ("incomplete", "it wants to write to {}, which is read-only in the room", ""),
    "unavailable": ("incomplete", "{}", ""),
}
_SUPPLIED_SERVERS = Lookup("knowledge/ports", "supplied")
_OTHER_SERVERS = Lookup("knowledge/ports", "others")
_MOST_NAMES = 3
_MOST_VARIABLES = 6


def waiting(needs: Sequence[Need], request: Request) -> Verdict:
    """The first need words the verdict."""
    first = needs[0]
    outcome, named, unnamed = _WORDING[first.kind]
    names = list(dict.fromkeys(_shown(need) for need in needs if need.kind == first.kind and need.name))
    if first.name:
        cause = named.format(some(names, _MOST_NAMES))
    else:
        cause = f"{unnamed}: {first.quote}" if first.quote else unnamed

    hint = _GIVE_COMMAND if outcome == "needs-input" else ""
    if first.kind == "variable":
        hint = how_to_set(names)
    elif first.kind == "service":
        hint = _how_to_reach(first, request)
    elif first.kind == "file" and first.name:
        hint = f"put {first.name} where git does not ignore it, or give a command after -- that does without it"
    elif first.kind == "display":
        hint = "a room has no display or device; give a command after -- that needs none"
    return replace(undecided(outcome, cause, hint), needs=tuple(needs))


def how_to_set(names: Sequence[str]) -> str:
    if len(names) == 1:
        return f"give a real {names[0]} with --set {names[0]}=VALUE or --set-file FILE"
    wanted = f"real values for {some(names, _MOST_VARIABLES)}" if names else "the real settings"
    return f"give {wanted} with --set NAME=VALUE or --set-file FILE"


def _shown(need: Need) -> str:
    address = f"{need.name}:{need.port}" if need.port else need.name
    return f"{title} at {address}" if (title := _server_at(need.port)) else address


def _server_at(port: int) -> str:
    return " ".join(_SUPPLIED_SERVERS.get(str(port)) or _OTHER_SERVERS.get(str(port), ()))


def _how_to_reach(need: Need, request: Request) -> str:
    """No network leads to a server that should run beside the project, on its own machine or under a compose name."""
    host, title = need.name, _server_at(need.port)
    is_beside = host.startswith("127.") or host in ("::1", "::", "0.0.0.0") or (host and not {".", ":"} & set(host))
    if str(need.port) in _SUPPLIED_SERVERS and is_beside and not request.may_make_up:
        flag = "leave out --as-given" if request.as_given else "add --exercise"
        return f"{flag}, and depgap starts an empty {title} for it"
    if is_beside:
        server = title or (f"server on port {need.port}" if need.port else f"server named {host}")
        return f"the room has no {server} for it; give a command after -- that starts one first or does without it"
    if request.network:
        return f"if {host or 'the host'} is on a private network, --allow-host opens it"
    return f"--network lets the run reach {host or 'other hosts'}"
