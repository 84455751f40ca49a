"""The requests that a battery makes for records, in every stage."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from batteries.base.arrays import Codes
from batteries.base.errors import BadInput
from batteries.data.answers import Run
from batteries.data.counts import Result
from batteries.data.records import Record, Records
from batteries.data.request import DEFAULT_FIELD, Request, model_for, state_for
from batteries.design.battery import Battery
from batteries.engine.pattern import chain_of


def main_requests(battery: Battery, records: Records, rows: Iterable[int] | None = None) -> Iterator[Request]:
    """Give each record's first request."""
    model, chain = model_for(battery), chain_of(battery)
    for row in range(len(records)) if rows is None else rows:
        try:
            state, problem = state_for(battery, records, row), None
        except BadInput as error:
            state, problem = records.states[row], str(error)
        request = Request(row, records.ids[row], model, state, battery.questions, problem=problem)
        yield chain.main(request, records[row]) if chain else request


def requests_for(battery: Battery, records: Records, rows: Iterable[int] | None = None) -> Iterator[Request]:
    """Give every request that a run may send. One that depends on earlier answers is given at its largest."""
    mains, chain = main_requests(battery, records, rows), chain_of(battery)
    if chain is None:
        yield from mains
        return
    for main in mains:
        later = [] if main.problem else list(chain.at_most(main, records[main.row]))
        if main.questions or not later:  # every record gives one, even if it has nothing to ask
            yield main
        yield from later


def request_for_state(battery: Battery, state: object) -> Request:
    """Give the first request for a state that belongs to no set of records."""
    return requests_for_state(battery, state)[0]


def requests_for_state(battery: Battery, state: object) -> list[Request]:
    """Give the requests for a state that belongs to no set of records."""
    if not isinstance(state, str | dict | list):
        raise BadInput("A state is a JSON string, object or array.")
    requests = list(requests_for(battery, Records.of([Record("1", state)])))
    if problem := requests[0].problem:
        raise BadInput(problem)
    return requests


def placeholder_state(battery: Battery) -> dict[str, Any]:
    """Make up a state, for a preview without records."""
    chain = chain_of(battery)
    return {**dict.fromkeys(battery.fields or (DEFAULT_FIELD,), "…"), **(chain.placeholder if chain else {})}


def results_of(run: Run) -> Codes:
    """Give each record's `Result`. One with nothing to ask, such as an empty list, is answered without a request."""
    results = run.results()
    if chain_of(run.battery):
        unanswered = np.flatnonzero(results == Result.UNANSWERED).tolist()
        for request in requests_for(run.battery, run.records, unanswered):
            if not (request.questions or request.problem):
                results[request.row] = Result.ANSWERED
    return results
