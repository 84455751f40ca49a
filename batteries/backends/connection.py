"""HTTP to one endpoint. aiohttp takes a fraction of httpx's time for a request, during which its place stands empty."""

import ssl
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import certifi

from batteries.backends.endpoint import PATH, Endpoint
from batteries.backends.faults import Fault, Kind


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    content: bytes


class Connection:
    """Post within `async with`, which may be entered again afterwards."""

    def __init__(self, endpoint: Endpoint) -> None:
        #: Whether a server has ever taken a request.
        self.reached = False
        self._endpoint, self._proxy = endpoint, _proxy_for(endpoint)
        # Given with each request: a session would send its own headers to a proxy too.
        self._headers = {"content-type": "application/json"}
        if endpoint.key:
            self._headers["authorization"] = f"Bearer {endpoint.key}"
        # Loading the certificates is slow, and plain HTTP needs none.
        self._tls = _tls() if endpoint.encrypted else True

    async def __aenter__(self) -> None:
        connector = aiohttp.TCPConnector(limit=0, ssl=self._tls)
        self._session = aiohttp.ClientSession(
            connector=connector, cookie_jar=aiohttp.DummyCookieJar(), timeout=aiohttp.ClientTimeout()
        )

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def post(self, content: bytes) -> Response:
        """Raises Fault if no whole response comes."""
        try:
            async with self._session.post(
                self._endpoint.url + PATH, data=content, headers=self._headers, proxy=self._proxy, allow_redirects=False
            ) as response:
                self.reached = True
                return Response(response.status, response.headers, await response.read())
        # The text of the first two may hold the proxy's password.
        except aiohttp.ClientHttpProxyError as error:
            cause = f"the proxy answered HTTP {error.status}"
        except aiohttp.InvalidURL:
            cause = "its address, or the proxy's, is not valid"
        except aiohttp.ClientConnectorError as error:
            cause = str(error.os_error).rstrip(".")
        except (aiohttp.ClientError, OSError):
            self.reached = True
            raise Fault(Kind.PASSING, "The connection broke before the reply was whole") from None
        raise Fault(Kind.UNREACHABLE, f"{self._endpoint.url} cannot be reached: {cause}")


def _tls() -> ssl.SSLContext:
    """The system's authorities, or those that SSL_CERT_FILE names, and Mozilla's: Python on macOS may have none."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


def _proxy_for(endpoint: Endpoint) -> str | None:
    """aiohttp's `trust_env` would also send passwords from .netrc, and would look all this up for every request."""
    address, proxies = urlsplit(endpoint.url), getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or endpoint.local or proxy_bypass(address.netloc):  # it would carry loopback's key off this machine
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
