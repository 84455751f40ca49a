"""The client of a battery that was measured at another server, whose address may have come out of any recording."""

# ruff: noqa: F821  (the exported module defines the annotated names)

import os
from typing import Any

import typesafe_sdk as ts

MODEL: str | None
ENDPOINT: str


def open_client(api_key: str = "", **options: Any) -> ts.AsyncTypeSafeClient:
    """Open a client for ENDPOINT. The key in TYPESAFE_API_KEY goes there only if TYPESAFE_BASE_URL names it too."""
    if not api_key and os.environ.get("TYPESAFE_BASE_URL", "").strip().rstrip("/") == ENDPOINT:
        api_key = os.environ.get("TYPESAFE_API_KEY", "").strip()
    if not api_key and ENDPOINT.startswith("https:"):
        raise ts.TypeSafeError(f"Set TYPESAFE_BASE_URL to {ENDPOINT}, and TYPESAFE_API_KEY to that server's key.")
    api_key = api_key or "none"  # the SDK needs one, even for a local server that does not
    return ts.AsyncTypeSafeClient(base_url=ENDPOINT, api_key=api_key, model=MODEL, compression=False, **options)
