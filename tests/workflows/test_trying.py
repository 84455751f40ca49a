from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest

from batteries.backends.local import embedding
from batteries.backends.runner import ask
from batteries.base.errors import BatteriesError
from batteries.design import edits
from batteries.design.examples import set_examples
from batteries.engine.pattern import labels_of
from batteries.store import question_drafts, versions
from batteries.workflows import trying
from batteries.workflows.live import live_backend
from batteries.workflows.rewording import Rewording
from tests.support.examples import BARE, QUEUE, WordOverlap, tickets, word_vectors

RECORDS = tickets(60)
SHIPPING = set_examples(QUEUE, {"shipping": ["a parcel"]})


def opened(records=RECORDS, battery=BARE):
    return battery, records, labels_of(battery, records)


def overlap(_):
    return WordOverlap()


@pytest.fixture
def saved(workspace, monkeypatch):
    monkeypatch.setattr(embedding, "load", lambda **_: SimpleNamespace(vectors=word_vectors))
    return versions.create(workspace, BARE)


@pytest.fixture
def trials(workspace, saved):
    return trying.trials_of(workspace, saved.id, "set", "queue")


@pytest.fixture
def rewording():
    return Rewording.open(*opened(), "queue")


def test_a_result_knows_which_wordings_it_compared(trials, rewording):
    assert trials.try_wordings(rewording, {"one": SHIPPING}, overlap).wait().error is None
    result, kept = trials.result("one", *opened()), edits.with_question(BARE, SHIPPING)
    assert (result.tried.gain.fixed, result.tried.gain.broken) == (20, 0)
    assert result.is_of(BARE, SHIPPING)
    assert not any(result.is_of(battery, SHIPPING) for battery in (kept, BARE.replace(model="jev-1.13.0")))
    assert not result.is_of(BARE, QUEUE)
    for battery, wrong in (BARE, 40), (kept, 20):
        found, column = trials.answers_to_battery(*opened(battery=battery))
        assert len(found.weak_spots(column).mistakes()) == wrong
    assert trials.answers_to_battery(*opened(battery=BARE.replace(fields=[]))) is None


def test_a_result_follows_later_labels_and_moved_options_and_drops_what_is_sealed(trials, rewording):
    trials.try_wordings(rewording, {"one": SHIPPING}, overlap).wait()
    moved = edits.move_option(BARE, "queue", "billing", 2)
    assert trials.result("one", *opened(battery=moved)).tried.gain.fixed == 20

    relabelled = tickets(60, expect=lambda _: {"queue": "billing"}, provenance=lambda n: {"sealed": n < 30})
    tried = trials.result("one", *opened(relabelled)).tried
    assert (tried.gain.fixed, tried.broken.tolist()) == (0, list(range(31, 60, 3)))
    assert trials.result("one", *opened(tickets(60, provenance=lambda _: {"sealed": True}))) is None


def test_a_runs_mistakes_are_of_open_labels_and_outlast_a_rewording():
    records = tickets(12, provenance=lambda n: {"sealed": n in (1, 2, 4)})
    asked = edits.with_question(BARE, set_examples(QUEUE, {"billing": ["my parcel n10"]}))
    run, reworded = ask(asked, records, WordOverlap()), edits.with_question(BARE, SHIPPING)
    spots = trying.weak_spots_of(run, *opened(records, edits.move_option(reworded, "queue", "login", -2)), "queue")
    assert spots.mistakes().tolist() == [5, 8, 11, 7]  # the commonest confusion first, and not the example
    assert spots.doubtful().tolist() == [0, 3, 6, 9]
    assert spots.involving(spots.mistakes(), {"shipping", "billing"}).tolist() == [7, 5, 8, 11]
    assert np.array_equal(spots.involving(spots.mistakes(), {"shipping"}), [7])


def test_one_try_goes_on_at_a_time_and_can_be_cancelled(trials, rewording):
    go = Event()
    task = trials.try_wordings(rewording, {"one": SHIPPING}, lambda _: go.wait() and WordOverlap())
    with pytest.raises(BatteriesError, match="already being tried"):
        trials.try_wordings(rewording, {"two": SHIPPING}, overlap)
    task.stop.set()
    go.set()
    assert task.wait().error == "It was cancelled." and trials.result("one", *opened()) is None


def test_several_drafts_share_one_spending_cap(trials, rewording, standin):
    cap = rewording.estimate([SHIPPING], None).cost * 1.25
    wordings = {name: QUEUE.replace(instructions=f"Which {name}?") for name in ("desk", "crew", "unit", "side")}
    task = trials.try_wordings(rewording, wordings, lambda _: live_backend(max_cost=cap, cache=False, concurrency=1))
    assert "cap" in task.wait().error
    assert 0 < trials.result("desk", *opened()).cost <= cap and trials.result("side", *opened()) is None


def test_improve_waits_for_leave_to_spend_and_its_gain_arrives_as_a_draft(workspace, saved, trials, rewording):
    trials.improve(rewording, None).wait()
    proposal = trials.proposed
    assert not question_drafts.questions(workspace)
    trials.test_proposal(proposal, overlap).wait()

    [draft] = question_drafts.listing(workspace, saved.id, "queue").values()
    assert (draft.name, draft.question, trials.improved[1]) == ("Improved 1", proposal.draft, draft.id)
    assert "40 fixed and 0 broken" in draft.note and trials.result(draft.id, *opened()).held_out
    assert versions.load(workspace, saved.id).version == 1
    with pytest.raises(BatteriesError, match="already tested"):
        trials.test_proposal(proposal, overlap)


@pytest.mark.parametrize(("size", "connect"), [(60, overlap), (3, overlap), (3, None)])
def test_improve_makes_no_draft_without_a_gain(workspace, trials, size, connect):
    records = tickets(size, expect=lambda _: {"queue": "billing"})
    assert trials.improve(Rewording.open(*opened(records), "queue"), connect).wait().error is None
    found, draft_id = trials.improved
    assert "stays as it is" in found.sentences()[0] and draft_id is None and not question_drafts.questions(workspace)
