"""The client of a battery whose model has a gateway's name, when no run says which gateway that is."""

# ruff: noqa: F821  (the exported module defines the annotated names)

import os
from typing import Any

import typesafe_sdk as ts

MODEL: str | None


def open_client(**options: Any) -> ts.AsyncTypeSafeClient:
    """Open a client for the gateway in TYPESAFE_BASE_URL. Without one, the gateway's key would go to TypeSafe."""
    if not (options.get("base_url") or os.environ.get("TYPESAFE_BASE_URL", "").strip()):
        raise ts.TypeSafeError(f"{MODEL} is a gateway's name for a model. Set TYPESAFE_BASE_URL to its address.")
    return ts.AsyncTypeSafeClient(model=MODEL, compression=False, **options)
