"""Cutting a stored set of conversations into turns."""

from batteries.base.errors import BadInput
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.engine.pattern import record_form
from batteries.formats.records.options import MAX_BYTES
from batteries.store import record_sets
from batteries.store.record_sets import RecordSet
from batteries.store.workspace import Workspace


def cut_into_turns(workspace: Workspace, battery: Battery, name: str, conversations: Records) -> RecordSet:
    """Save the turns of the set called `name` as a new set. That set stays as it is."""
    turns, _ = record_form(battery).finish(conversations)
    check_turns_fit(turns)
    return record_sets.save(workspace, f"{name}, by turn", turns)


def check_turns_fit(turns: Records) -> None:
    """Refuse turns that outgrow the limit on a file. The workspace holds each one's whole history."""
    size = 0
    for state in turns.states:
        if (size := size + len(state)) > MAX_BYTES:
            raise BadInput(
                f"With its history in each turn, this is more than {MAX_BYTES >> 30} GB, which is the app's limit. "
                "Take fewer conversations, or use `batteries run`."
            )
