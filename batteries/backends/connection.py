"""HTTP to one endpoint."""

import os
import ssl
from contextlib import AsyncExitStack

import httpx
import truststore

from batteries.backends.endpoint import PATH, Endpoint
from batteries.backends.faults import Fault, Kind


def trusting_the_system() -> ssl.SSLContext:
    """Trust the authorities that the environment names, or else the system's, as the official SDK does."""
    if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR"):
        return httpx.create_ssl_context()
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class Connection:
    """Clients for one endpoint. Post within `async with`, which may be entered again afterwards."""

    def __init__(self, endpoint: Endpoint) -> None:
        #: Whether a server has ever taken a request.
        self.reached = False
        self._endpoint, self._url = endpoint, httpx.URL(endpoint.url + PATH)
        # Loading the certificates is slow, and plain HTTP needs none.
        self._tls = trusting_the_system() if endpoint.encrypted else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    async def __aenter__(self) -> None:
        # A client for each request in flight: one that is shared spends its time searching its pool of connections.
        self._idle: list[httpx.AsyncClient] = []
        self._opened = AsyncExitStack()

    async def __aexit__(self, *_: object) -> None:
        await self._opened.aclose()

    async def post(self, content: bytes) -> httpx.Response:
        """Send a request body. Raises Fault if no whole response comes."""
        client = self._idle.pop() if self._idle else await self._opened.enter_async_context(self._client())
        try:
            response = await client.send(httpx.Request("POST", self._url, headers=client.headers, content=content))
        except (httpx.ConnectError, httpx.ProxyError) as error:
            cause = self._endpoint.redact(str(error)).rstrip(".")
            raise Fault(Kind.UNREACHABLE, f"{self._endpoint.url} cannot be reached: {cause}") from None
        except (httpx.HTTPError, OSError):
            self.reached = True
            raise Fault(Kind.PASSING, "The connection broke before the reply was whole") from None
        finally:
            self._idle.append(client)
        self.reached = True
        return response

    def _client(self) -> httpx.AsyncClient:
        key = self._endpoint.key
        return httpx.AsyncClient(
            headers={"content-type": "application/json"} | ({"authorization": f"Bearer {key}"} if key else {}),
            verify=self._tls,
            timeout=None,
            follow_redirects=False,
            trust_env=not self._endpoint.local,  # a proxy would carry a key for loopback off this machine
        )
