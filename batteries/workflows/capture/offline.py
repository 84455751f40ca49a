"""Answering a program's requests from a backend, as the service would."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from multidict import CIMultiDict

from batteries.backends.base import Backend
from batteries.backends.endpoint import PATH
from batteries.base.errors import BatteriesError
from batteries.base.ids import new_id
from batteries.base.jsontext import as_text, to_json
from batteries.data.answers import Source
from batteries.data.request import Request
from batteries.data.wire import write_answer
from batteries.formats.battery_json import questions_from
from batteries.workflows.capture.messages import Call, Response

_MODEL = {"name": "jev-latest", "description": "Answered offline by batteries capture.", "release_date": "1970-01-01"}


class Offline:
    """Sends nothing anywhere, and takes any key or none."""

    def __init__(self, backend: Backend) -> None:
        self.source, self._backend = Source(backend.name), backend
        self._worker = ThreadPoolExecutor(1)  # a backend answers one caller at a time

    async def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    async def respond(self, call: Call) -> Response:
        if (call.method, call.path) == ("POST", PATH):
            response = await asyncio.get_running_loop().run_in_executor(self._worker, self._answer, call)
        elif (call.method, call.path) == ("GET", "/v1/models"):
            response = Response.of({"models": [_MODEL]})
        else:
            response = Response.refusal(404, f"Offline, only POST {PATH} and GET /v1/models are answered.")
        # The Python SDK raises when a program reads the id of a response that has none.
        response.headers = CIMultiDict([*response.headers.items(), ("x-typesafe-request-id", f"offline_{new_id()}")])
        return response

    def _answer(self, call: Call) -> Response:
        """Answer a request, or refuse it with a status that no SDK retries."""
        try:
            call.check()
            model, questions = as_text(call.document.get("model", "")), questions_from(call.document["questions"])
            request = Request(0, "", model, to_json(call.document["state"]), questions)
            [reply] = [reply for batch in self._backend.answer([request], Event()) for reply in batch]
        except BatteriesError as error:
            return Response.refusal(422, str(error))
        if reply.error:
            return Response.refusal(422, reply.error)
        answers = {question.key: write_answer(question, reply.answers[question.id]) for question in questions}
        usage = {"input_tokens": 0, "output_tokens": 0} | ({"truncated": True} if reply.truncation else {})
        return Response.of({"model": reply.source.model or model, "answers": answers, "usage": usage})
