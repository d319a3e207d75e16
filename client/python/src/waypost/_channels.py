"""Where the servers are, and what each call carries."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import grpc

# Servers end a connection whose headers are too large.
_MAX_AFFINITY = 256
_OPTIONS: list[tuple[str, int | str]] = [
    # The server keeps replies within its own limit, which an operator can raise.
    ("grpc.max_receive_message_length", -1),
    # The time allowed for connecting, which is short so that a call to a dead host can still try another.
    ("grpc.min_reconnect_backoff_ms", 2000),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.enable_http_proxy", 0),
    # A new client must not inherit another's wait for a server that was down.
    ("grpc.use_local_subchannel_pool", 1),
]

Metadata = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Tls:
    """PEM texts. Without an authority, the usual public ones are trusted. The other two are for mutual TLS."""

    ca_certificate: bytes | None = None
    certificate: bytes | None = None
    key: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Endpoint:
    target: str
    credentials: grpc.ChannelCredentials | None
    options: list[tuple[str, int | str]]


def parse_endpoints(addresses: str | Sequence[str], tls: Tls | None) -> list[Endpoint]:
    if not addresses:
        raise ValueError("a client needs at least one endpoint")
    if tls and (tls.certificate is None) != (tls.key is None):
        raise ValueError("a certificate and its key must be given together")
    return [_endpoint(address, tls) for address in ([addresses] if isinstance(addresses, str) else addresses)]


def _endpoint(address: str, tls: Tls | None) -> Endpoint:
    if address.startswith("unix:"):
        if tls:
            raise ValueError(f"{address}: a Unix socket cannot be used with certificates")
        # gRPC would send the path, which is no valid host.
        return Endpoint(address, None, [*_OPTIONS, ("grpc.default_authority", "localhost")])
    scheme, _, host = address.rpartition("://")
    if scheme not in ("", "https", "https" if tls else "http"):
        raise ValueError(f"{address}: the scheme must be https, or http without certificates")
    if scheme == "https":
        tls = tls or Tls()
    credentials = grpc.ssl_channel_credentials(tls.ca_certificate, tls.key, tls.certificate) if tls else None
    return Endpoint(host.removesuffix("/"), credentials, _OPTIONS)


def _fits_header(text: str) -> bool:
    return text.isascii() and text.isprintable()


def authorization(token: str | None) -> Metadata:
    if token and not _fits_header(token):
        raise ValueError("the token must be printable ASCII")
    return (("authorization", f"Bearer {token}"),) if token else ()


def map_header(name: str) -> Metadata:
    """A name that a header cannot hold only loses its affinity."""
    return (("x-waypost-map", name),) if 0 < len(name) <= _MAX_AFFINITY and _fits_header(name) else ()
