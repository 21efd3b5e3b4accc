"""The server that a deployment starts, and the worker that it is told to use."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from depgap.static.deployed_commands import deployed_commands, main_image
from depgap.static.knowledge.tables import Lookup, Records, Strings
from depgap.static.model.project import Project
from depgap.static.model.records import Location


class ServerExtra(NamedTuple):
    declare: str = ""  # the extra that brings the package
    unless: Strings = ()  # the releases that bring it without that


SERVER_EXTRAS = Records("python/needs", "server-extras", ServerExtra)
_SERVERS = Lookup("python/needs", "servers")
_WORKERS = Lookup("python/needs", "workers")
_PROGRAM = re.compile(r"(?:^|&&|;|\b(?:ba)?sh -c)\s*(?:exec |(?:uv|poetry|pdm|pipenv) run |python3? -m )*([\w-]+) ")
_PLAIN_IMAGE = re.compile(r"(?:python|.*/astral-sh/uv)(?:[:@]|$)")
_ACCOUNTS = re.compile(r"\b(?:groupadd|addgroup|useradd|adduser|usermod|chown)\b[^&;\n]*")  # their groups are of users
_NO_DEV_VARIABLE = re.compile(r"\buv_no_dev=[\"']?(?:1|true)")
_NO_DEV_OPTION = re.compile(r"--no-dev\b|--only[ =]main\b(?!,)")
_WORKER = re.compile(r" (?:-k|--worker-class)[ =](\w+)")


def started_packages(project: Project) -> Iterator[tuple[str, Location, str, bool]]:
    """Each package with its place, the reason, and whether an image starts it that may install every group."""
    image = main_image(project)
    # The image may install the program itself.
    provided = _ACCOUNTS.sub("", image.setup_text.lower()) if image else ""
    for command, at in deployed_commands(project):
        is_in_image = image is not None and at.path == image.file
        # Any other base may come with the server, and so may an extra or a group that the image installs.
        is_plain = image and _PLAIN_IMAGE.match(image.final.image)
        if is_in_image and (not is_plain or re.search(r"extra|group|--with|\w\]", provided)):
            continue
        # `uv run` installs the development packages after all, unless the variable forbids it.
        is_lean = _NO_DEV_VARIABLE.search(provided) or (_NO_DEV_OPTION.search(provided) and "uv run" not in command)
        has_groups = is_in_image and not is_lean
        for program in _PROGRAM.findall(command):
            needed = dict.fromkeys(_SERVERS.get(program, ()), f"the start command runs {program}")
            for worker in _WORKER.findall(command):
                packages = _WORKERS.get(f"{program} {worker}", ())
                needed |= dict.fromkeys(packages, f"{program} needs it for its worker class")
            yield from ((name, at, reason, has_groups) for name, reason in needed.items() if name not in provided)
