"""Makes calls, with asyncio."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Any, TypeVar

import grpc

from ._call import Answer, Call, Rpc
from ._settings import Settings

Self = TypeVar("Self", bound="AsyncClient")


class AsyncClient(Settings):
    # A channel belongs to one event loop, and a client may be made before there is any.
    _bound: tuple[asyncio.AbstractEventLoop, Any] | None = None

    @property
    def _channel(self) -> Any:
        loop, bound = asyncio.get_running_loop(), self._bound
        if bound is None or bound[0] is not loop:
            bound = self._bound = loop, self._connect(grpc.aio)
        return bound[1]

    async def close(self) -> None:
        """Closes the connection, and with it the open calls."""
        await self._channel.close()

    async def __aenter__(self: Self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _send(self, rpc: Rpc[Any], call: Call) -> Any:
        send = rpc.bind(self._channel)
        return send(call.request, timeout=call.time_left(), metadata=self._metadata)

    async def _unary(
        self, rpc: Rpc[Answer], fields: dict[str, Any], timeout: float | None
    ) -> Answer:
        call = Call(rpc, fields, self._timeout if timeout is None else timeout, self._retries)
        while True:
            try:
                return rpc.read(await self._send(rpc, call))
            except grpc.RpcError as failure:
                await asyncio.sleep(call.pause_after(failure))

    async def _stream(
        self, rpc: Rpc[Answer], fields: dict[str, Any], timeout: float | None
    ) -> AsyncGenerator[Answer, None]:
        call = Call(rpc, fields, timeout, self._retries)
        while True:
            messages = self._send(rpc, call)
            try:
                async for message in messages:
                    if call.is_news(message):
                        yield rpc.read(message)
            except grpc.RpcError as failure:
                await asyncio.sleep(call.pause_after(failure))
            else:
                if not rpc.resumable:
                    return
                await asyncio.sleep(call.pause_after(None))
            finally:
                messages.cancel()

    async def _rows(
        self, name: str, rpc: Rpc[Any], fields: dict[str, Any], timeout: float | None
    ) -> AsyncGenerator[Any, None]:
        while True:
            page = await self._unary(rpc, fields, timeout)
            for row in getattr(page, name):
                yield row
            if not page.next_page_token:
                return
            fields["page_token"] = page.next_page_token
