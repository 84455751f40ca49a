"""The client of a battery that was measured at TypeSafe, or not at all."""

# ruff: noqa: F821  (the exported module defines the annotated names)

from typing import Any

import typesafe_sdk as ts

MODEL: str | None


def open_client(**options: Any) -> ts.AsyncTypeSafeClient:
    """Open a client, with the key in TYPESAFE_API_KEY."""
    return ts.AsyncTypeSafeClient(model=MODEL, **options)
