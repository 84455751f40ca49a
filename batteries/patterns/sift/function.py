"""The exported function, which takes a record through the stages."""

from collections.abc import Iterator, Mapping
from typing import Any

from batteries.design.questions import Noul, Question
from batteries.formats.python.write.conditions import Printer
from batteries.formats.python.write.decisions import gives_reasons
from batteries.formats.python.write.layout import INDENT, Code, Group, around, call, dict_of, docstring, lines, literal
from batteries.formats.python.write.module import Module
from batteries.patterns.sift.plan import (
    BRANCH,
    ITEM,
    ITEMS,
    KEEP,
    MAX_ITEMS,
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

#: The function's variables, which must not hide a decision's function.
LOCALS = frozenset(
    (
        *("arguments", "evidence", "result", "items", "item", "described", "kept", "each", "decided", "position"),
        *("session", "candidates", "options", "answer", "chances", "asked"),
    )
)
_EMPTY: dict[str, Any] = {"judged": {}, "route": None, "sifted": [], "shortlist": [], "picked": None, "selected": None}


class FunctionWriter:
    """`own` has the names that the module gave to its constants and helpers, and `printers` each decision's."""

    def __init__(self, plan: Plan, module: Module, own: Mapping[str, str], printers: Mapping[str, Printer]) -> None:
        self._plan, self._module, self._own, self._printers = plan, module, own, printers
        self._battery, self._names = plan.battery, module.names

    def write(self) -> Iterator[str]:
        plan = self._plan
        parameters = ["arguments: Mapping[str, Any]", "*", "client: ts.AsyncTypeSafeClient | None = None"]
        yield from lines(around("", call(f"async def {self._own['sift_and_pick']}", parameters), " -> dict[str, Any]:"))
        yield from docstring(
            [
                "Take one record through the stages. It only chooses: acting on the choice is up to you.",
                "",
                "`shortlist`, `picked` and `selected` hold the original items. `picked` is the model's choice, and",
                "`selected` is the same unless a rule overruled it. `evidence` has every request and its answers.",
                "It raises on a failed request, an impossible answer, or the lack of a field that a rule reads.",
            ],
            1,
        )
        yield f"{INDENT}fields = dict(arguments)"
        state = dict_of({name: f"fields[{literal(name)}]" for name in self._battery.fields})
        yield from lines(around("state = ", state), 1)
        if plan.reads_list:
            problem = f"{plan.spec.items} must be a list of up to {MAX_ITEMS} items."
            self._module.use("lookup")
            yield f"{INDENT}items = lookup({literal(plan.spec.items)}, fields)"
            yield f"{INDENT}if not isinstance(items, list) or len(items) > {MAX_ITEMS}:"
            yield from lines(call("raise ValueError", [literal(problem)]), 2)
            yield f"{INDENT}described = [{self._own['describe']}(item) for item in items]"
        yield f"{INDENT}t = {self._names.dataclass}()"
        yield f"{INDENT}outcomes: dict[str, str] = {{}}"
        yield f"{INDENT}evidence: list[Any] = []"
        yield from lines(around("result: dict[str, Any] = ", literal(_EMPTY)), 1)
        yield f"{INDENT}async with nullcontext(client) if client else ts.AsyncTypeSafeClient() as session:"
        for number, stage in enumerate(filter(None, map(list, (self._judge(), self._sift(), self._pick())))):
            yield from [""] * bool(number) + stage
        yield f'{INDENT}return {{**result, "outcomes": outcomes, "evidence": evidence}}'

    def _send(self, stage: str, state: Code, questions: Code, depth: int) -> list[str]:
        arguments = ["session", "evidence", literal(stage), state, questions]
        return lines(call(f"response = await {self._own['send']}", arguments), depth)

    def _read(self, question: Question, subject: str, key: Code, depth: int) -> list[str]:
        answer = f"response.{question.kind}s[{key}]"
        if isinstance(question, Noul):
            code = call("Noul", [f"{answer}.noul"])
        else:
            code = call(f"{type(question).__name__}.read", [self._names.enums[question.id], answer])
        return lines(around(f"{subject}.{self._names.attributes[question.id]} = ", code), depth)

    def _decide(self, level: str, subject: str, into: str, depth: int) -> Iterator[str]:
        plan, policy = self._plan, self._battery.policy
        for decision in plan.decisions(level):
            printer, sources = self._printers[decision.id], "fields" if level == RECORDS else "meta, fields"
            earlier = [
                f"{into if plan.levels[each] == level else 'outcomes'}[{literal(policy.decision(each).name)}]"
                for each in printer.earlier
            ]
            if printer.fields:
                self._module.use("lookup")
            arguments = [subject, *earlier, *(f"lookup({literal(path)}, {sources})" for path, _ in printer.fields)]
            code = around("", call(self._names.functions[decision.id], arguments), "[0]" * gives_reasons(decision))
            yield from lines(around(f"{into}[{literal(decision.name)}] = ", code), depth)

    def _reads_fields(self, level: str) -> bool:
        return any(self._printers[decision.id].fields for decision in self._plan.decisions(level))

    def _is(self, decision_id: str, outcome_id: str, among: str = "outcomes") -> str:
        decision = self._battery.policy.decision(decision_id)
        if outcome_id not in decision.positions:
            return "False"
        return f"{among}[{literal(decision.name)}] == {literal(decision.outcome(outcome_id).name)}"

    def _judge(self) -> Iterator[str]:
        plan, attributes = self._plan, self._names.attributes
        if plan.judged:
            yield from self._send("main", "state", self._own["RECORD_QUESTIONS"], 2)
        for question in plan.judged:
            yield from self._read(question, "t", literal(question.key), 2)
            if question.id != BRANCH:
                answer = f"t.{attributes[question.id]}.{'at(0.5)' if isinstance(question, Noul) else 'value.name'}"
                yield f'{INDENT * 2}result["judged"][{literal(question.key)}] = {answer}'
        yield from self._decide(RECORDS, "t", "outcomes", 2)
        if ROUTE in plan.levels:
            branch, unsure = f"t.{attributes[BRANCH]}.value.name", self._is(ROUTE, UNSURE)
            route = {"branch": branch, "taken": f"{literal(plan.fallback)} if {unsure} else {branch}", "unsure": unsure}
            yield from lines(around('result["route"] = ', dict_of(route)), 2)

    def _with(self, items: str) -> str:
        return f"{{**state, {literal(self._plan.spec.items)}: {items}}}"

    def _sift(self) -> Iterator[str]:
        plan, own, sifts = self._plan, self._own, SIFT in self._plan.levels
        if plan.reads_list:
            yield f"{INDENT * 2}kept: list[int] = {'[]' if sifts else 'list(range(len(items)))'}"
        if plan.per_item:
            yield f"{INDENT * 2}if items:"
            yield f"{INDENT * 3}asked = {{"
            yield f'{INDENT * 4}f"{{position}}.{{key}}": {own["about"]}(position, question)'
            yield f"{INDENT * 4}for position in range(len(items))"
            yield f"{INDENT * 4}for key, question in {own['ITEM_QUESTIONS']}.items()"
            yield f"{INDENT * 3}}}"
            yield from self._send(SIFT, self._with("described"), "asked", 3)
            yield f"{INDENT * 2}for position in range(len(items)):"
            yield f"{INDENT * 3}each = copy(t)"
            for question in plan.per_item:
                yield from self._read(question, "each", f"str(position) + {literal('.' + question.key)}", 3)
            if self._reads_fields(ITEMS):
                yield f'{INDENT * 3}meta = {{"{ITEM}": items[position]}}'
            yield f"{INDENT * 3}decided: dict[str, str] = {{}}"
            yield from self._decide(ITEMS, "each", "decided", 3)
            yield f'{INDENT * 3}result["sifted"].append(decided)'
            if sifts:
                yield from (f"{INDENT * 3}if {self._is(SIFT, KEEP, 'decided')}:", f"{INDENT * 4}kept.append(position)")
        if plan.reads_list:
            yield f'{INDENT * 2}result["shortlist"] = [items[position] for position in kept]'

    def _pick(self) -> Iterator[str]:
        plan = self._plan
        if not plan.picks:
            return
        pick, own, two, three = plan.choice(PICK), self._own, INDENT * 2, INDENT * 3
        item, none = (self._names.member(pick, option) for option in (ITEM, NONE))
        answer, key = f"t.{self._names.attributes[PICK]}", literal(pick.key)

        def chances(of_item: str, of_none: str) -> Code:
            return dict_of({pick.option(ITEM).name: of_item, pick.option(NONE).name: of_none})

        yield f"{two}# An empty shortlist is none, with no request."
        yield from lines(call(f"{answer} = Choice", [none, "1.0", chances("0.0", "1.0")]), 2)
        if fields := self._reads_fields(PICKS):
            yield f"{two}meta = {own['NO_ITEM'] if plan.no_item else '{}'}"
        yield f"{two}if kept:"
        yield f'{three}options = {{f"{ITEM}_{{n}}": position for n, position in enumerate(kept)}}'
        yield f"{three}candidates = {{option: described[position] for option, position in options.items()}}"
        offered = Group(
            "{", ("**candidates", around(f"{literal(NONE)}: ", literal(pick.option(NONE).description))), "}"
        )
        criteria = offered if plan.spec.allow_none else "candidates"
        question = Group("{", (f"**{own['PICK']}", around('"criteria": ', criteria)), "}")
        yield from lines(around("asked = ", dict_of({pick.key: question})), 3)
        yield from self._send(PICK, self._with("candidates"), "asked", 3)
        yield f"{three}answer = response.choices[{key}]"
        best = "max(answer.probabilities[option] for option in options)"
        yield from lines(around("chances = ", chances(best, f"answer.probabilities.get({literal(NONE)}, 0.0)")), 3)
        value = f"{none} if answer.choice == {literal(NONE)} else {item}"
        yield from lines(call(f"{answer} = Choice", [value, "answer.confidence", "chances"]), 3)
        yield f"{three}if answer.choice != {literal(NONE)}:"
        yield f'{three}{INDENT}result["picked"] = items[options[answer.choice]]'
        if fields:
            yield f'{three}{INDENT}meta = {{"{ITEM}": result["picked"]}}'
        yield from self._decide(PICKS, "t", "outcomes", 2)
        yield from (f"{two}if {self._is(RESULT, PICKED)}:", f'{three}result["selected"] = result["picked"]')
