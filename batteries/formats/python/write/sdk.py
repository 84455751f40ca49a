"""The module for typesafe-sdk alone. Its answer types mirror the plugin's, so the policy reads the same in both."""

from collections.abc import Sequence

from batteries.design.battery import Battery
from batteries.design.questions import Noul, Question
from batteries.formats.python.write.decisions import add_policy
from batteries.formats.python.write.enums import add_enum, first_users
from batteries.formats.python.write.layout import INDENT, Code, around, call, dict_of, docstring, lines, literal
from batteries.formats.python.write.module import Module
from batteries.formats.python.write.plugin import annotated, dataclass_head, state_code

ANSWER_TYPES = {
    "choice": '''
C = TypeVar("C", bound=enum.Enum)


@dataclass
class Choice(Generic[C]):
    """The option that was picked, and each option's probability by its name."""

    value: C
    confidence: float
    probabilities: dict[str, float]

    @classmethod
    def read(cls, options: type[C], answer: ts.ChoiceAnswer) -> "Choice[C]":
        return cls(options[answer.choice], answer.confidence, dict(answer.probabilities))

    def certain(self, threshold: float) -> bool:
        return self.confidence >= threshold
''',
    "score": '''
S = TypeVar("S", bound=enum.IntEnum)


@dataclass
class Score(Generic[S]):
    """A position on a scale, the rung nearest to it, and each rung's probability by its name."""

    value: S
    position: float
    confidence: float
    probabilities: dict[str, float]

    @classmethod
    def read(cls, rungs: type[S], answer: ts.ScoreAnswer) -> "Score[S]":
        named = {rungs(rung).name: probability for rung, probability in answer.probabilities.items()}
        return cls(rungs(round(answer.score)), answer.score, answer.confidence, named)

    def at_least(self, rung: S) -> bool:
        return self.value >= rung
''',
    "noul": '''
@dataclass
class Noul:
    """The probability that the answer is yes."""

    value: float

    def at(self, threshold: float) -> bool:
        return self.value >= threshold
''',
}


def sdk_module(battery: Battery, remarks: Sequence[str] = ()) -> Module:
    module = Module(battery, remarks)
    module.packages.append("import typesafe_sdk as ts")
    module.add(questions_constant(battery))
    add_answer_types(module)
    fields = [INDENT + annotated(module.names, question) for question in battery.questions]
    module.add([*dataclass_head(module.names), *fields], "dataclasses.dataclass")
    add_policy(module)
    _add_reader(module)
    _add_ask(module)
    return module


def add_answer_types(module: Module) -> None:
    for question in first_users(module).values():
        add_enum(module, question, None, {})  # the wording stands once, in the questions
    for kind, source in ANSWER_TYPES.items():
        if any(question.kind == kind for question in module.battery.questions):
            generic = () if kind == "noul" else ("typing.Generic", "typing.TypeVar")
            module.add([source], "dataclasses.dataclass", *generic)


def questions_constant(battery: Battery) -> list[str]:
    return lines(around("QUESTIONS: ts.Questions = ", dict_of({q.key: _question(q) for q in battery.questions})))


def _question(question: Question) -> Code:
    arguments = (around(f"{name}=", literal(part)) for name, part in question.body.items() if name != "type")
    return call(f"ts.{type(question).__name__}", arguments)


def _add_reader(module: Module) -> None:
    names, arguments = module.names, []
    for question in module.battery.questions:
        answer = f"response.{question.kind}s[{literal(question.key)}]"
        if isinstance(question, Noul):
            code = call("Noul", [f"{answer}.noul"])
        else:
            code = call(f"{type(question).__name__}.read", [names.enums[question.id], answer])
        arguments.append(around(f"{names.attributes[question.id]}=", code))
    head = f"def read_answers(response: ts.SystemOneResponse) -> {names.dataclass}:"
    summary = "The typed answers in a reply to QUESTIONS, from the plain or the async client."
    module.add([head, *docstring([summary], 1), *lines(call(f"return {names.dataclass}", arguments), 1)])


def _add_ask(module: Module) -> None:
    names = module.names
    parameters, state = state_code(names)
    head = call(f"def {names.ask}", [*parameters, "*", "client: ts.TypeSafeClient | None = None"])
    module.add(
        [
            *lines(around("", head, f" -> {names.dataclass}:")),
            *docstring(["Answer the whole battery in one request. Pass a client to reuse its connections."], 1),
            f"{INDENT}with nullcontext(client) if client else ts.TypeSafeClient() as opened:",
            *lines(call("response = opened.system_one", [state, "QUESTIONS", "model=MODEL"]), 2),
            f"{INDENT}return read_answers(response)",
        ],
        "contextlib.nullcontext",
        "typing.Any",
    )
