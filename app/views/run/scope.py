"""Choosing which records the next run asks about, and what it is called."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from batteries.base.arrays import Rows
from batteries.base.ids import fingerprint
from batteries.data.records import Records
from batteries.workflows.scope import Scope
from ui import inputs, session, tab, textbox

_ALL, _LABELLED, _SAMPLE = "All", "Labelled", "Sample"


@dataclass
class NextRun:
    """What this tab has chosen for its next run."""

    kind: str = _ALL
    sample: int = 200
    name: str = ""

    @property
    def scope(self) -> Scope:
        return Scope(labelled=self.kind == _LABELLED, sample=self.sample if self.kind == _SAMPLE else None)


def draw() -> Scope:
    """Ask for the next run's scope and name."""
    chosen = tab.own(NextRun)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.segmented_control(
            "Records to ask",
            [_ALL, _LABELLED, _SAMPLE],
            required=True,
            help="The others can be asked later, in the same run. A sample is random, and the same every time.",
            **inputs.bind("run scope", chosen.kind, partial(setattr, chosen, "kind")),
        )
        if chosen.kind == _SAMPLE:
            size = inputs.bind("run sample", chosen.sample, partial(setattr, chosen, "sample"))
            st.number_input("Sample size", min_value=1, step=100, width=100, **size)
        textbox.draw(
            "Name of the next run",
            chosen.name,
            lambda typed: setattr(chosen, "name", typed["value"]),
            key="next run name",
            placeholder="Optional",
        )
    return chosen.scope


def records_at(records: Records, rows: Rows | None) -> Records:
    """Give the records that a run would ask about."""
    if rows is None:
        return records
    return records.memo().latest(records_at, lambda: records.take(rows), rows.tobytes())


def identity(asked: Records) -> int | str:
    """Tell apart, in a cache's key, the parts of the tab's set that `records_at` gives."""
    record_set = session.current().record_set
    return len(asked) if record_set and len(asked) == record_set.size else fingerprint(asked.ids)
