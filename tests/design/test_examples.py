import json

import pytest

from batteries.base.errors import BadInput
from batteries.data.labels import match_labels
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.examples import (
    add_example,
    all_examples,
    examples_of,
    prose_of,
    remove_example,
    set_examples,
    set_prose,
    without_examples,
)
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.lint import lint
from tests.support.examples import with_examples

PROSE = [
    None,
    "",
    "Charges.",
    ["charges", "refunds"],
    {},
    {"what": "Charges.", "not_for": "Shipping."},
    {"description": "Charges."},
    {"description": "Charges.", "not_for": "Shipping."},
    {"what": "Charges.", "examples": "a double charge"},
    {"what": "Charges.", "examples": []},
]


def choice(description, kind=Choice):
    options = [Option(name="VERY_LOW", description=description), Option(name="HIGH")]
    return kind(key="q", instructions="Which?", options=options)


@pytest.mark.parametrize("prose", PROSE, ids=json.dumps)
def test_taking_the_last_example_away_gives_back_the_very_wording(prose):
    for question, member in ((choice(prose), "VERY_LOW"), (Noul(key="q", instructions="Is it?", true=prose), "true")):
        both = add_example(add_example(question, member, "one"), member, {"subject": "two"})
        assert examples_of(both, member) == ("one", {"subject": "two"})
        assert prose_of(both, member) == prose
        back = remove_example(remove_example(both, member, "one"), member, {"subject": "two"})
        assert back == question == without_examples(both)
        assert back.fingerprint == question.fingerprint
    rungs = choice(prose, Score)
    assert without_examples(add_example(rungs, "VERY_LOW", "one")).fingerprint == rungs.fingerprint


def test_what_is_sent_keeps_the_prose_its_keys_and_a_rungs_name():
    def sent(question):
        return add_example(question, "VERY_LOW", "one").body["criteria"]

    assert sent(choice(None))["VERY_LOW"] == {"examples": ["one"]}
    assert sent(choice("Charges."))["VERY_LOW"] == {"description": "Charges.", "examples": ["one"]}
    assert sent(choice({"what": "Charges."}))["VERY_LOW"] == {"what": "Charges.", "examples": ["one"]}
    assert sent(choice(None, Score)) == [{"description": "very low", "examples": ["one"]}, "high"]
    own = choice({"examples": ["zero"], "what": "Charges."})
    assert json.dumps(sent(own)["VERY_LOW"]) == '{"examples": ["zero", "one"], "what": "Charges."}'


def test_prose_is_edited_beside_the_examples():
    rungs = add_example(choice(None, Score), "VERY_LOW", "one")
    assert prose_of(rungs, "VERY_LOW") is None
    described = set_prose(rungs, "VERY_LOW", "Nothing is broken.")
    assert described.body["criteria"][0] == {"description": "Nothing is broken.", "examples": ["one"]}
    assert set_prose(described, "VERY_LOW", None) == rungs
    typed = set_prose(rungs, "VERY_LOW", {"what": "Fine.", "examples": ["two"]})
    assert typed.body["criteria"][0] == {"what": "Fine.", "examples": ["one", "two"]}


def test_an_example_is_added_once_and_moves_between_members():
    question = add_example(add_example(choice("Charges."), "VERY_LOW", "one"), "VERY_LOW", "one")
    assert all_examples(question) == {"VERY_LOW": ("one",)}
    assert add_example(question, "HIGH", "one") == add_example(choice("Charges."), "HIGH", "one")
    with pytest.raises(BadInput, match="cannot be empty"):
        add_example(question, "HIGH", " ")
    with pytest.raises(BadInput, match="has been deleted"):
        add_example(question, "GONE", "one")


def test_lint_finds_no_fault_with_what_examples_say():
    nagging = [
        "No, it is not unlike the above, etc.",
        "Count the `things` and add 2 + 2? None of these, e.g. 5 days ago",
    ]
    bare = Battery(name="B", fields=["text"], questions=[without_examples(q) for q in with_examples().questions])
    loaded = [
        set_examples(q, {m: [f"{m} {text}" for text in nagging] for m in ("true", "false")})
        if isinstance(q, Noul)
        else set_examples(q, {o.id: [f"{text} {o.id}" for text in nagging] for o in q.options})
        for q in bare.questions
    ]
    found = {(each.check, each.question) for each in lint(bare.replace(questions=loaded))}
    assert found <= {(each.check, each.question) for each in lint(bare)}
    assert ("no-way-out", "queue") in found


def test_a_label_that_spells_a_description_still_matches_beside_examples():
    battery = Battery(name="B", questions=[add_example(choice("Nothing is broken"), "VERY_LOW", "one")])
    records = Records.of([Record("1", "text", {"q": "nothing is broken"})])
    assert match_labels(battery, records).codes["q"].tolist() == [0]
