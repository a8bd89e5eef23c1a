"""One call across its attempts: what is sent, and whether and when it is sent again."""

import random
import time
import uuid
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import grpc
from google.protobuf.message_factory import GetMessageClass

from . import _messages
from .errors import (
    DeadlineExceededError,
    KeepsakeError,
    ResourceExhaustedError,
    UnavailableError,
    _from_grpc,
)

Answer = TypeVar("Answer")

_FIRST_BACKOFF = 0.25
_LONGEST_BACKOFF = 8.0


class Rpc(Generic[Answer]):
    """A call of the contract."""

    def __init__(self, name: str, answer: type[Answer], *, only_reads: bool) -> None:
        method = _messages.SERVICE.methods_by_name[name]
        takes, gives = method.input_type.fields_by_name, method.output_type.fields_by_name
        self.path = f"/{_messages.SERVICE.full_name}/{name}"
        self.request: Any = GetMessageClass(method.input_type)
        self.response: Any = GetMessageClass(method.output_type)
        self.read: Callable[[Any], Answer] = _messages.read
        self.streams: bool = method.server_streaming
        self.takes_id = "request_id" in takes
        self.repeatable = only_reads or self.takes_id
        self.resumable = self.streams and "cursor" in takes and "cursor" in gives

    def bind(self, channel: Any) -> Any:
        kind = channel.unary_stream if self.streams else channel.unary_unary
        return kind(self.path, self.request.SerializeToString, self.response.FromString)


class Call:
    def __init__(
        self, rpc: Rpc[Any], fields: dict[str, Any], timeout: float | None, retries: int
    ) -> None:
        self.request = rpc.request()
        _messages.write(self.request, fields)
        if rpc.takes_id and not self.request.request_id:
            self.request.request_id = str(uuid.uuid4())
        self._rpc, self._retries = rpc, retries
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._failures = 0
        self._has_delivered = False
        self._is_resuming = False

    def time_left(self) -> float | None:
        return None if self._deadline is None else self._deadline - time.monotonic()

    def is_news(self, message: Any) -> bool:
        """Notes a stream's message. A resumed stream starts by repeating where it was."""
        is_echo = self._is_resuming and message.cursor == self.request.cursor
        self._failures, self._has_delivered, self._is_resuming = 0, True, False
        if self._rpc.resumable:
            self.request.cursor = message.cursor
        return not is_echo

    def pause_after(self, failure: grpc.RpcError | None) -> float:
        """The seconds before the next attempt. Raises the error if there is to be none.

        Without a `failure`, the server has ended a stream that should go on.
        """
        error = _from_grpc(failure) if failure else UnavailableError("the server ended the stream")
        error.request_id = self.request.request_id if self._rpc.takes_id else ""
        backoff = min(_FIRST_BACKOFF * 2 ** min(self._failures, 16), _LONGEST_BACKOFF)
        pause = (error.retry_after or 0) + backoff * random.uniform(0.5, 1)
        self._failures += 1
        left = self.time_left()
        has_time = left is None or pause < left
        if not (self._may_repeat(error) and self._failures <= self._retries and has_time):
            raise error from None
        self._is_resuming = self._has_delivered
        return pause

    def _may_repeat(self, error: KeepsakeError) -> bool:
        if self._has_delivered and not self._rpc.resumable:
            return False
        # The gateway turned the call away before it did anything.
        if error.reason in ("RATE_LIMITED", "OVERLOADED"):
            return True
        passing = UnavailableError, ResourceExhaustedError, DeadlineExceededError
        return self._rpc.repeatable and isinstance(error, passing)
