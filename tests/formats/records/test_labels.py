"""What typed labels mean, and that they go on meaning it as the battery changes."""

import pytest

from batteries.data import binding_edits
from batteries.data.labels import match_labels, plain_label, with_plain_labels
from batteries.data.records import Record, Records
from batteries.design import edits
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.design.subjects import member_names
from batteries.store import bindings, record_sets, versions
from tests.support.tickets import BATTERY, options


def labelled(column, labels):
    return Records.of(Record(str(n), f"text {n}", {column: label}) for n, label in enumerate(labels))


def alone(question):
    return Battery(name="One", questions=[question])


def meant(battery, records, known=None):
    question = battery.questions[0]
    return [(*member_names(question), None)[code] for code in match_labels(battery, records, known).codes[question.id]]


def test_loose_spellings_of_an_option():
    choice = Choice(key="queue", options=[Option(name="TECH_SUPPORT", value="tech"), Option(name="OTHER")])
    typed = ["Tech support", "tech-support ", "techSupport", "tech", "TECH", "Tech support.", ["tech"]]
    assert meant(alone(choice), labelled("Queue", typed)) == ["TECH_SUPPORT"] * len(typed)


def test_options_that_differ_only_in_spelling_are_told_apart():
    choice = Choice(key="q", options=options("us", "US", "1.5", "15"))
    assert meant(alone(choice), labelled("q", ["us", "US", "Us", "1.5", "15", "1.50"])) == [
        "us",
        "US",
        None,
        "1.5",
        "15",
        None,
    ]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (["Y", "TRUE", "1", 1, True, " no", "0.0", False], ["true"] * 5 + ["false"] * 3),
        (["NA", "maybe", "", None], [None] * 4),
        (["spam", "ham"], ["true", "false"]),
        (["spam", "not spam", "unsure"], ["true", "false", None]),
        (["spam", "NA"], ["true", None]),
        ([["spam", "rude"], []], ["true", "false"]),
    ],
)
def test_a_nouls_labels(typed, expected):
    assert meant(alone(Noul(key="spam", instructions="Spam?")), labelled("spam", typed)) == expected


def test_an_unmatched_label_is_listed_with_its_rows():
    labels = match_labels(BATTERY, labelled("queue", ["biling", "billing", "NA", "biling"]))
    assert [(each.typed, each.rows.tolist(), each.ambiguous) for each in labels.unmatched] == [
        ("biling", [0, 3], False),
        ("NA", [2], False),
    ]
    assert labels.codes["queue"].tolist() == [-1, 0, -1, -1]


@pytest.mark.parametrize(
    ("rungs", "typed", "expected"),
    [
        ("12345", [1, "3", "5.0"], ["1", "3", "5"]),
        ("12345", [0, 4], ["1", "5"]),
        ("12345", [1, 4], None),
        ("012", [0, 2], ["0", "2"]),
        (["P2", "P1", "P0"], [0, 2], None),
        (["LEVEL_1", "LEVEL_2", "LEVEL_3"], [1, 3], ["LEVEL_1", "LEVEL_3"]),
        (["LOW", "MID", "HIGH"], [0, 2, "mid", 7], ["LOW", "HIGH", "MID", None]),
        (["LOW", "MID", "HIGH"], [1, 3], None),
    ],
)
def test_a_scores_numbers_are_read_or_asked_about(rungs, typed, expected):
    battery, records = alone(Score(key="s", options=options(*rungs))), labelled("s", typed)
    assert meant(battery, records) == (expected or [None] * len(typed))
    assert any(each.ambiguous for each in match_labels(battery, records).unmatched) == (expected is None)


@pytest.mark.parametrize("question", [*BATTERY.questions, Score(key="s", options=options(*"12345"))])
def test_plain_labels_read_back(question):
    for code, name in enumerate(member_names(question)):
        assert meant(alone(question), labelled(question.key, [plain_label(question, code)])) == [name]


@pytest.fixture
def edited(workspace):
    """What labels mean after a series of saved edits."""

    def run(question, typed, *changes):
        records, saved = labelled(question.key, typed), versions.create(workspace, alone(question))
        record_set = record_sets.save(workspace, "Set", records)
        bindings.attach(workspace, saved.id, saved.battery, record_set.id)
        for change in changes:
            saved = versions.save(workspace, saved, change(saved.battery), "Edited")
        return meant(saved.battery, records, bindings.load(workspace, saved.id, record_set.id))

    return run


def rungs(*names):
    return lambda battery: edits.set_options(battery, "s", options(*names))


SCORE = Score(key="s", options=options("LOW", "MID", "HIGH"))


def test_an_inserted_rung_moves_no_label(edited):
    assert edited(SCORE, [0, 1, 2], rungs("LOW", "NEW", "MID", "HIGH")) == ["LOW", "MID", "HIGH"]


def test_an_inserted_rung_settles_no_doubt_by_itself(edited):
    assert edited(SCORE, [1, 2, 3], rungs("LOW", "NEW", "MID", "HIGH")) == [None] * 3
    assert edited(SCORE, [0, 2, 3], rungs("LOW", "NEW", "MID", "HIGH")) == ["LOW", "HIGH", None]


def test_an_appended_rung_takes_the_next_number(edited):
    assert edited(SCORE, [0, 3], rungs("LOW", "MID", "HIGH", "TOP")) == ["LOW", "TOP"]


def test_a_deleted_rungs_labels_go_to_no_neighbour(edited):
    assert edited(SCORE, [0, 1, 2], rungs("LOW", "HIGH")) == ["LOW", None, "HIGH"]


def test_labels_follow_a_renamed_key_and_swapped_option_names(edited):
    def rename(option, name):
        return lambda battery: edits.change_option(battery, "q", option, name=name)

    def rekey(battery):
        return edits.change_question(battery, "q", key="team")

    choice = Choice(key="q", options=options("A", "B"))
    assert edited(choice, ["a", "b"], rekey, rename("A", "C"), rename("B", "A"), rename("A", "B")) == ["B", "A"]


def test_what_the_user_says_is_not_guessed_again():
    battery, records = alone(SCORE), labelled("s", [1, 2, "low"])
    known = binding_edits.set_numbering(battery, records, match_labels(battery, records).bindings, SCORE, "from-1")
    known = binding_edits.set_meaning(known, SCORE, "low", "")
    assert meant(battery, records, known) == ["LOW", "MID", None]
    plain = with_plain_labels(battery, records, match_labels(battery, records, known))
    assert meant(battery, plain) == ["LOW", "MID", None]
    assert meant(battery, records, binding_edits.set_subjects(battery, records, known, "s", [])) == [None] * 3


def test_a_choice_from_a_meta_column():
    typed = ["Billing", "card lost?", "billing ", None]
    records = Records.of(Record(str(n), "text", meta={"Sub team": team}) for n, team in enumerate(typed))
    records = binding_edits.meta_as_labels(records, "Sub team")
    choice, binding = binding_edits.choice_from(BATTERY, "Sub team", records.labels["Sub team"])
    assert (choice.key, choice.names, set(records.meta)) == ("sub_team", ("Billing", "card lost?"), {"{}"})
    assert meant(alone(choice), records, {choice.id: binding}) == ["Billing", "card lost?", "Billing", None]
    assert not binding_edits.can_make_choice(labelled("c", range(256)).labels["c"])


def test_records_keep_spellings_apart_and_find_nested_fields():
    records = Records.of(
        [Record("a", {"user": {"plan": "pro"}}, {"x": 1}), Record("b", "text", {"x": True}, {"n": "2"})]
    )
    assert [repr(value) for value in records.labels["x"].values] == ["1", "True"]
    assert (records.column("user.plan").at([0, 1]), records.column("n").at([0, 1])) == (["pro", None], [None, "2"])
    assert (records.shared_fields, records.take([0]).shared_fields) == ((), ("user",))
