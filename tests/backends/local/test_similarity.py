"""The default local model, for real."""

import csv
import os
import shutil
import subprocess
import sys
from threading import Event

import numpy as np
import pytest

from batteries.backends import local
from batteries.backends.local import embedding, hub
from batteries.backends.runner import ask, replies_for
from batteries.base.errors import BadInput
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.formats.battery_json import write_json

TOPIC = Choice(key="topic", options=[Option(name=name) for name in ("FOOTBALL", "homeCooking", "TAX_LAW")])
MOOD = Score(
    key="mood",
    options=[
        Option(name="BAD", description={"feeling": "The writer is unhappy.", "examples": ["I hate it", "A disaster"]}),
        Option(name="GOOD", description="The writer is happy and thrilled."),
    ],
)
FOOD = Noul(key="food", instructions="Is `text` about soup or cooking in an oven?")
BATTERY = Battery(name="Notes", questions=[TOPIC, MOOD, FOOD])
MATCH, SOUP = "We won the cup with a last-minute goal, and I am thrilled!", "I burnt the soup again. I hate this oven."
LONG = "The striker scored a goal. " * 120


def records_of(*states):
    return Records.of(Record(f"r{number}", state) for number, state in enumerate(states))


def answers(question, *states):
    return ask(Battery(name="One", questions=[question]), records_of(*states), local.load("")).columns[question.id]


def test_all_three_kinds_are_answered_and_nothing_is_pinned():
    run = ask(BATTERY, records_of(MATCH, {"subject": "Dinner", "body": [SOUP]}), local.load(""))
    assert [run.columns[key].picked.tolist() for key in ("topic", "mood", "food")] == [[0, 1], [1, 0], [0, 1]]
    assert run.origin.startswith(f"local · {local.DEFAULT_MODEL}@") and run.measured_model is None


def test_examples_teach_an_option_whose_name_says_nothing():
    def team(name, *examples):
        return Option(name=name, description={"examples": list(examples)})

    teams = [team("T1", "The referee gave a penalty", {"text": "Great header"}), team("T2", "The stew is too salty")]
    assert answers(Choice(key="team", options=teams), MATCH, SOUP).picked.tolist() == [0, 1]


def test_a_false_example_outweighs_the_topic():
    text = "Our oven timer app is on sale, for cooking soup or bread"
    assert answers(FOOD, text, SOUP).picked.tolist() == [1, 1]
    taught = FOOD.replace(true={"examples": ["My pie burnt in the oven"]}, false={"examples": [text]})
    assert answers(taught, text, SOUP).picked.tolist() == [0, 1]


def test_an_answer_does_not_depend_on_the_other_records_or_questions():
    fresh = local.Similarity(embedding.Embedding(hub.find(local.DEFAULT_MODEL, embedding.FILES), "copy"))
    together = ask(BATTERY, records_of(LONG, SOUP, MATCH), fresh).columns["topic"]
    assert answers(TOPIC, SOUP).numbers(0) == together.numbers(1)


def test_odd_states_and_wording_are_answered():
    odd = [
        Noul(key="no", false="Sport"),
        MOOD.replace(options=[Option(name="A", description={"examples": []}), MOOD.options[1]]),
    ]
    battery = BATTERY.replace(questions=[TOPIC, FOOD, *odd])
    run = ask(battery, records_of("", " ", {}, [], "[SEP] 🙂 \x00", {"a": None}), local.load(""))
    assert not run.errors and all(column.answered.all() for column in run.columns.values())


def test_what_was_cut_is_named():
    battery = Battery(name="Wordy", questions=[FOOD, Noul(key="wordy", instructions=LONG)])
    [[short, long, huge]] = replies_for(battery, records_of(SOUP, LONG, "x" * 1_000_000), local.load(""))
    assert short.truncation == "The model read only the start of the wording of wordy."
    assert "the first 1,145 of 3,240 characters" in long.truncation and "of 1,000,000" in huge.truncation


def test_it_stops_between_groups():
    stop, answered = Event(), 0
    for batch in replies_for(BATTERY, records_of(*["Goal!"] * 1000), local.load(""), stop=stop):
        answered += len(batch)
        stop.set()
    assert 0 < answered < 1000


@pytest.mark.slow
def test_bare_names_are_accurate_and_calibrated_on_banking77(shared):
    with (shared / "datasets/banking77.csv").open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream))[::5]
    names = sorted({row["category"] for row in rows})
    column = answers(Choice(key="intent", options=[Option(name=n) for n in names]), *(row["text"] for row in rows))
    right = np.mean([names[pick] == row["category"] for pick, row in zip(column.picked, rows, strict=True)])
    assert right > 0.58 and abs(column.top_probability.mean() - right) < 0.06


def test_the_command_says_what_it_is_and_that_a_bare_noul_needs_examples(cli, tmp_path):
    taught = Noul(key="sport", true={"examples": [MATCH]})
    (tmp_path / "b.json").write_text(write_json(BATTERY.replace(questions=[TOPIC, FOOD, taught])))
    (tmp_path / "r.jsonl").write_text("".join(records_of({"text": SOUP}).lines()))
    code, out, err = cli("run", tmp_path / "b.json", tmp_path / "r.jsonl", "--local")
    assert code == 0 and '"backend":"local"' in out and "It is not Jev" in err and "that are false to: food." in err


def test_a_copy_in_a_folder_serves_and_a_spoiled_one_is_refused(tmp_path):
    copy = shutil.copytree(hub.fetch(local.DEFAULT_MODEL, embedding.FILES, hub.no_progress), tmp_path / "mine")
    assert local.load(str(copy)).place == local.load("").place.replace(local.DEFAULT_MODEL, "mine")
    (copy / embedding.FILES.weights).write_bytes(b"not a model")
    with pytest.raises(BadInput, match="cannot be loaded"):
        local.load(str(copy))


@pytest.mark.slow
def test_a_first_download_shows_progress_and_a_second_needs_no_network_or_pytorch(tmp_path):
    def loaded(**more):
        source = (
            "import sys; from batteries.cli import local; from tests.support.running import BATTERY; "
            "local.backend('', BATTERY); assert 'torch' not in sys.modules"
        )
        environment = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub")} | more
        return subprocess.run([sys.executable, "-c", source], env=environment, capture_output=True, text=True)

    assert f"[{'#' * 30}] Downloading the model: 24 of 24 MB" in loaded().stderr
    assert {file.suffix for file in tmp_path.glob("hub/*/snapshots/**/*.*")} == {".json", ".onnx"}
    assert loaded(HF_HUB_OFFLINE="1").returncode == 0
    shutil.rmtree(tmp_path / "hub")
    assert "could not be downloaded" in loaded(HF_HUB_OFFLINE="1").stderr
