"""Answers in the service's shape: what is accepted as received, and what fails with its cause."""

import json

import pytest

from batteries.data.wire import AnswerReader, BadAnswer, numbers_from, write_answer
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.formats.recording import read_recording

NOUL = Noul(key="q", instructions="Yes?")
CHOICE = Choice(key="q", options=[Option(name=name) for name in "ab"])
SCORE = Score(key="q", options=[Option(name=name) for name in ("low", "mid", "high")])
FORTY = Choice(key="q", options=[Option(name=f"o{n}") for n in range(40)])


def recorded(question, answer):
    """Recordings have a faster way to read an answer, which must agree."""
    line = json.dumps({"state": "a", "answers": {"q": answer}})
    return read_recording(Battery(name="b", questions=[question]), [line]).columns["q"]


def choice(pick, confidence=0.5, **probabilities):
    return {"type": "choice", "choice": pick, "confidence": confidence, "probabilities": probabilities}


def score(position, *probabilities, confidence=0.5):
    return {
        "type": "score",
        "score": position,
        "confidence": confidence,
        "probabilities": dict(enumerate(probabilities)),
    }


@pytest.mark.parametrize(
    ("question", "answer", "numbers"),
    [
        (CHOICE, choice("a", a=0.9, b=0.09), (0, 0.5, 0.9, 0.09)),
        (FORTY, choice("o0", **dict.fromkeys(FORTY.names, 0) | {"o0": 0.96}), (0, 0.5, 0.96, *[0] * 39)),
        (CHOICE, choice("b", 1, b=1, a=0), (1, 1, 0, 1)),
        (CHOICE, choice("b", a=0.5, b=0.5), (1, 0.5, 0.5, 0.5)),
        (CHOICE, choice("b", a=0.5, b=0.49), (1, 0.5, 0.5, 0.49)),
        (CHOICE, choice("a", 0.8099999999999999, a=0.9, b=0.1), (0, 0.8099999999999999, 0.9, 0.1)),
        (CHOICE, choice("a", None, a=0.75, b=0.25), (0, 0.5, 0.75, 0.25)),
        (SCORE, score(1.0, 0.33, 0.33, 0.33, confidence=0), (1, 0, 0.33, 0.33, 0.33)),
        (NOUL, {"type": "noul", "noul": 0}, (0, 1)),
    ],
)
def test_accepted_as_received(question, answer, numbers):
    reader, raw = AnswerReader(question), json.dumps(answer).encode()
    assert reader.read(raw) == numbers
    assert recorded(question, answer).numbers(0) == numbers


@pytest.mark.parametrize(
    ("question", "answer", "cause"),
    [
        (NOUL, {"type": "noul", "noul": -1}, "-1, outside 0 to 1"),
        (NOUL, {"type": "noul", "noul": None}, "no number"),
        (NOUL, {"type": "noul", "noul": "0.9"}, "malformed"),
        (NOUL, {"type": "noul", "noul": float("nan")}, "malformed"),
        (NOUL, {"type": "refusal"}, "is a refusal"),
        (NOUL, choice("a", a=1, b=0), "is a choice, not a noul"),
        (CHOICE, choice("c", a=1, b=0), "“c”, which is not an option"),
        (CHOICE, choice("a", a=1, b=0, c=0), "unknown option “c”"),
        (CHOICE, choice("a", a=1), "no probability for “b”"),
        (CHOICE, choice("a"), "no probabilities"),
        (CHOICE, choice("a", a=0, b=0), "sum to 0.00"),
        (CHOICE, choice("a", a=1.2, b=-0.2), "outside 0 to 1"),
        (CHOICE, choice("b", a=0.9, b=0.1), "another option is more probable"),
        (CHOICE, choice("a", 7, a=1, b=0), "confidence 7"),
        (SCORE, score(3, 0, 0, 1), "outside 0 to 2"),
    ],
)
def test_refused_with_the_cause(question, answer, cause):
    reader, raw = AnswerReader(question), json.dumps(answer).encode()
    with pytest.raises(BadAnswer, match=cause):
        reader.read(raw)
    assert recorded(question, answer).numbers(0) is None


@pytest.mark.parametrize(("question", "weights"), [(NOUL, [1, 3]), (CHOICE, [1, 3]), (SCORE, [1, 1, 4])])
def test_what_is_written_reads_back(question, weights):
    numbers = numbers_from(question, weights)
    assert AnswerReader(question).read(json.dumps(write_answer(question, numbers)).encode()) == numbers


def test_real_replies_are_accepted(shared):
    lines = (shared / "recordings/support_triage/recording.jsonl").read_text().splitlines()
    answers = [json.loads(line)["answers"]["queue"] for line in lines]
    question = Choice(key="queue", options=[Option(name=name) for name in answers[0]["probabilities"]])
    read = [AnswerReader(question).read(json.dumps(answer).encode()) for answer in answers]
    assert [(question.names[int(n[0])], n[1]) for n in read] == [(a["choice"], a["confidence"]) for a in answers]
