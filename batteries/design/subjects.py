"""What a label can be about, a question or a decision, and the answers or outcomes that it can name."""

from batteries.design.battery import Battery
from batteries.design.policy import Decision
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
