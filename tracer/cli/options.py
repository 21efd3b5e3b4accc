"""The options that several commands share."""

import argparse
import math
import re
from pathlib import Path
from typing import TYPE_CHECKING

from depgap.static.model.errors import InputError
from depgap.static.model.registry import ECOSYSTEMS, ecosystems_named
from depgap.static.text import read_text
from depgap.tracer.compare.layers import Policy

if TYPE_CHECKING:
    from datetime import date


def add_project_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", type=Path, default=Path(), metavar="PATH", help="the project (default: .)")
    group = parser.add_argument_group("verdict")
    group.add_argument("--manifest", type=Path, metavar="FILE", help="judge this manifest and no other")
    add_policy_options(group)


def add_ecosystem_option(group: "argparse._ActionsContainer") -> None:
    told = f"only projects of these: {','.join(ECOSYSTEMS)}"
    group.add_argument("--ecosystem", action="extend", type=_ecosystems, metavar="NAMES", help=told)


def add_policy_options(group: "argparse._ActionsContainer") -> None:
    add_ecosystem_option(group)
    group.add_argument("--gate", type=count, metavar="N", help="up to N missing packages are warnings")
    group.add_argument("--strict", action="store_true", help="warnings fail too; extras and dev groups are judged")
    group.add_argument(
        "--allow", action="extend", type=_names, metavar="NAMES", help="allow only these packages: a,b,c-*"
    )
    group.add_argument(
        "--allow-file", action="extend", dest="allow", type=_names_in, metavar="FILE", help="the same, one a line"
    )
    group.add_argument("--stdlib-only", action="store_true", help="allow no package at all")


def policy_of(options: argparse.Namespace) -> Policy:
    names, stdlib_only = getattr(options, "allow", None), getattr(options, "stdlib_only", False)
    if stdlib_only and names:
        raise InputError("--stdlib-only contradicts the allow-list", "give one of the two")
    allowed = () if stdlib_only else names
    return Policy(options.gate, options.strict, None if allowed is None else tuple(allowed), ecosystems_of(options))


def ecosystems_of(options: argparse.Namespace) -> tuple[str, ...]:
    return tuple(sorted(set(getattr(options, "ecosystem", None) or ())))


def _ecosystems(text: str) -> tuple[str, ...]:
    try:
        return ecosystems_named(name.strip() for name in text.split(","))
    except InputError as error:
        raise argparse.ArgumentTypeError(f"{error.message}; {error.remedy}") from None


def _names(text: str) -> list[str]:
    names = text.replace(",", " ").split()
    if wrong := [name for name in names if not re.fullmatch(r"[@\w*?][\w*?.+:/-]*", name)]:
        raise argparse.ArgumentTypeError(f"{wrong[0]!r} is not a package's name or a glob; give no versions or extras")
    return names


def _names_in(file: str) -> list[str]:
    try:
        return _names(re.sub(r"#.*", "", read_text(Path(), file)))
    except InputError as error:
        raise argparse.ArgumentTypeError(error.message) from None


def count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)


def seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
    return float(text)


def size(text: str) -> int:
    match = re.fullmatch(r"([1-9]\d*)([KMG])(?:i?B)?", text, re.IGNORECASE)
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 512M or 4G")
    return int(match[1]) << {"K": 10, "M": 20, "G": 30}[match[2].upper()]


def day(text: str) -> "date":
    from datetime import date

    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date such as 2024-06-30") from None
