"""The failures that end a command with a plain message."""


class DepgapError(Exception):
    """Says what failed and what to try."""

    exit_code = 3

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.remedy = remedy


class InputError(DepgapError):
    """Bad usage, or a path, manifest or setting that cannot be used."""

    exit_code = 2


class NoManifest(InputError):
    """The folder has nothing to judge."""


class UnsupportedManifest(InputError):
    """The folder is a project of a kind that depgap cannot read."""


class NotFetched(InputError):
    """The checkout has only a stand-in for a file, which is no fault of the project."""


class NothingSelected(InputError):
    """The folder has no project of the ecosystems that the caller asked for."""
