"""Putting the live backend together, for every job that asks a server."""

from collections.abc import Callable

from batteries.backends.base import Backend
from batteries.backends.cached import Cached
from batteries.backends.endpoint import Endpoint
from batteries.backends.pacing import CONCURRENCY, PATIENT, Budget, Patience


def live_backend(
    endpoint: Endpoint | None = None,
    *,
    concurrency: int = CONCURRENCY,
    patience: Patience = PATIENT,
    max_cost: float | None = None,
    spent_tokens: int = 0,
    cache: bool = True,
    record_set: str | None = None,
    on_move: Callable[[str], None] | None = None,
) -> Backend:
    """Make a backend that asks a System One server.

    Args:
        endpoint: The server and its key. By default, those that the environment names.
        concurrency: The most requests in flight.
        patience: How long to keep trying.
        max_cost: The spending cap in dollars.
        spent_tokens: What already counts against the cap.
        cache: Whether to ask only for what the workspace's cache lacks, and to keep the answers there.
        record_set: The stored set with which the cached answers are deleted.
        on_move: Gets a sentence whenever an alias is found to have moved.
    """
    # Imported here, so that work which asks no server loads neither httpx nor DuckDB.
    from batteries.backends.live import Live

    endpoint = endpoint or Endpoint.at()
    live = Live(endpoint, concurrency, patience, Budget(max_cost, spent_tokens))
    if not cache:
        return live
    from batteries.store.cache import Cache
    from batteries.store.workspace import Workspace

    return Cached(live, Cache(Workspace.at(), live.place, record_set), endpoint.source, on_move)
