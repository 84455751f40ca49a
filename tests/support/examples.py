"""A battery with examples of every kind, and a backend that learns from examples."""

import re
import zlib

import msgspec
import numpy as np

from batteries.data.answers import LOCAL, Reply, Source
from batteries.data.records import Record, Records
from batteries.data.wire import numbers_from
from batteries.design.battery import Battery
from batteries.design.examples import examples_of, set_examples
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.design.subjects import member_ids
from tests.support.builders import answer, compare, decision, policy

TOPICS = {"billing": "invoice", "shipping": "parcel", "login": "password"}
QUEUE = Choice(key="queue", instructions="Which team?", options=[Option(name=name) for name in TOPICS])
URGENT = Noul(key="urgent", instructions="Is it urgent?")
RULES = policy(decision("route", [(compare(answer("queue", "confidence"), ">=", "sure"), "auto")], "review"), sure=0.5)
BARE = Battery(name="Tickets", fields=["text"], questions=[QUEUE, URGENT], policy=RULES)


def with_examples():
    options = [
        Option(name="billing", description="Charges and refunds."),
        Option(name="shipping", description={"what": "Deliveries.", "not_for": "Refunds."}),
        Option(name="login"),
    ]
    queue = set_examples(
        QUEUE.replace(options=options),
        {
            "billing": ['Charged "twice" \\ on\nMonday', "Mrs Okafor's invoice is wrong"],
            "shipping": [{"subject": "Late", "body": "Où est mon colis ?"}],
            "login": ["Locked out of zq7@example.com"],
        },
    )
    impact = Score(key="impact", instructions="How bad?", options=[Option(name="VERY_LOW"), Option(name="HIGH")])
    questions = [
        queue,
        set_examples(URGENT, {"true": ["The tills are down in Leeds"]}),
        set_examples(impact, {"VERY_LOW": ["A typo on page nine"]}),
    ]
    return BARE.replace(questions=questions)


def tickets(size, start=0, **more):
    """Each has its queue's topic and a word of its own. `more` makes other parts of a record from its number."""
    queues = list(TOPICS)

    def ticket(number):
        queue = queues[number % len(queues)]
        parts = {"state": {"text": f"my {TOPICS[queue]} n{number}"}, "expect": {"queue": queue}}
        return Record(f"t{number}", **parts | {name: part(number) for name, part in more.items()})

    return Records.of(map(ticket, range(start, start + size)))


class WordOverlap:
    """Picks the answer whose examples share the most words with a record, and otherwise the first."""

    name, place = LOCAL, "word overlap"

    def __init__(self):
        self.requests = []

    def answer(self, requests, stop):
        self.requests += requests
        yield [Reply(r, Source(LOCAL, self.place), {q.id: self._numbers(r, q) for q in r.questions}) for r in requests]

    def _numbers(self, request, question):
        words = _words(msgspec.json.decode(request.state)) - {"my", "text"}
        shared = [len(words & _words(examples_of(question, member))) for member in member_ids(question)]
        return numbers_from(question, [100.0**size + (position == 0) for position, size in enumerate(shared)])


def _words(content):
    return set(re.findall(r"\w+", str(content).lower()))


def word_vectors(texts):
    """Stands in for the embedding model: texts are alike as far as they share words."""
    vectors = np.zeros((len(texts), 512), np.float32)
    for row, text in enumerate(texts):
        vectors[row, [zlib.crc32(word.encode()) % 512 for word in _words(text) | {""}]] = 1
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
