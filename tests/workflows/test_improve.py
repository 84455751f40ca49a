import json
import random
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import batteries
from batteries.analysis.typical import typical_examples
from batteries.backends.local import embedding
from batteries.backends.runner import ask
from batteries.base.errors import BadInput
from batteries.data.records import Record, Records
from batteries.data.wire import numbers_from, write_answer
from batteries.design.examples import all_examples, examples_of, set_examples
from batteries.formats.battery_json import question_from
from batteries.formats.exports import save_battery
from batteries.workflows import improve
from tests.support.examples import BARE, QUEUE, TOPICS, URGENT, WordOverlap, tickets, word_vectors


def proposal_for(records, battery=BARE, **options):
    [rewording] = improve.rewordings_of(battery, records)
    return improve.propose(rewording, embed=word_vectors, **options)


def texts_in(question):
    return {example for found in all_examples(question).values() for example in found}


def test_typical_records_are_chosen_before_odd_ones_and_copies_never():
    texts = ["odd one out", "late parcel", "late parcel today", "late parcel", "my parcel", "lost card", "lost my card"]
    vectors, none = word_vectors(texts), [np.zeros((0, 512), np.float32)]
    [chosen] = typical_examples(vectors, np.zeros(7, int), np.ones(7, int), none, max_examples=9, budget=99)
    assert [texts[row] for row in chosen[:2]] in (["late parcel", "lost card"], ["late parcel", "lost my card"])
    assert sorted(texts[row] for row in chosen) == sorted(set(texts))


def test_helpful_examples_are_proposed_with_their_gain_cost_and_diff():
    backend, seen = WordOverlap(), []
    outcome = improve.improve([proposal_for(tickets(60))], backend, lambda *counts: seen.append(counts))
    found = outcome.questions["queue"]
    assert outcome.improved and outcome.battery.questions == (found.question, URGENT)
    assert (found.tried.gain.fixed, found.tried.gain.broken, found.added) == (40, 0, 15)
    assert 0.5 < found.tried.gain.interval[0] < 2 / 3 < found.tried.gain.interval[1] < 0.8
    assert all(TOPICS[queue] in text for queue, texts in all_examples(found.question).items() for text in texts)
    assert len(found.diff) == 15 and found.diff[0].startswith('+ billing, example: "my invoice n')
    assert f"about {found.tried.extra_tokens} more tokens a record" in found.sentences()[-1]
    assert seen[-1] == (165, 165) == (len(backend.requests),) * 2


def test_no_record_is_judged_by_a_wording_that_quotes_it_or_its_conversation():
    records = tickets(
        90,
        state=lambda n: {"text": f"my {list(TOPICS.values())[n % 3]} n{n % 45}", "line": n},
        meta=lambda n: {"conversation_id": n % 15},
    )
    proposal = proposal_for(records)
    for draft, positions in proposal.folds:
        quoted = {int(text.rpartition("n")[2]) % 15 for text in texts_in(draft)}
        assert quoted and not quoted & set((positions % 15).tolist())
    backend = WordOverlap()
    proposal.test(backend)
    assert not [r for r in backend.requests if json.loads(r.state)["text"] in texts_in(r.questions[0])]


def test_sealed_labels_change_nothing_and_their_records_are_not_sent():
    def outcome(sealed_label):
        records = tickets(90, provenance=lambda n: {"sealed": n >= 60})
        records = replace(records, expect=records.expect[:60] + [json.dumps({"queue": sealed_label})] * 30)
        backend = WordOverlap()
        found = improve.improve([proposal_for(records)], backend)
        assert all(int(request.record_id[1:]) < 60 for request in backend.requests)
        return found.battery, found.document()

    assert outcome("billing") == outcome("login")


def test_examples_keep_within_the_budget_and_to_five_beside_those_that_are_there():
    own = set_examples(QUEUE, {"login": ["a password", "my password n2", "no password", "old password"]})
    draft = proposal_for(tickets(60), BARE.replace(questions=[own, URGENT])).draft
    assert examples_of(draft, "login")[:4] == examples_of(own, "login")
    assert [len(found) for found in all_examples(draft).values()] == [5, 5, 5]
    found = proposal_for(tickets(60), token_budget=70).test(WordOverlap())
    assert found.improved and found.tried.extra_tokens <= 70 and len(all_examples(found.question)) == 3
    refused = proposal_for(tickets(60), token_budget=5).test(WordOverlap())
    assert not refused.improved and "No example can be added" in refused.sentences()[0]


def test_a_text_with_two_labels_is_an_example_of_neither():
    disputed = [Record(f"d{n}", {"text": "Thanks"}, {"queue": ["login", "billing"][n % 2]}) for n in range(20)]
    assert "Thanks" not in texts_in(proposal_for(Records.of([*tickets(30), *disputed])).draft)


def test_answers_that_owe_nothing_to_the_wording_seldom_pass_for_a_gain():
    class Noise(WordOverlap):
        def _numbers(self, request, question):
            return numbers_from(question, [draw.random() for _ in question.options])

    draw, proposal = random.Random(0), proposal_for(tickets(60))
    assert (
        sum(
            replace(proposal, rewording=proposal.rewording.take(np.arange(60))).test(Noise()).improved
            for _ in range(100)
        )
        <= 5
    )


def test_a_wording_that_does_worse_than_its_method_is_not_proposed():
    class Misled(WordOverlap):
        def _numbers(self, request, question):
            return numbers_from(question, [0, 0, 1]) if question == bad else super()._numbers(request, question)

    proposal = proposal_for(Records.of([*tickets(60), *(r for r in tickets(30, 60) if "invoice" in r.state["text"])]))
    bad = proposal.draft.replace(instructions="Which one?")
    found = replace(proposal, draft=bad).test(Misled())
    assert found.tried.gain.is_better and not found.improved
    assert "this very wording fixes 15 and breaks 25" in found.sentences()[0]


def test_too_few_labels_or_none_are_explained():
    assert "at least 5 different" in proposal_for(tickets(4)).test(WordOverlap()).sentences()[0]
    with pytest.raises(BadInput, match="No question has open labels"):
        improve.rewordings_of(BARE, tickets(9, expect=lambda n: {}))
    with pytest.raises(BadInput, match="has no question “team”"):
        improve.rewordings_of(BARE, tickets(9), "team")


@pytest.mark.parametrize("name", ["battery.json", "battery.py"])
def test_the_labels_that_were_used_cannot_certify_the_new_wording(name, tmp_path):
    save_battery(improve.improve([proposal_for(tickets(200))], WordOverlap()).battery, tmp_path / name)
    battery = batteries.load_battery(tmp_path / name)
    same = batteries.tune(battery, ask(battery, tickets(200), WordOverlap()), max_error=0.1).attempt
    assert not same.certificate and "is a fair test" in same.result.reasons[0]
    more = batteries.tune(battery, ask(battery, tickets(400), WordOverlap()), max_error=0.1).attempt
    assert more.certificate and more.tested.min() >= 200


@pytest.fixture
def command(cli, standin, tmp_path, monkeypatch):
    """Runs `batteries improve` on 60 tickets, against a server that learns from examples."""

    def answer(body):
        request = SimpleNamespace(state=json.dumps(body["state"]))
        questions = [question_from(key, sent) for key, sent in body["questions"].items()]
        return {q.key: write_answer(q, WordOverlap()._numbers(request, q)) for q in questions}

    standin.answer = answer
    monkeypatch.setattr(embedding, "load", lambda *_: SimpleNamespace(vectors=word_vectors))
    monkeypatch.chdir(tmp_path)
    save_battery(BARE, "battery.json")
    (tmp_path / "records.jsonl").write_text("".join(tickets(60).lines()))
    return lambda *options: cli("improve", "battery.json", "records.jsonl", "--out", "better.json", *options)


def test_the_command_writes_a_better_battery_and_says_what_it_holds(command, standin, tmp_path):
    code, out, err = command("--json")
    found = json.loads(out)
    assert (code, found["improved"], found["questions"]["queue"]["fixed"]) == (0, True, 40)
    assert "up to 165 requests" in err and len(standin.bodies) == 165 and found["cost"] > 0
    assert len(texts_in(batteries.load_battery(tmp_path / "better.json").questions[0])) == 15
    code, out, _ = command()
    assert code == 0 and "“queue” is better with 15 examples." in out and "Examples are record text" in out
    assert len(standin.bodies) <= 166  # the rest is cached


def test_the_command_patches_the_module_that_it_read(command, cli, standin, tmp_path):
    module, helper = tmp_path / "mine.py", "\n\ndef helper():  # mine\n    return 1\n"
    question = QUEUE.body | {"criteria": dict.fromkeys(QUEUE.names)}
    module.write_text(f"QUESTIONS = {{'queue': {question!r}}}{helper}")
    assert cli("improve", module, "records.jsonl", "--out", module)[0] == 0
    better = batteries.load_battery(module)
    assert len(texts_in(better.questions[0])) == 15 and better.learned_from and helper in module.read_text()

    module.write_text(f"QUESTIONS = {{'queue': {question!r}}}{helper}")
    answer = standin.answer
    standin.answer = lambda body: module.write_text("# edited meanwhile") and answer(body)
    code, _, told = cli("improve", module, "records.jsonl", "--out", module, "--token-budget", 100)
    assert code == 2 and "has changed since" in told and module.read_text() == "# edited meanwhile"
    assert texts_in(batteries.load_battery(tmp_path / "mine_result.json").questions[0])


def test_the_command_writes_nothing_at_the_cap(command, standin, tmp_path):
    code, out, err = command("--json", "--max-cost", "0.0002")
    assert (code, json.loads(out)["improved"]) == (1, False) and "spending cap" in err
    assert len(standin.bodies) < 20 and not (tmp_path / "better.json").exists()


def test_the_command_writes_nothing_without_a_gain(command, standin, tmp_path):
    standin.answer = lambda body: {"queue": write_answer(QUEUE, numbers_from(QUEUE, [1, 0, 0]))}
    code, out, _ = command()
    assert code == 1 and "“queue” stays as it is." in out
    assert not (tmp_path / "better.json").exists()


@pytest.mark.parametrize("out", ["battery.json", "better.txt", "missing/better.json"])
def test_the_command_refuses_a_bad_destination_before_it_asks(out, command, standin):
    assert command("--out", out)[0] == 2 and not standin.bodies
