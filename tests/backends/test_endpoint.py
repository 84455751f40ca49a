"""Where a key may go. Only stand-ins are ever contacted: the other addresses are refused or never used."""

from base64 import b64encode

import pytest

from batteries.backends.base import RunStopped
from batteries.backends.endpoint import Endpoint, base_url
from batteries.backends.live import Live
from batteries.backends.runner import ask
from batteries.base.errors import BadInput
from tests.support.running import BATTERY, HASTY, live, parcels
from tests.support.standin import Response, StandIn


def test_the_environments_key_goes_to_its_endpoint_alone(standin):
    with StandIn() as other:
        other.key = None
        assert not ask(BATTERY, parcels(1), Live(Endpoint.at(other.url))).errors
    assert "authorization" not in other.headers[0]
    assert Endpoint.at(f"{standin.url}/v1/").key == standin.key
    with pytest.raises(BadInput, match="TypeSafe needs an API key"):
        Endpoint.at("https://api.typesafe.ai")


def test_a_redirect_is_not_followed(standin):
    with StandIn() as other:
        standin.fault = lambda body: Response(307, headers={"location": f"{other.url}/v1/systemone"})
        with pytest.raises(RunStopped, match="redirects"):
            ask(BATTERY, parcels(1), live())
    assert not other.headers


def test_loopback_is_never_reached_through_a_proxy(standin, monkeypatch):
    with StandIn() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert not ask(BATTERY, parcels(1), live()).errors
    assert not proxy.headers


def test_a_proxy_is_asked_for_a_tunnel_and_never_sees_the_key(monkeypatch):
    with StandIn() as proxy:
        monkeypatch.setenv("https_proxy", proxy.url.replace("//", "//me:proxy-secret@"))
        monkeypatch.setenv("no_proxy", "")
        with pytest.raises(RunStopped, match="cannot be reached: 403") as stopped:
            ask(BATTERY, parcels(1), Live(Endpoint.at("https://example.invalid", "secret-key"), patience=HASTY))
    assert "secret" not in str(stopped.value) + str(proxy.headers)
    assert proxy.headers[0]["proxy-authorization"] == f"Basic {b64encode(b'me:proxy-secret').decode()}"


def test_a_key_crosses_plain_http_to_loopback_only():
    for url in ("http://example.invalid", "http://127.0.0.1.example.invalid", "http://localhost.example.invalid"):
        with pytest.raises(BadInput, match="unencrypted"):
            Endpoint.at(url, "secret-key")
        assert Endpoint.at(url).key == ""
    for url in ("http://localhost:8000", "http://[::1]:8000", "https://example.invalid"):
        assert "secret-key" not in repr(Endpoint.at(url, "secret-key"))


@pytest.mark.parametrize(
    "url", ["secret", "ftp://secret", "https://me:secret@a.invalid", "https://a.invalid?k=secret", "http://a:secret"]
)
def test_a_bad_address_is_refused_without_being_repeated(url):
    with pytest.raises(BadInput) as refused:
        base_url(url)
    assert "secret" not in str(refused.value)


def test_a_malformed_key_is_refused_without_being_repeated():
    with pytest.raises(BadInput, match=r"^The API key holds a space"):
        Endpoint.at("https://example.invalid", "secret\nkey")
