"""What goes wrong. The types are API; the texts are not."""


class Error(Exception):
    """The base of everything that this package raises on purpose."""


class UsageError(Error, ValueError):
    """The request makes no sense, or names a pool, rank or step that no trace has."""


class InputError(Error):
    """No input could be read; or, with `strict`, some of it was lost."""


class OutputError(Error, OSError):
    """A result could not be written."""


class BackendError(Error):
    """CUDA was asked for, and is absent or failed."""


class VerifyError(Error):
    """The two back ends gave different answers under `verify`."""


class IncompleteWarning(UserWarning):
    """The answer lacks a trace, a rank, a shard or some events."""
