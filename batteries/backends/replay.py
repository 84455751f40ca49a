"""Answers from a recording, for requests that come one at a time and in any wording."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from threading import Event

from batteries.base.errors import BadInput
from batteries.base.jsontext import to_json
from batteries.data.answers import SCRIPTED, Reply, Source
from batteries.data.counts import Result
from batteries.data.request import Request
from batteries.formats.recording import Line, LineReader, parse_line


class Replay:
    """Looks each request up by its state. `Scripted` would read the whole recording again for every new wording."""

    name, place = SCRIPTED, ""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._by_state: defaultdict[str, list[tuple[dict[str, str], str]]] = defaultdict(list)
        shared = lru_cache(maxsize=64)(lambda wording: dict(wording))
        for line in lines:
            for each in (line, *(stage.line() for stage in line.stages or ())):
                # As text, the answers take a fraction of the memory.
                kept = to_json({"model": each.model, "answers": each.answers, "error": each.error})
                self._by_state[to_json(each.state)].append((shared(each.wording), kept))
        if not self._by_state:
            raise BadInput("The recording is empty.")

    def answer(self, requests: Sequence[Request], stop: Event) -> Iterator[list[Reply]]:
        yield [self._reply(request) for request in requests]

    def _reply(self, request: Request) -> Reply:
        """Give the first line that answers every question, or else say what is lacking."""
        reader, cause = LineReader(request.questions), "The script has no line with this state."
        for fingerprints, text in self._by_state.get(request.state, ()):
            line = parse_line(text)
            line.fingerprints = fingerprints
            reply = Reply(request, Source(SCRIPTED, line.model or ""), *reader.read(line))
            if reply.result is Result.ANSWERED:
                return reply
            lacking = next(question.key for question in request.questions if question.id not in reply.answers)
            cause = reply.error or f"The script has this state, but no answer to “{lacking}” as it is worded now."
        return Reply(request, Source(SCRIPTED), error=cause)
