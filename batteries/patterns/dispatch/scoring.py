"""Whole calls against labelled calls. Nothing here reads a threshold's value."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np

from batteries.base.arrays import Codes, Mask
from batteries.base.jsontext import to_json
from batteries.data.labels import Labels
from batteries.design.battery import Battery
from batteries.design.edits import changed
from batteries.engine.study import Study, Truth
from batteries.patterns.common import choice_of
from batteries.patterns.dispatch.tools import DECISION, TOOL, Slot, tools_of


@dataclass(frozen=True, eq=False)
class Blame:
    """The choice of tool, or one argument. An argument is judged only where the tool was right."""

    #: The id of the tool's option and the argument's name. Both are None for the choice of tool.
    tool: str | None
    argument: str | None
    judged: int
    wrong: Mask
    #: Of the wrong ones: left out though the label has it, and filled in though the label does not.
    missed: int = 0
    invented: int = 0

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.wrong))


@dataclass(frozen=True, eq=False)
class Scores:
    """Which whole calls are right."""

    #: Records whose labels give a whole call, and those of them that have all its answers.
    labelled: Mask
    judged: Mask
    #: Among the judged.
    wrong: Mask
    #: Whatever spoiled a call, the most often first.
    blame: list[Blame]

    @property
    def counts(self) -> tuple[int, int]:
        """How many calls are right, and how many were judged."""
        return int(np.count_nonzero(self.judged & ~self.wrong)), int(np.count_nonzero(self.judged))


def score(study: Study) -> Scores:
    """Judge each record's whole call against its labelled one."""
    return study.remember(Scores, lambda: _score(study))


def _score(study: Study) -> Scores:
    battery, labels = study.battery, study.labels.codes
    picks = {question: column.picked for question, column in study.columns.items()}
    positions, tools = choice_of(battery, TOOL).positions, tools_of(battery)
    labelled, answered = labels[TOOL] >= 0, picks[TOOL] >= 0
    for name, tool in tools.items():
        other = labels[TOOL] != positions[name]
        for slot in tool.slots:
            labelled &= other | _whole(slot, labels)
            answered &= other | _whole(slot, picks)
    judged = labelled & answered
    parts = [Blame(None, None, int(np.count_nonzero(judged)), judged & (labels[TOOL] != picks[TOOL]))]
    for name, tool in tools.items():
        rows = np.flatnonzero(judged & (labels[TOOL] == positions[name]) & (picks[TOOL] == positions[name]))
        for slot in (slot for slot in tool.slots if slot.questions):
            meant, got = ({question: codes[question][rows] for question in slot.questions} for codes in (labels, picks))
            differs = (_effective(battery, slot, meant) != _effective(battery, slot, got)).any(axis=0)
            wrong = np.zeros(len(study), bool)
            wrong[rows] = differs
            change = (got[slot.stated] - meant[slot.stated])[differs] if slot.stated else np.zeros(0)
            parts.append(Blame(name, slot.name, len(rows), wrong, int((change < 0).sum()), int((change > 0).sum())))
    wrong = reduce(np.logical_or, (part.wrong for part in parts))
    return Scores(labelled, judged, wrong, sorted((p for p in parts if p.count), key=lambda p: (-p.count, p.judged)))


def _whole(slot: Slot, codes: Mapping[str, Codes]) -> Mask:
    valued: Mask = np.all([codes[question] >= 0 for question in slot.valued], axis=0)
    return (codes[slot.stated] == 0) | ((codes[slot.stated] == 1) & valued) if slot.stated else valued


def _effective(battery: Battery, slot: Slot, codes: Mapping[str, Codes]) -> Codes:
    """Give what the tool ends up with, as a row of codes per question. Stating the default changes nothing."""
    default = slot.argument.default
    if slot.choice:
        spelled = [to_json(value) for value in slot.values(battery)]
        fallback = [spelled.index(to_json(default)) if to_json(default) in spelled else -2]
    elif slot.members:
        values = [member.value for member in slot.members.values()]
        known = isinstance(default, list) and all(item in values for item in default)
        fallback = [int(value in default) if known and isinstance(default, list) else -2 for value in values]
    else:
        stated = codes[slot.questions[0]]
        return np.array([np.zeros_like(stated) if default == slot.argument.members[0].value else stated])
    given = np.array([codes[question] for question in slot.valued])
    return np.where(codes[slot.stated] == 1, given, np.array(fallback, np.int16)[:, None]) if slot.stated else given


def irrelevant(battery: Battery, labels: Labels) -> dict[str, Mask]:
    """Find, for each argument's question, the records whose labels show that it is no part of their call."""
    codes, positions = labels.codes, choice_of(battery, TOOL).positions
    masks: dict[str, Mask] = {}
    for name, tool in tools_of(battery).items():
        other = (codes[TOOL] >= 0) & (codes[TOOL] != positions[name])
        for slot in tool.slots:
            masks |= dict.fromkeys(slot.questions, other)
            if slot.stated:
                masks |= dict.fromkeys(slot.valued, other | (codes[slot.stated] == 0))
    return masks


def call_truth(study: Study) -> Truth:
    """Judge as the policy does, but let an automatic outcome act on the whole call and on no other tool's answers."""
    battery, codes = study.battery, dict(study.labels.codes)
    ours = {TOOL}
    for question, aside in irrelevant(battery, study.labels).items():
        # The rules read every question, so each needs some label. These cannot sway them.
        codes[question] = np.where(aside & (codes[question] < 0), np.int16(0), codes[question])
        ours.add(question)

    decision = battery.policy.decision(DECISION)
    outcomes = [
        o.replace(acts_on=[q for q in battery.acts_on(decision, o) if q not in ours]) for o in decision.outcomes
    ]
    decisions = changed(battery.policy.decisions, DECISION, lambda d: d.replace(outcomes=outcomes))
    plain = battery.replace(policy=battery.policy.replace(decisions=decisions), pattern=None)
    truth, scores = Study(plain, study.run, Labels(codes, {})).truth[DECISION], score(study)
    acts = np.array([*(outcome.automatic for outcome in decision.outcomes), False, False])[truth.right]
    return Truth(truth.right, truth.scorable & (scores.labelled | ~acts), truth.misread | (acts & scores.wrong))
