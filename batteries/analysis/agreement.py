"""Whether a battery's rules give the outcomes that the program logged."""

from dataclasses import dataclass

import numpy as np

from batteries.base.arrays import Rows
from batteries.base.typed import loose
from batteries.base.words import counted
from batteries.data.logged import logged_as
from batteries.data.records import Coded
from batteries.design.policy import Decision
from batteries.engine.evaluate import UNDECIDED, outcome_names
from batteries.engine.study import Study


@dataclass(frozen=True, eq=False)
class Agreement:
    """One decision beside the program's own outcomes."""

    logged: Coded
    #: Records that have both a logged outcome and one from the rules, and those that the rules cannot decide.
    compared: int
    undecided: int
    #: The rows where the two differ.
    differing: Rows

    def words(self, noun: str) -> str:
        records = counted(self.compared, noun)
        if not self.compared:
            found = f"The rules decide no {noun} that has a logged outcome."
        elif len(self.differing):
            found = f"The rules differ from the logged outcome on {len(self.differing):,} of {records}."
        else:
            found = f"The rules agree with the logged outcome on every {noun} compared ({self.compared:,})."
        left_out = f" Not compared, being undecided: {counted(self.undecided, noun)}."
        return found + left_out if self.compared and self.undecided else found


def agreement(study: Study, decision: Decision) -> Agreement | None:
    """Compare a decision with the outcomes in a log, or give None if the log has none for it."""
    if (logged := _column(study, decision)) is None:
        return None
    outcome = study.routed[decision.id].outcome
    codes = _codes(decision)
    theirs = np.array([*(codes.get(_spelling(value), UNDECIDED) for value in logged.values), UNDECIDED])[logged.codes]
    given, decided = logged.codes >= 0, outcome != UNDECIDED
    differing = np.flatnonzero(given & decided & (theirs != outcome))
    return Agreement(logged, int(np.sum(given & decided)), int(np.sum(given & ~decided)), differing)


def _column(study: Study, decision: Decision) -> Coded | None:
    """Find the outcomes logged under the decision's name, or else the column that names most of its outcomes."""
    meta, decisions = study.run.records.meta_columns, study.battery.policy.decisions
    columns = {loose(name): meta[column] for column in meta if (name := logged_as(column))}
    others = {loose(other.name) for other in decisions if other.id != decision.id}

    def fit(name: str, of: Decision) -> int:
        return len(set(map(loose, of.names)) & set(map(_spelling, columns[name].values)))

    if (own := loose(decision.name)) in columns:
        return columns[own]
    fitting = [n for n in columns if n not in others and 0 < fit(n, decision) == max(fit(n, d) for d in decisions)]
    return columns[max(fitting, key=lambda name: fit(name, decision))] if fitting else None


def _codes(decision: Decision) -> dict[str, int]:
    names, size = outcome_names(decision), len(decision.outcomes)
    return {loose(name): code if code < size else code - len(names) for code, name in enumerate(names)}


def _spelling(value: object) -> str:
    """Spell an outcome loosely. Python logs an enum's member as `Route.AUTO`."""
    text = str(value)
    kind, dot, member = text.partition(".")
    return loose(member if dot and kind.isidentifier() and member.isidentifier() and kind[0].isupper() else text)
