"""HTTP to one endpoint, through httpx2: the continuation of httpx, which loses less time between requests."""

import ssl
from contextlib import AsyncExitStack

import httpx2

from batteries.backends.endpoint import PATH, Endpoint
from batteries.backends.faults import Fault, Kind


class Connection:
    """Post within `async with`, which may be entered again afterwards."""

    def __init__(self, endpoint: Endpoint) -> None:
        #: Whether a server has ever taken a request.
        self.reached = False
        self._endpoint, self._url = endpoint, httpx2.URL(endpoint.url + PATH)
        # Loading the certificates is slow, and plain HTTP needs none.
        self._tls = httpx2.create_ssl_context() if endpoint.encrypted else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    async def __aenter__(self) -> None:
        # A client for each request in flight: one that is shared spends its time searching its pool of connections.
        self._idle: list[httpx2.AsyncClient] = []
        self._opened = AsyncExitStack()

    async def __aexit__(self, *_: object) -> None:
        await self._opened.aclose()

    async def post(self, content: bytes) -> httpx2.Response:
        """Raises Fault if no whole response comes."""
        client = self._idle.pop() if self._idle else await self._opened.enter_async_context(self._client())
        try:
            response = await client.send(httpx2.Request("POST", self._url, headers=client.headers, content=content))
        except (httpx2.ConnectError, httpx2.ProxyError) as error:
            cause = self._endpoint.redact(str(error)).rstrip(".")
            raise Fault(Kind.UNREACHABLE, f"{self._endpoint.url} cannot be reached: {cause}") from None
        except (httpx2.HTTPError, OSError):
            self.reached = True
            raise Fault(Kind.PASSING, "The connection broke before the reply was whole") from None
        finally:
            self._idle.append(client)
        self.reached = True
        return response

    def _client(self) -> httpx2.AsyncClient:
        key = self._endpoint.key
        return httpx2.AsyncClient(
            headers={"content-type": "application/json"} | ({"authorization": f"Bearer {key}"} if key else {}),
            verify=self._tls,
            timeout=None,
            follow_redirects=False,
            trust_env=not self._endpoint.local,  # a proxy would carry a key for loopback off this machine
        )
