"""Records for a pattern, as people paste and save them."""

import csv
import io
import json

import pytest

from batteries.base.errors import BadInput
from batteries.engine.pattern import labels_of
from batteries.formats.records.options import ReadOptions
from batteries.lint import lint
from batteries.patterns.sift.overruling import Limit, set_limit
from batteries.workflows.records import read_records
from tests.support.patterned import SAMPLES, sample_study

MESSAGES = [
    {"role": "user", "content": "Where is my parcel?\n\nIt is late, and I need it"},
    {"role": "assistant", "content": "called track"},
    {"role": "tool", "content": "In transit, due: Monday"},
    {"role": "assistant", "content": "It comes on Monday."},
]
TRANSCRIPT = "".join(f"{each['role'].title()}: {each['content']}\n" for each in MESSAGES)
TOOLS = [{"id": "saw", "name": "Saw", "use": "cuts, mostly wood", "fee": 3}]


def table(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def read(kind, text, name=""):
    return read_records(text.encode(), name, sample_study(kind).battery).records


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"messages": MESSAGES}),
        json.dumps({"model": "m", "messages": MESSAGES, "tools": [{"name": "track"}]}, indent=2),
        json.dumps(MESSAGES),
        json.dumps(MESSAGES, indent=2),
        "\n".join(map(json.dumps, MESSAGES)),
        TRANSCRIPT,
        TRANSCRIPT.replace("\n", "\r\n"),
        TRANSCRIPT.replace("User:", "**User:**").replace("Tool:", "\nTool (track):"),
        table(["history"], [TRANSCRIPT]),
        table(["messages"], [json.dumps(MESSAGES, indent=2)]),
    ],
    ids=["object", "request", "list", "indented", "lines", "transcript", "windows", "marked up", "cell", "json cell"],
)
def test_a_pasted_conversation_is_one_conversation(text):
    turns = list(read("step", text))
    assert [turn.state["history"] for turn in turns] == [MESSAGES[:1], MESSAGES[:3]]
    assert [(turn.meta["conversation"], turn.meta["step"]) for turn in turns] == [("1", 0), ("1", 1)]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([MESSAGES, MESSAGES]),
        f"{json.dumps(MESSAGES)}\n" * 2,
        "".join(json.dumps({"id": name, "messages": MESSAGES, "channel": "chat"}) + "\n" for name in "ab"),
        "User: Where is my parcel?\nUser: Can I have a refund?",
    ],
    ids=["lists", "lines of lists", "lines of objects", "requests"],
)
def test_several_conversations_stay_apart(text):
    assert len({turn.meta["conversation"] for turn in read("step", text)}) == 2


AS_LIST_OR_LINES = pytest.mark.parametrize("write", [json.dumps, lambda rows: "\n".join(map(json.dumps, rows))])


@AS_LIST_OR_LINES
def test_the_messages_of_several_conversations_are_not_run_together(write):
    rows = [message | {"conversation_id": name} for name in "ab" for message in MESSAGES]
    with pytest.raises(BadInput, match="“conversation_id”, these messages belong to several conversations"):
        read("step", write(rows))
    assert len(read("step", write(rows[: len(MESSAGES)]))) == 2


@AS_LIST_OR_LINES
def test_a_table_of_requests_is_no_conversation_and_its_labels_are_not_sent(write):
    rows = [{"role": "customer", "content": f"Where is order {n}?", "action": "search_catalogue"} for n in range(3)]
    battery, options = sample_study("step").battery, ReadOptions(state_columns=("content",))
    turns = read_records(write(rows).encode(), "", battery, options).records
    assert [turn.expect for turn in turns] == [{"action": "search_catalogue"}] * 3
    assert "search_catalogue" not in "".join(turns.states)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (json.dumps({"request": "Cut a plank", "budget": 5, "tools": TOOLS}), ""),
        (json.dumps([{"request": "Cut a plank", "budget": 5, "tools": TOOLS}]), "records.json"),
        (table(["request", "budget", "Tools"], ["Cut a plank", 5, json.dumps(TOOLS)]), "records.csv"),
    ],
    ids=["one", "array", "table"],
)
def test_a_record_keeps_its_list(text, name, cli, standin, tmp_path):
    (records := tmp_path / (name or "pasted")).write_text(text)
    assert cli("run", SAMPLES / "sift/battery.json", records, "--out", tmp_path / "out.jsonl")[0] == 0
    assert standin.bodies[1]["state"] == {"request": "Cut a plank", "tools": ["Saw: cuts, mostly wood"]}


def test_an_empty_list_is_none_and_not_unanswered(cli, standin, tmp_path):
    battery, records, recording = (tmp_path / name for name in ("battery.json", "records.jsonl", "out.jsonl"))
    records.write_text("".join(json.dumps({"request": "Cut", "tools": tools}) + "\n" for tools in (TOOLS, [])))
    assert cli("new", "sift", records, "--out", battery)[0] == 0
    code, _, told = cli("run", battery, records, "--out", recording)
    assert code == 0 and "unanswered" not in told
    code, out, told = cli("report", battery, recording)
    assert code == 0 and "unanswered" not in out + told
    picks = cli("export", battery, "--recording", recording, "--to", "jsonl", "--level", "picks")[1].splitlines()
    assert json.loads(picks[1])["result.outcome"] == "none"


@pytest.mark.parametrize(
    ("kind", "row", "question"),
    [
        ("dispatch", {"command": "Never mind all that", "call": "none"}, "tool"),
        ("context", {"request": "Good morning to you", "active_task": "none yet", "Bundles": "none"}, "bundle:"),
    ],
)
def test_a_column_of_whole_labels_is_a_label(kind, row, question):
    battery, records = sample_study(kind).battery, read(kind, table(row, row.values()), "records.csv")
    assert len(records[0].expect) == 1 and not records[0].meta.keys() - {"active_task"}
    codes = labels_of(battery, records).codes
    assert next(codes[each.id][0] for each in battery.questions if each.id.startswith(question)) >= 0


def test_a_rule_on_an_items_field_is_checked_against_the_items():
    study = sample_study("sift")

    def warnings(battery):
        return [each.message for each in lint(battery, study.run.records) if "is missing from" in each.message]

    assert not warnings(study.battery)
    assert "“item.fea”" in warnings(set_limit(study.battery, Limit("fea", ">", "budget")))[0]
