"""An exception for each of the server's reasons. One that is newer than this library has the class of its code."""

from typing import Any

import grpc
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2

from waypost import api


class WaypostError(Exception):
    """A call, or one item of it, that failed."""

    def __init__(self, code: grpc.StatusCode, reason: str | None, message: str) -> None:
        super().__init__(code, reason, message)
        self.code = code
        self.reason = reason
        """The server's fixed key, such as `MAP_NOT_FOUND`. `None` if the error did not come from a server."""
        self.message = message
        """For people: the field, file or endpoint, and the cause."""

    def __str__(self) -> str:
        return self.message


class InvalidArgumentError(WaypostError):
    """The request is wrong, and the message names the field."""


class InvalidFieldError(InvalidArgumentError):
    """A field is missing, not finite or out of range."""


class OverLimitError(InvalidArgumentError):
    """The request is over one of the server's limits."""


class ReplyTooLargeError(InvalidArgumentError):
    """Ask for less at once."""


class NotFoundError(WaypostError):
    """Something that the request names does not exist."""


class MapNotFoundError(NotFoundError):
    """There is no such map."""


class CurveNotFoundError(NotFoundError):
    """The map has no such curve."""


class TransportNotFoundError(NotFoundError):
    """There is no such transport."""


class PatrolNotFoundError(NotFoundError):
    """The map has no such patrol."""


class ZoneNotFoundError(NotFoundError):
    """The map has no such zone in its settings."""


class FailedPreconditionError(WaypostError):
    """The server's data cannot answer it."""


class DataBrokenError(FailedPreconditionError):
    """A file that the answer needs cannot be used."""


class ModeUnavailableError(FailedPreconditionError):
    """The map has no data for this travel mode."""


class OptionUnsupportedError(FailedPreconditionError):
    """The map cannot honour an option, or has no files for this call."""


class UnavailableError(WaypostError):
    """No server could be reached, and retries did not help."""


class ShuttingDownError(UnavailableError):
    """The server is stopping."""


class OverloadedError(WaypostError):
    """The server is overloaded, and retries did not help."""


class DeadlineExceededError(WaypostError):
    """The deadline passed."""


class UnauthenticatedError(WaypostError):
    """The token or certificate is missing or wrong."""


class AdminOnlyError(WaypostError):
    """The call needs an admin token."""


class InternalError(WaypostError):
    """A bug, which is in the server's log."""


_BY_REASON: dict[str | None, type[WaypostError]] = {
    "INVALID_FIELD": InvalidFieldError,
    "OVER_LIMIT": OverLimitError,
    "REPLY_TOO_LARGE": ReplyTooLargeError,
    "MAP_NOT_FOUND": MapNotFoundError,
    "CURVE_NOT_FOUND": CurveNotFoundError,
    "TRANSPORT_NOT_FOUND": TransportNotFoundError,
    "PATROL_NOT_FOUND": PatrolNotFoundError,
    "ZONE_NOT_FOUND": ZoneNotFoundError,
    "DATA_BROKEN": DataBrokenError,
    "MODE_UNAVAILABLE": ModeUnavailableError,
    "OPTION_UNSUPPORTED": OptionUnsupportedError,
    "SHUTTING_DOWN": ShuttingDownError,
}
_BY_CODE = {
    grpc.StatusCode.INVALID_ARGUMENT: InvalidArgumentError,
    grpc.StatusCode.NOT_FOUND: NotFoundError,
    grpc.StatusCode.FAILED_PRECONDITION: FailedPreconditionError,
    grpc.StatusCode.UNAVAILABLE: UnavailableError,
    grpc.StatusCode.RESOURCE_EXHAUSTED: OverloadedError,
    grpc.StatusCode.DEADLINE_EXCEEDED: DeadlineExceededError,
    grpc.StatusCode.UNAUTHENTICATED: UnauthenticatedError,
    grpc.StatusCode.PERMISSION_DENIED: AdminOnlyError,
    grpc.StatusCode.INTERNAL: InternalError,
}
# What gRPC reports, with no reason, for a connection that ended in the middle of a call.
_CUT_OFF = (grpc.StatusCode.CANCELLED, grpc.StatusCode.INTERNAL, grpc.StatusCode.UNKNOWN)


def _error(code: grpc.StatusCode, reason: str | None, message: str) -> WaypostError:
    return (_BY_REASON.get(reason) or _BY_CODE.get(code, WaypostError))(code, reason, message)


def from_item(item: api.ItemError) -> WaypostError:
    """The exception that one item of a batch or a stream would have raised as a call of its own."""
    code = next((code for code in grpc.StatusCode if code.value[0] == item.code), grpc.StatusCode.INTERNAL)
    return _error(code, item.reason, item.message)


def _reason(error: grpc.RpcError) -> str | None:
    trailers: Any = error.trailing_metadata() or ()
    details = next((value for key, value in trailers if key == "grpc-status-details-bin"), b"")
    info = error_details_pb2.ErrorInfo()
    try:
        is_found = any(detail.Unpack(info) for detail in status_pb2.Status.FromString(details).details)
    except DecodeError:
        return None
    return str(info.reason) if is_found else None


def _from_grpc(error: grpc.RpcError, endpoint: str) -> WaypostError:
    code, reason = error.code(), _reason(error)
    if reason is not None:
        return _error(code, reason, error.details() or "")
    return _error(grpc.StatusCode.UNAVAILABLE if code in _CUT_OFF else code, None, f"{endpoint}: {error.details()}")
