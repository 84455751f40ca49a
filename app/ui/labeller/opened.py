"""Labelling a record where it is open, on any page."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from batteries.base.arrays import Rows
from batteries.base.ids import fingerprint
from batteries.data import provenance
from batteries.data.label_rows import LabelRows
from batteries.data.labels import Labels
from batteries.design.subjects import Subject
from batteries.engine.pattern import Level, levels_of
from batteries.engine.study import Study
from batteries.store import versions
from batteries.store.record_sets import RecordSet
from batteries.store.versions import Saved
from ui import data, examples, session
from ui.labeller import component, outbox
from ui.labeller.component import Json


class Home(NamedTuple):
    """The battery and the set in which a study's labels are stored."""

    saved: Saved
    record_set: RecordSet

    @classmethod
    def of(cls, battery_id: str | None = None, record_set: str | None = None) -> "Home":
        """Find them by their ids. By default they are the tab's."""
        now = session.current()
        found = now.record_sets[record_set] if record_set else now.record_set
        assert found
        return cls(versions.load(session.workspace(), battery_id) if battery_id else now.saved, found)


class _Shown(NamedTuple):
    """The answers that are on screen for one row."""

    study: Study
    row: int


def for_row(study: Study, row: int, *, key: str, first: str | None = None, home: Home | None = None) -> None:
    """Label one row of a study, beside its answers. The keys start at the subject with the id `first`."""
    home, connection = connect(home)
    level, rows = rows_like(study, home)
    if level and rows and (stored := int(locate(study, np.array([row]), rows)[0])) >= 0:
        line = _line(level, rows, stored, _Shown(study, row))
        _draw(home, [line], rows.subjects, [key, level.name], first=first, answer_shown=True, **connection)


def for_record(record: int, *, key: str, studies: Mapping[str, Study] | None = None) -> None:
    """Label one of the tab's records at every level. `studies` has each level's answers, if they are on screen."""
    home, connection = connect(None)
    records, labels = data.loader().labelled(*home)
    lines, subjects = [], dict[str, Subject]()
    for level in levels_of(home.saved.battery):
        rows = level.label_rows(records, labels)
        subjects |= {subject.id: subject for subject in rows.subjects}
        own = rows.rows_of(np.array([record])).tolist()
        study = (studies or {}).get(level.name)
        shown = [_Shown(study, row) for row in _rows_of(study, record)] if study else []
        for position, row in enumerate(own):
            lines.append(_line(level, rows, row, shown[position] if len(shown) == len(own) else None))
    if lines:
        _draw(home, lines, list(subjects.values()), [key], first=None, answer_shown=bool(studies), **connection)


def connect(home: Home | None) -> tuple[Home, Json]:
    """Save the labels that are waiting, and give the set at its revision after that, with the outbox's connection."""
    outbox.save_waiting()
    return Home.of(home.saved.id, home.record_set.id) if home else Home.of(), outbox.connection()


def rows_like(study: Study, home: Home) -> tuple[Level, LabelRows] | tuple[None, None]:
    """Give the level that a study is of, and all that there is to label there, unless the battery has lost it."""
    name = levels_of(study.battery)[0].name
    level = next((level for level in levels_of(home.saved.battery) if level.name == name), None)
    return (level, level.label_rows(*data.loader().labelled(*home))) if level else (None, None)


def locate(study: Study, chosen: Rows, rows: LabelRows) -> Rows:
    """Find some rows of a study among those of its set, or -1. A study may be of only some of the records."""
    records = in_run = study.record_rows(chosen)
    ids, stored_ids = study.whole_run.records.ids, rows.records.ids
    if ids is not stored_ids and ids != stored_ids:
        stored = {name: row for row, name in enumerate(stored_ids)}
        records = np.array([stored.get(ids[row], -1) for row in in_run.tolist()], np.intp)
    first, size = _spans(study.record_rows(np.arange(len(study))), in_run)
    stored_first, stored_size = _spans(rows.record_rows, records)
    # An earlier version of the battery may have read another list of items.
    return np.where(size == stored_size, stored_first + chosen - first, -1)


def _spans(record_rows: Rows, records: Rows) -> tuple[Rows, Rows]:
    """Give each record's first row, and how many it has."""
    order = np.argsort(record_rows, kind="stable")  # a sample that was asked again need not be in order
    first, end = np.searchsorted(record_rows, [records, records + 1], sorter=order)
    return np.append(order, 0)[first], end - first


def _rows_of(study: Study, record: int) -> list[int]:
    return np.flatnonzero(study.run.whole[1] == record).tolist() if study.run.whole else [record]


def _line(level: Level, rows: LabelRows, row: int, shown: _Shown | None) -> Json:
    """Describe one row's labels, less those that its other labels make pointless."""
    place = component.place(rows, row)
    sealed = bool(provenance.sealed(rows.records)[place["record"]])
    # Which labels a sealed record has, or rules out, could give the others away.
    visible = Labels({s: np.where(sealed, -1, codes[row : row + 1]) for s, codes in rows.labels.codes.items()}, {})
    pointless = {subject for subject, mask in level.irrelevant(visible).items() if mask[0]}
    cells = {}
    for subject in rows.subjects:
        has_label = sealed or bool(rows.labels.codes[subject.id][row] >= 0)
        if subject.id not in pointless:
            cells[subject.id] = component.cell(rows, row, subject, has_label=has_label, sealed=sealed, ask=False)
            cells[subject.id]["answers"] = component.answers(*shown, subject.id) if shown else []
    return {"row": f"{level.name}:{row}", "id": rows.shown(row).id, "item": rows.item(row), "cells": cells, **place}


def _draw(
    home: Home, lines: list[Json], subjects: Sequence[Subject], where: list[str], first: str | None, **more: object
) -> None:
    ids = {"battery": home.saved.id, "record_set": home.record_set.id}
    view = fingerprint([ids, where, [line["row"] for line in lines]])
    needed = [subject for subject in subjects if any(subject.id in line["cells"] for line in lines)]
    component.draw(view, needed, layout="opened", rows=lines, how="picked", within=None, first=first, **ids, **more)
    if lines[0]["item"] is None and examples.is_for(home.saved.id, home.record_set.id):
        examples.offer(lines[0]["record"], key=where[0], first=first)
