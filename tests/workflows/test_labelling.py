"""Sealing, provenance, queues and label edits, through the workspace."""

import random
from dataclasses import replace

import numpy as np
import pytest

from batteries.analysis import queues
from batteries.base.errors import BadInput
from batteries.base.jsontext import to_json
from batteries.base.paths import shipped
from batteries.data import provenance
from batteries.data.records import Record, Records
from batteries.data.split import Split, held_out
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.design.subjects import member_ids, member_names
from batteries.engine.pattern import labels_of, level_named
from batteries.engine.sealing import eligible, visible
from batteries.engine.study import Study
from batteries.formats.load import load_battery, load_run
from batteries.formats.recording import read_recording, write_recording
from batteries.store import bindings, label_edits, record_sets, runs, versions
from batteries.workflows import labelling
from batteries.workflows.labelling import Edit
from tests.support.builders import answer, compare, decision, policy, run_of, triage_study

SPAM = Noul(key="spam", instructions="Is it spam?")
TEAM = Choice(key="team", options=[Option(name="a"), Option(name="b")])
STARS = Score(key="stars", options=[Option(name=name) for name in "123"])
ROUTE = decision("route", [(compare(answer("spam"), ">=", "cut"), "review")], "auto")
BATTERY = Battery(name="Mail", questions=[SPAM, TEAM, STARS], policy=policy(ROUTE, cut=0.8))


def mail(size=200, labelled=True):
    expect = [{"spam": n % 3 == 0} if labelled else {} for n in range(size)]
    return run_of(BATTERY, [{"spam": n / size, "expect": expect[n]} for n in range(size)])


class Bench:
    """A battery and a run's records in a workspace."""

    def __init__(self, workspace, run):
        self.workspace, self.run = workspace, run
        self.saved = versions.create(workspace, run.battery)
        self.id = record_sets.save(workspace, "Set", run.records).id
        bindings.attach(workspace, self.saved.id, run.battery, self.id)

    @property
    def records(self):
        return record_sets.load(self.workspace, record_sets.listing(self.workspace)[self.id])

    @property
    def study(self):
        battery, records = self.saved.battery, self.records
        known = bindings.load(self.workspace, self.saved.id, self.id)
        return Study(battery, replace(self.run, records=records), labels_of(battery, records, known))

    @property
    def sealed(self):
        return provenance.sealed(self.records)

    @property
    def held_out(self):
        return held_out(record_sets.families(self.workspace, self.id))

    @property
    def eligible(self):
        return eligible(self.study, self.saved.battery.policy.decisions[0])

    def queue(self, asked, level=None):
        battery, records = self.saved.battery, self.records
        labels = labels_of(battery, records, bindings.load(self.workspace, self.saved.id, self.id))
        found = level_named(battery, level)
        return queues.Queue(found, found.label_rows(records, labels), asked, at_random=True)

    def edit(self, **changes):
        self.saved = versions.save(self.workspace, self.saved, self.saved.battery.replace(**changes), "Edit")

    def reword(self, text="Is it junk?"):
        self.edit(questions=[SPAM.replace(instructions=text), TEAM, STARS])

    def unseal(self):
        labelling.unseal(self.workspace, self.saved.battery, self.id)

    def label(self, rows, how, code=0, subject=SPAM):
        member = None if code is None else member_ids(subject)[code]
        edits = [Edit(int(row), subject.id, member) for row in rows]
        return labelling.label(self.workspace, self.saved, self.id, edits, how)

    def undo(self, edit=None):
        return labelling.undo(self.workspace, self.id, edit)


def test_sealed_records_count_in_outcomes_but_are_not_scored(workspace, shared):
    bench = Bench(workspace, triage_study(shared).run)
    tally = visible(bench.study).tallies["route"]
    assert 80 <= bench.sealed.sum() <= 120
    assert tally.outcomes["auto"] == 108
    assert tally.scored == (bench.study.routed["route"].automated & ~bench.sealed).sum() < 108
    bench.unseal()
    tally = visible(bench.study).tallies["route"]
    assert (tally.scored, tally.wrong) == (108, 3)


def test_a_small_set_is_not_sealed(workspace):
    assert not Bench(workspace, mail(59)).sealed.any()


def test_without_provenance_every_record_is_eligible():
    study = Study.of(BATTERY, mail())
    assert not provenance.has_provenance(study.run.records)
    assert eligible(study, ROUTE).all()
    assert visible(study) is study


def test_duplicates_and_conversations_stay_together_in_any_order():
    records = [Record(f"t{n}", {"text": f"Turn {n}"}, meta={"Thread ID": n // 4}) for n in range(400)]
    records += [Record(f"d{n}", f"  TURN\n{4 * n} ") for n in range(100)]
    side = held_out(Split.of(Records.of(records)).families)
    assert (side[:400].reshape(100, 4) == side[400:, None]).all()
    assert 0.35 < side.mean() < 0.65
    assert (held_out(Split.of(Records.of(records[::-1])).families)[::-1] == side).all()
    assert (held_out(Split.of(Records.of(records[1:400:4])).families) == side[400:]).all()


def test_a_stock_reply_does_not_chain_every_conversation_into_one():
    records = [Record(str(n), f"Turn {n}" if n % 2 else "Thanks", meta={"session": n // 2}) for n in range(400)]
    side = held_out(Split.of(Records.of(records)).families)
    assert (side[::2] == side[1::2]).all()
    assert 0.35 < side.mean() < 0.65


def test_open_labels_certify_until_wording_or_rules_change_and_going_back_does_not_restore_them(workspace):
    bench = Bench(workspace, mail())
    bench.edit(policy=BATTERY.policy.replace(thresholds=[BATTERY.policy.thresholds[0].replace(value=0.3)]))
    assert bench.eligible.all()
    bench.reword()
    assert (bench.eligible == bench.sealed).all()
    bench.reword(SPAM.instructions)
    assert (bench.eligible == bench.sealed).all()
    was_sealed = bench.sealed
    bench.unseal()
    assert (bench.eligible == was_sealed).all()
    bench.edit(policy=policy(decision("route", [(compare(answer("spam"), ">", "cut"), "review")], "auto"), cut=0.8))
    assert not bench.eligible.any()


def test_saving_the_same_records_again_hides_nothing_that_was_seen(workspace):
    first, copy = Bench(workspace, mail()), Bench(workspace, mail())
    exported = replace(mail(), records=first.records)
    assert (copy.sealed == first.sealed).all()
    first.unseal()
    first.reword()
    for bench in (copy, Bench(workspace, mail()), Bench(workspace, exported)):
        assert not bench.sealed.any()
        assert not bench.eligible.any()


def test_provenance_travels_in_a_recording(workspace):
    bench = Bench(workspace, mail())
    bench.reword()
    bench.reword(SPAM.instructions)
    study = Study.of(BATTERY, read_recording(BATTERY, write_recording(bench.study.run)))
    assert (eligible(study, ROUTE) == bench.sealed).all()


def test_records_keep_the_provenance_that_they_come_with(workspace):
    stamps = ['{"sealed":true,"source":"survey"}'] * 100 + ['{"source":"survey"}'] * 100
    run = mail()
    bench = Bench(workspace, replace(run, records=replace(run.records, provenance=stamps)))
    assert bench.sealed[:100].all()
    assert (bench.sealed == bench.held_out)[100:].all()
    assert {record.provenance["source"] for record in bench.records} == {"survey"}


def test_bad_provenance_names_its_record():
    with pytest.raises(BadInput, match=r"“r7”.*sealed"):
        provenance.sealed(Records.of([Record("r7", "text", provenance={"sealed": "yes"})]))


def test_labels_can_be_sealed_again_only_before_a_run(workspace):
    bench = Bench(workspace, mail())
    before = bench.sealed
    bench.unseal()
    labelling.seal_again(workspace, BATTERY, bench.id)
    assert (bench.sealed == before).all()
    bench.unseal()
    runs.save(workspace, bench.saved, bench.id, bench.run)
    labelling.seal_again(workspace, BATTERY, bench.id)
    assert not bench.sealed.any()


def test_a_corrected_sealed_label_stays_sealed_and_in_the_sample(workspace):
    bench = Bench(workspace, mail())
    row = next(row for row in np.flatnonzero(bench.sealed) if row % 3)
    bench.label([row], "picked", 1)
    bench.reword()
    assert bench.records[row].expect == {"spam": True}
    assert bench.sealed[row] and bench.eligible[row]


def test_random_labels_are_sealed_by_the_split_and_picked_ones_never_certify(workspace):
    bench = Bench(workspace, mail(labelled=False))
    order = queues.random_order(200)
    bench.label(order[:12], "random")
    bench.label(order[12:16], "picked")
    assert set(np.flatnonzero(bench.sealed)) == {row for row in order[:12] if bench.held_out[row]} != set()
    assert set(np.flatnonzero(bench.eligible)) == set(order[:12])
    sealed = bench.sealed.sum()
    assert queues.Progress.of(BATTERY, bench.records) == queues.Progress(200, 0, 12 - sealed, 4, 12, sealed=sealed)
    # The random queue does not pass over the picked records.
    assert bench.queue([SPAM]).lacking[SPAM.id][order[12:]].all()
    bench.label(order[12:14], "random")
    assert set(np.flatnonzero(bench.eligible)) == set(order[:14])


def test_a_picked_label_does_not_drop_a_record_that_was_already_in_the_sample(workspace):
    bench = Bench(workspace, mail())
    bench.label(range(5), "picked", subject=ROUTE)
    assert bench.eligible.all()


def test_close_calls_and_records_at_a_threshold_are_the_most_informative():
    rows = [{"spam": value} for value in (0.01, 0.79, 0.99, 0.5, 0.65)]
    study = Study.of(BATTERY, run_of(BATTERY, [*rows, {}]))
    order = queues.informative_order(study, [SPAM], Split.of(study.run.records).families).tolist()
    assert order[:3] == [3, 1, 4]
    assert 5 not in order


def test_the_open_half_stops_certifying_once_its_doubtful_records_are_used_up(workspace):
    bench = Bench(workspace, mail(labelled=False))
    doubtful = queues.informative_order(bench.study, [SPAM], record_sets.families(workspace, bench.id))
    assert not bench.held_out[doubtful].any()
    bench.label(doubtful[:10], "picked")
    bench.reword()
    bench.label(queues.random_order(200)[:20], "random")
    assert bench.eligible.any()
    assert (bench.eligible == bench.sealed).all()


def test_undo_goes_back_step_by_step_but_forgets_nothing_seen(workspace):
    bench = Bench(workspace, mail())
    original, row = bench.records, int(np.flatnonzero(bench.sealed)[0])
    bench.label([row, 1], "picked", None)
    bench.label([row], "random", 1, TEAM)
    assert bench.records[row].expect == {"team": "b"}
    assert bench.undo() == [row]
    assert sorted(bench.undo()) == sorted([row, 1])
    assert list(bench.records) == list(original)
    assert not label_edits.latest(workspace, bench.id, 1)
    bench.label([row], "picked", 1)
    bench.unseal()
    bench.undo()
    assert not bench.sealed.any()


def test_a_written_label_keeps_its_meaning(workspace):
    bench = Bench(workspace, mail(10, labelled=False))
    bench.label([0], "random", 0, TEAM)
    bench.label([0], "random", 1, STARS)
    swapped = TEAM.replace(key="group", options=[Option(id="a", name="b"), Option(id="b", name="a")])
    longer = STARS.replace(options=[Option(name="0"), *STARS.options])
    newcomer = Noul(id="new", key="team", instructions="Is it for a team?")
    bench.edit(questions=[SPAM, swapped, longer, newcomer])
    bench.label([1], "random", 1, swapped)
    bench.label([2], "random", 1, newcomer)
    codes = bench.study.labels.codes
    assert codes["team"][:3].tolist() == [0, 1, -1]
    assert codes["new"][:3].tolist() == [-1, -1, 1]
    assert member_names(longer)[codes["stars"][0]] == "2"


def test_catching_up_gives_what_loading_gives(workspace):
    bench = Bench(workspace, mail())
    before, revision = bench.records, record_sets.listing(workspace)[bench.id].revision
    assert "team" not in before.labels
    bench.label([3, 4], "picked", 1, TEAM)
    bench.unseal()
    after = record_sets.catch_up(workspace, record_sets.named(workspace, bench.id), before, revision)
    assert list(after) == list(bench.records)
    assert after.states is before.states
    assert np.flatnonzero(after.labels["team"].codes >= 0).tolist() == [3, 4]


def test_correcting_one_argument_of_a_labelled_call_does_not_make_it_picked(workspace):
    battery = load_battery(shipped("sample_data") / "dispatch/battery.json")
    bench = Bench(workspace, load_run(battery, shipped("sample_data") / "dispatch/recording.jsonl"))
    codes = Study.of(battery, bench.run).labels.codes
    argument = next(q for q in battery.questions[1:] if codes[q.id][0] >= 0)
    unasked = next(q for q in battery.questions[1:] if codes[q.id][0] < 0)
    bench.label([0], "picked", subject=argument)
    assert not provenance.chosen_as(bench.records, "picked")[0]
    bench.label([0], "picked", subject=unasked)
    assert provenance.chosen_as(bench.records, "picked")[0]


def test_any_edit_can_be_undone_as_if_it_had_never_been_made(workspace):
    bench, draw = Bench(workspace, mail(2)), random.Random(3)
    original, standing = [record.expect for record in bench.records], {}
    for _ in range(30):
        if standing and draw.random() < 0.4:
            bench.undo(edit := draw.choice(list(standing)))
            del standing[edit]
        else:
            row, subject, code = draw.randrange(2), draw.choice([SPAM, TEAM]), draw.choice([0, 1, None])
            typed = None if code is None else bool(code) if subject is SPAM else "ab"[code]
            standing[bench.label([row], "picked", code, subject)] = row, subject.key, typed
        wanted = [dict(expect) for expect in original]
        for row, key, typed in standing.values():
            wanted[row][key] = typed
        wanted = [{key: typed for key, typed in expect.items() if typed is not None} for expect in wanted]
        assert [record.expect for record in bench.records] == wanted


def test_an_edit_or_an_undo_that_is_asked_for_twice_happens_once(workspace):
    bench = Bench(workspace, mail(2, labelled=False))
    bench.label([0], "random", 0, TEAM)
    for _ in range(2):
        labelling.label(workspace, bench.saved, bench.id, [Edit(0, "team", "b")], "random", edit_id="key-press")
    assert [bench.undo("key-press"), bench.undo("key-press")] == [[0], []]
    labelling.label(workspace, bench.saved, bench.id, [Edit(0, "team", "b")], "random", edit_id="key-press")
    assert bench.records[0].expect == {"team": "a"}


@pytest.mark.parametrize("edit", [Edit(0, "team", "gone"), Edit(0, "gone", "a"), Edit(9, "team", "a")])
def test_a_label_for_something_that_is_gone_is_refused_whole(workspace, edit):
    bench = Bench(workspace, mail(2, labelled=False))
    with pytest.raises(BadInput, match=r"deleted|no longer"):
        labelling.label(workspace, bench.saved, bench.id, [Edit(1, "team", "a"), edit], "random")
    assert bench.records.expect == ["{}", "{}"]


@pytest.mark.parametrize("own", [{"crm": {"seen": "x"}}, {"crm": {"sealed": True, "how": "picked"}}])
def test_keys_of_the_users_own_have_no_bearing_on_what_certifies(workspace, own):
    run = mail()
    bench = Bench(workspace, replace(run, records=replace(run.records, provenance=[to_json(own)] * 200)))
    bench.reword()
    assert (bench.eligible == bench.held_out).all() and (bench.sealed == bench.held_out).all()
    bench.undo(bench.label([0], "picked", 1, TEAM))
    assert all(record.provenance["crm"] == own["crm"] for record in bench.records)


def test_a_copy_of_the_records_knows_which_labels_were_picked(workspace):
    first = Bench(workspace, mail(labelled=False))
    first.label(range(5), "picked")
    assert np.flatnonzero(provenance.chosen_as(Bench(workspace, mail()).records, "picked")).tolist() == [0, 1, 2, 3, 4]


def test_a_random_label_marks_the_skipped_records_that_the_queue_has_passed(workspace):
    bench, order = Bench(workspace, mail(labelled=False)), queues.random_order(200)
    skipped = np.isin(np.arange(200), order[[0, 1, 3, 9]])
    bench.label([order[1]], "random")
    edits, skipping = [Edit(int(order[4]), "spam", "true")], labelling.Skipping(order, skipped)
    labelling.label(workspace, bench.saved, bench.id, edits, "random", skipping=skipping)
    for records in (bench.records, Bench(workspace, mail(labelled=False)).records):
        assert set(np.flatnonzero(provenance.where(records, lambda each: each.passed_over))) == set(order[[0, 3]])


def test_a_record_is_a_sample_of_its_slice_only_if_all_its_picked_labels_are(workspace):
    bench = Bench(workspace, mail(4, labelled=False))
    bench.label([0], "picked", subject=TEAM)
    labelling.label(
        workspace, bench.saved, bench.id, [Edit(n, "spam", "true") for n in range(3)], "picked", within="to"
    )
    bench.label([1], "picked", subject=TEAM)
    bench.label([2], "picked", 0)
    assert provenance.where(bench.records, lambda each: each.within == "to").tolist() == [False, False, True, False]


def test_labels_used_outside_the_workspace_are_unsealed_in_it(workspace):
    bench = Bench(workspace, mail())
    before = bench.sealed
    labelling.unseal_copies(workspace, BATTERY, mail().records.take(range(100)))
    assert not bench.sealed[:100].any() and (bench.sealed == before)[100:].all()


def test_labelling_a_tool_rules_out_the_arguments_of_the_others(workspace):
    battery = load_battery(shipped("sample_data") / "dispatch/battery.json")
    bench = Bench(workspace, load_run(battery, shipped("sample_data") / "dispatch/recording.jsonl"))
    queue, tool = bench.queue(battery.questions), battery.questions[0]
    pointless = queue.level.irrelevant(queue.rows.labels)
    for row in range(20):
        members = {q.id: member_ids(q)[c] for q in battery.questions if (c := queue.rows.labels.codes[q.id][row]) >= 0}
        ruled_out = {q for s, member in members.items() for q in queue.rules_out.get(s, {}).get(member, [])}
        assert tool.id in members and ruled_out == {q for q, mask in pointless.items() if mask[row]} != set()


def test_a_label_changed_beside_the_answer_is_corrected_and_cannot_be_removed(workspace):
    bench = Bench(workspace, mail())
    row, hidden = int(np.flatnonzero(~bench.sealed)[0]), int(np.flatnonzero(bench.sealed)[0])

    def label(row, subject, member):
        edits = [Edit(row, subject.id, member)]
        return labelling.label(workspace, bench.saved, bench.id, edits, "picked", answer_shown=True)

    def chosen(row):
        return bench.records[row].provenance.get("chosen", {})

    label(row, SPAM, str(row % 3 == 0).lower())
    assert chosen(row) == {}
    edit = label(row, SPAM, str(row % 3 != 0).lower())
    for member in member_ids(TEAM):
        label(row, TEAM, member)
    assert chosen(row) == {"spam": "corrected", "team": "picked"} and bench.eligible[row]
    with pytest.raises(BadInput, match="out of the sample"):
        label(row, SPAM, None)
    bench.undo(edit)
    assert chosen(row) == {"team": "picked"}
    counts = queues.Progress.of(BATTERY, bench.records)
    label(hidden, SPAM, str(hidden % 3 != 0).lower())
    assert bench.sealed[hidden] and chosen(hidden) == {"spam": "corrected"}
    assert queues.Progress.of(BATTERY, bench.records) == counts  # or a guess could be tried against a sealed label


def test_a_picked_label_does_not_unseal_its_copies(workspace):
    run = mail()
    first = list(run.records)[:100]
    copies = [Record(f"copy of {record.id}", record.state) for record in first]
    bench = Bench(workspace, replace(run, records=Records.of(first + copies)))
    row = int(np.flatnonzero(bench.sealed)[0])
    bench.label([row + 100], "picked")
    assert bench.sealed[[row, row + 100]].all()


def test_a_pick_that_keeps_a_record_from_being_sealed_is_marked_when_the_queue_reaches_it(workspace):
    bench = Bench(workspace, mail(labelled=False))
    rows = [np.flatnonzero(bench.held_out)[0], np.flatnonzero(~bench.held_out)[0]]
    for how, marked in ("picked", []), ("random", rows[:1]):
        bench.label(rows, how)
        assert np.flatnonzero(provenance.where(bench.records, lambda each: each.passed_over)).tolist() == marked
