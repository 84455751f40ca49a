"""What a change does to each decision: a proposal against its baseline, or a reviewer's thresholds against both."""

from collections.abc import Iterable
from dataclasses import dataclass

from batteries.review.figures import Figures


@dataclass(frozen=True)
class Effect:
    """One decision's counts before and after a change."""

    decision: str
    before: Figures
    after: Figures
    #: The records whose outcome changes.
    changed: int

    @property
    def harm(self) -> tuple[int, float, int]:
        """A sort key that is higher for more added mistakes, then for a higher rise in the error."""
        return self.after.wrong - self.before.wrong, self.after.error - self.before.error, self.changed


def worst_first(effects: Iterable[Effect]) -> list[Effect]:
    """Keep the decisions that move, in falling order of harm."""
    moved = (effect for effect in effects if effect.changed or effect.before != effect.after)
    return sorted(moved, key=lambda effect: effect.harm, reverse=True)
