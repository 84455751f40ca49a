"""Turns in the order of their conversations, and where the policy ends each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from batteries.base.arrays import Mask, Rows
from batteries.base.jsontext import as_text
from batteries.base.words import counted
from batteries.data.field_values import as_number
from batteries.data.records import Records, encode
from batteries.engine.evaluate import outcome_names
from batteries.engine.pattern import PatternReport
from batteries.engine.study import Study
from batteries.patterns.step.build import ACT, CONVERSATION, DECISION, STEP

#: Endings that are no outcome: the recorded turns run out first, or skip or repeat a step.
UNFINISHED, BROKEN = "still acting", "turn missing"


@dataclass(frozen=True, eq=False)
class Conversations:
    """The records, grouped by conversation and ordered by step. A record that names none is one by itself."""

    names: list[str]
    #: Every row, by conversation and then by step; where each conversation starts in that; and where the last ends.
    order: Rows
    bounds: Rows
    #: In that order: turns that cannot be known to follow the one before.
    broken: Mask
    #: Whether any step is 0.
    from_zero: bool

    @classmethod
    def of(cls, records: Records) -> "Conversations":
        column, steps = records.column(CONVERSATION), records.column(STEP).numbers(as_number)
        names, merged = encode([as_text(value) for value in column.values])
        codes, alone = np.append(merged, -1)[column.codes], np.flatnonzero(column.codes < 0)
        codes[alone] = len(names) + np.arange(len(alone))
        names += [records.ids[row] for row in alone.tolist()]
        order = np.lexsort((steps, codes))
        first = np.diff(codes[order], prepend=-1) > 0
        starts = np.flatnonzero(first)
        broken = ~first & (np.diff(steps[order], prepend=0) != 1)
        present = [names[code] for code in codes[order][starts].tolist()]
        return cls(present, order, np.append(starts, len(order)), broken, bool((steps == 0).any()))

    def rows(self, conversation: int) -> Rows:
        return self.order[self.bounds[conversation] : self.bounds[conversation + 1]]


@dataclass(frozen=True, eq=False)
class Endings:
    """Where each conversation ends: at its first turn whose outcome is not to act."""

    names: tuple[str, ...]
    #: By conversation: a position in `names`, how many turns are reached, and whether one of those is wrong.
    codes: Rows
    turns: Rows
    wrong: Mask

    @classmethod
    def of(cls, study: Study, conversations: Conversations) -> "Endings":
        routed = study.routed[DECISION]
        names = (*outcome_names(routed.decision), UNFINISHED, BROKEN)
        outcomes = routed.outcome[conversations.order].astype(np.intp) % (len(names) - 2)
        outcomes[conversations.broken] = len(names) - 1
        starts, stops, size = conversations.bounds[:-1], conversations.bounds[1:], len(outcomes)
        ending = np.append(np.flatnonzero(outcomes != routed.decision.positions.get(ACT)), size)
        last = np.minimum(ending[np.searchsorted(ending, starts)], stops)
        codes = np.where(last < stops, outcomes[np.minimum(last, size - 1)], len(names) - 2)
        reached = last + (codes < len(names) - 2)
        mistakes = np.cumsum(np.append(0, study.truth[DECISION].wrong(routed)[conversations.order]))
        return cls(names, codes, reached - starts, mistakes[reached] > mistakes[starts])

    @cached_property
    def figures(self) -> dict[str, dict[str, Any]]:
        """The counts of each ending that occurs."""
        masks = {self.names[code]: self.codes == code for code in np.unique(self.codes).tolist()}
        return {
            name: {
                "conversations": int(mask.sum()),
                "mean_turns": float(self.turns[mask].mean()),
                "with_a_wrong_turn": int(self.wrong[mask].sum()),
            }
            for name, mask in masks.items()
        }


def cautions(conversations: Conversations) -> list[str]:
    """Point out steps that are not numbered as the rules expect."""
    found = []
    if not conversations.from_zero:
        found.append(
            "No turn has the step 0. The rules and the exported loop take 0 to be a conversation's first step."
        )
    if broken := int(conversations.broken.sum()):
        found.append(f"Steps are skipped or repeated at {counted(broken, 'turn')}.")
    return found


def report(study: Study) -> PatternReport:
    """Count the conversations by their ending."""
    conversations = Conversations.of(study.run.records)
    size, endings = len(conversations.names), Endings.of(study, conversations).figures
    rows = [
        f"  {name}: {each['conversations']:,}, after {each['mean_turns']:.1f} turns on average; "
        f"{each['with_a_wrong_turn']:,} with a wrong turn"
        for name, each in endings.items()
    ]
    lines = [f"The endings of {counted(size, 'conversation')}:", *rows, *cautions(conversations)]
    return PatternReport({"conversations": size, "endings": endings}, lines)
