"""The exceptions of Gems: one for each code of C++'s `gems::Error`."""


class Error(RuntimeError):
    """Every failure in Gems. The message gives the operation, the facts and the way out."""


class UsageError(Error, TypeError, ValueError):
    """An unknown name, or arguments that do not fit the signature."""


class SettingError(Error, ValueError):
    """An environment variable or an option has a bad value."""


class InvalidArgumentError(Error, ValueError):
    """A shape, element type or value that the operation cannot take."""


class UnavailableError(Error):
    """The device, the back end or the compiler is missing."""


class NoRouteError(Error, NotImplementedError):
    """No implementation accepts the call, or the fallback is forbidden."""


class CompileError(Error):
    """The kernel is malformed or unsupported, or the compiler died or timed out."""


class KernelError(Error):
    """An assertion or a bounds check failed in a kernel."""


class FileError(Error, OSError):
    """A file cannot be read or written, or its contents are bad."""


class OutOfMemoryError(Error, MemoryError):
    """The device or the host has no room."""


class InternalError(Error):
    """A bug in Gems."""


# Tracebacks and pickles then name them as users do.
for _type in (Error, *Error.__subclasses__()):
    _type.__module__ = "gems"
