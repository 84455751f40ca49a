"""The wording that a recording without fingerprints is taken to answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from batteries.design.questions import Question


@dataclass(frozen=True)
class Wording:
    """How the answers that have no fingerprints stand to a battery's questions, which are named by their keys."""

    #: Those that they are taken to answer as they are worded, and those for which they are tied to other wording.
    assumed: list[str]
    stale: list[str]

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.assumed:
            notes.append(
                "The recording does not say which wording it answers. "
                f"It is assumed to answer the present wording of {_named(self.assumed)}."
            )
        if self.stale:
            notes.append(f"It is taken to answer earlier wording of {_named(self.stale)}, so those answers are stale.")
        return notes


def _named(keys: list[str]) -> str:
    return ", ".join(keys) if len(keys) <= 8 else f"{', '.join(keys[:6])} and {len(keys) - 6:,} more"


class Ties:
    """Ties each of a recording's keys to a wording. `recall` gives the known ones, and is called only at need."""

    def __init__(self, recall: Callable[[], dict[str, str]] = dict) -> None:
        self._recall = recall
        #: None until a line without fingerprints has been met.
        self.recalled: dict[str, str] | None = None

    def by_key(self) -> dict[str, str]:
        """Give each key's fingerprint. A reader adds those that fit for the first time."""
        if self.recalled is None:
            self.recalled = self._recall()
        return self.recalled

    def wording(self, questions: Sequence[Question]) -> Wording:
        """Say what has been assumed in reading the answers to some questions."""
        tied = self.recalled or {}
        fingerprints = set(tied.values())
        assumed = [question.key for question in questions if question.fingerprint in fingerprints]
        stale = [q.key for q in questions if q.fingerprint not in fingerprints and (q.key in tied or q.id in tied)]
        return Wording(assumed, stale)


def without_stale(tied: dict[str, str], questions: Sequence[Question]) -> dict[str, str]:
    """Untie the keys that are tied to other wording of these questions."""
    present = {question.fingerprint for question in questions}
    names = {name for question in questions for name in (question.key, question.id)}
    return {key: wording for key, wording in tied.items() if wording in present or key not in names}
