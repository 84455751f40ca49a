"""Conditions, operands and reasons as Python expressions, in shapes that are read back as the same rules.

operands    t.q.value, abs(2 * t.q.value - 1), t.q.confidence, t.q.position, t.q.probabilities["A"],
            probability_at_least(t.q, E.A), most_probable(t.q), max(t.q.probabilities.values()), min(a, b), a
            parameter, a threshold's constant, and a literal, which stays a Constant. A weighted sum is a local
            alias, such as 0.7 * t.q.position / 2 + 0.3 * (1 - t.r.value).
comparisons .at(x), .certain(x) and .at_least(E.A) are `>=`; `is` is `==`; `!=`, `is not` and `not in` are Not of
            `==` and `in`; a bare `vip` is `== True`. Sides are never swapped, `not` is never folded away, and
            parentheses keep the nesting of `and` and `or`. An and, or or minimum of one part is that part.
reasons     A string, or an f-string of operands with an optional format. An option shows as t.q.value.name or
            most_probable(t.q).name. An operand may be a local alias, assigned at the top of the function.
"""

import re

from batteries.base.errors import BadInput
from batteries.design.policy import (
    And,
    Answer,
    Compare,
    Condition,
    Constant,
    Decision,
    Earlier,
    Field,
    Minimum,
    Named,
    Not,
    Operand,
    Or,
    Reading,
    Reason,
    Shown,
    Sum,
    ThresholdRef,
    find,
    gives_name,
    reading,
)
from batteries.design.questions import Choice
from batteries.design.sums import simplified, spelled
from batteries.formats.python.write.layout import Code, Group, around, call, escaped, literal, tuple_of
from batteries.formats.python.write.names import Names, identifier

_NEGATED = {"==": "!=", "is": "is not", "in": "not in"}


class Printer:
    """Prints the expressions of one function, and remembers what they need of it.

    `subject` is the variable that holds the answers.
    """

    def __init__(self, names: Names, subject: str = "t") -> None:
        self._names = names
        self._battery = names.battery
        self._subject = subject
        self._taken = names.taken | {subject}
        #: The variable for each way in which a field is read. None stands for a field that is only shown.
        self.fields: dict[tuple[str, Reading | None], str] = {}
        #: The variable for the outcome of each earlier decision, by its id.
        self.earlier: dict[str, str] = {}
        #: Variables for sums, and for expressions that Python 3.11 does not allow inside an f-string.
        self.aliases: dict[Code, str] = {}
        self.helpers: set[str] = set()

    def condition(self, condition: Condition) -> Code:
        match condition:
            case Compare():
                return self._comparison(condition, negated=False)
            case Not(of=Compare() as comparison):
                return self._comparison(comparison, negated=True)
            case Not():
                return around("not (", self.condition(condition.of), ")")
            case And(of=(only,)) | Or(of=(only,)):
                return self.condition(only)
        parts = map(self.condition, condition.of)
        nested = (around("(", part, ")") if isinstance(part, Group) and not part.opening else part for part in parts)
        return Group("", tuple(nested), "", condition.kind)

    def _comparison(self, comparison: Compare, *, negated: bool) -> Code:
        how, op = reading(comparison), str(comparison.op)
        left, right = self.operand(comparison.left, how), self._right(comparison)
        if op == ">=" and (method := self._method(comparison.left)):
            return call(f"not {method}" if negated else method, [right])
        if right == "True":
            return around("not " if negated else "", left)
        if op == "==" and (how == "truth" or (how == "name" and isinstance(comparison.left, Answer))):
            op = "is"
        if negated and op not in _NEGATED:
            return f"not ({left} {op} {right})"
        op = _NEGATED[op] if negated else op
        return around("", left, f" {op} {right}") if isinstance(left, Group) else around(f"{left} {op} ", right)

    def _method(self, operand: Operand) -> str | None:
        """Give the plugin's own method for `>=`, where it has one."""
        if not isinstance(operand, Answer):
            return None
        methods = {"value": "at", "rung": "at_least"}
        if isinstance(self._battery.by_id[operand.question], Choice):
            methods["confidence"] = "certain"
        return f"{self._answer(operand)}.{methods[operand.measure]}" if operand.measure in methods else None

    def _right(self, comparison: Compare) -> Code:
        if not isinstance(comparison.right, Named):
            return self.operand(comparison.right, reading(comparison))
        owner = self._battery.named_by(comparison.left)
        members = [
            literal(owner.outcome(member).name) if isinstance(owner, Decision) else self._names.member(owner, member)
            for member in comparison.right.ids
        ]
        return tuple_of(members) if comparison.op == "in" else members[0]

    def operand(self, operand: Operand, how: Reading | None = "number") -> Code:
        match operand:
            case Answer():
                return self._measure(operand)
            case Field():
                return self._field(operand.path, how)
            case Earlier():
                return self.earlier.setdefault(operand.decision, self._names.functions[operand.decision])
            case ThresholdRef():
                return self._names.thresholds[operand.name]
            case Minimum():
                parts = [self.operand(part, how) for part in operand.of]
                return call("min", parts) if len(parts) > 1 else parts[0]
            case Sum():
                if isinstance(total := simplified(operand), Answer):
                    return self._measure(total)
                terms = spelled(total, self._measure, lambda number: str(_constant(number)), "*/")
                return self._alias(Group("", tuple(terms), "", " "), "weighted_sum")
            case Constant(value=tuple(values)):
                return tuple_of(map(_constant, values))
            case Constant():
                return _constant(operand.value)
        raise AssertionError("names are printed by their comparison")

    def _answer(self, operand: Answer) -> str:
        return f"{self._subject}.{self._names.attributes[operand.question]}"

    def _measure(self, operand: Answer) -> str:
        answer, question = self._answer(operand), self._battery.by_id[operand.question]
        if question.kind == "noul":
            return f"{answer}.value" if operand.measure == "value" else f"abs(2 * {answer}.value - 1)"
        match operand.measure:
            case "pick" | "rung":
                return f"{answer}.value"
            case "probability":
                return f"{answer}.probabilities[{literal(question.option(str(operand.option)).name)}]"
            case "at_least":
                return self._call_helper(
                    "probability_at_least", answer, self._names.member(question, str(operand.option))
                )
            case "top":
                return self._call_helper("most_probable", answer)
            case "top_probability":
                return f"max({answer}.probabilities.values())"
        return f"{answer}.{operand.measure}"

    def _call_helper(self, helper: str, *arguments: Code) -> str:
        self.helpers.add(helper)
        return str(call(helper, arguments))

    def _variable(self, wanted: str, fallback: str) -> str:
        name = identifier(wanted, fallback, self._taken)
        self._taken.add(name)
        return name

    def _alias(self, code: Code, wanted: str) -> str:
        if code not in self.aliases:
            self.aliases[code] = self._variable(wanted, "shown")
        return self.aliases[code]

    def _field(self, path: str, how: Reading | None) -> str:
        if (path, how) not in self.fields:
            self.fields[path, how] = self._variable(path, how or "field")
        return self.fields[path, how]

    def reason(self, reason: Reason) -> str:
        """Print a reason. Do so after the function's conditions, since it reuses the fields that those read."""
        parts = (reason,) if isinstance(reason, str) else reason
        if not any(isinstance(part, Shown) for part in parts):
            return str(literal("".join(map(str, parts))))
        return f'f"{"".join(self._shown(part) if isinstance(part, Shown) else _in_f_string(part) for part in parts)}"'

    def _shown(self, shown: Shown) -> str:
        operand, spec = shown.operand, shown.spec
        if isinstance(operand, Field):
            how = next((how for path, how in self.fields if path == operand.path), None)
            code = self._field(operand.path, how)
            if spec and how != "number":
                code, spec = self._call_helper("shown", code, literal(spec)), ""
        else:
            for field in find(Field, operand):
                if (field.path, "number") not in self.fields:  # reading it would leave records undecided for a reason
                    raise BadInput(
                        f"A reason takes a minimum of the field “{field.path}”, which no rule reads as a number."
                    )
            code = f"{self.operand(operand)}{'.name' if isinstance(operand, Answer) and gives_name(operand) else ''}"
        if re.search(r"[\\'#{}]", code):
            code = self._alias(code, "value")
        return "{" + code.replace('"', "'") + (f":{spec}" if spec else "") + "}"


def _in_f_string(text: str) -> str:
    return escaped(text).replace('"', '\\"').replace("{", "{{").replace("}", "}}")


def _constant(value: object) -> Code:
    return literal(int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value)
