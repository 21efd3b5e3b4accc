"""The tables of tools that several modules read. The files in data/ say what each one means."""

from typing import NamedTuple

from depgap.static.knowledge.tables import Lookup, Names, Records


class FrontEnd(NamedTuple):
    build: str
    serve: str | None = None


PROVIDERS = Lookup("node/commands", "providers")
FRONT_ENDS = Records("node/commands", "front-ends", FrontEnd)
LAUNCHERS = Names("node/commands", "launchers")
BUNDLERS = Names("node/commands", "bundlers")
COMPILING_PRELOADS = Names("node/commands", "compiling-preloads")
