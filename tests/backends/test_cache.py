import json

import numpy as np
import pytest

from batteries.backends import runner
from batteries.backends.endpoint import Endpoint
from batteries.backends.live import Live
from batteries.backends.runner import ask
from batteries.data.records import Record, Records
from batteries.store.cache import Cache
from batteries.workflows.estimate import estimate
from tests.support.running import BATTERY, LATE, TEAM, TONE, cached, live, parcels
from tests.support.standin import StandIn, made_up

ALIASED = BATTERY.replace(model="jev-latest")


@pytest.fixture
def asked(standin, workspace):
    """Runs through the cache; gives the run and the keys in each request that it made."""

    def run(battery=BATTERY, records=None, **options):
        standin.bodies.clear()
        answered = ask(battery, records or parcels(5), cached(live(**options), workspace))
        return answered, [list(body["questions"]) for body in standin.bodies]

    return run


def test_a_second_run_is_free_and_the_same(asked):
    (first, _), (second, sent) = asked(), asked()
    assert sent == [] and second.sources == first.sources
    assert all(np.array_equal(second.columns[q].matrix, column.matrix) for q, column in first.columns.items())


@pytest.mark.parametrize(
    ("questions", "again"),
    [
        ([LATE.replace(instructions="Is it overdue?"), TEAM, TONE], ["late"]),
        ([LATE.replace(true="Past its date"), TEAM, TONE], ["late"]),
        ([LATE, TEAM.replace(options=TEAM.options[::-1]), TONE.replace(instructions="Angry?")], ["team", "tone"]),
        ([TONE, LATE.replace(key="overdue"), LATE.replace(id="copy")], None),
    ],
)
def test_only_what_the_model_would_see_differently_is_asked_again(asked, questions, again):
    asked()
    battery = BATTERY.replace(questions=questions)
    run, sent = asked(battery)
    assert sent == ([again] * 5 if again else [])
    afresh = ask(battery, parcels(5), live())
    assert all(np.array_equal(run.columns[q].matrix, column.matrix) for q, column in afresh.columns.items())


@pytest.mark.parametrize("chunk", [3, 1000])
def test_duplicates_are_asked_once_but_another_id_in_the_state_is_no_duplicate(asked, monkeypatch, chunk):
    monkeypatch.setattr(runner, "CHUNK_ANSWERS", chunk)
    states = [{"id": 1, "text": "x"}, {"id": 2, "text": "x"}, {"id": 1, "text": "x"}]
    run, sent = asked(records=Records.of(Record(str(n), state) for n, state in enumerate(states)))
    assert len(sent) == 2
    assert run.columns["tone"].numbers(0) == run.columns["tone"].numbers(2) != run.columns["tone"].numbers(1)


def test_versions_and_endpoints_share_nothing(asked, workspace):
    asked()
    run, sent = asked(BATTERY.replace(model="jev-1.13.0"))
    assert (run.measured_model, sent) == ("jev-1.13.0", [["late", "team", "tone"]] * 5)
    with StandIn() as other:
        ask(BATTERY, parcels(5), cached(Live(Endpoint.at(other.url, other.key)), workspace))
    assert len(other.bodies) == 5


def test_an_alias_costs_one_question_to_check_and_nothing_if_something_is_asked_anyway(asked):
    asked(ALIASED)
    assert asked(ALIASED)[1] == [["late"]]
    assert asked(ALIASED, parcels(6))[1] == [["late", "team", "tone"]]
    assert asked(BATTERY)[1] == []


def test_an_alias_that_moved_between_runs_is_noticed_first(asked, standin, workspace):
    asked(ALIASED)
    standin.models["jev-latest"], told = "jev-1.15.0", []
    run = ask(ALIASED, parcels(5), cached(live(), workspace, on_move=told.append))
    assert run.origin == "live · jev-1.15.0"
    assert told == ["jev-latest has moved from jev-1.14.0 to jev-1.15.0, whose answers are cached apart."]


def test_an_alias_that_moves_within_a_run_mixes_versions_in_no_record(asked, standin):
    def by_version(body):
        value = 0.9 if standin.models["jev-latest"] == "jev-1.15.0" else 0.1
        return {key: {"type": "noul", "noul": value} for key in body["questions"]}

    standin.answer = by_version
    asked(ALIASED.replace(questions=[LATE]))
    standin.fault = lambda body: standin.models.update({"jev-latest": "jev-1.15.0"} if len(standin.bodies) > 2 else {})
    lost = LATE.replace(id="lost", key="lost", instructions="Is it lost?")
    run, _ = asked(ALIASED.replace(questions=[LATE, lost]), concurrency=1)
    assert [run.source(row).model for row in range(5)] == ["jev-1.14.0"] * 2 + ["jev-1.15.0"] * 3
    assert run.columns["late"].value.tolist() == run.columns["lost"].value.tolist() == [0.1] * 2 + [0.9] * 3


def test_answers_that_name_only_an_alias_are_not_kept(asked, standin):
    standin.models["jev-latest"] = "jev-latest"
    asked(ALIASED)
    assert len(asked(ALIASED)[1]) == 5


def choice(pick, **probabilities):
    return {"team": {"type": "choice", "choice": pick, "confidence": 0.8, "probabilities": probabilities}}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"late": {"type": "noul", "noul": -1}}, "outside 0 to 1"),
        ({"late": {"type": "noul", "noul": json.loads("NaN")}}, "no number"),
        ({"late": None}, "no answer to “late”"),
        ({"late": choice("a", a=1, b=0)["team"]}, "is a choice, not a noul"),
        ({"late": {"type": "refusal"}}, "is a refusal"),
        (choice("z", a=0.1, z=0.9), "unknown option “z”"),
        (choice("a"), "no probabilities"),
        (choice("a", a=0, b=0), "sum to 0.00"),
        (choice("b", a=0.9, b=0.1), "not the most probable option"),
    ],
)
def test_a_bad_answer_fails_its_record_and_none_of_it_is_cached(asked, standin, bad, cause):
    def answer(body):
        answers = {key: made_up(body["state"], question) for key, question in body["questions"].items()}
        answers |= bad if body["state"]["text"] == "parcel 2" else {}
        return {key: given for key, given in answers.items() if given}

    standin.answer = answer
    run, _ = asked()
    assert list(run.errors) == [2] and cause in run.errors[2]
    assert run.columns["tone"].answered.tolist() == [True, True, False, True, True]
    assert asked()[1] == [["late", "team", "tone"]]


def test_the_estimate_foretells_the_run(asked, standin, workspace):
    asked()
    battery = BATTERY.replace(questions=[LATE.replace(instructions="Overdue?"), TEAM, TONE])
    records = parcels(8).take([*range(8), 7])
    found = estimate(battery, records, Cache(workspace, standin.url))
    assert (found.requests, found.answers, found.cached, found.repeated) == (8, 27, 10, 3)
    replies = [reply for batch in runner.replies_for(battery, records, cached(live(), workspace)) for reply in batch]
    assert len(standin.bodies) == 5 + 8
    assert found.tokens == pytest.approx(sum(reply.input_tokens for reply in replies), rel=0.05)
