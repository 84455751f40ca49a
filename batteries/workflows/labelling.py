"""Labelling records, taking labels back, and unsealing them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from batteries.base.arrays import Rows
from batteries.data.provenance import design
from batteries.design.battery import Battery
from batteries.design.subjects import member_ids, subjects
from batteries.store import label_edits, record_sets, seals
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace


class Edit(NamedTuple):
    """One label, named by ids."""

    row: int
    subject: str
    member: str | None


def label(workspace: Workspace, saved: Saved, record_set: str, edits: Sequence[Edit], how: label_edits.How) -> None:
    """Save labels as one step."""
    by_id = {subject.id: subject for subject in subjects(saved.battery)}
    coded = [
        label_edits.Edit(row, by_id[subject], None if member is None else member_ids(by_id[subject]).index(member))
        for row, subject, member in edits
    ]
    label_edits.write(workspace, saved, record_set, coded, how)


def undo(workspace: Workspace, record_set: str) -> list[int]:
    """Take back the last step, and give its records' rows."""
    return label_edits.undo(workspace, record_set)


def unseal(workspace: Workspace, battery: Battery, record_set: str, rows: Rows | None = None) -> None:
    """Bring the labels of some records, or of all, into view."""
    chosen = np.arange(record_sets.listing(workspace)[record_set].size) if rows is None else rows
    seals.see(workspace, record_set, chosen, design(battery))
