"""A client for the Waypost navigation service.

>>> with waypost.Client("127.0.0.1:50051") as client:
...     path = client.find_path("valley", (-100, 0, -90), (60, 0, 50))

`waypost.api` has the messages and enums, `waypost.errors` the exceptions, and `waypost.v1` the plain gRPC stubs.
"""

from waypost import api, errors
from waypost._asyncio import AsyncClient
from waypost._blocking import Client
from waypost._channels import Tls
from waypost._retries import Retries
from waypost.errors import WaypostError

__all__ = ["AsyncClient", "Client", "Retries", "Tls", "WaypostError", "api", "errors"]
