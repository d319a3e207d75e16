"""The blocking client."""

import time
from collections.abc import Generator, Iterable, Iterator

import grpc

from waypost import _wire, api
from waypost._base import HEALTH, STREAM_PATHS, Base
from waypost._calls import Calls, Reply
from waypost._channels import Endpoint


class Client(Base[grpc.Channel], Calls):
    """A method for each of the service's calls. Many threads can share one client."""

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for channel in self._channels:
            channel.close()

    def stream_paths(
        self, queries: Iterable[api.StreamPathsRequest], *, map: str = ""
    ) -> Generator[api.StreamPathsResponse, None, None]:
        """Finds paths as `queries` yields them, and answers in any order. Give `map` if they are all on one.

        A stream has no deadline and stays on one replica. If it fails, open another and send the unanswered ids.
        """
        _, replica = self._send(HEALTH, b"", map)
        faults: list[Exception] = []

        def encoded() -> Iterator[bytes]:
            # gRPC draws them on a thread of its own, and would only log an exception.
            try:
                yield from (_wire.encode(query) for query in queries)
            except Exception as fault:
                faults.append(fault)

        call: grpc.StreamStreamMultiCallable[bytes, bytes] = self._channels[replica].stream_stream(STREAM_PATHS)
        replies = call(encoded(), metadata=self._metadata(map))
        try:
            yield from (_wire.decode(api.StreamPathsResponse, reply) for reply in replies)
        except grpc.RpcError as error:
            raise self._replicas.failed(replica, error) from None
        finally:
            replies.cancel()
        if faults:
            raise faults[0]

    def _open(self, endpoint: Endpoint) -> grpc.Channel:
        if endpoint.credentials:
            return grpc.secure_channel(endpoint.target, endpoint.credentials, endpoint.options)
        return grpc.insecure_channel(endpoint.target, endpoint.options)

    def _call(self, method: str, request: object, reply: type[Reply]) -> Reply:
        answer, _ = self._send(f"/waypost.v1.{method}", _wire.encode(request), _wire.affinity(request))
        return _wire.decode(reply, answer)

    def _send(self, path: str, encoded: bytes, map: str) -> tuple[bytes, int]:
        """The answer, and the replica that gave it."""
        metadata, attempts = self._metadata(map), self._attempts()
        while True:
            channel = self._channels[attempts.replica]
            call: grpc.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(path)
            try:
                answer = call(encoded, timeout=attempts.time_left(), metadata=metadata)
            except grpc.RpcError as error:
                time.sleep(attempts.failed(error))
            else:
                attempts.succeeded()
                return answer, attempts.replica
