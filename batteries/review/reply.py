"""A reviewer's reply, and where an experiment stands after all of them."""

from collections.abc import Mapping, Sequence
from typing import Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from batteries.base.values import Value

Verdict = Literal["approve", "changes", "propose"]

VERDICT_WORDS: Mapping[Verdict, str] = {
    "approve": "approved it",
    "changes": "asked for changes",
    "propose": "proposed other thresholds",
}
STANDING_WORDS: Mapping[Verdict | None, str] = {
    None: "Not reviewed",
    "approve": "Approved",
    "changes": "Changes requested",
    "propose": "Other thresholds proposed",
}


class Comment(Value):
    """A reviewer's remark on one record."""

    #: The record's place in the experiment, from 0.
    row: int = Field(ge=0)
    text: str = Field(max_length=20_000)


class Reply(Value):
    """One reviewer's verdict on one experiment."""

    #: The fingerprint of the experiment that it answers.
    experiment: str
    reviewer: str = Field(min_length=1, max_length=200)
    made_at: AwareDatetime
    verdict: Verdict
    comment: str = Field(default="", max_length=20_000)
    #: The values that the reviewer would change.
    thresholds: Mapping[str, float] = {}
    comments: tuple[Comment, ...] = ()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.thresholds) != (self.verdict == "propose"):
            raise ValueError("A reply has thresholds if it proposes others, and only then.")
        return self

    def __str__(self) -> str:
        return f"{self.reviewer} {VERDICT_WORDS[self.verdict]} on {self.made_at:%Y-%m-%d}."


def latest_replies(replies: Sequence[Reply]) -> list[Reply]:
    """Keep each reviewer's newest reply."""
    return list({reply.reviewer.casefold(): reply for reply in sorted(replies, key=lambda r: r.made_at)}.values())


def standing(replies: Sequence[Reply]) -> Verdict | None:
    """Give the verdict that stands, if any. One reviewer's objection outweighs another's approval."""
    given = {reply.verdict for reply in latest_replies(replies)}
    order: tuple[Verdict, ...] = ("changes", "propose", "approve")
    return next((verdict for verdict in order if verdict in given), None)
