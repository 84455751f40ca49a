"""What the patterns' batteries have in common: the parts that they need, and their rules' conditions."""

from collections.abc import Iterable, Mapping

from batteries.base.errors import BadInput
from batteries.design.battery import Battery
from batteries.design.policy import Answer, Comparator, Compare, Measure, Named, ThresholdRef
from batteries.design.questions import Choice
from batteries.engine.evaluate import Routed, outcome_names


def require(battery: Battery, questions: Mapping[str, type], decisions: Iterable[str]) -> None:
    """Raise BadInput unless the battery has these questions and decisions, by id. Its file can be edited by hand."""
    for question, kind in questions.items():
        if not isinstance(battery.by_id.get(question), kind):
            raise BadInput(f"The battery's pattern needs a {kind.__name__} with the id “{question}”.")
    if absent := set(decisions).difference(decision.id for decision in battery.policy.decisions):
        raise BadInput(f"The battery's pattern needs a decision with the id “{min(absent)}”.")


def choice_of(battery: Battery, question_id: str) -> Choice:
    question = battery.by_id[question_id]
    assert isinstance(question, Choice)
    return question


def against(question: str, measure: Measure, op: Comparator, threshold: str) -> Compare:
    return Compare(left=Answer(question=question, measure=measure), op=op, right=ThresholdRef(name=threshold))


def picks(question: str, *options: str) -> Compare:
    op: Comparator = "in" if len(options) > 1 else "=="
    return Compare(left=Answer(question=question, measure="pick"), op=op, right=Named(ids=options))


def outcomes_at(routed: Iterable[Routed], row: int) -> dict[str, str]:
    """Give a row's outcomes by the decision's name, as exported code does."""
    return {each.decision.name: outcome_names(each.decision)[each.outcome[row]] for each in routed}
