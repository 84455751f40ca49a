"""Sending a request as the live backend does."""

# ruff: noqa: F821  (the exported module defines the annotated names)

import json
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import typesafe_sdk as ts

from batteries.data.reply_check import BadReplyError, answer_fault
from batteries.data.token_limits import needs_split

MODEL: str | None
open_client: Callable[[], ts.AsyncTypeSafeClient]


async def send_in_parts(
    state: Any, questions: Any, client: ts.AsyncTypeSafeClient | None = None, **options: Any
) -> ts.SystemOneResponse:
    """Ask the questions, halving them for as long as they are too many for one request."""
    items = list(questions.items())
    if not needs_split(json_size(state), [json_size(question) for _, question in items]):
        try:
            return await send_checked(state, questions, client, **options)
        except ts.TypeSafeAPIError as error:
            if len(items) == 1 or not (error.status == 413 or "max_tokens_exceeded" in str(error.body)):
                raise
    first = await send_in_parts(state, dict(items[: len(items) // 2]), client, **options)
    second = await send_in_parts(state, dict(items[len(items) // 2 :]), client, **options)
    if first.model != second.model:
        raise BadReplyError("The model changed between the parts of the request.")
    return ts.SystemOneResponse(model=first.model, usage=ts.Usage(), answers=first.answers | second.answers)


def json_size(value: Any) -> int:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=lambda question: question.model_dump())
    return len(text.encode())


async def send_checked(
    state: Any, questions: Any, client: ts.AsyncTypeSafeClient | None = None, **options: Any
) -> ts.SystemOneResponse:
    """Make one request, and check its reply."""
    async with nullcontext(client) if client else open_client() as opened:
        return checked(await opened.system_one(state, questions, model=MODEL, **options), questions)


def checked(response: ts.SystemOneResponse, questions: Any) -> ts.SystemOneResponse:
    """Raise BadReplyError for missing or impossible answers, which the SDK lets through."""
    answers = response.model_dump(mode="json")["answers"]
    for key, question in questions.items():
        if fault := answer_fault(dict(question), answers.get(key)):
            raise BadReplyError(f"The answer to “{key}” {fault}.")
    return response
