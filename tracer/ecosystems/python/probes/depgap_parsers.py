"""Describes the argparse, click or Typer parser whose help is asked for. tracer/run/exercise/usage.py reads the log.

The hook loads this only into a program that was started with --help. Options that have a default are left out.
"""

import sys
from _json import encode_basestring_ascii as quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    Usage = list[tuple[object, ...]]
else:
    Any = object

_DEEPEST = 4
_watched: "set[str]" = set()


def _parameter(name: str, flag: str, kind: str, required: bool, count: Any, text: Any, choices: Any) -> Any:
    count = count if isinstance(count, int) and count >= 0 else 1
    listed = [getattr(choice, "value", choice) for _, choice in zip(range(20), choices or ())]  # noqa: B905
    return (name, flag, kind, "required" if required else "optional", count, str(text or "")[:300], *listed)


def _word(name: str) -> Any:
    return _parameter(name, "", "", True, 1, "", [name])


def _argparse_usages(parser: Any, depth: int = 0) -> "Iterator[Usage]":
    def described(action: Any, required: bool) -> Any:
        kind = getattr(action.type, "__name__", type(action.type).__name__)
        flag = max(action.option_strings, key=len, default="")
        return _parameter(action.dest, flag, kind, required, action.nargs, action.help, action.choices)

    branches = [action for action in parser._actions if action.nargs == "A..."]
    exclusive = [group._group_actions for group in parser._mutually_exclusive_groups if group.required]
    others = [action for action in parser._actions if all(action not in group for group in (branches, *exclusive))]
    own = [described(one, one.required) for one in others if one.required or one.default in (None, False, [])]
    if branches and depth < _DEEPEST:
        before = [parameter for parameter in own if parameter[3] == "required"]
        before += [described(group[0], True) for group in exclusive]
        # An alias leads to the same parser as the name before it.
        names = {id(below): (name, below) for name, below in reversed(list(branches[0].choices.items()))}
        for name, below in sorted(names.values(), key=lambda pair: list(branches[0].choices).index(pair[0])):
            for usage in _argparse_usages(below, depth + 1):
                yield [*before, _word(name), *usage]
    else:
        for choice in range(max(map(len, exclusive), default=1)):
            yield [*own, *(described(group[min(choice, len(group) - 1)], True) for group in exclusive)]


def _click_type(parameter: Any, context: Any) -> "tuple[str, Any]":
    """Its name, and the values that it allows. Newer releases of Typer describe types in their own way."""
    described = getattr(parameter, "type_descriptor", None)
    rules = described.parameter_info if described else parameter.type
    kind = described.item_type.__name__ if described else rules.name
    choices = getattr(described or rules, "choices", None)
    if choices and hasattr(rules, "normalize_choice"):
        choices = [rules.normalize_choice(choice, context) for choice in choices]
    lowest = getattr(rules, "min", None)
    if lowest:
        choices = [lowest + getattr(rules, "min_open", 0)]
    return kind if getattr(rules, "file_okay", True) else "directory", choices


def _click_usages(command: Any, context: Any, depth: int = 0) -> "Iterator[Usage]":
    own = []
    for one in command.params:
        has_default = one.default not in (None, False) and "UNSET" not in repr(one.default)
        asks = bool(getattr(one, "prompt", None))
        if one.required or asks or (not has_default and not one.is_eager):
            kind, choices = _click_type(one, context)
            flag = max(one.opts, key=len) if one.param_type_name == "option" else ""
            count = 0 if getattr(one, "is_flag", False) or getattr(one, "count", False) else one.nargs
            own.append(_parameter(one.name, flag, kind, one.required or asks, count, getattr(one, "help", ""), choices))
    if not hasattr(command, "list_commands") or depth >= _DEEPEST:
        yield own
        return
    for name in command.list_commands(context):
        below = command.get_command(context, name)
        if below and not below.hidden:
            for usage in _click_usages(below, context, depth + 1):
                yield [*(parameter for parameter in own if parameter[3] == "required"), _word(name), *usage]


def _describe_before(owner: Any, method: str, usages: "Callable[..., Iterator[Usage]]") -> None:
    real = getattr(owner, method)

    def watched(*arguments: Any, **options: Any) -> Any:
        try:
            described = list(usages(*arguments))  # all or nothing, since the help text can stand in
            with open("/trace/parser", "w") as log:
                for number, usage in enumerate(described):
                    for position, parameter in enumerate(usage):
                        log.write(f"[{','.join(quoted(str(field)) for field in (number, position, *parameter))}]\n")
        except Exception:
            pass
        return real(*arguments, **options)

    setattr(owner, method, watched)


def watch() -> None:
    """Called after each import of a parser's library, which may still be loading."""
    for module, name, method, usages in (
        ("argparse", "ArgumentParser", "format_help", _argparse_usages),
        ("click.core", "Command", "get_help", _click_usages),
        # Typer has a copy of click of its own.
        ("typer.core", "TyperCommand", "get_help", _click_usages),
        ("typer.core", "TyperGroup", "get_help", _click_usages),
    ):
        if name not in _watched and hasattr(sys.modules.get(module), name):
            _watched.add(name)
            _describe_before(getattr(sys.modules[module], name), method, usages)
