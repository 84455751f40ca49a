"""The app has no sign-in of its own, so beyond this machine it serves only once the operator vouches for one."""

import ipaddress
import os

from batteries.base.typed import as_truth

STATEMENT = "BATTERIES_BEHIND_SIGN_IN"


def refusal(address: str | None) -> str | None:
    """Say why the app may not serve at an address, if it may not. No address means every interface."""
    if (address and is_loopback(address)) or as_truth(os.environ.get(STATEMENT, "")):
        return None
    return (
        f"Battery Designer has no sign-in, and at {address or 'every address of this machine'} others could read its "
        f"records and spend its key. Start it on 127.0.0.1. If it sits behind your own sign-in, set {STATEMENT}=1."
    )


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
