"""Conditions on records' fields, worked out beforehand so that an experiment need not hold the fields.

A comparison of fields and constants becomes a field that is true or false. A field that meets a threshold or an
answer is replaced by a stand-in, which falls on the same side of that answer and of each stop of that threshold.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from batteries.base.arrays import Floats
from batteries.base.ids import unused_name
from batteries.base.values import Value
from batteries.design.battery import Battery
from batteries.design.policy import Answer, Compare, Constant, Field, Sum, ThresholdRef, find, reading, rewrite
from batteries.design.questions import Score
from batteries.design.sums import measures
from batteries.engine.describe import condition_words
from batteries.engine.evaluate import Inputs

#: A slider on a field stops at the ends of this many bands, with about as many records in each.
BANDS = 20

Stops = Mapping[str, tuple[float, ...]]


class Precomputed:
    """The fields that stand in for the records' own. Their names follow from the batteries, so no file lists them."""

    def __init__(self, batteries: Sequence[Battery]) -> None:
        #: By the comparison as JSON, since as values a comparison with 1 and one with true are equal.
        self.names: dict[str, list[str]] = {}
        taken: set[str] = set()
        for battery in batteries:
            for comparison in comparisons_of_fields(battery):
                if (key := comparison.model_dump_json()) not in self.names:
                    words = condition_words(battery, comparison, values=False).replace("field ", "")
                    wanted = [f"{field.path} (rounded)" for field in _fields(comparison)]
                    self.names[key] = []
                    for name in [f"({words})"] if _is_fixed(comparison) else wanted:
                        self.names[key].append(unused_name(name, taken))
                        taken.update(self.names[key])

    def battery(self, battery: Battery) -> Battery:
        """Give the battery that reads the precomputed fields in place of the records' own."""

        def change(node: Value) -> Value:
            if not isinstance(node, Compare) or not _fields(node):
                return node
            stand_ins = [Field(path=name) for name in self.names[node.model_dump_json()]]
            if _is_fixed(node):
                return Compare(left=stand_ins[0], op="==", right=Constant(value=True))
            swap: dict[Value, Value] = dict(zip(_fields(node), stand_ins, strict=True))
            return rewrite(node, lambda part: swap.get(part, part))

        return battery.replace(policy=rewrite(battery.policy, change)) if self.names else battery

    def columns(self, inputs: Inputs, stops: Stops) -> dict[str, Floats]:
        """Work out each precomputed field, by its name, with NaN where a record lacks the field."""
        found: dict[str, Floats] = {}
        for comparison in comparisons_of_fields(inputs.battery):
            values = [inputs.measure(field, reading(comparison)) for field in _fields(comparison)]
            if _is_fixed(comparison):
                columns = [np.where(np.isnan(values).any(axis=0), np.nan, inputs.holds(comparison, {}, {}))]
            else:
                columns = _stand_ins(inputs, comparison, np.array(values), stops)
            found.update(zip(self.names[comparison.model_dump_json()], columns, strict=True))
        return found


def comparisons_of_fields(battery: Battery) -> list[Compare]:
    """List the comparisons that read a record's field."""
    return [c for decision in battery.policy.decisions for c in decision.comparisons if _fields(c)]


def stops_of(all_inputs: Sequence[Inputs]) -> dict[str, tuple[float, ...]]:
    """Find the values that each threshold on a field may take: round quantiles, and the batteries' own."""
    stops: dict[str, set[float]] = {}
    for inputs in all_inputs:
        policy = inputs.battery.policy
        for name in {each.name for each in find(ThresholdRef, tuple(comparisons_of_fields(inputs.battery)))}:
            compared = tuple(policy.comparisons_with(name))
            if name not in stops:
                operands: list[Answer | Sum | Field] = [*find(Field, compared), *measures(compared)]
                stops[name] = {stop for operand in operands for stop in _quantiles(inputs.measure(operand))}
            stops[name] |= {policy.values[name], policy.references[name]}
    return {name: tuple(sorted(values)) for name, values in sorted(stops.items())}


def _quantiles(values: Floats) -> list[float]:
    known = values[~np.isnan(values)]
    # With few records in a band, its ends would be their values.
    bands = min(BANDS, len(known) // 5)
    return [float(f"{each:.2g}") for each in np.quantile(known, np.arange(1, bands) / bands)] if bands > 1 else []


def _fields(comparison: Compare) -> list[Field]:
    return list(dict.fromkeys(find(Field, comparison)))


def _is_fixed(comparison: Compare) -> bool:
    return not any(find(ThresholdRef, comparison)) and not any(find(Answer, comparison))


def _stand_ins(inputs: Inputs, comparison: Compare, values: Floats, stops: Stops) -> list[Floats]:
    """Replace each field, a row of `values`, by numbers that compare alike, with each other too."""
    answers = list(find(Answer, comparison))
    marks = [stop for threshold in find(ThresholdRef, comparison) for stop in stops[threshold.name]]
    marks += [float(each) for constant in find(Constant, comparison) for each in np.atleast_1d(constant.value)]
    # The right outcome comes from answers at full certainty, whose measures are whole numbers.
    marks += range(Score.max_options) if answers else []
    edges = np.array([-np.inf, *sorted(set(marks)), np.inf])
    # Against a lone threshold, a value on a stop need not be told from the others on its side.
    lone = isinstance(comparison.left, Field) and isinstance(comparison.right, ThresholdRef) and comparison.op != "=="
    stand_ins = []
    for value in values:
        known = np.nan_to_num(value)
        above = np.searchsorted(edges, known, "left" if comparison.op in (">", "<=") else "right")
        low, high = edges[above - 1], edges[above]
        for measured in map(inputs.measure, answers):
            low = np.where((measured <= known) & (measured > low), measured, low)
            high = np.where((measured > known) & (measured < high), measured, high)
        end = np.where(np.isinf(low), high, low)
        low = np.where(np.isinf(low), end - np.abs(end) - 1, low)
        high = np.where(np.isinf(high), end + np.abs(end) + 1, high)
        rank = 1 + (values < value).sum(axis=0)
        on_mark = np.isin(known, edges)
        for measured in map(inputs.measure, answers):
            on_mark |= measured == known
        kept = np.isnan(value) | (on_mark & (not lone))
        stand_ins.append(np.where(kept, value, low + (high - low) * rank / (len(values) + 1)))
    return stand_ins
