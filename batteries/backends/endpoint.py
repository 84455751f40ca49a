"""Where live requests go, and which key may go with them."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from batteries.base.errors import BadInput
from batteries.base.hosting import is_loopback
from batteries.data.answers import LIVE, Source
from batteries.data.request import NEWEST_MODEL

PATH = "/v1/systemone"
SHORTEST_SECRET = 6  # anything shorter is a placeholder, and hiding it would garble ordinary words


class Preset(NamedTuple):
    name: str
    #: What the newest model is called there.
    model: str


TYPESAFE = "https://api.typesafe.ai"
PRESETS = {
    TYPESAFE: Preset("TypeSafe", NEWEST_MODEL),
    "https://openrouter.ai/api": Preset("OpenRouter", "typesafe/jev-1.14"),
    "https://ai-gateway.vercel.sh/typesafe": Preset("Vercel AI Gateway", f"typesafe-ai/{NEWEST_MODEL}"),
}


def base_url(typed: str) -> str:
    """Normalise an endpoint's address. A refused address is not repeated, since it may hold a secret."""
    try:
        parts = urlsplit(typed.strip())
        valid = (
            parts.scheme in ("http", "https") and parts.hostname and parts.hostname.encode("idna") and parts.port != 0
        )
    except ValueError:
        valid = False
    if not valid or re.search(r"[\s\\\x00-\x1f]", typed.strip()):
        raise BadInput("The endpoint's address must look like https://host/path or http://127.0.0.1:8000.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise BadInput("The endpoint's address cannot hold a user name, a password or a query. Give the key by itself.")
    path = parts.path.rstrip("/").removesuffix(PATH).removesuffix("/v1")
    return f"{parts.scheme}://{parts.netloc.lower()}{path}"


def environment_url() -> str:
    try:
        return base_url(os.environ.get("TYPESAFE_BASE_URL", "").strip() or TYPESAFE)
    except BadInput as error:
        raise BadInput(f"TYPESAFE_BASE_URL: {error}") from None


def environment_key(url: str) -> str:
    """Give the environment's key, but only for the environment's endpoint."""
    return os.environ.get("TYPESAFE_API_KEY", "").strip() if url == environment_url() else ""


def source_at(url: str, model: str = "") -> Source:
    """Name the origin of an answer from a server."""
    return Source(LIVE, model, "" if url == TYPESAFE else url)


def redact(text: str, keys: Iterable[str]) -> str:
    """Hide some keys in a text."""
    for key in keys:
        if len(key) >= SHORTEST_SECRET:
            text = text.replace(key, "[key]")
    return text


@dataclass(frozen=True)
class Endpoint:
    """A server's address, and a key that is safe to send there."""

    url: str
    key: str = field(default="", repr=False)

    @classmethod
    def at(cls, url: str | None = None, typed_key: str = "") -> "Endpoint":
        """Make the endpoint at a URL, or else the one that the environment names."""
        url = environment_url() if url is None else base_url(url)
        return cls(url, typed_key.strip() or environment_key(url))

    def __post_init__(self) -> None:
        if not self.key and self.url in PRESETS:
            how = "Set TYPESAFE_API_KEY, or type one" if self.url == environment_url() else "Type one"
            raise BadInput(f"{PRESETS[self.url].name} needs an API key. {how} on the app's Run page.")
        if not re.fullmatch(r"[!-~]*", self.key):
            raise BadInput("The API key holds a space or a character that no key has. Copy it again.")
        if self.key and not self.encrypted and not self.local:
            raise BadInput(f"The API key would cross the network unencrypted to {self.url}. Use an https address.")

    @property
    def encrypted(self) -> bool:
        return self.url.startswith("https:")

    @property
    def local(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname or "")

    def source(self, model: str = "") -> Source:
        """Name the origin of an answer from here."""
        return source_at(self.url, model)

    def redact(self, text: str) -> str:
        """Hide the key in a server's text, since some quote it back."""
        return redact(text, [self.key])
