"""How many records a script answers, and why not the others."""

from dataclasses import dataclass

import msgspec

from batteries.backends.runner import replies_for, sample_rows
from batteries.backends.scripted import Script, Scripted
from batteries.data.counts import Result
from batteries.data.records import Records
from batteries.data.request import Request
from batteries.design.battery import Battery


@dataclass(frozen=True)
class Coverage:
    #: Records with an answer to every question, and with an answer to any.
    whole: int
    answered: int
    #: Why the others fall short, as sentences.
    reasons: list[str]
    sampled: bool


def coverage(battery: Battery, records: Records, backend: Scripted) -> Coverage:
    """Foretell a scripted run from a sample of the records."""
    rows, scale = sample_rows(battery, records)
    replies = [reply for batch in replies_for(battery, records, backend, rows) for reply in batch]
    stale = {question for reply in replies for question in reply.stale}
    lacking = {
        question.id
        for reply in replies
        if reply.answers and len(reply.answers) + len(reply.stale) < len(reply.request.questions)
        for question in reply.request.questions
        if question.id not in reply.answers and question.id not in reply.stale
    }
    reasons = []
    if empty := next((reply for reply in replies if reply.result is Result.UNANSWERED), None):
        reasons.append(_why_unanswered(empty.request, backend.scripts[-1]))
    for ids, reason in (
        (stale, "Its answers are to other wording, and so stale, for"),
        (lacking, "It lacks answers to"),
    ):
        if keys := [question.key for question in battery.questions if question.id in ids]:
            reasons.append(f"{reason} {', '.join([*keys[:8], '…'] if keys[8:] else keys)}.")
    if failed := next((reply for reply in replies if reply.error), None):
        reasons.append(f"Some records fail, such as {failed.request.record_id}: {failed.error}")
    whole = sum(reply.result is Result.ANSWERED for reply in replies)
    return Coverage(round(whole * scale), round(sum(bool(r.answers) for r in replies) * scale), reasons, scale > 1)


def _why_unanswered(request: Request, script: Script) -> str:
    first, record_id = next(script.parsed()), request.record_id
    if script.has(request):
        keys = ", ".join(list(first.answers or ())[:8]) or "nothing"
        return f"Its line for record {record_id} answers none of this battery’s questions. Its first line has {keys}."
    if first.state is None:
        return f"It has no line with the id of some records, such as {record_id}. Its first line’s id is {first.id}."
    sent, recorded = _shape(msgspec.json.decode(request.state)), _shape(first.state)
    if sent != recorded:
        return f"A script is matched by its exact state. Its states have {recorded}, but this battery sends {sent}."
    return f"It has no line with the exact state of some records, such as {record_id}."


def _shape(state: object) -> str:
    if state == {}:
        return "no fields"
    if isinstance(state, dict):
        return f"the field{'' if len(state) == 1 else 's'} {', '.join(f'“{name}”' for name in state)}"
    return "plain text" if isinstance(state, str) else "a list"
