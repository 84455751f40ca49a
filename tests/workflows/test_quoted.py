from batteries.design.drafts import Draft
from batteries.design.examples import add_example, set_examples
from batteries.store import question_drafts, record_sets, versions
from batteries.workflows.quoted import examples_left_behind
from tests.support.examples import BARE, QUEUE, URGENT, tickets


def test_a_sets_examples_are_named_in_wordings_drafts_and_history(workspace):
    own, other = (record_sets.save(workspace, "Tickets", tickets(9, start)).id for start in (0, 100))
    saved = versions.create(workspace, BARE)
    assert examples_left_behind(workspace, own) == []
    for examples in (["my parcel n1", "my parcel n7"], ["my parcel n1", "my parcel n4", "made up"]):
        battery = BARE.replace(questions=[set_examples(QUEUE, {"shipping": examples}), URGENT])
        saved = versions.save(workspace, saved, battery, "Changed the examples")
    question_drafts.save(workspace, saved.id, Draft("d", "A", URGENT, add_example(URGENT, "true", "my invoice n0"), ""))
    assert examples_left_behind(workspace, own)[:-1] == [
        "“Tickets” quotes 2 records (t1, t4) in its wording, as examples for queue.",
        "“Tickets” quotes 1 record (t0) in its drafts, as examples for urgent.",
        "“Tickets” quotes 1 record (t7) in its history, as examples for queue.",
    ]
    assert examples_left_behind(workspace, other) == []
