"""How calls fail: a class for each status."""

from typing import Any

from google.rpc import error_details_pb2, status_pb2  # type: ignore[import-untyped]


class KeepsakeError(Exception):
    """A failed call."""

    status = "UNKNOWN"
    """The name of the gRPC status."""

    def __init__(self, message: str, reason: str = "", field: str = "") -> None:
        super().__init__(message)
        self.reason = reason
        """The stable cause, such as FIELD_TOO_LARGE; empty if Keepsake did not answer."""
        self.field = field
        """The field at fault as the HTTP API names it, such as turns[3].externalId."""
        self.retry_after: float | None = None
        """The seconds that the server asked to wait."""
        self.request_id = ""
        """Send it with a later try, which then has no second effect."""


class InvalidArgumentError(KeepsakeError):
    status = "INVALID_ARGUMENT"


class UnauthenticatedError(KeepsakeError):
    status = "UNAUTHENTICATED"


class PermissionDeniedError(KeepsakeError):
    status = "PERMISSION_DENIED"


class NotFoundError(KeepsakeError):
    status = "NOT_FOUND"


class FailedPreconditionError(KeepsakeError):
    status = "FAILED_PRECONDITION"


class AbortedError(KeepsakeError):
    status = "ABORTED"


class ResourceExhaustedError(KeepsakeError):
    status = "RESOURCE_EXHAUSTED"


class UnavailableError(KeepsakeError):
    status = "UNAVAILABLE"


class DeadlineExceededError(KeepsakeError):
    status = "DEADLINE_EXCEEDED"


_BY_STATUS = {kind.status: kind for kind in KeepsakeError.__subclasses__()}


def _from_grpc(failure: Any) -> KeepsakeError:
    status, message = failure.code().name, failure.details() or ""
    # The server's own timer for the caller's deadline may fire first.
    if (status, message) == ("CANCELLED", "Timeout expired"):
        status = DeadlineExceededError.status
    error = _BY_STATUS.get(status, KeepsakeError)(message)
    error.status = status

    trailers = dict(tuple(failure.trailing_metadata() or ()))
    rich = status_pb2.Status.FromString(trailers.get("grpc-status-details-bin", b""))
    for detail in rich.details:
        if detail.Unpack(info := error_details_pb2.ErrorInfo()):
            error.reason = info.reason
        elif detail.Unpack(request := error_details_pb2.BadRequest()):
            error.field = next((violation.field for violation in request.field_violations), "")
        elif detail.Unpack(retry := error_details_pb2.RetryInfo()):
            error.retry_after = retry.retry_delay.ToNanoseconds() / 1e9
    return error
