"""Settings that were taken for being best on some labels. Those labels are no fair test of them.

A search starts from the battery's values and keeps each that makes no difference, so this holds without a lock too.
"""

from collections.abc import Mapping

import numpy as np

from batteries.base.values import Value
from batteries.data.split import Hashes
from batteries.engine.describe import number_words

# The least hashes are a random sample of the texts, whatever their order.
_SAMPLED = 64


class Fit(Value):
    """The thresholds that an uncertified tuning moved, and the labels that it read."""

    before: Mapping[str, float]
    after: Mapping[str, float]
    #: Hashes of a sample of the labelled texts.
    texts: tuple[int, ...]

    @classmethod
    def of(cls, values: Mapping[str, float], setting: Mapping[str, float], texts: Hashes) -> "Fit":
        """Describe the move from a battery's `values` to a `setting`."""
        moved = {name: value for name, value in setting.items() if value != values[name]}
        sample = tuple(np.unique(texts)[:_SAMPLED].tolist())
        return cls(before={name: values[name] for name in moved}, after=moved, texts=sample)

    def is_in(self, values: Mapping[str, float]) -> bool:
        """Tell whether a battery has the fitted values."""
        return all(values.get(name) == value for name, value in self.after.items())

    def has_read(self, texts: Hashes) -> bool:
        """Tell whether it read these labels. Other records may have a stock message or two in common."""
        return bool(np.isin(np.array(self.texts, np.uint64), texts).mean() >= 0.1)

    def objection(self) -> str:
        """Say why there can be no certificate, and what to do."""
        before = ", ".join(f"{name} to {number_words(value)}" for name, value in self.before.items())
        return (
            "The thresholds were tuned, uncertified, on these same labels, which are therefore no fair test of them. "
            f"Put back {before}, and certifying will search from there; or test on other records."
        )
