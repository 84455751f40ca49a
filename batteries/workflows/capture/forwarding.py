"""Passing a program's requests on to the real endpoint, and its responses back, unchanged."""

from functools import cached_property
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from multidict import CIMultiDict, MultiMapping
from yarl import URL

from batteries.backends.connection import trusting_the_system
from batteries.backends.endpoint import TYPESAFE, source_at
from batteries.base.errors import BadInput
from batteries.base.hosting import is_loopback
from batteries.base.ids import new_id
from batteries.workflows.capture.messages import MAX_HEADER, Call, Response

LOOP = (
    "TYPESAFE_BASE_URL leads back to this capture. Unset it, or set it to the real endpoint, for `batteries capture`."
)
_FOR_A_GATEWAY = (
    "The request has a gateway's key or model, so it was not sent to TypeSafe. "
    "Set TYPESAFE_BASE_URL to the gateway for `batteries capture`."
)
#: How OpenRouter's and Vercel's keys begin.
_GATEWAY_KEYS = ("sk-or-", "vck_")
#: Headers about one connection, which are not passed on to the next.
_PER_CONNECTION = {"connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "host", "expect"}


class Forwarder:
    """Sends each request once, with the caller's own headers. Retries, redirects and time limits are the caller's."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        local = is_loopback(parts.hostname or "")
        self.source, self._url = source_at(url), str(URL(url)).rstrip("/")
        self._tls = parts.scheme == "https" and trusting_the_system()
        self._exposed = not (local or self._tls)
        # Only a server on this machine can lead back here.
        self._via = f"1.1 batteries-{new_id()}" if local else None
        # aiohttp's own `trust_env` would also add a password from .netrc.
        proxies = {} if local or proxy_bypass(parts.netloc) else getproxies()
        proxy = proxies.get(parts.scheme) or proxies.get("all")
        self._proxy = f"http://{proxy}" if proxy and "://" not in proxy else proxy
        if self._proxy and not self._proxy.startswith("http"):
            raise BadInput(
                "The environment names a SOCKS proxy, which capture cannot use. Set HTTPS_PROXY to an HTTP one."
            )

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=self._tls or True),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            auto_decompress=False,
            max_field_size=MAX_HEADER,
            proxy=self._proxy,
        )

    async def close(self) -> None:
        await self._session.close()

    async def respond(self, call: Call) -> Response:
        headers = _end_to_end(call.headers)
        if self._via:
            if self._via in ", ".join(headers.getall("via", ())):
                return Response.refusal(400, LOOP)
            headers.add("Via", self._via)
        if self._exposed and call.secrets:
            advice = "Use an https address or, if it needs no key, the key “none”."
            return Response.refusal(400, f"The API key would cross the network unencrypted to {self._url}. {advice}")
        if self._url == TYPESAFE and _is_for_a_gateway(call):
            return Response.refusal(400, _FOR_A_GATEWAY)
        url = URL(self._url + call.target, encoded=True)
        try:
            async with self._session.request(
                call.method, url, headers=headers, data=call.body or None, allow_redirects=False
            ) as reply:
                return Response(_end_to_end(reply.headers), await reply.read(), reply.status, reply.reason)
        except aiohttp.ClientConnectorError as error:
            return Response.refusal(502, f"{self._url} cannot be reached: {str(error.os_error).rstrip('.')}.")
        except aiohttp.ClientHttpProxyError as error:
            return Response.refusal(502, f"{self._url} cannot be reached: the proxy answered HTTP {error.status}.")
        except (aiohttp.ClientError, OSError):  # their messages may quote the URL or the headers
            return Response.refusal(502, "The connection broke before the reply was whole.")


def _is_for_a_gateway(call: Call) -> bool:
    """Know a program whose own setting of the address, as in a .env file, has given way to the capture's."""
    return "/" in str(call.document.get("model", "")) or any(key.startswith(_GATEWAY_KEYS) for key in call.secrets)


def _end_to_end(headers: MultiMapping[str]) -> CIMultiDict[str]:
    dropped = _PER_CONNECTION | {name.strip() for name in headers.get("connection", "").lower().split(",")}
    return CIMultiDict(
        (name, value)
        for name, value in headers.items()
        if name.lower() not in dropped and not name.lower().startswith("proxy-")
    )
