"""What the Labels page shows and leaves out for the sake of a certificate."""

from dataclasses import dataclass

from batteries.base.arrays import Mask


@dataclass(frozen=True, eq=False)
class Narrowing:
    """What the random queue leaves out."""

    #: By record. None leaves out nothing.
    skipped: Mask | None = None
    #: The column to one of whose slices the queue keeps, if it does.
    within: str | None = None


def draw() -> Narrowing:
    """Show how far the labels are from the goal, and give what the random queue is to leave out."""
    return Narrowing()
