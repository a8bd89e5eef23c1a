"""Makes calls, blocking."""

import time
from collections.abc import Generator
from functools import cached_property
from typing import Any, TypeVar

import grpc

from ._call import Answer, Call, Rpc
from ._settings import Settings

Self = TypeVar("Self", bound="Client")


class Client(Settings):
    @cached_property
    def _channel(self) -> Any:
        return self._connect(grpc)

    def close(self) -> None:
        """Closes the connection, and with it the open calls."""
        self._channel.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, rpc: Rpc[Any], call: Call) -> Any:
        send = rpc.bind(self._channel)
        return send(call.request, timeout=call.time_left(), metadata=self._metadata)

    def _unary(self, rpc: Rpc[Answer], fields: dict[str, Any], timeout: float | None) -> Answer:
        call = Call(rpc, fields, self._timeout if timeout is None else timeout, self._retries)
        while True:
            try:
                return rpc.read(self._send(rpc, call))
            except grpc.RpcError as failure:
                time.sleep(call.pause_after(failure))

    def _stream(
        self, rpc: Rpc[Answer], fields: dict[str, Any], timeout: float | None
    ) -> Generator[Answer, None, None]:
        call = Call(rpc, fields, timeout, self._retries)
        while True:
            messages = self._send(rpc, call)
            try:
                yield from map(rpc.read, filter(call.is_news, messages))
            except grpc.RpcError as failure:
                time.sleep(call.pause_after(failure))
            else:
                if not rpc.resumable:
                    return
                time.sleep(call.pause_after(None))
            finally:
                messages.cancel()

    def _rows(
        self, name: str, rpc: Rpc[Any], fields: dict[str, Any], timeout: float | None
    ) -> Generator[Any, None, None]:
        while True:
            page = self._unary(rpc, fields, timeout)
            yield from getattr(page, name)
            if not page.next_page_token:
                return
            fields["page_token"] = page.next_page_token
