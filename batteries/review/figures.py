"""The counts that an experiment states for each decision."""

from collections.abc import Mapping

from batteries.base.values import Value
from batteries.design.policy_checks import RESERVED_OUTCOMES
from batteries.engine.evaluate import Routed
from batteries.engine.study import Study, Tally, Truth


class Figures(Value):
    """One decision's counts."""

    #: Records by outcome name. "undecided" and "not applicable" are there only if some record is.
    outcomes: Mapping[str, int]
    automated: int
    #: Automated records that can be judged, and those of them that are wrong.
    scored: int
    wrong: int

    @classmethod
    def of(cls, routed: Routed, truth: Truth) -> "Figures":
        tally = Tally.of(routed, truth)
        reserved = zip(reversed(RESERVED_OUTCOMES), (tally.not_applicable, tally.undecided), strict=True)
        outcomes = tally.outcomes | {name: number for name, number in reserved if number}
        return cls(outcomes=outcomes, automated=tally.automated, scored=tally.scored, wrong=tally.wrong)

    @property
    def size(self) -> int:
        return sum(self.outcomes.values())

    @property
    def error(self) -> float:
        """The share of scored records that are wrong, or 0 if none is scored."""
        return self.wrong / self.scored if self.scored else 0.0


def figures_of(study: Study) -> dict[str, Figures]:
    """Count every decision of a study, by its name."""
    return {routed.decision.name: Figures.of(routed, study.truth[key]) for key, routed in study.routed.items()}
