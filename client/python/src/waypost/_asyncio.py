"""The asyncio client."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Iterable

import grpc

from waypost import _wire, api
from waypost._base import HEALTH, STREAM_PATHS, Base
from waypost._calls import AsyncCalls, Reply
from waypost._channels import Endpoint


class AsyncClient(Base[grpc.aio.Channel], AsyncCalls):
    """As `Client`, with coroutines. Make it inside the event loop that will use it."""

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        for channel in self._channels:
            await channel.close(None)

    async def stream_paths(
        self, queries: Iterable[api.StreamPathsRequest] | AsyncIterable[api.StreamPathsRequest], *, map: str = ""
    ) -> AsyncGenerator[api.StreamPathsResponse, None]:
        """As `Client.stream_paths`."""
        _, replica = await self._send(HEALTH, b"", map)
        faults: list[Exception] = []

        async def encoded() -> AsyncIterator[bytes]:
            # gRPC draws them in a task of its own, and would turn an exception into a cancellation.
            try:
                if isinstance(queries, AsyncIterable):
                    async for query in queries:
                        yield _wire.encode(query)
                else:
                    for query in queries:
                        yield _wire.encode(query)
            except Exception as fault:
                faults.append(fault)

        call: grpc.aio.StreamStreamMultiCallable[bytes, bytes] = self._channels[replica].stream_stream(STREAM_PATHS)
        replies = call(encoded(), metadata=self._metadata(map))
        try:
            async for reply in replies:
                yield _wire.decode(api.StreamPathsResponse, reply)
        except grpc.RpcError as error:
            raise self._replicas.failed(replica, error) from None
        finally:
            replies.cancel()
        if faults:
            raise faults[0]

    def _open(self, endpoint: Endpoint) -> grpc.aio.Channel:
        if endpoint.credentials:
            return grpc.aio.secure_channel(endpoint.target, endpoint.credentials, endpoint.options)
        return grpc.aio.insecure_channel(endpoint.target, endpoint.options)

    async def _call(self, method: str, request: object, reply: type[Reply]) -> Reply:
        answer, _ = await self._send(f"/waypost.v1.{method}", _wire.encode(request), _wire.affinity(request))
        return _wire.decode(reply, answer)

    async def _send(self, path: str, encoded: bytes, map: str) -> tuple[bytes, int]:
        """The answer, and the replica that gave it."""
        metadata, attempts = self._metadata(map), self._attempts()
        while True:
            channel = self._channels[attempts.replica]
            call: grpc.aio.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(path)
            try:
                answer = await call(encoded, timeout=attempts.time_left(), metadata=metadata)
            except grpc.RpcError as error:
                await asyncio.sleep(attempts.failed(error))
            else:
                attempts.succeeded()
                return answer, attempts.replica
