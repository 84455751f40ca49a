"""Keeping under a server's rate limit: how many requests are in flight, and how far apart they go."""

import asyncio
import math
from collections import deque
from dataclasses import dataclass
from itertools import takewhile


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
