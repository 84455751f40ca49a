"""Whole conversations, cut into turns."""

import json
import tracemalloc

import pytest

from batteries.base.errors import BadInput
from batteries.base.paths import shipped
from batteries.data.records import Record, Records
from batteries.patterns.step.turns import cut
from batteries.store import record_sets
from batteries.workflows.turns import cut_into_turns
from tests.support.patterned import sample_study

SYSTEM, USER, ASSISTANT, TOOL = ({"role": role, "content": "…"} for role in ("system", "user", "assistant", "tool"))
RESULT = {"role": "user", "content": [{"type": "tool_result", "content": "…"}]}


def turns(state, expect=None):
    return list(cut(Records.of([Record("c", state, expect or {})]))[0])


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([SYSTEM, USER, ASSISTANT, TOOL, TOOL, ASSISTANT], [("c", 0, 2), ("c", 1, 5)]),
        ([ASSISTANT, USER, USER, ASSISTANT, ASSISTANT, RESULT, ASSISTANT], [("c", 0, 3), ("c", 1, 6)]),
        ([USER, ASSISTANT, USER, ASSISTANT, TOOL, ASSISTANT], [("c.1", 0, 1), ("c.2", 0, 3), ("c.2", 1, 5)]),
        ([USER, ASSISTANT, TOOL], [("c", 1, 3)]),
    ],
)
def test_a_turn_is_what_the_agent_knew_before_a_move(messages, expected):
    for state in (messages, {"messages": messages}, {"history": json.dumps(messages)}):
        assert [(t.meta["conversation"], t.meta["step"], t.state) for t in turns(state)] == [
            (name, step, {"history": messages[:end]}) for name, step, end in expected
        ]


def test_labels_stay_only_on_the_turn_that_they_are_about():
    [request] = turns({"text": "…"}, {"move": "act"})
    assert (request.state, request.expect) == ({"history": [USER]}, {"move": "act"})
    assert [t.expect for t in turns([USER, ASSISTANT, TOOL, ASSISTANT], {"move": "act"})] == [{}, {}]


@pytest.mark.parametrize(
    "state", [[], [ASSISTANT], [USER, TOOL], [USER, {"role": "bot"}], ["hello"], {"a": 1, "b": 2}, {"history": 3}]
)
def test_what_is_unclear_is_refused(state):
    with pytest.raises(BadInput, match="“c” cannot be cut"):
        turns(state)


def test_the_samples_steps_are_found_again():
    records = sample_study("step").run.records
    assert cut(records) == (records, [])
    bare = Records.of(Record(r.id, r.state, r.expect, {"conversation": r.meta["conversation"]}) for r in records)
    assert list(cut(bare)[0]) == list(records)


def test_the_command_line_cuts_whole_conversations(cli, tmp_path):
    roles = ("user", "assistant", "tool", "assistant")
    talk = {"id": "c", "state": {"messages": [{"role": role, "content": "…"} for role in roles]}}
    (tmp_path / "talks.jsonl").write_text(json.dumps(talk))
    code, out, _ = cli("records", tmp_path / "talks.jsonl", "--battery", shipped("sample_data") / "step/battery.json")
    assert (code, [json.loads(line)["meta"]["step"] for line in out.splitlines()]) == (0, [0, 1])


def test_turns_take_memory_in_step_with_their_conversations():
    messages = [USER, *[{"role": role, "content": 'é"' * 100} for role in ("assistant", "tool")] * 300, ASSISTANT]
    conversations = Records.of([Record("c", {"goal": "x", "messages": messages}, meta={"tools": messages})])
    tracemalloc.start()
    made, _ = cut(conversations)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 30 * len(conversations.states[0]) < sum(map(len, made.states)) / 4
    assert made[-1].state == {"goal": "x", "history": messages[:-1]}


def test_the_workspace_refuses_turns_past_its_limit(workspace, monkeypatch):
    battery, conversations = sample_study("step").battery, Records.of([Record("c", [USER, ASSISTANT, TOOL, ASSISTANT])])
    saved = cut_into_turns(workspace, battery, "Chats", conversations)
    assert list(record_sets.load(workspace, saved).states) == list(cut(conversations)[0].states)
    monkeypatch.setattr("batteries.workflows.turns.MAX_BYTES", 100)
    with pytest.raises(BadInput, match="fewer conversations"):
        cut_into_turns(workspace, battery, "Chats", conversations)
