"""An exception for each status of the C API."""


class Error(Exception):
    """Its message names the cause, and what to try."""


class InvalidError(Error, ValueError):
    """An argument is wrong."""


class NotFoundError(Error, LookupError):
    """There is no such kernel, variant or device."""


class NoDaemonError(Error, ConnectionError):
    """No daemon listens, or it went away."""


class VersionError(Error):
    """The daemon or a kernel is of a release that this one cannot work with."""


class LimitError(Error):
    """Beyond a limit of size or number."""


class DeniedError(Error, PermissionError):
    """Not this user's to do."""


class KernelFailedError(Error):
    """The kernel crashed, did not load, or called COTENANT_FAIL."""


class DeviceLostError(Error):
    """A fault elsewhere destroyed data that the job needed."""


class JobCancelledError(Error):
    """Somebody else cancelled the job, as with `cotenant cancel`."""


class MismatchError(Error):
    """Redundant replicas disagreed, and no majority settled it."""


_BY_STATUS: dict[int, type[Error]] = {
    1: InvalidError,
    2: NotFoundError,
    3: NoDaemonError,
    4: VersionError,
    5: LimitError,
    6: DeniedError,
    7: KernelFailedError,
    8: DeviceLostError,
    9: JobCancelledError,
    12: MismatchError,
}


def error_for(status: int, message: bytes) -> Error:
    return _BY_STATUS.get(status, Error)(message.decode(errors="replace"))
