"""Records as examples: what one contributes to a wording, and which records a wording already holds.

A wording that quotes a record has been told its answer, so neither that record nor a copy of it may be scored.
"""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from batteries.base.arrays import Rows
from batteries.base.jsontext import as_text
from batteries.data.records import CONTENT, Records
from batteries.data.request import state_for
from batteries.design.battery import Battery
from batteries.design.examples import Example, all_examples
from batteries.design.questions import Question

FLATTERED_BY_EXAMPLES = (
    "If the examples were chosen from among these labels, the rest score better than new records will. "
    "Measure on sealed labels or other records."
)


def example_from(battery: Battery, records: Records, row: int) -> Example:
    """Give a record as an example: all that the model sees of it. A lone text needs no field's name."""
    state: Example = msgspec.json.decode(state_for(battery, records, row))
    if isinstance(state, dict) and len(state) == 1 and isinstance(only := next(iter(state.values())), str):
        return only
    return state


def example_rows(battery: Battery, records: Records) -> Rows:
    """Find the records that are examples in a battery, and their copies. Without examples, no record is read."""
    key = example_rows, battery.wording_fingerprint
    return records.memo(CONTENT).recent(key, lambda: rows_quoted(battery.questions, battery.fields, records))


def rows_quoted(questions: Iterable[Question], fields: tuple[str, ...], records: Records) -> Rows:
    """Find the records that some questions' examples quote, when `fields` are sent.

    Case, spacing and the names of fields do not count. An example that is one text also quotes the records whose
    longest field it is, such as a ticket's body without its channel and date.
    """
    examples = (example for q in questions for found in all_examples(q).values() for example in found)
    wanted = [hash(whole) for whole, _ in map(_texts, examples) if whole]
    if not wanted:
        return np.zeros(0, np.intp)
    sent = fields if len(records.fields) > 1 else ()  # a set's one field is sent under any name
    hashes = records.memo(CONTENT).latest(rows_quoted, lambda: _hashes(records, sent), sent)
    return np.flatnonzero(np.isin(hashes, wanted).any(axis=1))


def _hashes(records: Records, sent: tuple[str, ...]) -> NDArray[np.int64]:
    """Hash each record's `_texts`. The hashes are Python's own, which are quick and last for one process."""
    states: Iterable[Any] = map(msgspec.json.decode, records.states)
    if sent:
        states = ({name: s[name] for name in sent if name in s} if isinstance(s, dict) else s for s in states)
    hashes = map(hash, chain.from_iterable(map(_texts, states)))
    return np.fromiter(hashes, np.int64, 2 * len(records)).reshape(-1, 2)


def _texts(state: Any) -> tuple[str, str]:
    """Give a state's whole text and that of its longest field, without case or spacing."""
    if isinstance(state, dict) and len(state) == 1:
        [state] = state.values()
    if isinstance(state, str):
        text = "".join(state.casefold().split())
        return text, text
    if not isinstance(state, dict | list):
        return _texts(as_text(state))
    parts = [_texts(part) for part in (state.values() if isinstance(state, dict) else state)]
    wholes = [whole for whole, _ in parts]
    longest = max((longest for _, longest in parts), key=len, default="")
    return "\0".join(sorted(wholes) if isinstance(state, dict) else wholes), longest
