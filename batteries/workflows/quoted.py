"""What batteries keep of a set of records, as examples, when the set is deleted."""

from collections import defaultdict

import numpy as np

from batteries.base.words import counted, listed
from batteries.data.examples import rows_quoted
from batteries.design.examples import all_examples
from batteries.design.questions import Question
from batteries.store import examples, question_drafts, record_sets, versions
from batteries.store.workspace import Workspace

_PRESENT, _DRAFTS, _HISTORY = "its wording", "its drafts", "its history"
_REMEDY = (
    "Examples are record text, and deleting the set leaves them. Remove them on the Questions page. "
    "A battery's history and experiments keep them until the battery is deleted."
)


def examples_left_behind(workspace: Workspace, set_id: str) -> list[str]:
    """Name the records of a set that batteries hold as examples, in a sentence for each battery and place.

    Call it before the set is deleted. It reads the records only if some battery has examples.
    """
    wordings = _wordings_with_examples(workspace)
    record_set = record_sets.listing(workspace).get(set_id)
    if not wordings or record_set is None:
        return []
    records, names, sentences = record_sets.load(workspace, record_set), versions.names(workspace), []
    for battery_id, places in wordings.items():
        named = np.zeros(len(records), bool)
        for place in (_PRESENT, _DRAFTS, _HISTORY):
            found, keys = np.zeros(len(records), bool), []
            for question, fields in places[place]:
                rows = rows_quoted([question], fields, records)
                if not named[rows].all():
                    found[rows] = True
                    keys.append(question.key)
            if len(rows := np.flatnonzero(found & ~named)):
                ids = listed([records.ids[row] for row in rows[:6]])
                sentences.append(
                    f"“{names[battery_id]}” quotes {counted(len(rows), 'record')}{ids} in {place}, "
                    f"as examples for {', '.join(dict.fromkeys(keys))}."
                )
            named |= found
    return [*sentences, _REMEDY] if sentences else []


#: By place: each question that has examples, with the fields that its battery sends.
_Places = defaultdict[str, list[tuple[Question, tuple[str, ...]]]]


def _wordings_with_examples(workspace: Workspace) -> dict[str, _Places]:
    found: defaultdict[str, _Places] = defaultdict(lambda: defaultdict(list))
    for battery_id, version in examples.versions_with_examples(workspace):
        battery = versions.load(workspace, battery_id, version).battery
        place = _PRESENT if version == versions.load(workspace, battery_id).version else _HISTORY
        found[battery_id][place] += [(q, battery.fields) for q in battery.questions if all_examples(q)]
    for battery_id, _, draft in question_drafts.questions(workspace):
        if all_examples(draft):
            found[battery_id][_DRAFTS].append((draft, versions.load(workspace, battery_id).battery.fields))
    return found
