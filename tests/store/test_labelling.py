"""Sealing, provenance, queues and label edits, through the workspace."""

from dataclasses import replace

import numpy as np
import pytest

from batteries.analysis import queues
from batteries.base.errors import BadInput
from batteries.base.paths import shipped
from batteries.data import provenance
from batteries.data.labels import match_labels
from batteries.data.records import Record, Records
from batteries.data.split import Split, held_out
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.design.subjects import member_names
from batteries.engine.sealing import eligible, visible
from batteries.engine.study import Study
from batteries.formats.load import load_battery, load_run
from batteries.formats.recording import read_recording, write_recording
from batteries.store import bindings, label_edits, record_sets, runs, seals, versions
from batteries.store.label_edits import Edit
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
        return Study(battery, replace(self.run, records=records), match_labels(battery, records, known))

    @property
    def sealed(self):
        return provenance.sealed(self.records)

    @property
    def held_out(self):
        return held_out(record_sets.families(self.workspace, self.id))

    @property
    def eligible(self):
        return eligible(self.study, self.saved.battery.policy.decisions[0])

    def edit(self, **changes):
        self.saved = versions.save(self.workspace, self.saved, self.saved.battery.replace(**changes), "Edit")

    def reword(self, text="Is it junk?"):
        self.edit(questions=[SPAM.replace(instructions=text), TEAM, STARS])

    def unseal(self):
        seals.see(self.workspace, self.id, np.flatnonzero(self.sealed), provenance.design(self.saved.battery))

    def label(self, rows, how, code=0, subject=SPAM):
        label_edits.write(self.workspace, self.saved, self.id, [Edit(int(row), subject, code) for row in rows], how)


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
    bench, design = Bench(workspace, mail()), provenance.design(BATTERY)
    before = bench.sealed
    bench.unseal()
    seals.seal_again(workspace, bench.id, design)
    assert (bench.sealed == before).all()
    bench.unseal()
    runs.save(workspace, bench.saved, bench.id, bench.run)
    seals.seal_again(workspace, bench.id, design)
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
    assert queues.Progress.of(BATTERY, bench.records) == queues.Progress(200, 0, 12, 4, 12)
    # The random queue does not pass over the picked records.
    assert queues.lacking(bench.records, bench.study.labels, SPAM, at_random=True)[order[12:]].all()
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
    assert label_edits.undo(workspace, bench.id) == [row]
    assert sorted(label_edits.undo(workspace, bench.id)) == sorted([row, 1])
    assert list(bench.records) == list(original)
    assert not label_edits.can_undo(workspace, bench.id)
    bench.label([row], "picked", 1)
    bench.unseal()
    label_edits.undo(workspace, bench.id)
    assert not bench.sealed.any()


def test_a_written_label_keeps_its_meaning(workspace):
    bench = Bench(workspace, mail(10, labelled=False))
    bench.label([0], "random", 0, TEAM)
    bench.label([0], "random", 1, STARS)
    swapped = TEAM.replace(key="desk", options=[Option(id="a", name="b"), Option(id="b", name="a")])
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
    after = record_sets.catch_up(workspace, bench.id, before, revision)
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
