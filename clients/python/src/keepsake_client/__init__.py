"""The client of Keepsake, long-term memory for AI chat and agents."""

from .errors import (
    AbortedError,
    DeadlineExceededError,
    FailedPreconditionError,
    InvalidArgumentError,
    KeepsakeError,
    NotFoundError,
    PermissionDeniedError,
    ResourceExhaustedError,
    UnauthenticatedError,
    UnavailableError,
)
from .generated import types
from .generated.clients import AsyncKeepsake, Keepsake

__all__ = [
    "AbortedError",
    "AsyncKeepsake",
    "DeadlineExceededError",
    "FailedPreconditionError",
    "InvalidArgumentError",
    "Keepsake",
    "KeepsakeError",
    "NotFoundError",
    "PermissionDeniedError",
    "ResourceExhaustedError",
    "UnauthenticatedError",
    "UnavailableError",
    "types",
]
