"""Answers in the service's shape: what is accepted as received, and what fails with its cause."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from batteries.data.wire import AnswerReader, BadAnswer, numbers_from, write_answer
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.formats.battery_json import question_from
from batteries.formats.recording import read_recording

NOUL = Noul(key="q", instructions="Yes?")
CHOICE = Choice(key="q", options=[Option(name=name) for name in "ab"])
SCORE = Score(key="q", options=[Option(name=name) for name in ("low", "mid", "high")])


def many(options):
    return Choice(key="q", options=[Option(name=f"o{n}") for n in range(options)])


FORTY = many(40)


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
        (CHOICE, choice("c", a=1, b=0), "“c”, which is not the most probable option"),
        (CHOICE, choice("a", a=1, b=0, c=0), "unknown option “c”"),
        (CHOICE, choice("a", a=1), "no probability for “b”"),
        (CHOICE, choice("a"), "no probabilities"),
        (CHOICE, choice("a", a=0, b=0), "sum to 0.00"),
        (CHOICE, choice("a", a=1.2, b=-0.2), "outside 0 to 1"),
        (CHOICE, choice("b", a=0.9, b=0.1), "not the most probable option"),
        (CHOICE, choice("a", 7, a=1, b=0), "confidence 7"),
        (SCORE, score(3, 0, 0, 1), "outside 0 to 2"),
        (SCORE, score(0.1, 0.05, 0.05, 0.9), "score 0.1, but probabilities that give 1.85"),
        (SCORE, score(2, 0, 0, 1) | {"legend": {"0": "high", "1": "mid", "2": "low"}}, "another order"),
        (many(255), choice("o0", **dict.fromkeys(many(255).names, 0) | {"o0": 0.01}), "sum to 0.01"),
        (many(200), choice("o0", **dict.fromkeys(many(200).names, 0.01)), "sum to 2.00"),
    ],
)
def test_refused_with_the_cause(question, answer, cause):
    reader, raw = AnswerReader(question), json.dumps(answer).encode()
    with pytest.raises(BadAnswer, match=cause):
        reader.read(raw)
    assert recorded(question, answer).numbers(0) is None


@pytest.mark.parametrize(
    ("question", "weights"), [(NOUL, [1, 3]), (CHOICE, [1, 3]), (SCORE, [1, 1, 4]), (many(255), [1] * 255)]
)
def test_what_is_written_reads_back(question, weights):
    numbers = numbers_from(question, weights)
    assert AnswerReader(question).read(json.dumps(write_answer(question, numbers)).encode()) == numbers


@st.composite
def nearly_sound(draw):
    """An answer on the service's grid, with a few of its numbers nudged to about the limits of rounding."""
    question = draw(st.sampled_from([CHOICE, SCORE, FORTY]))
    weights = draw(st.lists(st.integers(1, 50), min_size=len(question.options), max_size=len(question.options)))
    value, confidence, *probabilities = numbers_from(question, weights)
    nudges = st.integers(-5, 5).map(lambda hundredths: hundredths / 100)
    for position in draw(st.lists(st.integers(0, len(weights) - 1), max_size=6)):
        probabilities[position] = round(probabilities[position] + draw(nudges), 2)
    value = round(value + draw(nudges), 2) if question is SCORE else draw(st.sampled_from([value, 0, 1]))
    return question, write_answer(question, (value, confidence, *probabilities))


@settings(max_examples=150)
@given(nearly_sound())
def test_a_recording_read_by_column_accepts_just_what_a_live_reply_would(case):
    question, answer = case
    try:
        numbers = AnswerReader(question).read(json.dumps(answer).encode())
    except BadAnswer:
        numbers = None
    assert recorded(question, answer).numbers(0) == numbers


@pytest.mark.parametrize("name", ["support_triage", "sms_spam"])
def test_every_real_recorded_answer_is_accepted(shared, name):
    folder = shared / "recordings" / name
    asked = json.loads((folder / "questions.json").read_text(encoding="utf-8"))
    readers = {key: AnswerReader(question_from(key, body)) for key, body in asked.get("questions", asked).items()}
    lines = (folder / "recording.jsonl").read_text(encoding="utf-8").splitlines()
    answers = [pair for line in lines for pair in json.loads(line)["answers"].items()]
    assert len([readers[key].read(json.dumps(answer).encode()) for key, answer in answers]) == len(lines) * len(readers)


def test_every_reply_captured_from_the_service_is_accepted(shared):
    replies = [json.loads(path.read_bytes()) for path in (shared / "recordings/wire").glob("systemone_*_200*.json")]
    answers = [answer for reply in replies for answer in reply["body"]["answers"].values()]
    assert {answer["type"] for answer in answers} == {"noul", "choice", "score"}
    for answer in answers:
        options = dict.fromkeys(answer["probabilities"]) if answer["type"] == "choice" else None
        criteria = list(answer["legend"].values()) if answer["type"] == "score" else options
        question = question_from("q", {"type": answer["type"], "instructions": "?", "criteria": criteria})
        assert AnswerReader(question).read(json.dumps(answer).encode())
