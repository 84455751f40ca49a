"""The evaluator over bits, eight records to a byte, for routing the same records at thousands of settings."""

import operator
from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import chain, pairwise, starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from batteries.base.arrays import Floats, Rows
from batteries.design.policy import Compare, Condition, Decision, Earlier, ThresholdRef, find
from batteries.engine.evaluate import NOT_APPLICABLE, UNDECIDED, Inputs, Routed, Subset, Thresholds

#: A mask over the records, packed along its last axis. It has a row for each candidate, unless they all agree.
Bits = NDArray[np.uint8]


class Packed(Subset):
    """A subset whose masks are bits. `Inputs` still makes each comparison, and applies the rules."""

    def __init__(self, whole: Inputs, rows: Rows, decision: Decision, values: Mapping[str, Floats]) -> None:
        """`values` has, for each threshold that varies between settings, all that it will be given."""
        super().__init__(whole, rows)
        *self._earlier, self._decision = behind = self.battery.policy.behind(decision)
        self._values = {name: np.unique(each) for name, each in values.items()}
        read = {c: values.keys() & {t.name for t in find(ThresholdRef, c)} for d in behind for c in d.comparisons}
        self._varied = {comparison: names.pop() for comparison, names in read.items() if len(names) == 1}
        self._fired: dict[str, dict[int, Bits]] = {}
        self._tables: dict[Compare, Bits] = {}

    def fired(self, setting: Thresholds) -> Iterator[tuple[int, Bits]]:
        """Give each code that the decision's `Routed.rule` can have, and its records. A threshold may be a column."""
        for earlier in self._earlier:
            self._fired[earlier.id] = dict(self._by_code(earlier, setting))
        return self._by_code(self._decision, setting)

    def _by_code(self, decision: Decision, setting: Thresholds) -> Iterator[tuple[int, Bits]]:
        steps = chain([self._pack(True)], self.getting_past(decision, setting, {}), [self._pack(False)])
        codes = UNDECIDED, NOT_APPLICABLE, *range(len(decision.rules) + 1)
        return zip(codes, starmap(operator.xor, pairwise(steps)), strict=True)

    def lacking(self, decision: Decision) -> Any:
        return self._pack(super().lacking(decision))

    def holds(self, condition: Condition, setting: Thresholds, routed: Mapping[str, Routed]) -> Any:
        if not isinstance(condition, Compare):
            return super().holds(condition, setting, routed)
        if isinstance(condition.left, Earlier):
            earlier = self.battery.policy.decision(condition.left.decision)
            fired = self._fired[earlier.id]
            codes = np.array(list(fired), np.int16)
            matching = codes[super().holds(condition, setting, {earlier.id: Routed(earlier, codes)})]
            return reduce(operator.or_, (fired[code] for code in matching), self._pack(False))
        if (name := self._varied.get(condition)) is None:
            return self._pack(super().holds(condition, setting, routed))
        # Many candidates share each value of a threshold, so the comparison is made once for each value.
        values = self._values[name]
        if (table := self._tables.get(condition)) is None:
            at_each = super().holds(condition, {**setting, name: values[:, None]}, routed)
            table = self._tables[condition] = self._pack(at_each)
        return table.take(values.searchsorted(np.ravel(setting[name])), axis=0)

    def _pack(self, mask: Any) -> Bits:
        return np.packbits(np.broadcast_to(mask, (*np.shape(mask)[:-1], self.size)), axis=-1)
