"""Which columns are sent, and which are labels."""

import json

import pytest

from batteries.base.errors import BadInput
from batteries.data.labels import match_labels
from batteries.data.records import Record
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Score
from batteries.formats.load import load_battery
from batteries.formats.records.roles import ID, INSIDE, LABEL, META, STATE, suggest_roles
from batteries.formats.records.source import read_source
from batteries.workflows.records import ReadOptions, read_file
from tests.formats.records.test_files import read
from tests.support.tickets import BATTERY, options, write_battery

ONE_FIELD = BATTERY.replace(fields=["text"])


def load_records(*arguments):
    return read_file(*arguments).records


@pytest.mark.parametrize("battery", [None, BATTERY, ONE_FIELD])
@pytest.mark.parametrize(
    "data",
    [
        "text,team\nMy card was lost today,SECRET\n",
        "id,label\n1,SECRET\n",
        "complaint,verdict\nMy card was lost today,SECRET\nIt came back,SECRET\n",
        "My card, sadly, was lost,SECRET\nWhere is it now,OTHER\nIt came back,SECRET\n",
        "".join(f"Order {n} has not come, {label}\n" for n, label in enumerate(["SECRET", "OTHER"] * 3)),
        "".join(f"Order {n} has not come, {label} team\n" for n, label in enumerate(["SECRET", "OTHER"] * 3)),
        "SECRET\tMy card was lost today\n",
        '[{"data": {"text": "Lost card", "label": "SECRET"}}]',
        '{"text": "Lost card", "state": "CA", "gold": "SECRET"}',
    ],
)
def test_no_label_is_sent_by_default(data, battery):
    try:
        assert "SECRET" not in "".join(read(data, battery=battery).records.states)
    except BadInput as error:
        assert "Use --" in str(error)


def test_declared_fields_are_the_state_in_their_order():
    battery = BATTERY.replace(fields=["subject", "body"])
    records = read("Body,plan,subject,queue\nb,pro,s,billing\n", battery=battery).records
    assert (records.states, records.meta) == (['{"subject":"s","body":"b"}'], ['{"plan":"pro"}'])
    with pytest.raises(BadInput, match="The battery sends “subject”, “body”"):
        read("One line of text", battery=battery)


def test_the_only_column_left_fills_the_one_field():
    [record] = read(",complaint,queue\n0,Lost card,billing\n1,,\n", battery=ONE_FIELD).records
    assert record.state == {"text": "Lost card"}


def test_a_column_of_numbers_does_not_stand_in_for_a_missing_text():
    with pytest.raises(BadInput, match="The battery sends “text”"):
        read("id,queue,amount\na,billing,12.5\n", battery=ONE_FIELD)


def test_a_headerless_column_of_options_labels_their_question():
    [first, _] = read("I was charged twice, billing\nWhere is my parcel, shipping\n").records
    assert first == Record("1", {"text": "I was charged twice"}, {"queue": "billing"})


NESTED = json.dumps(
    [
        {"id": 1, "ticket": {"message": "Charged twice", "category": "billing", "by": {"plan": "pro"}}},
        {"id": 2, "ticket": {"message": "Parcel lost", "category": "shipping", "by": {"plan": "free"}}},
    ]
)


def test_a_label_inside_an_object_is_taken_out_of_it():
    found = read(NESTED)
    sent = {"ticket": {"message": "Charged twice", "by": {"plan": "pro"}}}
    assert found.records[0] == Record("1", sent, {"queue": "billing"})
    assert "“ticket.category” is taken out" in found.notes[0]
    assert read(NESTED, battery=None).records[0] == Record("1", sent, {"ticket.category": "billing"})
    roles = suggest_roles(read_source(NESTED.encode(), "", None, ReadOptions()), None)
    assert list(roles.values()) == [ID, STATE, INSIDE, LABEL, INSIDE]


def test_a_key_inside_an_object_can_be_the_state():
    expected = Record("1", {"message": "Charged twice"}, {"queue": "billing"}, {"ticket": {"by": {"plan": "pro"}}})
    assert read(NESTED, state_columns=("ticket.message",)).records[0] == expected
    assert read(NESTED, battery=BATTERY.replace(fields=["message"])).records[0] == expected


def test_keys_of_an_object_that_is_not_sent_are_not_taken_for_labels():
    [record] = read('{"text": "Lost card", "predicted": {"queue": "billing"}}', battery=ONE_FIELD).records
    assert (record.expect, record.meta) == ({}, {"predicted": {"queue": "billing"}})


def test_a_column_that_is_called_correct_labels_the_question_that_it_fits():
    [record] = read("text,correct team\nLost card,billing\n").records
    assert record == Record("1", {"text": "Lost card"}, {"queue": "billing"})


def test_another_systems_picks_are_not_taken_for_labels():
    [record] = read("text,old_queue\nLost card,billing\n", battery=ONE_FIELD).records
    assert (record.expect, record.meta) == ({}, {"old_queue": "billing"})


def test_lists_of_the_nouls_that_hold():
    found = read("text,tags\na,urgent; Wants refund\nb,urgent\nc,\n").records
    assert [list(record.expect.values()) for record in found] == [[True, True], [True, False], [False, False]]
    lines = '{"state": "a", "expect": ["urgent"]}\n{"state": "b", "expect": []}\n{"state": "c"}\n'
    assert [record.expect.get("urgent") for record in read(lines).records] == [True, False, None]


def test_the_app_preselects_free_text():
    data = b"id,subject,body,plan,category,reason\n1,Card,My card was lost today,pro,cards,It is about a card\n"
    table = read_source(data, "", None, ReadOptions())
    assert list(suggest_roles(table, None).values()) == [ID, STATE, STATE, META, LABEL, META]


def test_the_command_resolves_labels_and_its_output_reads_back(cli, tmp_path, battery_file):
    path, out = tmp_path / "a.csv", tmp_path / "a.jsonl"
    path.write_text("ref,text,team,severity\nx,Lost card,invoices,1\ny,Late,oops,3\n")
    roles = ["--battery", battery_file, "--id-column", "1", "--label", "team=queue"]
    code, _, errors = cli("records", path, *roles)
    assert code == 2 and "--score-numbers" in errors
    meanings = ["--score-numbers", "from-1", "--meaning", "queue:invoices=billing"]
    code, _, errors = cli("records", path, *roles, *meanings, "--out", out)
    assert code == 0 and "“oops” matches nothing in “queue”. It is on 1 record: “y”" in errors
    assert [json.loads(line)["expect"] for line in out.read_text().splitlines()] == [
        {"queue": "BILLING", "severity": "LOW"},
        {"queue": "oops", "severity": "HIGH"},
    ]
    assert cli("records", out, "--battery", battery_file)[1] == out.read_text()


def test_resolved_numbers_need_no_options_to_read_again(cli, tmp_path):
    battery = Battery(name="Stars", questions=[Score(key="stars", options=options(*"12345"))])
    (tmp_path / "a.csv").write_text("text,stars\na,1\nb,4\n")
    arguments = ["--battery", write_battery(tmp_path / "b.json", battery), "--out", tmp_path / "a.jsonl"]
    assert cli("records", tmp_path / "a.csv", *arguments, "--score-numbers", "names")[0] == 0
    assert match_labels(battery, load_records(tmp_path / "a.jsonl", battery)).codes["stars"].tolist() == [0, 3]


def test_banking77(shared):
    path = shared / "datasets/banking77.csv"
    battery = Battery(name="Bank", questions=[Choice(key="intent", options=options("a", "b"))])
    with pytest.raises(BadInput, match='--state-columns "text"'):
        load_records(path, battery)
    records = load_records(path, battery, ReadOptions(state_columns=("text",)))
    assert (len(records), records.fields) == (3080, ("text",))
    intents = options(*records.meta_columns["category"].values)
    battery = battery.replace(questions=[Choice(key="intent", options=intents)])
    assert len(intents) == 77 and match_labels(battery, load_records(path, battery)).codes["intent"].min() == 0


def test_sms_spam(shared):
    path = shared / "datasets/sms_spam.tsv"
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").rstrip("\n").split("\n")]
    battery = load_battery(shared / "recordings/sms_spam/questions.json")
    for records in load_records(path, None), load_records(path, battery):
        assert len(records) == 5574 and [record.state for record in records] == [{"text": text} for _, text in rows]
    assert match_labels(battery, records).codes["spam"].tolist() == [label == "spam" for label, _ in rows]


def test_nlupp(shared):
    path = shared / "datasets/nlupp_banking.json"
    nouls = [Noul(key=key, instructions="Is it so?") for key in ("pin", "how_long", "unheard_of")]
    records = load_records(path, Battery(name="Bank", fields=["text"], questions=nouls))
    for record, item in zip(records, json.loads(path.read_text()), strict=True):
        assert record.state == {"text": item["text"]}
        assert record.expect == {key: key in item.get("intents", ()) for key in ("pin", "how_long")}


def test_the_triage_table_matches_its_recording(shared):
    folder = shared / "recordings/support_triage"
    battery = load_battery(folder / "questions.json")
    table, lines = (load_records(folder / name, battery) for name in ("records.csv", "recording.jsonl"))
    assert (table.ids, table.states) == (lines.ids, lines.states)
    for key, codes in match_labels(battery, table).codes.items():
        assert codes.min() == 0 and codes.tolist() == match_labels(battery, lines).codes[key].tolist()
