"""The exported module: one async function that takes a record through the stages, and its input's JSON Schema."""

from collections.abc import Iterator
from typing import Any

from batteries.battery import Battery
from batteries.formats.python_out import notes
from batteries.formats.python_out.conditions import Printer
from batteries.formats.python_out.decisions import add_function, gives_reasons
from batteries.formats.python_out.enums import add_enum, first_users
from batteries.formats.python_out.layout import INDENT, Code, Group, around, call, dict_of, docstring, lines, literal
from batteries.formats.python_out.module import Module
from batteries.formats.python_out.plugin import annotated
from batteries.formats.python_out.sdk import ANSWER_TYPES
from batteries.patterns.sift.asking import ABOUT
from batteries.patterns.sift.plan import (
    BRANCH,
    ITEM,
    ITEMS,
    KEEP,
    MOST_ITEMS,
    NONE,
    PICK,
    PICKED,
    PICKS,
    PLACEHOLDER,
    RECORDS,
    RESULT,
    ROUTE,
    SIFT,
    UNSURE,
    Plan,
)
from batteries.policy import Field, find, reading
from batteries.questions import Noul, Question

_OWN = ("INPUT_SCHEMA", "RECORD_QUESTIONS", "ITEM_QUESTIONS", "PICK", "NO_ITEM", "send", "describe", "about")
_LOCALS = ("arguments", "evidence", "result", "items", "item", "described", "kept", "each", "decided", "position")

_SEND = '''
async def {send}(
    client: ts.AsyncTypeSafeClient, evidence: list[Any], stage: str, state: dict[str, Any], questions: dict[str, Any]
) -> ts.SystemOneResponse:
    """One request, which is kept with its answers."""
    response = await client.system_one(state, questions, model=MODEL)
    answers = {{key: answer.model_dump(mode="json") for key, answer in response.answers.items()}}
    evidence.append(
        {{"stage": stage, "state": state, "questions": questions, "model": response.model, "answers": answers}}
    )
    return response
'''
_DESCRIBE = '''
def {describe}(item: Any) -> str:
    """All that the model sees of an item."""

    def text(value: object) -> str:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
'''
_FILL = """
    def filled(field: re.Match[str]) -> str:
        value = lookup(field[1], item)
        return "" if value is None else text(value)
"""
_ABOUT = '''
def {about}(position: int, question: dict[str, Any]) -> dict[str, Any]:
    """A question of ITEM_QUESTIONS, as it is asked of one item."""
    which = {which}
    instructions = question["instructions"]
    worded = f"{{which}} {{instructions}}".strip() if isinstance(instructions, str) else [which, instructions]
    return {{**question, "instructions": worded}}
'''


def write_module(battery: Battery, measured: str) -> str:
    return _Writer(Plan(battery), measured).text()


def write_rules(battery: Battery, measured: str) -> str:
    """What a reviewer of one level is shown."""
    about = "These are the rules of one level. The function that asks is exported from the whole battery."
    module = Module(battery, [about, *filter(None, [measured])])
    module.packages += ["import typesafe_sdk as ts"] * any(not isinstance(q, Noul) for q in battery.questions)
    _add_rules(module)
    return module.text()


def _add_rules(module: Module) -> dict[str, Printer]:
    """The answers' types, the thresholds, and a function for each decision."""
    questions, policy, names = module.battery.questions, module.battery.policy, module.names
    for question in first_users(module).values():
        add_enum(module, question, None, {})
    for kind, source in ANSWER_TYPES.items():
        if any(question.kind == kind for question in questions):
            generic = () if kind == "noul" else ("typing.Generic", "typing.TypeVar")
            module.add([source], "dataclasses.dataclass", *generic)
    summary = "The typed answers that rules read. Each stage fills in its own."
    fields = (INDENT + annotated(names, question) for question in questions)
    module.add([f"class {names.dataclass}:", *docstring([summary], 1), "", *fields])
    constants = names.thresholds
    rows = [
        f"{constants[t.name]} = {literal(t.value)}{notes.about_threshold(t, constants[t.name])}"
        for t in policy.thresholds
    ]
    if rows:
        module.add([notes.THRESHOLDS, *rows])
    return {decision.id: add_function(module, decision) for decision in policy.decisions}


def input_schema(plan: Plan) -> dict[str, Any]:
    """A field that a rule reads has the type that it is read as. What the model sees may be any JSON."""
    properties: dict[str, Any] = {name: {"description": "The model reads this."} for name in plan.battery.fields}
    of_items: dict[str, Any] = {}
    for decision in plan.battery.policy.decisions:
        for comparison in decision.comparisons:
            for field in find(Field, comparison):
                steps = field.path.split(".")
                of_item = steps[0] == ITEM and plan.levels[decision.id] != RECORDS
                target, steps = (of_items, steps[1:]) if of_item else (properties, steps)
                kind = {"number": "number", "truth": "boolean"}.get(reading(comparison), "string")
                if steps:
                    target.setdefault(steps[0], {"type": "object" if steps[1:] else kind})
    if plan.per_item or plan.picks:
        item = {"type": "object", "properties": of_items, "required": list(of_items)} if of_items else {}
        properties[plan.spec.items] = {"type": "array", "items": item, "maxItems": MOST_ITEMS}
    return {"type": "object", "properties": properties, "required": list(properties)}


class _Writer:
    def __init__(self, plan: Plan, measured: str) -> None:
        self._plan, self._battery = plan, plan.battery
        remarks: list[str] = []
        self._module = Module(plan.battery, remarks)
        self._names = names = self._module.names
        self._own = {name: names.take(name) for name in (*_OWN, "sift_and_pick")}
        # A decision's function must not be hidden by a variable of the function that calls it.
        for decision, function in names.functions.items():
            if function in (
                *_LOCALS,
                "re",
                "copy",
                "session",
                "candidates",
                "options",
                "answer",
                "chances",
                "asked",
                "picked",
            ):
                names.functions[decision] = names.take(f"decide_{function}")
        usage = f"Register {self._own['sift_and_pick']}() as a tool, with {self._own['INPUT_SCHEMA']} as its input."
        remarks += [usage, *filter(None, [measured])]
        self._printers: dict[str, Printer] = {}

    def text(self) -> str:
        module, plan, own = self._module, self._plan, self._own
        module.packages.append("import typesafe_sdk as ts")
        self._constant("INPUT_SCHEMA", input_schema(plan))
        self._constant("RECORD_QUESTIONS", {question.key: question.body for question in plan.judged})
        self._constant(
            "ITEM_QUESTIONS", {q.key: q.replace(instructions=q.instructions or "").body for q in plan.per_item}
        )
        if plan.picks:
            self._constant("PICK", {k: part for k, part in plan.choice(PICK).body.items() if k != "criteria"})
            self._constant("NO_ITEM", plan.no_item)
        self._printers = _add_rules(module)
        module.add([_SEND.format(**own)])
        if plan.per_item or plan.picks:
            self._add_describe()
        if plan.per_item:
            before, after = (literal(part) for part in ABOUT.format(place=f"{plan.spec.items}[\0]").rsplit("\0", 1))
            module.add([_ABOUT.format(which=f"{before} + str(position) + {after}", **own)])
        module.add(
            self._tool(), "collections.abc.Mapping", "contextlib.nullcontext", *["copy.copy"] * bool(plan.per_item)
        )
        return module.text()

    def _constant(self, name: str, value: dict[str, Any]) -> None:
        if value:
            self._module.add(lines(around(f"{self._own[name]}: dict[str, Any] = ", literal(value))), "typing.Any")

    def _add_describe(self) -> None:
        head, template = _DESCRIBE.format(**self._own), self._plan.spec.describe
        if not template:
            self._module.add([head, f"{INDENT}return text(item)"], "json")
            return
        self._module.use("lookup")
        filled = call(
            "return re.sub",
            [
                f'r"{PLACEHOLDER}"',
                "filled",
                literal(template),
            ],
        )
        body = [f"{INDENT}if not isinstance(item, dict):", f"{INDENT * 2}return text(item)", *lines(filled, 1)]
        self._module.add([head + _FILL, *body], "json", "re")

    def _tool(self) -> Iterator[str]:
        plan = self._plan
        parameters = ["arguments: Mapping[str, Any]", "*", "client: ts.AsyncTypeSafeClient | None = None"]
        yield from lines(around("", call(f"async def {self._own['sift_and_pick']}", parameters), " -> dict[str, Any]:"))
        yield from docstring(
            [
                "Take one record through the stages. It only chooses: acting on the choice is up to you.",
                "",
                "`shortlist`, `picked` and `selected` hold the original items. `picked` is the model's choice, and",
                "`selected` is the same unless a rule overruled it. `evidence` has every request and its answers.",
                "A failed request raises, as does a field that a rule reads and the record lacks.",
            ],
            1,
        )
        yield f"{INDENT}fields = dict(arguments)"
        state = dict_of({name: f"fields[{literal(name)}]" for name in self._battery.fields})
        yield from lines(around("state = ", state), 1)
        if plan.per_item or plan.picks:
            problem = f"{plan.spec.items} must be a list of up to {MOST_ITEMS} items."
            self._module.use("lookup")
            yield f"{INDENT}items = lookup({literal(plan.spec.items)}, fields)"
            yield f"{INDENT}if not isinstance(items, list) or len(items) > {MOST_ITEMS}:"
            yield from lines(call("raise ValueError", [literal(problem)]), 2)
            yield f"{INDENT}described = [{self._own['describe']}(item) for item in items]"
        yield f"{INDENT}t = {self._names.dataclass}()"
        yield f"{INDENT}outcomes: dict[str, str] = {{}}"
        yield f"{INDENT}evidence: list[Any] = []"
        empty: dict[str, Any] = {
            "judged": {},
            "route": None,
            "sifted": [],
            "shortlist": [],
            "picked": None,
            "selected": None,
        }
        yield from lines(around("result: dict[str, Any] = ", literal(empty)), 1)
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
        if plan.per_item or plan.picks:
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
        if plan.per_item or plan.picks:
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
