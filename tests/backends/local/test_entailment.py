import json
import re
from threading import Event

import pytest

from batteries.backends.local import entailment, hub
from batteries.backends.local.prose import text_of
from batteries.backends.local.statements import statements, weights
from batteries.backends.local.zero_shot import ZeroShot
from batteries.backends.runner import ask, replies_for
from batteries.base.errors import BadInput
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.formats.battery_json import write_json
from batteries.formats.load import load_run
from batteries.store import contents, record_sets, truncations, versions
from batteries.workflows import jobs
from tests.support.local_model import ENTAILMENT_MODEL, real_model

pytestmark = pytest.mark.slow

TOPIC = Choice(key="topic", options=[Option(name=name) for name in ("FOOTBALL", "COOKING", "TAX_LAW")])
MOOD = Score(
    key="mood",
    options=[
        Option(name="BAD", description={"feeling": "The writer is unhappy.", "examples": ["anger", "sorrow"]}),
        Option(name="GOOD", description="The writer is happy."),
    ],
)
FOOD = Noul(key="food", instructions="Is `text` about food?")
BATTERY = Battery(name="Notes", questions=[TOPIC, MOOD, FOOD])
MATCH, SOUP = "We won the cup with a last-minute goal, and I am thrilled!", "I burnt the soup again. I hate this oven."
LONG = "The striker scored a goal. " * 120


def records_of(*states):
    return Records.of(Record(f"r{number}", state) for number, state in enumerate(states))


@pytest.fixture(scope="module")
def model():
    return real_model()


@pytest.fixture
def folder(model, tmp_path):
    """A copy of the model that a test may spoil. Its files are links, so each is removed before it is written."""
    copy = tmp_path / "mine"
    copy.mkdir()
    for file in hub.find(ENTAILMENT_MODEL, entailment.files()).iterdir():
        (copy / file.name).symlink_to(file.resolve())
    return copy


def reconfigure(folder, **changes):
    config = json.loads((folder / "config.json").read_text()) | changes
    (folder / "config.json").unlink()
    (folder / "config.json").write_text(json.dumps(config))


@pytest.fixture
def files(tmp_path):
    (tmp_path / "battery.json").write_text(write_json(BATTERY))
    (tmp_path / "records.jsonl").write_text("".join(records_of({"text": SOUP}, {"text": LONG}).lines()))
    return tmp_path / "battery.json", tmp_path / "records.jsonl"


def test_structure_becomes_prose():
    assert text_of({"text": "Hello"}) == text_of("Hello") == "Hello"
    assert text_of({"paid": True}) == "paid: true"
    assert text_of({"order_id": 7, "turns": [{"user": "Hi"}, "Bye"]}) == "order id: 7\nturns: user: Hi; Bye"
    assert statements(TOPIC)[2] == "This text is about tax law."
    assert statements(MOOD)[0] == "feeling: The writer is unhappy.\nexamples: anger; sorrow"
    assert statements(FOOD) == ["The text about food."]


def test_criteria_for_false_count_only_when_supported():
    def says_yes(odds, **wording):
        no, yes = weights(Noul(key="k", **wording), odds)
        return yes > no

    assert says_yes([1.0, -9.0], true="t", false="f")
    assert not says_yes([1.0, 2.0], true="t", false="f")
    assert not says_yes([-1.0, -9.0], true="t", false="f")
    assert says_yes([-2.0], false="f")


def test_batches_hold_like_lengths():
    lengths = [500, 10, 12, 480, 11] * 9
    batches = list(entailment.batches_by_length(lengths))
    assert sorted(index for batch in batches for index in batch) == list(range(45))
    assert [len(batch) for batch in batches] == [27, 4, 4, 4, 4, 2]


def test_without_the_extra_it_says_how_to_install_it(cli, files, monkeypatch):
    monkeypatch.setattr(entailment, "installed", lambda: False)
    code, out, err = cli("run", *files, "--local", ENTAILMENT_MODEL)
    assert (code, out) == (1, "") and entailment.INSTALL in err


def test_all_three_kinds_are_answered(model):
    run = ask(BATTERY, records_of(MATCH, {"subject": "Dinner", "body": [SOUP]}), ZeroShot(model))
    assert [run.columns[key].picked.tolist() for key in ("topic", "mood", "food")] == [[0, 1], [1, 0], [0, 1]]
    assert run.origin.startswith(f"local · {ENTAILMENT_MODEL}@") and run.measured_model is None


def test_it_agrees_with_the_librarys_own_pipeline(model):
    import torch
    from transformers import pipeline

    theirs = pipeline(
        "zero-shot-classification",
        str(hub.find(ENTAILMENT_MODEL, entailment.files())),
        dtype=torch.float32,
        device="cpu",
    )
    texts, said = [MATCH, SOUP, "Can I deduct my oven?"], statements(FOOD) + statements(TOPIC)
    odds = model.log_odds([(text, statement) for text in texts for statement in said], Event())
    for text in texts:
        found = theirs(text, said, hypothesis_template="{}", multi_label=True)
        ours = [torch.tensor(odds[text, statement]).sigmoid().item() for statement in found["labels"]]
        assert ours == pytest.approx(found["scores"], abs=1e-4)


def test_odd_states_are_answered(model):
    run = ask(BATTERY, records_of("", " ", {}, [], "[SEP] 🙂 \x00", {"a": None}), ZeroShot(model))
    assert not run.errors and all(column.answered.all() for column in run.columns.values())


def test_cuts_are_stored_and_nothing_is_cached_or_pinned(model, workspace):
    records = records_of(SOUP, LONG, "x" * 1_000_000)
    saved = versions.create(workspace, Battery(name="Food", questions=[FOOD]))
    job = jobs.start(
        workspace, saved, record_sets.save(workspace, "Notes", records).id, records, ZeroShot(model)
    ).wait()
    found = truncations.listing(workspace, job.info.id, slice(0, 10))
    assert job.stopped is None and truncations.count(workspace, job.info.id) == 2 and list(found) == [1, 2]
    assert re.fullmatch(rf"The model read only the first [\d,]+ of {len(LONG):,} characters\.", found[1])
    assert [truncations.of_record(workspace, job.info.id, row) for row in (0, 1)] == [None, found[1]]
    assert contents.cached_answers(workspace) == 0 and versions.load(workspace, saved.id).battery.model is None


def test_long_wording_is_cut_and_named(model):
    battery = Battery(name="Wordy", questions=[Noul(key="wordy", instructions=LONG)])
    [[reply]] = replies_for(battery, records_of(SOUP), ZeroShot(model))
    assert reply.truncation == "The model read only the start of the wording of wordy."


def test_it_stops_between_groups(model):
    stop, answered = Event(), 0
    for batch in replies_for(BATTERY, records_of(*["Goal!"] * 100), ZeroShot(model), stop=stop):
        answered += len(batch)
        stop.set()
    assert 0 < answered < 100


def test_the_command_writes_a_local_recording(cli, files, folder, tmp_path, workspace):
    code, _, err = cli("run", *files, "--out", tmp_path / "out.jsonl", "--local", folder)
    assert code == 0 and "not Jev" in err and "for 1 record." in err and "Record r1: The model read only the" in err
    run = load_run(BATTERY, tmp_path / "out.jsonl")
    assert run.origin.startswith("local · mine@") and run.columns["topic"].picked.tolist() == [1, 0]
    assert not workspace.path.exists()


@pytest.mark.parametrize("name", ["./no/such/folder", "two words", "~nobody-at-all/model"])
def test_a_bad_name_is_refused(model, name):
    with pytest.raises(BadInput, match="neither a folder nor"):
        entailment.load(name)


def test_pickled_weights_are_not_read(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(BadInput, match=r"no weights in model.*safetensors"):
        entailment.load(str(folder))


def test_a_models_own_code_is_not_run(folder, tmp_path):
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    reconfigure(folder, model_type="custom", auto_map={"AutoConfig": "custom.Config"})
    with pytest.raises(BadInput, match="cannot be loaded"):
        entailment.load(str(folder))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"id2label": {"0": "sad", "1": "glad"}}, "not a zero-shot model"), ({"num_hidden_layers": 13}, "lacks some")],
)
def test_a_model_that_would_guess_is_refused(folder, changes, cause):
    reconfigure(folder, **changes)
    with pytest.raises(BadInput, match=cause):
        entailment.load(str(folder))


def test_a_folder_without_a_vocabulary_is_refused(folder):
    (folder / "tokenizer.json").unlink()
    with pytest.raises(BadInput, match="tokenizer"):
        entailment.load(str(folder))
