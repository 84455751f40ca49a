"""The statements of the exported function that read a battery's answers and make its decisions."""

from collections.abc import Mapping
from typing import Any

from batteries.design.questions import Noul, Question
from batteries.formats.python.write.conditions import Printer
from batteries.formats.python.write.decisions import gives_reasons
from batteries.formats.python.write.layout import Code, around, call, dict_of, literal
from batteries.formats.python.write.names import Names
from batteries.patterns.sift.plan import (
    BRANCH,
    ITEM,
    ITEMS,
    KEEP,
    NONE,
    PICK,
    PICKED,
    PICKS,
    RECORDS,
    RESULT,
    ROUTE,
    SIFT,
    UNSURE,
    Plan,
)


class Statements:
    """Writes what goes into `templates/function.py.jinja`. `printers` has each decision's, by its id."""

    def __init__(self, plan: Plan, names: Names, printers: Mapping[str, Printer]) -> None:
        self._plan, self._names, self._printers = plan, names, printers

    def judge(self) -> list[Code]:
        """Read the main request's answers, and make the record's decisions."""
        plan, attributes = self._plan, self._names.attributes
        statements = [self._read(question, "t", literal(question.key)) for question in plan.judged]
        for question in plan.judged:
            if question.id != BRANCH:
                answer = f"t.{attributes[question.id]}.{'at(0.5)' if isinstance(question, Noul) else 'value.name'}"
                statements.append(f'result["judged"][{literal(question.key)}] = {answer}')
        statements += self._decide(RECORDS, "t", "outcomes")
        if ROUTE in plan.levels:
            branch, unsure = f"t.{attributes[BRANCH]}.value.name", self._is(ROUTE, UNSURE, "outcomes")
            route = {"branch": branch, "taken": f"{literal(plan.fallback)} if {unsure} else {branch}", "unsure": unsure}
            statements.append(around('result["route"] = ', dict_of(route)))
        return statements

    def sift(self) -> list[Code]:
        """Read one item's answers, and make its decisions."""
        statements = [self._read(q, "each", f"str(position) + {literal('.' + q.key)}") for q in self._plan.per_item]
        if self._reads_fields(ITEMS):
            statements.append(f'meta = {{"{ITEM}": items[position]}}')
        return statements + self._decide(ITEMS, "each", "decided")

    def is_kept(self) -> str | None:
        """Test whether an item goes on the shortlist. None means that all do."""
        return self._is(SIFT, KEEP, "decided") if SIFT in self._plan.levels else None

    def pick(self) -> dict[str, Any] | None:
        """Turn the pick into an answer with the battery's two options, and make its decisions."""
        if not self._plan.picks:
            return None
        pick = self._plan.choice(PICK)
        item, none = (self._names.member(pick, option) for option in (ITEM, NONE))

        def answer(value: str, confidence: str, of_item: str, of_none: str) -> Code:
            probabilities = dict_of({pick.option(ITEM).name: of_item, pick.option(NONE).name: of_none})
            return call(f"t.{self._names.attributes[PICK]} = Choice", [value, confidence, probabilities])

        chosen = f"{item} if answer.choice in offered else {none}"
        return {
            "empty": answer(none, "1.0", "0.0", "1.0"),
            "given": answer(chosen, "answer.confidence", "best", f"answer.probabilities.get({literal(NONE)}, 0.0)"),
            "reads_fields": self._reads_fields(PICKS),
            "decisions": self._decide(PICKS, "t", "outcomes"),
            "stands": self._is(RESULT, PICKED, "outcomes"),
        }

    def _read(self, question: Question, subject: str, key: Code) -> Code:
        answer = f"response.{question.kind}s[{key}]"
        if isinstance(question, Noul):
            code = call("Noul", [f"{answer}.noul"])
        else:
            code = call(f"{type(question).__name__}.read", [self._names.enums[question.id], answer])
        return around(f"{subject}.{self._names.attributes[question.id]} = ", code)

    def _decide(self, level: str, subject: str, into: str) -> list[Code]:
        plan, statements = self._plan, []
        for decision in plan.decisions(level):
            printer, sources = self._printers[decision.id], "fields" if level == RECORDS else "meta, fields"
            earlier = [
                f"{into if plan.levels[each] == level else 'outcomes'}[{self._name(each)}]" for each in printer.earlier
            ]
            arguments = [subject, *earlier, *(f"lookup({literal(path)}, {sources})" for path, _ in printer.fields)]
            decided = call(self._names.functions[decision.id], arguments)
            outcome_only = "[0]" if gives_reasons(decision) else ""
            statements.append(around(f"{into}[{literal(decision.name)}] = ", decided, outcome_only))
        return statements

    def _reads_fields(self, level: str) -> bool:
        return any(self._printers[decision.id].fields for decision in self._plan.decisions(level))

    def _name(self, decision_id: str) -> Code:
        return literal(self._plan.battery.policy.decision(decision_id).name)

    def _is(self, decision_id: str, outcome_id: str, among: str) -> str:
        decision = self._plan.battery.policy.decision(decision_id)
        if outcome_id not in decision.positions:
            return "False"
        return f"{among}[{self._name(decision_id)}] == {literal(decision.outcome(outcome_id).name)}"
