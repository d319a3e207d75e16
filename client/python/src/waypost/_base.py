"""What the blocking and the asyncio client have in common."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from waypost._channels import Endpoint, Metadata, Tls, authorization, map_header, parse_endpoints
from waypost._retries import Attempts, Replicas, Retries

Channel = TypeVar("Channel")
Self = TypeVar("Self", bound="Base[Any]")

STREAM_PATHS = "/waypost.v1.NavigationService/StreamPaths"
# A stream cannot be tried again once it has drawn a query, so this call first finds a replica that answers.
HEALTH = "/grpc.health.v1.Health/Check"


class Base(ABC, Generic[Channel]):
    def __init__(
        self,
        endpoints: str | Sequence[str] = "127.0.0.1:50051",
        *,
        deadline: float = 10.0,
        retries: Retries | None = None,
        token: str | None = None,
        tls: Tls | None = None,
    ) -> None:
        """Connects on its first call, so the servers need not be up yet.

        `endpoints` are replicas that serve the same data, such as `nav-1:50051`, `https://nav.example.com` or
        `unix:/run/waypost.sock`. `deadline` is the seconds for each call, retries included.
        """
        parsed = parse_endpoints(endpoints, tls)
        self._deadline, self._retries = deadline, retries or Retries()
        self._authorization = authorization(token)
        self._replicas = Replicas([endpoint.target for endpoint in parsed])
        self._channels = [self._open(endpoint) for endpoint in parsed]

    @abstractmethod
    def _open(self, endpoint: Endpoint) -> Channel: ...

    def with_deadline(self: Self, deadline: float) -> Self:
        """The same connections, with other seconds for each call. Closing either client closes both."""
        other = copy.copy(self)
        other._deadline = deadline
        return other

    def _attempts(self) -> Attempts:
        return Attempts(self._replicas, self._retries, self._deadline)

    def _metadata(self, map: str) -> Metadata:
        return self._authorization + map_header(map)
