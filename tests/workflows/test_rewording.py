from threading import Event

import numpy as np
import pytest

from batteries.analysis.gain import gain_of
from batteries.backends.base import RunStopped
from batteries.backends.runner import ask
from batteries.backends.scripted import Scripted
from batteries.base.errors import BadInput
from batteries.design.examples import add_example, set_examples
from batteries.engine.pattern import labels_of
from batteries.formats.recording import write_recording
from batteries.store.cache import Cache
from batteries.workflows.live import live_backend
from batteries.workflows.recordings import load_script
from batteries.workflows.rewording import Rewording
from tests.support.examples import BARE, QUEUE, WordOverlap, tickets

DRAFT = add_example(QUEUE, "shipping", "a parcel")


def opened(records, **options):
    return Rewording.open(BARE, records, labels_of(BARE, records), "queue", **options)


def test_a_try_gives_the_fixed_and_broken_records_and_asks_that_question_alone():
    backend, rewording = WordOverlap(), opened(tickets(30))
    tried = rewording.try_draft(set_examples(QUEUE, {"shipping": ["a parcel", "n3"]}), backend)
    assert (tried.fixed.tolist(), tried.broken.tolist()) == (list(range(1, 30, 3)), [3])
    assert tried.summary().startswith("Better: 10 fixed and 1 broken, of 30 records. Accuracy 33.3% to 63.3%")
    assert tried.extra_tokens > 0 and tried.cost == 0
    assert {tuple(q.key for q in request.questions) for request in backend.requests} == {("queue",)}
    rewording.try_draft(DRAFT, backend)
    assert len(backend.requests) == 90  # the present wording is asked once


def test_sealed_and_unlabelled_records_are_not_asked_about():
    records = tickets(
        30, provenance=lambda n: {"sealed": n < 10}, expect=lambda n: {"queue": "login"} if n < 25 else {}
    )
    backend = WordOverlap()
    assert opened(records).try_draft(DRAFT, backend).rows.tolist() == list(range(10, 25))
    assert {request.record_id for request in backend.requests} == {f"t{n}" for n in range(10, 25)}
    with pytest.raises(BadInput, match="No record has an open label"):
        opened(tickets(5, provenance=lambda n: {"sealed": True}))


def test_a_drafts_examples_and_their_copies_are_not_scored():
    records = tickets(9, state=lambda n: {"text": "My  PARCEL" if n in (1, 4) else f"my parcel {n}"})
    tried = opened(records).try_draft(add_example(QUEUE, "shipping", "my parcel"), WordOverlap())
    assert (tried.fixed.tolist(), tried.examples) == ([7], 2)
    assert "Left out: 2 records that the examples quote." in tried.summary()


def test_a_sample_keeps_its_records_when_another_is_labelled():
    fewer = opened(tickets(100, expect=lambda n: {"queue": "login"} if n else {}), sample=20)
    more = opened(tickets(100), sample=20)
    assert (len(more), more.available) == (20, 100)
    assert len(set(fewer.rows) & set(more.rows)) >= 19


def test_a_draft_with_moved_and_renamed_options_is_judged_by_the_same_labels():
    billing, shipping, login = DRAFT.options
    draft = DRAFT.replace(options=[billing, login, shipping.replace(name="delivery")])
    tried = opened(tickets(9)).try_draft(draft, WordOverlap())
    assert (tried.fixed.tolist(), tried.broken.tolist()) == ([1, 4, 7], [])


def test_a_live_try_is_estimated_cached_and_capped(standin, workspace):
    backend, records = live_backend(), tickets(20)
    cache = Cache(workspace, backend.place)
    assert opened(records).estimate([DRAFT], cache).requests == 40
    assert opened(records).try_draft(DRAFT, backend).cost > 0
    assert len(standin.bodies) == 40
    other = add_example(QUEUE, "login", "a password")
    assert opened(records).estimate([DRAFT, other], cache).requests == 20
    assert opened(records).try_draft(DRAFT, backend).cost == 0
    with pytest.raises(RunStopped, match="spending cap"):
        opened(records).try_draft(other, live_backend(max_cost=0.00005))
    assert len(standin.bodies) < 46


def test_a_script_and_a_cancelled_try_say_why_there_is_no_result(tmp_path):
    records, recording, stop = tickets(6), tmp_path / "run.jsonl", Event()
    recording.write_text("".join(write_recording(ask(BARE, records, WordOverlap()))))
    with pytest.raises(BadInput, match="only to the wording that was recorded"):
        opened(records).try_draft(DRAFT, Scripted(load_script(BARE, recording)))
    stop.set()
    with pytest.raises(RunStopped, match="cancelled"):
        opened(records).try_draft(DRAFT, WordOverlap(), stop=stop)


def test_copies_of_one_fixed_record_are_no_evidence():
    before, after = np.zeros(40, bool), np.arange(40) < 20
    assert gain_of(before, after, np.arange(40, dtype=np.uint64)).is_better
    copies = gain_of(before, after, np.maximum(np.arange(40, dtype=np.uint64), 19))
    assert copies.verdict == "Could be chance" and copies.interval[0] < 0.1
