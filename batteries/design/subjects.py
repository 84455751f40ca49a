"""What a label can be about, a question or a decision, and the answers or outcomes that it can name."""

from collections.abc import Sequence

from batteries.design.battery import Battery
from batteries.design.policy import Answer, Decision, find
from batteries.design.questions import Noul, Question, answer_names

#: What a label is about.
Subject = Question | Decision


def subjects(battery: Battery) -> tuple[Subject, ...]:
    return (*battery.questions, *battery.policy.decisions)


def subject_name(subject: Subject) -> str:
    return subject.name if isinstance(subject, Decision) else subject.key


def member_names(subject: Subject) -> tuple[str, ...]:
    return subject.names if isinstance(subject, Decision) else answer_names(subject)


def member_ids(subject: Subject) -> tuple[str, ...]:
    return answer_names(subject) if isinstance(subject, Noul) else tuple(subject.positions)


def judged_by(battery: Battery, judged: Sequence[Subject], among: Sequence[Subject]) -> list[Subject]:
    """List what must be labelled to judge some subjects: for a decision, the questions that it reads and acts on."""
    wanted = set[str]()
    for subject in judged:
        questions = set[str]()
        if isinstance(subject, Decision):
            questions.update(answer.question for answer in find(Answer, tuple(battery.policy.behind(subject))))
            questions.update(question for outcome in subject.outcomes for question in battery.acts_on(subject, outcome))
        wanted |= questions or {subject.id}
    return [each for each in among if each.id in wanted]
