"""The editor of one comparison: what is measured, how it is compared, and with what."""

from collections.abc import Callable
from typing import Any

from batteries.base.ids import fingerprint
from batteries.design import conditions, edits, ranges
from batteries.design.battery import Battery
from batteries.design.conditions import Place
from batteries.design.policy import (
    Comparator,
    Compare,
    Condition,
    Constant,
    Field,
    Named,
    Operand,
    Sum,
    ThresholdRef,
    gives_name,
    reading,
)
from batteries.design.questions import Score
from batteries.engine.describe import COMPARATOR_WORDS, OPPOSITE_WORDS, number_words, operand_words
from batteries.workflows import editing
from ui import fields, session
from views.rules import operand, weighted_sum

_ORDERED = (">=", ">", "<=", "<")
_OPPOSITE: dict[str, Comparator] = {">=": "<", ">": "<=", "<=": ">", "<": ">="}


class Editor:
    def __init__(
        self, battery: Battery, place: Place, negated: bool, comparison: Compare, options: dict[str, Any]
    ) -> None:
        self.battery, self.place, self.negated, self.comparison = battery, place, negated, comparison
        self.decision = battery.policy.decision(place.decision)
        self.key = fingerprint(place)
        self.options: dict[str, Any] = options | {"label_visibility": "collapsed"}

    def draw(self) -> None:
        self._left()
        self._comparator()
        right = self.comparison.right
        if isinstance(right, Named):
            self._names(right)
        elif isinstance(right, Constant) and isinstance(right.value, tuple):
            self._listed(right.value)
        else:
            self._right(right)

    def _change(self, battery: Battery, change: Callable[[bool, Compare], tuple[bool, Compare]]) -> Battery:
        """Edit the comparison as it is in `battery`, where an edit just before may have changed it."""

        def changed(condition: Condition) -> Condition:
            negated, present = conditions.unwrapped(condition)
            assert isinstance(present, Compare)
            return conditions.wrapped(*change(negated, present))

        return conditions.change_at(battery, self.place, changed)

    def _put_left(self, battery: Battery, left: Operand) -> Battery:
        history = editing.recent_versions(session.workspace(), session.current().saved.id)
        return conditions.measure_instead(battery, self.place, left, history)

    def _put_right(self, battery: Battery, right: Operand, *, typed: bool = False) -> Battery:
        def changed(negated: bool, present: Compare) -> tuple[bool, Compare]:
            comparison = present.replace(right=right)
            if typed:
                ranges.check_constant(battery, comparison)
            if reading(comparison) != "number" and not gives_name(present.left) and present.op in _ORDERED:
                return False, comparison.replace(op="==")
            return negated, comparison

        return self._change(battery, changed)

    def _select(self, label: str, names: dict[Any, str], value: Any, setter: fields.Setter, **more: Any) -> None:
        operand.select(label, names, value, setter, key=self.key, **self.options, **more)

    def _left(self) -> None:
        left, sources = self.comparison.left, operand.sources(self.battery, self.decision, numbers=False)
        if isinstance(left, ThresholdRef):
            sources[left.kind] = operand_words(self.battery, left), left
        names = {key: name for key, (name, _) in sources.items()}
        self._select(
            "What", names, operand.source_of(left), lambda b, key: self._put_left(b, sources[key][1]), width=160
        )
        self._details("left", self._put_left)

    def _details(self, side: str, put: operand.Put) -> None:
        shown, key = getattr(self.comparison, side), f"{side}:{self.key}"

        def change_sum(battery: Battery, change: Callable[[Sum], Sum]) -> Battery:
            present = getattr(conditions.unwrapped(conditions.part_at(battery, self.place))[1], side)
            return put(battery, change(present))

        if isinstance(shown, Sum):
            weighted_sum.draw(self.battery, shown, change_sum, key, self.options)
        else:
            operand.details(self.battery, shown, put, numbers=side == "right", key=key, **self.options)

    def _comparator(self) -> None:
        left, op, negated = self.comparison.left, self.comparison.op, self.negated
        if negated and op in _ORDERED:
            op, negated = _OPPOSITE[op], False
        ordered = not gives_name(left) or isinstance(self.battery.named_by(left), Score)
        ordered &= reading(self.comparison) in ("number", "name")
        names = {each: COMPARATOR_WORDS[each] for each in _ORDERED if ordered}
        for each in ("==", "in"):
            names |= {each: COMPARATOR_WORDS[each], f"not {each}": OPPOSITE_WORDS[each]}

        def chosen(battery: Battery, name: str) -> Battery:
            op = name.removeprefix("not ")
            return self._change(
                battery, lambda _, c: (op != name, c.replace(op=op, right=_fitted(battery, c.right, op)))
            )

        self._select("Comparison", names, f"not {op}" if negated else op, chosen, width=100)

    def _names(self, right: Named) -> None:
        names = operand.members(self.battery, self.comparison.left)
        if self.comparison.op == "in":
            self._select("Any of", names, list(right.ids), lambda b, ids: self._put_right(b, Named(ids=tuple(ids))))
        else:
            self._select("Which", names, right.ids[0], lambda b, one: self._put_right(b, Named(ids=(one,))), width=200)

    def _listed(self, values: tuple[float, ...] | tuple[str, ...]) -> None:
        texts = [value if isinstance(value, str) else number_words(value) for value in values]
        as_texts = isinstance(values[0], str)

        def chosen(battery: Battery, typed: list[str]) -> Battery:
            return self._put_right(
                battery, Constant(value=tuple(typed) if as_texts else tuple(map(operand.number, typed)))
            )

        self._select("Values", {text: text for text in texts}, texts, chosen, accept_new_options=True)

    def _right(self, right: Operand) -> None:
        battery, left = self.battery, self.comparison.left
        targets: dict[str, tuple[str, Operand]] = {
            f"threshold:{name}": (name, ThresholdRef(name=name)) for name in battery.policy.values
        }
        targets["new"] = "A new threshold", conditions.new_threshold(battery, left)
        number = battery.policy.values[right.name] if isinstance(right, ThresholdRef) else 0.5
        targets["float"] = "A fixed number", Constant(value=number)
        if isinstance(left, Field):
            targets |= {"str": ("Text", Constant(value="")), "bool": ("True or false", Constant(value=True))}
        for key, (name, source) in operand.sources(battery, self.decision, numbers=True).items():
            targets[key] = f"Answer to {name}" if key.startswith("answer") else name, source
        if isinstance(right, ThresholdRef):
            present = f"threshold:{right.name}"
        else:
            present = type(right.value).__name__ if isinstance(right, Constant) else operand.source_of(right)
        names = {key: name for key, (name, _) in targets.items()}
        self._select("With", names, present, lambda b, key: self._put_right(b, targets[key][1]), width=190)
        self._right_value(right)

    def _right_value(self, right: Operand) -> None:
        def constant(battery: Battery, value: Any) -> Battery:
            return self._put_right(battery, Constant(value=value), typed=True)

        if isinstance(right, ThresholdRef):
            threshold = self.battery.policy.threshold_named(right.name)

            def set_value(battery: Battery, value: float) -> Battery:
                return edits.reset_references(edits.enter_thresholds(battery, {threshold.id: value}))

            key = f"threshold:{threshold.id}:{self.key}"
            operand.number_field("Threshold", threshold.value, set_value, key=key, **self.options)
        elif not isinstance(right, Constant):
            self._details("right", self._put_right)
        elif isinstance(right.value, bool):
            self._select("Truth", {True: "true", False: "false"}, right.value, constant, width=100)
        elif isinstance(right.value, float):
            operand.number_field("Number", right.value, constant, key=f"number:{self.key}", **self.options)
        else:
            fields.text("Text", str(right.value), constant, key=f"text:{self.key}", width=160, **self.options)


def _fitted(battery: Battery, right: Operand, op: str) -> Operand:
    """Give the right side as a list after `in`, and as one value otherwise."""
    if isinstance(right, Named):
        return right if op == "in" else Named(ids=right.ids[:1])
    value = right.value if isinstance(right, Constant) else None
    if op != "in":
        return Constant(value=value[0]) if isinstance(value, tuple) else right
    if isinstance(right, ThresholdRef):
        value = battery.policy.values[right.name]
    if isinstance(value, tuple):
        return right
    return Constant.parse({"value": [value if isinstance(value, str) else float(value or 0)]})
