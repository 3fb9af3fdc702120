"""One exception for each exit status of the command. Its text is the command's diagnostic."""


class Error(RuntimeError):
    """Anything that fusec refuses."""


class ProgramError(Error):
    """The program or its data is wrong."""


class UsageError(Error):
    """An option or an argument of the call is wrong."""


class UnavailableError(Error):
    """There is no device, compiler, library or memory for it."""
