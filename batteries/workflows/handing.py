"""Handing a batch of records to a colleague as a spreadsheet. `growth_plan.plan_labels` takes it back."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from batteries.analysis.queues import Queue, sample_order
from batteries.base.arrays import Rows
from batteries.base.errors import BadInput
from batteries.base.ids import new_id
from batteries.data.label_rows import LabelRows
from batteries.data.labels import Labels
from batteries.data.provenance import How
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.subjects import subject_name
from batteries.engine.pattern import levels_of
from batteries.formats.records.table import quoted
from batteries.formats.sheet import write_sheet
from batteries.store import batches
from batteries.store.batches import Batch
from batteries.store.workspace import Workspace

DEFAULT_SIZE = 100


class Handed(NamedTuple):
    """A batch, and its workbook."""

    batch: Batch
    data: bytes


def can_hand_out(queue: Queue) -> bool:
    """Tell whether a queue has a row for each record, with the same options in all, as a spreadsheet needs."""
    return type(queue.rows) is LabelRows and bool(queue.asked)


def random_queue(battery: Battery, records: Records, labels: Labels, names: Sequence[str] = ()) -> Queue:
    """Make the random queue for the questions and decisions with some names, or else for every question."""
    for level in levels_of(battery):
        rows = level.label_rows(records, labels)
        offered = {subject_name(subject): subject for subject in rows.subjects}
        wanted = dict.fromkeys(names) or [name for name in offered if name in battery.by_key]
        queue = Queue(level, rows, [offered[name] for name in wanted if name in offered], at_random=True)
        if can_hand_out(queue):
            if unknown := [name for name in names if name not in offered]:
                raise BadInput(f"A batch cannot ask for {quoted(unknown)}. It can ask for {quoted(offered)}.")
            return queue
    raise BadInput(f"The battery has no question {quoted(names) or 'about whole records'} that a batch can ask.")


def hand_out(workspace: Workspace, record_set: str, queue: Queue, size: int, order: Rows | None = None) -> Handed:
    """Write the head of a queue as a spreadsheet, and remember how it was drawn.

    Without an `order` it is the random one. Records that are out in another batch come last.
    """
    if size < 1:
        raise BadInput("A batch has at least 1 record.")
    records = queue.rows.records
    how: How = "random" if order is None and queue.at_random else "picked"
    waiting = queue.waiting(sample_order(records) if order is None else order)
    if not len(waiting):
        raise BadInput("No record is waiting for these labels.")
    with workspace.writing():
        free = waiting[~np.isin(waiting, batches.rows_out(workspace, record_set))]
        rows, batch_id = (free if len(free) else waiting)[:size].tolist(), new_id()
        sheet = write_sheet(batch_id, [records[row] for row in rows], queue.asked)
        batch = Batch(batch_id, record_set, rows, how, sheet.bindings)
        batches.add(workspace, batch)
    return Handed(batch, sheet.data)
