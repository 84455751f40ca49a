"""No label reaches the model unasked, and ordinary files are not asked about."""

import json

import pytest

import batteries
from batteries.base.errors import BadInput
from batteries.base.paths import shipped
from batteries.design.policy import Policy
from batteries.engine.leaks import find_leaks
from batteries.formats.load import load_battery
from batteries.workflows.records import read_file, refuse_leaks
from tests.formats.records.test_files import read
from tests.support.tickets import BATTERY, write_battery

QUEUES = ["billing", "shipping", "tech support"] * 10
TEXTS = [f"Order {n} has gone wrong" for n in range(len(QUEUES))]


def record_lines(state, labelled=False):
    lines = (
        {"state": state(text, queue), "expect": {"queue": queue} if labelled else {}}
        for text, queue in zip(TEXTS, QUEUES, strict=True)
    )
    return "\n".join(map(json.dumps, lines))


@pytest.mark.parametrize(
    "state",
    [
        lambda text, queue: {"message": text, "queue": queue},
        lambda text, queue: {"message": text, "handled by": queue.upper()},
        lambda text, queue: {"ticket": {"message": text, "routing": {"final": queue}}},
        lambda text, queue: {"message": text, "tags": [queue]},
        lambda text, queue: {"message": f"{text} - {queue}"},
        lambda text, queue: {"message": f"{text}\nTeam: {queue}"},
        lambda text, queue: {"message": text, "tags": ["web", queue, "vip"]},
        lambda text, queue: [text, queue],
        lambda text, queue: f"{text} ({queue})",
        lambda text, queue: f"{text} ({queue}, checked)",
        lambda text, queue: f"{text} - {queue} - 2",
        lambda text, queue: f"{text} => {queue}",
        lambda text, queue: f"[{queue}] {text}",
        lambda text, queue: f"{queue}: {text}",
    ],
)
def test_what_gives_labels_away_is_asked_about_then_held_back_or_sent(state):
    data = record_lines(state)
    with pytest.raises(BadInput, match=r"the labels of “queue” away.*--labels-in-state hold-back"):
        read(data)
    held_back = read(data, labels_in_state="hold-back").records
    assert [record.expect["queue"].lower() for record in held_back] == QUEUES
    assert all(text in sent for text, sent in zip(TEXTS, held_back.states, strict=True))
    assert "billing" not in "".join(held_back.states).lower()
    assert read(data, labels_in_state="send").records[0].state == state(TEXTS[0], "billing")


@pytest.mark.parametrize("layout", [None, "lines"])
@pytest.mark.parametrize("line", ["{text} - {queue}", "__label__{queue} {text}", "{text} [{queue}]"])
@pytest.mark.parametrize("battery", [BATTERY, None])
def test_tagged_lines_are_asked_about_with_or_without_a_battery(battery, line, layout):
    data = "\n".join(line.format(text=text, queue=q.split()[0]) for text, q in zip(TEXTS, QUEUES, strict=True))
    with pytest.raises(BadInput, match="--labels-in-state"):
        read(data, battery=battery, layout=layout)
    held_back = read(data, battery=battery, layout=layout, labels_in_state="hold-back").records
    assert [record.state["text"] for record in held_back] == TEXTS


def test_only_the_labels_are_cut_from_a_list_that_is_partly_labelled():
    lines = ["Charged twice - billing", "Parcel lost - shipping", "It crashes - every time", "Hello", "Help"]
    records = read("\n".join(lines), labels_in_state="hold-back").records
    assert [record.state["text"] for record in records] == ["Charged twice", "Parcel lost", *lines[2:]]


def test_one_record_is_enough():
    for data in '{"state": {"message": "Charged twice", "queue": "invoices"}}', "Charged twice - billing":
        with pytest.raises(BadInput, match="“queue” away"):
            read(data)


def test_a_nouls_key_against_another_word_gives_it_away():
    with pytest.raises(BadInput, match="“urgent” away"):
        read("later: Send a brochure\nurgent: The site is down\nlater: Nice app")


def test_a_code_that_the_labels_follow_from_gives_them_away():
    data = record_lines(lambda text, queue: {"message": text, "desk_no": len(queue)}, labelled=True)
    with pytest.raises(BadInput, match="“desk_no”, such as “7”"):
        read(data)
    assert read(data, labels_in_state="hold-back").records[0].meta == {"desk_no": 7}


def test_a_column_that_the_user_chose_to_send_is_asked_about_too():
    with pytest.raises(BadInput, match="“team”"):
        read("text,team\nLost card,billing\nLate box,shipping\n", state_columns=("text", "team"))


def test_a_declared_field_is_not_removed_behind_the_batterys_back():
    data = record_lines(lambda text, queue: {"message": text, "team": queue})
    with pytest.raises(BadInput, match="remove it from the battery"):
        read(data, battery=BATTERY.replace(fields=["message", "team"]), labels_in_state="hold-back")
    assert len(read(data, battery=BATTERY.replace(fields=["message"])).records) == len(TEXTS)


@pytest.mark.parametrize(
    "state",
    [
        lambda text, queue: {"message": f"{text}, and it is about {queue}"},
        lambda text, queue: {"message": text, "plan": ["pro", "free"][len(text) % 2], "category": "shoes"},
        lambda text, queue: {"message": text, "picked by customer": QUEUES[len(text) % 2]},
        lambda text, queue: {"message": text, "inbox": "billing"},
        lambda text, queue: {"message": text, "may go to": ["billing", "shipping"]},
        lambda text, queue: {"message": f"{text} - please help", "order": text.split()[1]},
        lambda text, queue: {"message": f"{text}\n\nThanks,\n{['Ann', 'Bo'][len(text) % 2]}"},
    ],
)
def test_ordinary_states_are_not_asked_about(state):
    assert len(read(record_lines(state, labelled=True)).records) == len(TEXTS)


def test_signatures_are_asked_about_only_while_they_could_be_labels():
    only_queue = BATTERY.replace(questions=[BATTERY.by_key["queue"]], policy=Policy())
    signed = [{"state": f"{text} - {['Ann', 'Bo'][n % 2]}"} for n, text in enumerate(TEXTS)]
    labelled = "\n".join(json.dumps(line | {"expect": {"queue": q}}) for line, q in zip(signed, QUEUES, strict=True))
    assert len(read(labelled, battery=only_queue).records) == len(TEXTS)
    coded = record_lines(lambda text, queue: f"{text} - {'Ann' if queue == 'billing' else 'Bo'}", labelled=True)
    for data, battery in (labelled, BATTERY), ("\n".join(map(json.dumps, signed)), only_queue), (coded, only_queue):
        with pytest.raises(BadInput, match="--labels-in-state"):
            read(data, battery=battery)


def test_no_sample_or_public_data_set_is_asked_about(shared):
    pairs = [
        (each / "battery.json", each / "recording.jsonl")
        for each in shipped("sample_data").glob("*/")
        if each.name != "tutorial"
    ]
    pairs += [(each.with_name("questions.json"), each) for each in shared.glob("recordings/*/recording.jsonl")]
    assert len(pairs) > 5
    for battery_file, recording in pairs:
        battery = load_battery(battery_file)
        assert find_leaks(battery, read_file(recording, battery).records) == []


def test_records_that_were_read_without_the_battery_are_refused_later():
    data = "Charged twice - billing\nParcel lost - shipping\n"
    with pytest.raises(BadInput, match="“queue” away"):
        refuse_leaks(BATTERY, read(data, battery=None).records)
    refuse_leaks(BATTERY, read(data, labels_in_state="send").records)


def test_the_command_line_and_the_api_ask(cli, tmp_path):
    path, battery_file = tmp_path / "a.txt", write_battery(tmp_path / "battery.json", BATTERY)
    path.write_text("Charged twice - billing\nParcel lost - shipping\n")
    code, _, errors = cli("run", battery_file, path, "--estimate")
    assert code == 2 and "--labels-in-state" in errors
    with pytest.raises(BadInput, match="labels-in-state"):
        batteries.load_records(path, BATTERY)
    assert batteries.load_records(path, BATTERY, labels_in_state="hold-back")[0].state == {"text": "Charged twice"}
