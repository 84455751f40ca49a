"""How hard a live run pushes: how long it keeps trying, how many requests are in flight, and what it may spend."""

import asyncio
import math
import random
from collections import deque
from dataclasses import dataclass
from itertools import takewhile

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


class Gate:
    """Lets a changing number of requests through at once.

    A throttled reply takes one place away and ten good ones give it back. That settles just above the server's limit,
    and unlike halving it is not dragged down by an occasional refusal that has nothing to do with our load.
    """

    def __init__(self, maximum: int, *, opened: bool = True) -> None:
        """Start at the maximum or, until `open` is called, with one request at a time."""
        self.limit = float(maximum if opened else 1)
        self._maximum = maximum
        self._opened = opened
        self._inside = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def enter(self) -> None:
        if self._waiting or self._inside >= int(self.limit):
            self._waiting.append(turn := asyncio.get_running_loop().create_future())
            await turn
        else:
            self._inside += 1

    def leave(self) -> None:
        self._inside -= 1
        while self._waiting and self._inside < int(self.limit):
            if not (turn := self._waiting.popleft()).cancelled():
                self._inside += 1
                turn.set_result(None)

    def clear(self) -> None:
        """Forget requests that were abandoned, but keep the limit that has been learnt."""
        self._inside = 0
        self._waiting.clear()

    def open(self) -> None:
        if not self._opened:
            self._opened, self.limit = True, self._maximum

    def widen(self) -> None:
        self.limit = min(self.limit + 0.1, self._maximum)

    def narrow(self, limit_when_sent: float) -> None:
        """Take a place away. Requests that were refused together take away a quarter at most."""
        self.limit = min(self.limit, max(self.limit - 1, limit_when_sent * 0.75, 1))


@dataclass
class Turn:
    """When a request may be sent."""

    at: float
    refused: bool = False


class Pace:
    """Spaces requests out, once a server has refused several in a row and asked for a second or more.

    Such a server counts requests in windows. Sending in bursts would fill a window early, and the wait would then run
    into the next. The pace starts just under what the last window admitted, and rises ever faster until refused again.
    """

    _IN_A_ROW, _MIN_ADMITTED, _SECONDS_TO_DOUBLE = 5, 10, 10

    def __init__(self) -> None:
        self._turns: deque[Turn] = deque(maxlen=10_000)
        self._rate, self._since, self._next = math.inf, 0.0, 0.0

    def turn(self, now: float) -> Turn:
        turn = Turn(max(now, self._next))
        growth = 1 + (max(turn.at - self._since, 0) / self._SECONDS_TO_DOUBLE) ** 3
        self._next = turn.at + 1 / (self._rate * growth)
        self._turns.append(turn)
        return turn

    def refused(self, turn: Turn, wait: float, now: float) -> bool:
        """Note a refusal, and tell whether pacing deals with it."""
        turn.refused = True
        if wait < 1:
            return False
        window = takewhile(lambda each: each.at > now - wait, reversed(self._turns))
        recent = [each.refused for each in window if each.at <= turn.at]
        admitted = recent.count(False)
        if all(recent[: self._IN_A_ROW]) and admitted >= self._MIN_ADMITTED:
            # A stretch across two windows can hold more than one admits, so a refusal soon after must slow down.
            cap = self._rate if now <= self._since else self._rate * 0.9 if now < self._since + 2 * wait else math.inf
            self._rate, self._since = min(0.97 * admitted / wait, cap), now + wait
        return self._rate < math.inf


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
