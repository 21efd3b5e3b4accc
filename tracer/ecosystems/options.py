"""Holds the caller's options to what an ecosystem can honour, so that none is ignored."""

from depgap.static.model.descriptor import Descriptor, Option
from depgap.static.model.errors import DepgapError
from depgap.static.model.findings import UNSUPPORTED_OPTION, Finding
from depgap.tracer.ecosystems.job import Request

# Without one of these the run would answer another question than the one that was asked.
_ESSENTIAL: tuple[Option, ...] = ("as-of", "lowest", "test")


def require_essential_options(request: Request, descriptor: Descriptor) -> None:
    for option in _unsupported(request, descriptor):
        if option in _ESSENTIAL:
            raise DepgapError(f"--{option} is not supported for {descriptor.words.language}")


def notes_on_options(request: Request, descriptor: Descriptor) -> list[Finding]:
    language = descriptor.words.language
    return [
        Finding(UNSUPPORTED_OPTION, "note", f"--{option} is not supported for {language}, so the run went without it")
        for option in _unsupported(request, descriptor)
        if option not in _ESSENTIAL
    ]


def _unsupported(request: Request, descriptor: Descriptor) -> list[Option]:
    given: dict[Option, object] = {
        "as-of": request.as_of,
        "lowest": request.lowest,
        "test": request.for_tests,
        "extra": request.extras,
        "group": request.groups,
        "installer": request.installer,
        "trace hook": request.tracers == ("hook",),
        "trace strace": request.tracers == ("strace",),
    }
    return [option for option, value in given.items() if value and option not in descriptor.options]
