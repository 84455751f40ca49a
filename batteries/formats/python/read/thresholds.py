"""The numbers that rules compare with, as named thresholds that remember their place in the file."""

import ast
import re
from collections.abc import Sequence

from batteries.base.ids import unused_name
from batteries.base.values import Value
from batteries.design.policy import (
    Answer,
    Compare,
    Decision,
    Field,
    Policy,
    Sum,
    Threshold,
    ThresholdRef,
    find,
    rewrite,
)
from batteries.formats.python.read.objects import Written


class Numbers:
    """One threshold for each place where a number is written, however often the rules use it."""

    def __init__(self) -> None:
        self._references: dict[ast.expr, ThresholdRef] = {}
        #: By the provisional name that it has until `policy` knows what it gates.
        self.written: dict[str, Written] = {}

    def refer(self, number: Written) -> ThresholdRef:
        reference = self._references.setdefault(number.node, ThresholdRef(name=f"n{len(self._references)}"))
        if self.written.setdefault(reference.name, number) != number:
            raise ValueError("one expression, worked out several times")
        return reference

    def policy(self, decisions: Sequence[Decision]) -> tuple[Policy, dict[str, Written]]:
        """Give the policy under its final names, and where each of its thresholds is written."""
        gates: dict[str, list[Compare]] = {reference.name: [] for reference in find(ThresholdRef, tuple(decisions))}
        for comparison in (comparison for decision in decisions for comparison in decision.comparisons):
            for reference in find(ThresholdRef, comparison):
                gates[reference.name].append(comparison)
        names: dict[str, str] = {}
        taken: set[str] = set()
        for provisional in sorted(gates, key=lambda each: not self.written[each].name):  # constants choose first
            wanted = _identifier(self.written[provisional].name) or _after(gates[provisional])
            names[provisional] = wanted + unused_name(wanted.upper(), taken)[len(wanted) :]
            taken.add(names[provisional].upper())

        def renamed(node: Value) -> Value:
            return ThresholdRef(name=names[node.name]) if isinstance(node, ThresholdRef) else node

        places = {names[provisional]: self.written[provisional] for provisional in gates}
        thresholds = tuple(Threshold(name=name, value=float(number)) for name, number in places.items())  # type: ignore[arg-type]
        return Policy(thresholds=thresholds, decisions=rewrite(tuple(decisions), renamed)), places


def _identifier(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "_", text).lstrip("_0123456789").rstrip("_")


def _about(answer: Answer) -> str:
    measure = {"value": "", "at_least": "or_higher"}.get(answer.measure, answer.measure)
    return "_".join(filter(None, (answer.question, answer.option, measure)))


def _after(comparisons: list[Compare]) -> str:
    """Name a number that has no name after what it gates."""
    gated = tuple(comparisons)
    words = list(dict.fromkeys(map(_about, find(Answer, gated))) or dict.fromkeys(f.path for f in find(Field, gated)))
    if any(find(Sum, gated)):
        return "WEIGHTED_SUM"
    return _identifier("_or_".join(words) if len(words) < 3 else f"{words[0]}_and_others").upper() or "THRESHOLD"
