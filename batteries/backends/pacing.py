"""How hard a live run pushes: how long it keeps trying, and what it may spend."""

import math
import random
from dataclasses import dataclass

from batteries.backends.base import RunStopped
from batteries.base.words import dollars
from batteries.data.request import DOLLARS_PER_TOKEN
from batteries.data.token_limits import MAX_TOKENS, OVERHEAD_TOKENS

CONCURRENCY = 32
MAX_CONCURRENCY = 256


@dataclass(frozen=True)
class Patience:
    """How long to keep trying a request. Times are in seconds."""

    attempts: int = 8
    #: For the first attempt. Each time-out doubles it, up to `longest_timeout`.
    timeout: float = 10
    longest_timeout: float = 60
    #: The first pause between attempts, which doubles up to 32 times this.
    backoff: float = 0.25
    #: The run stops if the server asks for a longer wait than this, or answers nothing at all for `outage`.
    longest_wait: float = 600
    outage: float = 120

    def pause(self, failures: float) -> float:
        return self.backoff * math.exp2(min(failures - 1, 5)) * random.uniform(0.5, 1)


PATIENT = Patience()
#: For one record, while the user watches.
QUICK = Patience(attempts=2, timeout=4, longest_timeout=4, longest_wait=2)


class Budget:
    """A spending cap, at TypeSafe's list price.

    Requests in flight count against it at the most that they could cost. Close to the cap they therefore go one at a
    time, each at its estimate as corrected by the bills so far.
    """

    def __init__(self, cap: float | None = None, spent_tokens: int = 0) -> None:
        self._cap = cap
        self._spent = spent_tokens
        self._reserved = 0
        #: The most by which a bill has exceeded its estimate, as it does for hex and for some scripts.
        self._excess = 1.0

    def covers(self, requests: int) -> bool:
        """Tell whether so many stay under the cap, whatever their size."""
        return self._allows(requests * MAX_TOKENS)

    def reserve(self, estimate: int, size: int) -> int | None:
        """Set tokens aside for a request of `size` bytes. None means that it must wait for those in flight."""
        expected = math.ceil(estimate * self._excess)
        ceiling = max(expected, OVERHEAD_TOKENS + size)  # no token is shorter than a byte
        if self._reserved and not self._allows(self._reserved + ceiling):
            return None
        if self._cap is not None and not self._allows(expected):
            raise RunStopped(
                f"The next request would pass the spending cap of {dollars(self._cap)}. Raise it to go on."
            )
        self._reserved += ceiling
        return ceiling

    def settle(self, reserved: int, estimate: int, billed: int) -> None:
        """Replace what was set aside with what was billed."""
        self._reserved -= reserved
        self._spent += billed
        self._excess = max(self._excess, billed / estimate)

    def _allows(self, tokens: int) -> bool:
        return self._cap is None or (self._spent + tokens) * DOLLARS_PER_TOKEN <= self._cap
