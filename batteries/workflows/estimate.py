"""What a live run would send and cost, before it starts."""

from collections.abc import Sequence
from dataclasses import dataclass

from batteries.backends.cached import AnswerCache, look_up, needs_of
from batteries.backends.journal import Journal, split
from batteries.backends.runner import sample_rows
from batteries.base.words import counted, dollars
from batteries.data.records import Records
from batteries.data.request import DOLLARS_PER_TOKEN, Request, model_for
from batteries.design.battery import Battery
from batteries.engine.requests import requests_for


@dataclass(frozen=True)
class Estimate:
    requests: int
    tokens: int
    #: Answers wanted, and those of them that are in the cache or the journal, or repeat another record's.
    answers: int
    cached: int
    repeated: int
    #: Why some records cannot be asked about, if so.
    problem: str | None
    sampled: bool

    @property
    def cost(self) -> float:
        return self.tokens * DOLLARS_PER_TOKEN

    @property
    def savings(self) -> str:
        about = "about " if self.sampled else ""
        repeated = f", and {self.repeated:,} more repeat another record’s" if self.repeated else ""
        return f"The cache covers {about}{self.cached:,} of {counted(self.answers, 'answer')}{repeated}."

    def __str__(self) -> str:
        bill = f"about {self.tokens:,} tokens and {dollars(self.cost)}"
        return f"{counted(self.requests, 'request')}, {bill}. {self.savings}"


def estimate(battery: Battery, records: Records, cache: AnswerCache | None, journal: Journal | None = None) -> Estimate:
    """Foretell a live run from a sample of the records.

    An alias is taken to mean what it last did. If it has moved, the run finds out and asks everything.
    """
    rows, scale = sample_rows(battery, records)
    wanted = list(requests_for(battery, records, rows))
    sendable = [request for request in wanted if not request.problem]
    answers, cached = sum(len(request.questions) for request in sendable), 0
    asked: Sequence[Request] = sendable
    if journal:
        resumed, asked = split(journal, sendable)
        cached += sum(len(reply.answers) for reply in resumed)
    if cache:
        needs = needs_of(asked)
        known = look_up(cache, cache.version_of(model_for(battery)), needs)
        cached += sum(sum(key in known for key in need.keys) * len(need.requests) for need in needs)
        asked = [request for need in needs if (request := need.missing(known))]
    parts = [part for request in asked for part in request.parts()]
    repeated = answers - cached - sum(len(request.questions) for request in asked)
    counts = len(parts), sum(part.tokens() for part in parts), answers, cached, repeated
    requests, tokens, answers, cached, repeated = (round(count * scale) for count in counts)
    problem = next((request.problem for request in wanted if request.problem), None)
    return Estimate(requests, tokens, answers, cached, repeated, problem, scale > 1)
