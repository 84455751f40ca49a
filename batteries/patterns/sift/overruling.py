"""The simple rule that overrules a pick, such as a price above a budget. The Rules page edits any other."""

from typing import NamedTuple

from batteries.base.errors import BadInput
from batteries.data.field_values import as_number, read_number
from batteries.design import edits
from batteries.design.battery import Battery
from batteries.design.policy import Compare, Constant, Decision, Field, Outcome, Rule
from batteries.patterns.sift.plan import ITEM, OVERRULED, RESULT

COMPARISONS = {">": "is above", ">=": "is at least", "<": "is below", "<=": "is at most"}


class Limit(NamedTuple):
    """The pick is overruled if `item_field op bound` holds for the picked item."""

    item_field: str
    op: str
    #: A number, or the name of one of the record's fields.
    bound: float | str

    @classmethod
    def typed(cls, item_field: str, op: str, bound: str) -> "Limit | None":
        """Read a limit as a user typed it. Two empty fields are none."""
        item_field, bound = item_field.strip().removeprefix(f"{ITEM}."), bound.strip()
        if not (item_field or bound):
            return None
        if not (item_field and bound):
            raise BadInput("The rule needs a field of the item, and a number or a field of the record.")
        number = read_number(bound)
        if number is None and not any(map(str.isalpha, bound)):
            raise BadInput(f"“{bound}” is not clear as a number. Write it as in 1250 or 1.25.")
        return cls(item_field, op, bound if number is None else number)

    @property
    def bound_text(self) -> str:
        """The bound, spelled so that `typed` reads it back."""
        if isinstance(self.bound, str):
            return self.bound
        text = repr(self.bound).removesuffix(".0")
        return text if read_number(text) == as_number(text) else f"{text}0"  # 1.125 could be a thousand and more


def limit_of(battery: Battery) -> Limit | None:
    """Find the first overruling rule that is a simple limit."""
    return next(filter(None, map(_limit_in, battery.policy.decision(RESULT).rules)), None)


def set_limit(battery: Battery, limit: Limit | None) -> Battery:
    """Replace, add or remove that rule."""
    rules = []
    if limit:
        bound = Field(path=limit.bound) if isinstance(limit.bound, str) else Constant(value=limit.bound)
        when = Compare.parse({"left": Field(path=f"{ITEM}.{limit.item_field}"), "op": limit.op, "right": bound})
        rules = [Rule(when=when, outcome=OVERRULED)]

    def changed(decision: Decision) -> Decision:
        at = next((n for n, rule in enumerate(decision.rules) if _limit_in(rule)), len(decision.rules))
        outcomes = decision.outcomes
        if OVERRULED not in decision.positions:
            outcomes += (Outcome(name=OVERRULED, automatic=False),)
        return decision.replace(rules=(*decision.rules[:at], *rules, *decision.rules[at + 1 :]), outcomes=outcomes)

    return edits.change_decision(battery, RESULT, changed)


def _limit_in(rule: Rule) -> Limit | None:
    match rule.when:
        case Compare(left=Field(path=path), op=op, right=Field(path=bound) | Constant(value=float(bound))):
            if rule.outcome == OVERRULED and op in COMPARISONS and path.startswith(f"{ITEM}."):
                return Limit(path.removeprefix(f"{ITEM}."), op, bound)
    return None
