"""Giving a log's answers the text and the labels of the records that they are about."""

from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from batteries.base.errors import BadInput
from batteries.base.jsontext import to_json
from batteries.base.words import counted, listed
from batteries.data.answers import Run
from batteries.data.counts import Result
from batteries.data.logged import NO_STATE
from batteries.data.records import Records
from batteries.data.split import twins_of
from batteries.formats.recording.writing import meta_with_unsent


class Joined(NamedTuple):
    run: Run
    #: What found no partner, as sentences for the user.
    notes: list[str]


def join_records(run: Run, records: Records) -> Joined:
    """Find each line's record: by its text, and by its id if it has no text or several records have that text."""
    logged, rows = run.records, _rows(run, records)
    if max(rows) < 0:
        by = "an id" if logged.states[0] == NO_STATE else "the text"
        raise BadInput(
            f"No line has {by} of one of the records. The first line is {logged.ids[0]}, and the first record is "
            f"{records.ids[0]}."
        )
    ids, states, expect, meta, provenance = map(list, (logged.ids, logged.states, *_others(logged)))
    taken = set(records.ids)
    for line, row in enumerate(rows):
        if row < 0:
            ids[line] = f"line {ids[line]}" if ids[line] in taken else ids[line]
            continue
        ids[line], state, own = records.ids[row], records.states[row], records.meta[row]
        if states[line] == NO_STATE:
            states[line] = state
        else:
            own = meta_with_unsent(own, state, states[line])
        meta[line] = _merged(own, meta[line])
        expect[line] = _merged(expect[line], records.expect[row])
        provenance[line] = _merged(provenance[line], records.provenance[row])
    fields = logged.fields if NO_STATE not in logged.states else tuple(dict.fromkeys(records.fields + logged.fields))
    notes = []
    if strays := [name for name, row in zip(logged.ids, rows, strict=True) if row < 0]:
        notes.append(f"No record matches {counted(len(strays), 'line')} of the log{listed(strays[:6])}.")
    if len(absent := np.setdiff1d(np.arange(len(records)), rows)):
        some = listed([records.ids[row] for row in absent[:6]])
        notes.append(f"Not in the log, and so not in the figures: {counted(len(absent), 'record')}{some}.")
    return Joined(replace(run, records=Records(ids, states, expect, meta, provenance, fields)), notes)


def labelled_run(run: Run, records: Records) -> Joined:
    """Join a log to its records, without the lines that fall short on a record which another line answers.

    A capture that was added to holds each record again, after a failure or a rewording.
    """
    run, notes = join_records(run, records)
    whole, ids, states = run.results() == Result.ANSWERED, run.records.ids, run.records.states
    if whole.all():
        return Joined(run, notes)
    answered = {(ids[row], states[row]) for row in np.flatnonzero(whole).tolist()}
    if superseded := [row for row in np.flatnonzero(~whole).tolist() if (ids[row], states[row]) in answered]:
        lines = counted(len(superseded), "line")
        notes.append(f"Left out: {lines} with a failure or other wording, for records that another line answers.")
        run = run.take(np.delete(np.arange(len(run)), superseded))
    return Joined(run, notes)


def _others(records: Records) -> tuple[list[str], ...]:
    return records.expect, records.meta, records.provenance


def _rows(run: Run, records: Records) -> list[int]:
    logged, by_id = run.records, {name: row for row, name in enumerate(records.ids)}
    named = [by_id.get(name, -1) for name in logged.ids]
    if all(state == NO_STATE for state in logged.states):
        return named
    sent = run.battery.fields or logged.fields
    texts = twins_of(records, sent if len(records.fields) > 1 and set(sent) <= set(records.fields) else ()).tolist()
    by_text = {text: row for row, text in reversed(list(enumerate(texts)))}
    lines = zip(named, logged.states, twins_of(logged).tolist(), strict=True)
    return [
        row if state == NO_STATE or (row >= 0 and texts[row] == text) else by_text.get(text, -1)
        for row, state, text in lines
    ]


def _merged(first: str, second: str) -> str:
    if "{}" in (first, second):
        return second if first == "{}" else first
    return to_json(msgspec.json.decode(first) | msgspec.json.decode(second))
